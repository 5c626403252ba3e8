// Copies and fills of tracked memory, and pipelines of them.
#include <algorithm>

#include "kernels.hpp"
#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

void single_calls(const Stream& stream, std::size_t count) {
  auto a = must(stream.upload(random_floats(count)));
  auto b = must(stream.uninit<float>(count));
  auto doubles = must(stream.uninit<double>(count));
  auto pinned = must(PinnedBuffer<float>::create(count));
  auto* const raw = native(stream);
  const std::size_t bytes = count * sizeof(float);
  const auto copy = [&](const char* name, auto& from, auto& to) {
    compare(
        {name + size_text(bytes), "cudaMemcpyAsync"},
        [&, source = pointer(from), target = pointer(to)] {
          ok(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, raw));
        },
        [&] { must(stream.copy(from, to)); });
  };
  copy("copy device to device, ", a, b);
  copy("copy device to pinned, ", b, pinned);
  copy("copy pinned to device, ", pinned, a);
  verify(must(stream.download_value(a, count - 1)) == random_floats(count).back(), "copies");
  compare(
      {"zero " + size_text(bytes), "cudaMemsetAsync"},
      [&, target = pointer(b)] { ok(cudaMemsetAsync(target, 0, bytes, raw)); }, [&] { must(stream.fill(b, 0)); });
  compare(
      {"fill " + size_text(2 * bytes) + " of doubles", "a kernel"},
      [&, target = pointer(doubles)] { raw_set(raw, target, count, 0.2); }, [&] { must(stream.fill(doubles, 0.1)); });
  must(stream.fill(doubles, 0.3));
  verify(must(stream.download_value(doubles, count - 1)) == 0.3, "a fill");
}

void prefetches(const Stream& stream, std::size_t count) {
  auto managed = must(ManagedBuffer<float>::create(count));
  must(stream.fill(managed, 2));
  const auto raw = [&, on = native(stream), address = pointer(managed)](bool to_host) {
#if CUDART_VERSION >= 13000
    const cudaMemLocation target{.type = to_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, .id = 0};
    ok(cudaMemPrefetchAsync(address, managed.size_bytes(), target, 0, on));
#else
    ok(cudaMemPrefetchAsync(address, managed.size_bytes(), to_host ? cudaCpuDeviceId : 0, on));
#endif
  };
  compare(
      {"prefetch " + size_text(managed.size_bytes()) + " to the host and back", "cudaMemPrefetchAsync"},
      [&] { raw(true), raw(false); }, [&] { must(stream.prefetch_to_host(managed)), must(stream.prefetch(managed)); });
  verify(must(stream.download_value(managed, count - 1)) == 2, "prefetches");
}

/// With one GPU there is nothing to time.
void between_devices(const Stream& stream, std::size_t count) {
  const Result<Device> second = Device::get(1);
  if (!second) return;
  const Stream other = must(Stream::create(second));
  auto from = must(stream.filled(count, 2.F));
  auto to = must(other.uninit<float>(count));
  must(stream.copy(from, to));
  verify(must(other.download_value(to, count - 1)) == 2, "a copy between devices");
  compare(
      {"copy to another GPU, " + size_text(to.size_bytes()), "cudaMemcpyPeerAsync"},
      [&, raw = native(stream), source = pointer(from), target = pointer(to)] {
        ok(cudaMemcpyPeerAsync(target, 1, source, 0, to.size_bytes(), raw));
      },
      [&] { must(stream.copy(from, to)); });
}

/// Uploads, computes and downloads in parts, on a stream for each stage.
class Pipeline {
 public:
  static constexpr std::size_t parts = 32;

  Pipeline(const Stream& stream, std::size_t count, bool sliced)
      : count_(count), up_(another(stream)), compute_(another(stream)), down_(another(stream)) {
    for (auto* views : {&host_in_, &host_out_})
      make(*views, pinned_, sliced, [](std::size_t n) { return PinnedBuffer<float>::create(n); });
    for (auto* views : {&in_, &out_})
      make(*views, device_, sliced, [&](std::size_t n) { return up_.uninit<float>(n); });
    for (std::size_t i = 0; i < parts; ++i) {
      must(up_.copy(random_floats(count, static_cast<unsigned>(i + 1)), host_in_[i]));
      events_.push_back(raw_event());
      events_.push_back(raw_event());
    }
  }

  /// `by_stage` queues all uploads before any kernel, which is what defeats events that are recorded late.
  void run(bool by_hand, bool by_stage) {
    for (std::size_t step = 0; step < 3 * parts; ++step) {
      const std::size_t stage = by_stage ? step / parts : step % 3;
      const std::size_t part = by_stage ? step % parts : step / 3;
      by_hand ? raw_step(stage, part) : tracked_step(stage, part);
    }
    must(down_.synchronize());
  }

  [[nodiscard]] std::vector<float> take_last() const {
    std::vector<float> values(count_);
    must(down_.copy(host_out_.back(), values));
    must(down_.fill(host_out_.back(), 0));
    must(down_.synchronize());
    return values;
  }

 private:
  static constexpr int rounds = 1500;

  template <class Owners, class Create>
  void make(std::vector<DeviceSpan<float>>& views, Owners& owners, bool sliced, const Create& create) {
    for (std::size_t i = 0; i < parts; ++i) {
      if (!sliced || i == 0) owners.push_back(must(create(sliced ? parts * count_ : count_)));
      views.push_back(must(owners.back().slice(sliced ? i * count_ : 0, count_)));
    }
  }

  void tracked_step(std::size_t stage, std::size_t i) {
    if (stage == 0) must(up_.copy(host_in_[i], in_[i]));
    if (stage == 1) must(compute_.launch(churn, {1024, 256}, in_[i], out_[i], count_, rounds));
    if (stage == 2) must(down_.copy(out_[i], host_out_[i]));
  }

  void raw_step(std::size_t stage, std::size_t i) {
    const auto at = [i](const std::vector<DeviceSpan<float>>& views) { return must(views[i].data(unsafe)); };
    auto* const stream = native(stage == 0 ? up_ : stage == 1 ? compute_ : down_);
    if (stage > 0) ok(cudaStreamWaitEvent(stream, events_[2 * i + stage - 1].get(), 0));
    if (stage == 0) ok(cudaMemcpyAsync(at(in_), at(host_in_), count_ * sizeof(float), cudaMemcpyHostToDevice, stream));
    if (stage == 1) raw_churn(stream, 1024, 256, at(in_), at(out_), count_, rounds);
    if (stage == 2)
      ok(cudaMemcpyAsync(at(host_out_), at(out_), count_ * sizeof(float), cudaMemcpyDeviceToHost, stream));
    if (stage < 2) ok(cudaEventRecord(events_[2 * i + stage].get(), stream));
  }

  std::size_t count_;
  Stream up_;
  Stream compute_;
  Stream down_;
  std::vector<PinnedBuffer<float>> pinned_;
  std::vector<DeviceBuffer<float>> device_;
  std::vector<DeviceSpan<float>> host_in_, in_, out_, host_out_;
  std::vector<RawEvent> events_;
};

void pipelines(const Stream& stream) {
  for (const std::size_t count : {100'003UL, 1UL << 20U}) {
    for (const bool sliced : {false, true}) {
      Pipeline pipeline(stream, count, sliced);
      pipeline.run(false, true);
      const std::vector<float> ours = pipeline.take_last();
      pipeline.run(true, true);
      verify(ours == pipeline.take_last(), "a pipeline");
      for (const bool by_stage : {false, true}) {
        const std::string name = "pipeline, 32 " + std::string(sliced ? "slices" : "buffers") + " of " +
                                 size_text(count * sizeof(float)) + (by_stage ? ", by stage" : "");
        compare(
            {name, "hand-placed events", 1.05}, [&] { pipeline.run(true, by_stage); },
            [&] { pipeline.run(false, by_stage); });
      }
    }
  }
}

const Group group("copies", [](const Stream& stream) {
  single_calls(stream, 250);
  single_calls(stream, 16 << 20);
  for (const std::size_t count : {250, 2'000'003}) {
    prefetches(stream, count);
    between_devices(stream, count);
  }
  pipelines(stream);
});

}  // namespace
}  // namespace bench
