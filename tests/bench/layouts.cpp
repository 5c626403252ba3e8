// Copies and fills of views that have gaps, or whose two sides differ in order.
#include "blas_bench.hpp"
#include "kernels.hpp"

namespace bench {
namespace {

using namespace gpuok;

/// The first `cols` columns of a matrix that is wider.
void blocks(const Stream& stream, std::size_t rows, std::size_t cols, std::size_t stride) {
  const std::string block = "a " + shape_text(rows, cols) + " block";
  const std::vector<float> values = random_floats(rows * cols);
  std::vector<float> back(values.size());
  auto wide = must(stream.zeros<float>(rows * stride));
  auto packed = must(stream.upload(values));
  const auto part = must(row_major(wide, rows, cols, stride));
  const auto whole = must(row_major(packed, rows, cols));
  auto* const on = native(stream);
  float* const gaps = pointer(wide);
  float* const dense = pointer(packed);
  const std::size_t width = cols * sizeof(float), pitch = stride * sizeof(float);
  const auto spread = [=](const float* from) {
    ok(cudaMemcpy2DAsync(gaps, pitch, from, width, width, rows, cudaMemcpyDefault, on));
  };
  const auto pack = [=](float* to) {
    ok(cudaMemcpy2DAsync(to, width, gaps, pitch, width, rows, cudaMemcpyDefault, on));
  };
  const auto copy = [=](float* to, const float* from) {
    ok(cudaMemcpyAsync(to, from, rows * width, cudaMemcpyDefault, on));
  };
  const auto wait = [=] { ok(cudaStreamSynchronize(on)); };

  compare(
      {"zero " + block, "cudaMemset2DAsync"}, [&] { ok(cudaMemset2DAsync(gaps, pitch, 0, width, rows, on)); },
      [&] { must(stream.fill(part, 0)); });
  compare({"copy into " + block, "cudaMemcpy2DAsync"}, [&] { spread(dense); }, [&] { must(stream.copy(whole, part)); });
  verify(std::ranges::equal(must(stream.download(part)), values), "a copy into " + block);

  // CUDA moves short lines across the bus slowly, so a careful programmer packs them on the device.
  const auto source = must(row_major(values, rows, cols));
  const auto target = must(row_major(back, rows, cols));
  const auto up = [&] { must(stream.copy(source, part)); };
  const auto down = [&] { must(stream.copy(part, target)); };
  compare({"upload into " + block, "cudaMemcpy2DAsync", 1}, [&] { spread(values.data()); }, up);
  compare(
      {"upload into " + block, "copy, spread on the GPU", 1}, [&] { copy(dense, values.data()), spread(dense); }, up);
  compare({"download " + block, "cudaMemcpy2DAsync", 1}, [&] { pack(back.data()), wait(); }, down);
  compare(
      {"download " + block, "pack on the GPU, copy", 1}, [&] { pack(dense), copy(back.data(), dense), wait(); }, down);
  must(stream.fill(part, 0));
  std::ranges::fill(back, 0);
  up(), down();
  verify(back == values, "a round trip through " + block);
}

/// The host has the matrix column by column, and the device row by row.
void transposing(const Stream& stream, int rows, int cols) {
  const std::string matrix = "a " + shape_text(rows, cols) + " matrix, transposing it";
  const std::vector<float> values = random_floats(std::size_t{1} * rows * cols);
  std::vector<float> back(values.size());
  auto flat = must(stream.zeros<float>(values.size()));
  auto scratch = must(stream.clone(flat));
  const auto device = must(row_major(flat, rows, cols));
  const RawBlas blas = raw_blas(stream);
  auto* const on = native(stream);
  float* const there = pointer(flat);
  float* const between = pointer(scratch);
  const auto transpose = [&](const float* from, float* to, int m, int n) {
    const float one = 1, zero = 0;
    ok(cublasSgeam(blas.get(), CUBLAS_OP_T, CUBLAS_OP_N, m, n, &one, from, n, &zero, to, m, to, m));
  };
  const auto raw_up = [&] {
    ok(cudaMemcpyAsync(between, values.data(), flat.size_bytes(), cudaMemcpyDefault, on));
    transpose(between, there, cols, rows);
  };
  const auto raw_down = [&] {
    transpose(there, between, rows, cols);
    ok(cudaMemcpyAsync(back.data(), between, flat.size_bytes(), cudaMemcpyDefault, on));
    ok(cudaStreamSynchronize(on));
  };
  const auto up = [&] { must(stream.copy(col_major(values, rows, cols), device)); };
  const auto down = [&] { must(stream.copy(device, col_major(back, rows, cols))); };
  up(), raw_down();
  verify(back == values, "an upload of " + matrix);
  std::ranges::fill(back, 0);
  down();
  verify(back == values, "a download of " + matrix);
  compare({"upload " + matrix, "copy, cublasSgeam", 1}, raw_up, up);
  compare({"download " + matrix, "cublasSgeam, copy", 1}, raw_down, down);
}

void owned_matrices(const Stream& stream, std::size_t rows, std::size_t cols) {
  const std::string matrix = "a new " + shape_text(rows, cols) + " matrix";
  const std::vector<float> values = random_floats(rows * cols);
  const auto host = must(row_major(values, rows, cols));
  const auto source = must(stream.upload(host));
  verify(std::ranges::equal(must(stream.download(stream.clone(source))), values), matrix);
  auto* const on = native(stream);
  const std::size_t width = cols * sizeof(float), pitch = source.row_stride() * sizeof(float);
  const auto copy = [=](const float* from, std::size_t step) {
    return with_memory(on, rows * pitch, [=](void* to) {
      return cudaMemcpy2DAsync(to, pitch, from, step, width, rows, cudaMemcpyDefault, on);
    });
  };
  compare({"zeros, " + matrix, "allocate, memset, free"},
          with_memory(on, rows * pitch, [=](void* to) { return cudaMemsetAsync(to, 0, rows * pitch, on); }),
          [&] { must(stream.zeros<float>(rows, cols)); });
  compare({"upload " + matrix, "allocate, copy, free", 1}, copy(values.data(), width),
          [&] { must(stream.upload(host)); });
  auto twin = must(stream.uninit<float>(rows * source.row_stride()));
  const auto view = must(row_major(twin, rows, cols, source.row_stride()));
  compare({"clone into " + matrix, "allocate, copy, free"}, copy(pointer(twin), pitch),
          [&] { must(stream.clone(view)); });
}

/// CUDA has no fill for a value of twelve bytes.
void odd_elements(const Stream& stream, std::size_t count) {
  auto points = must(stream.uninit<float3>(count));
  const auto fill = [&] { must(stream.fill(points, {1, 2, 3})); };
  fill();
  verify(must(stream.download_value(points, count - 1)).z == 3, "a fill");
  compare(
      {"fill " + std::to_string(count) + " float3", "a kernel"},
      [on = native(stream), to = pointer(points), count] { raw_set(on, to, count, {1, 2, 3}); }, fill);
}

const Group group("layouts", [](const Stream& stream) {
  blocks(stream, 37, 29, 40);
  blocks(stream, 1001, 1, 50);
  blocks(stream, 1'000'003, 3, 8);
  blocks(stream, 100'003, 50, 64);
  for (const auto& [rows, cols] : {std::pair{37, 29}, {300, 211}, {4096, 2048}, {1'000'003, 3}, {5, 700'001}})
    transposing(stream, rows, cols);
  for (const auto& [rows, cols] : {std::pair{37, 29}, {2001, 1999}}) owned_matrices(stream, rows, cols);
  for (const std::size_t count : {333, 30'011, 5'000'003}) odd_elements(stream, count);
});

}  // namespace
}  // namespace bench
