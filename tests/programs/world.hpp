#pragma once

#include <gpuok/gpuok.hpp>
#include <memory>
#include <variant>

#include "program.hpp"

namespace test::programs {

/// The owners that a running program has. Threads may perform steps at once if those do not conflict.
class World {
 public:
  explicit World(const Program& program) : lanes_(program.streams), buffers_(program.buffers) {}

  /// Fails unless the step has the outcome that the model gave it.
  gpuok::Result<> perform(const Step& step);

 private:
  using Span = gpuok::DeviceSpan<float>;
  using Owner = std::variant<gpuok::DeviceBuffer<float>, gpuok::PinnedBuffer<float>, gpuok::ManagedBuffer<float>>;
  struct Buffer {
    std::unique_ptr<Owner> owner;
    gpuok::Result<Span> view = Span({}, 0);  // Kept when the owner has gone.
    std::unique_ptr<gpuok::Pending<float>> pending;
    std::unique_ptr<gpuok::Graph> graph;
  };
  /// A stream, with a handle that its threads share.
  struct Lane {
    gpuok::Stream stream;
    gpuok::Blas blas;
  };

  [[nodiscard]] gpuok::Result<Span> span(const Block& block) const;
  [[nodiscard]] gpuok::Result<gpuok::MatrixView<float>> matrix(const Block& block) const;
  template <class T>
  gpuok::Result<> adopt(const Step& step, gpuok::Result<T> made);
  gpuok::Result<> call(const Step& step);
  gpuok::Result<> transform(const Step& step) const;
  gpuok::Result<> record(const Step& step);
  gpuok::Result<> change_owner(const Step& step);
  gpuok::Result<> use_guard(const Step& step);

  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Buffer> buffers_;
};

}  // namespace test::programs
