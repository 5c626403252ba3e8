// The time for one operation at ten times the usual scale, against its time at the usual scale.
#include "kernels.hpp"
#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

/// Times ten runs of `work` at a tenth of the size against one at the full size.
void tenfold(const std::string& what, std::size_t size, const std::function<void(std::size_t)>& work) {
  compare(
      {std::to_string(size) + " " + what, "10 times a tenth", 1.5},
      [&] {
        for (int run = 0; run < 10; ++run) work(size / 10);
      },
      [&] { work(size); });
}

void buffers(const Stream& stream, std::size_t count) {
  std::vector<DeviceBuffer<float>> live;
  live.reserve(count);
  for (std::size_t i = 0; i < count; ++i) live.push_back(must(stream.uninit<float>(1 + i % 200)));
}

/// Each stream reads what the one before has written.
void streams(const Stream& first, std::size_t count) {
  const auto step = must(first.filled(1, 1.F));
  auto sum = must(first.zeros<float>(1));
  std::vector<Stream> live;
  live.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    must(live.emplace_back(another(first)).launch(add, {1, 1}, step, sum, sum, 1));
  verify(must(first.download_value(sum)) == static_cast<float>(count), "a relay of streams");
}

Result<> write_then_read(const Stream& writer, const Stream& reader, DeviceSpan<float> from, DeviceSpan<float> to) {
  for (std::size_t i = 0; i < from.size(); ++i) GPUOK_TRY(writer.fill(from.slice(i, 1), 1));
  for (std::size_t i = 0; i < from.size(); ++i)
    GPUOK_TRY(reader.launch(add, {1, 1}, from.slice(i, 1), from.slice(i, 1), to.slice(i, 1), 1));
  return {};
}

/// The rows of each block lie among those of all the others.
void side_by_side(const Stream& stream, const Blas& blas, std::size_t count) {
  const std::size_t width = 4 * count;
  const auto a = must(stream.filled(16, 1.F));
  const auto x = must(stream.filled(4 * width, 1.F));
  auto y = must(stream.uninit<float>(4 * width));
  std::vector<MatrixView<const float>> from;
  std::vector<MatrixView<float>> to;
  for (std::size_t i = 0; i < count; ++i) {
    from.push_back(must(must(row_major(x, 4, width)).block(0, 4 * i, 4, 4)));
    to.push_back(must(must(row_major(y, 4, width)).block(0, 4 * i, 4, 4)));
  }
  must(blas.gemm_batched(row_major(a, 4, 4), from, to));
  verify(must(stream.download_value(y, 4 * width - 1)) == 4, "a batch of blocks");
}

/// Each writer of a part must follow each reader of the whole.
void read_then_write(const Stream& stream, std::size_t count) {
  auto whole = must(stream.filled(count, 1.F));
  auto sums = must(stream.uninit<float>(count));
  const auto work = [&]() -> Result<> {
    for (std::size_t i = 0; i < count; ++i) GPUOK_TRY(stream.launch(add, {1, 1}, whole, whole, sums.slice(i, 1), 1));
    for (std::size_t i = count; i-- > 0;) GPUOK_TRY(stream.fill(whole.slice(i, 1), 0));
    return {};
  };
  must(must(Graph::record(stream, work, {.kernels_touch_only_arguments = true})).launch(stream));
  verify(must(stream.download_value(sums, count - 1)) == 2, "writers after readers");
}

void run(const Stream& stream) {
  tenfold("live buffers", 100'000, [&](std::size_t count) { buffers(stream, count); });
  tenfold("streams", 1000, [&](std::size_t count) { streams(stream, count); });
  const Blas blas = must(Blas::create(stream));
  tenfold("blocks side by side in a batch", 10'000, [&](std::size_t count) { side_by_side(stream, blas, count); });

  const Stream other = another(stream);
  tenfold("slices of a buffer in flight", 10'000, [&](std::size_t count) {
    auto to = must(stream.uninit<float>(count));
    auto from = must(stream.uninit<float>(count));
    must(write_then_read(stream, other, from, to));
    verify(must(other.download_value(to, count - 1)) == 2, "slices");
  });
  tenfold("operations recorded and launched", 10'000, [&](std::size_t count) {
    auto to = must(stream.uninit<float>(count / 2));
    auto from = must(stream.uninit<float>(count / 2));
    must(must(Graph::record(stream, [&] { return write_then_read(stream, other, from, to); })).launch(stream));
    verify(must(stream.download_value(to, count / 2 - 1)) == 2, "a large graph");
  });
  tenfold("readers and writers recorded and launched", 10'000,
          [&](std::size_t count) { read_then_write(stream, count / 2); });
}

const Group group("growth", run, Group::Turn::last);

}  // namespace
}  // namespace bench
