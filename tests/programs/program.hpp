// A random program: its steps, each with the outcome that it must have.
#pragma once

#include <cstddef>
#include <cstdint>
#include <gpuok/core/error.hpp>
#include <string>
#include <vector>

namespace test::programs {

/// `rows` runs of `cols` floats in a buffer, `stride` apart.
struct Block {
  std::size_t buffer = 0;
  std::size_t offset = 0;
  std::size_t rows = 1;
  std::size_t cols = 0;
  std::size_t stride = 0;
  bool written = false;

  [[nodiscard]] std::size_t size() const { return rows * cols; }
  [[nodiscard]] std::size_t extent() const { return (rows - 1) * stride + cols; }
  /// Where in the buffer the nth element lies, counting row by row.
  [[nodiscard]] std::size_t cell(std::size_t n) const { return offset + n / cols * stride + n % cols; }
};

// clang-format off
#define PROGRAM_OPERATIONS(X)                                                            \
  X(allocate) X(allocate_pinned) X(allocate_managed) X(clone) X(resize) X(move) X(drop)  \
  X(upload) X(fill) X(copy) X(blend) X(gemm) X(fft) X(record_and_launch) X(launch_graph) \
  X(download) X(start_download) X(finish_download) X(host_read) X(host_write)            \
  X(open_stream) X(synchronize) X(poll) X(wait_stream) X(wait_event) X(trim)
// clang-format on
#define PROGRAM_ENUMERATOR(name) name,
enum class Op : std::uint8_t { PROGRAM_OPERATIONS(PROGRAM_ENUMERATOR) };

struct Step {
  Op op = Op::synchronize;
  std::size_t stream = 0;
  std::vector<Block> operands = {};  ///< The inputs, then the output.
  std::size_t number = 0;            ///< A value, a device, another stream, or a choice of ways.
  std::vector<float> values = {};    ///< What the host sends, or must receive.
  /// The step must fail with one of these, or succeed if there are none.
  std::vector<gpuok::ErrorKind> refusals = {};
  std::size_t thread = 0;
  /// The steps of a graph. Its operands are then all of theirs, and last a buffer that stands for the graph.
  std::vector<Step> body = {};
};

struct Program {
  std::size_t streams = 0;
  std::size_t buffers = 0;
  std::size_t threads = 0;
  std::vector<Step> steps;
};

/// The contents of every buffer that a program has had.
using Memory = std::vector<std::vector<float>>;

/// The model: does to plain memory what the step does, at once, and notes what the host receives. Returns false, having
/// changed nothing, if a GPU might round the answer.
bool evaluate(Step& step, Memory& memory);

Program generate(std::uint64_t seed, int devices);

/// Runs the program through gpuok. Returns what went wrong, with a listing, or nothing.
std::string run(const Program& program);

}  // namespace test::programs
