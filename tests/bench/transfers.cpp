// Copies between ordinary memory and the device.
#include <algorithm>
#include <cstring>

#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

constexpr std::size_t mib = 1 << 20;

void both_ways(const Stream& stream, std::size_t bytes, const std::string& remark = "") {
  const std::vector<float> values = random_floats(bytes / sizeof(float), static_cast<unsigned>(bytes));
  std::vector<float> back(values.size());
  auto device = must(stream.uninit<float>(values.size()));
  must(stream.copy(values, device));
  must(stream.copy(device, back));
  verify(back == values, "a round trip");

  float* const raw = pointer(device);
  auto* const raw_stream = native(stream);
  const bool full = remark.empty();
  const auto target = [&](double large) {
    return full && bytes >= 128 * mib ? large : full && bytes >= 16 * mib ? 0.5 : 1;
  };
  const auto size = static_cast<double>(bytes);
  const auto raw_upload = [&] { ok(cudaMemcpy(raw, values.data(), bytes, cudaMemcpyHostToDevice)); };
  const auto raw_download = [&] { ok(cudaMemcpy(back.data(), raw, bytes, cudaMemcpyDeviceToHost)); };
  compare({"upload " + size_text(bytes) + remark, "cudaMemcpy", target(1 / 5.), size}, raw_upload,
          [&] { must(stream.copy(values, device)); });
  if (full && bytes == 128 * mib) {
    auto pinned = must(PinnedBuffer<float>::create(values.size()));
    must(stream.copy(values, pinned));
    compare({"floor: upload 128 MiB from pinned memory", "cudaMemcpy", 0, size}, raw_upload,
            [&] { must(stream.copy(pinned, device)); });
    compare({"floor: download 128 MiB to pinned memory", "cudaMemcpy", 0, size}, raw_download,
            [&] { must(stream.copy(device, pinned)); });
  }
  if (full && bytes < 16 * mib) {
    compare(
        {"upload " + size_text(bytes) + " and wait", "cudaMemcpyAsync", 1, size},
        [&] {
          ok(cudaMemcpyAsync(raw, values.data(), bytes, cudaMemcpyHostToDevice, raw_stream)),
              ok(cudaStreamSynchronize(raw_stream));
        },
        [&] { must(stream.copy(values, device)), must(stream.synchronize()); });
  }
  compare({"download " + size_text(bytes) + remark, "cudaMemcpy", target(1 / 3.), size}, raw_download,
          [&] { must(stream.copy(device, back)); });
}

void into_new_memory(const Stream& stream, std::size_t bytes, double target) {
  const std::vector<float> values = random_floats(bytes / sizeof(float));
  auto device = must(stream.upload(values));
  verify(std::ranges::equal(must(stream.download(device)), values), "a download");
  compare(
      {"download " + size_text(bytes) + " into new memory", "vector, cudaMemcpy", target, static_cast<double>(bytes)},
      [&, raw = pointer(device)] {
        ok(cudaMemcpy(std::vector<float>(values.size()).data(), raw, bytes, cudaMemcpyDeviceToHost));
      },
      [&] { must(stream.download(device)); });
}

void blocks(const Stream& stream) {
  constexpr std::size_t rows = 3001;
  constexpr std::size_t cols = 2999;
  constexpr std::size_t stride = 3100;
  std::vector<float> values = random_floats(rows * stride);
  auto flat = must(stream.uninit<float>(rows * stride));
  const auto host = must(row_major(values, rows, cols, stride));
  const auto device = must(row_major(flat, rows, cols, stride));
  const auto raw = [](float* to, const float* from) {
    ok(cudaMemcpy2D(to, stride * sizeof(float), from, stride * sizeof(float), cols * sizeof(float), rows,
                    cudaMemcpyDefault));
  };
  constexpr double bytes = rows * cols * sizeof(float);
  compare(
      {"upload a 3001x2999 block", "cudaMemcpy2D", 0.5, bytes}, [&] { raw(pointer(flat), values.data()); },
      [&] { must(stream.copy(host, device)); });
  compare(
      {"download a 3001x2999 block", "cudaMemcpy2D", 0.5, bytes}, [&] { raw(values.data(), pointer(flat)); },
      [&] { must(stream.copy(device, host)); });
  verify(values == random_floats(rows * stride), "a block's round trip");
}

const Group group("transfers", [](const Stream& stream) {
  for (const std::size_t bytes : {4UL, 3000UL, 64UL << 10U, 120'004UL, 200'004UL, 270'004UL, 700'004UL, 3'000'004UL,
                                  16 * mib, 128 * mib, 500'000'004UL})
    both_ways(stream, bytes);
  into_new_memory(stream, 1'000'004, 1);
  into_new_memory(stream, 256 * mib, 0.1);
  blocks(stream);
});

/// Run it under `taskset -c 0,1` to see a machine with two cores.
const Group few_cores("transfers-few-cores", [](const Stream& stream) {
  for (const std::size_t workers : {1, 0}) {
    set_copy_workers(workers);
    for (const std::size_t bytes : {3'000'004UL, 128 * mib})
      both_ways(stream, bytes, workers == 0 ? ", no worker" : ", one worker");
  }
  set_copy_workers(11);
});

}  // namespace
}  // namespace bench
