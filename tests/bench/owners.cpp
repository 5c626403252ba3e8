// Making owners and handles, and the host's smaller ways of getting at their contents.
#include <curand.h>

#include "blas_bench.hpp"

namespace bench {
namespace {

using namespace gpuok;

void buffers(const Stream& stream, std::size_t count) {
  const std::vector<float> values = random_floats(count);
  auto source = must(stream.upload(values));
  float* const from = pointer(source);
  auto* const raw = native(stream);
  const std::size_t bytes = source.size_bytes();
  const std::string size = size_text(bytes);
  const auto copy =
      with_memory(raw, bytes, [=](void* to) { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, raw); });
  compare({"zeros, " + size, "allocate, memset, free"},
          with_memory(raw, bytes, [=](void* to) { return cudaMemsetAsync(to, 0, bytes, raw); }),
          [&] { must(stream.zeros<float>(count)); });
  compare({"clone " + size, "allocate, copy, free"}, copy, [&] { must(stream.clone(source)); });
  auto moving = must(stream.clone(source));
  compare({"resize " + size, "allocate, copy, free"}, copy, [&] { must(stream.resize(moving, count)); });

  std::vector<float> back(count);
  auto pinned = must(PinnedBuffer<float>::create(count));
  float* const landing = pointer(pinned);
  const auto to_pinned = [&] {
    ok(cudaMemcpyAsync(landing, from, bytes, cudaMemcpyDefault, raw));
    ok(cudaStreamSynchronize(raw));
  };
  compare({"copy " + size + " to pinned memory, read it", "copy, synchronize"}, to_pinned, [&] {
    must(stream.copy(source, pinned));
    must(pinned.read());
  });
  auto deliver = [&] { std::ranges::copy_n(landing, std::ssize(back), back.data()); };
  compare(
      {"copy " + size + " of ordinary to pinned memory", "memcpy", 0}, [&] { std::ranges::copy(values, landing); },
      [&] { must(stream.copy(values, pinned)); });
  compare({"copy " + size + " of pinned to ordinary memory", "memcpy", 0}, deliver,
          [&] { must(stream.copy(pinned, back)); });
  verify(back == values, "a round trip through pinned memory");
  const auto to_host = [&] { to_pinned(), deliver(); };
  compare({"download_async " + size + " and wait", "pinned copy, memcpy"}, to_host,
          [&] { must(must(stream.download_async(source)).wait()); });
  const auto call_back = [&] {
    ok(cudaMemcpyAsync(landing, from, bytes, cudaMemcpyDefault, raw));
    ok(cudaLaunchHostFunc(raw, [](void* function) { (*static_cast<decltype(deliver)*>(function))(); }, &deliver));
    ok(cudaStreamSynchronize(raw));
  };
  compare({"download_async " + size + ", then a callback", "copy, cudaLaunchHostFunc", 0}, call_back, [&] {
    must(must(stream.download_async(source)).then([](Result<HostBuffer<float>> got) { must(std::move(got)); }));
    must(stream.synchronize());
  });
  const RawEvent arrived = raw_event();
  compare({"floor: download " + size + " behind an event", "pinned copy, memcpy", 0}, to_host, [&] {
    ok(cudaMemcpyAsync(landing, from, bytes, cudaMemcpyDefault, raw));
    ok(cudaEventRecord(arrived.get(), raw));
    ok(cudaEventSynchronize(arrived.get()));
    deliver();
  });
  verify(std::ranges::equal(must(must(stream.download_async(moving)).wait()), values), "a resized clone");
}

void small_things(const Stream& stream) {
  auto* const raw = native(stream);
  auto one = must(stream.filled(1, 2.F));
  float value = 0;
  compare(
      {"download_value", "cudaMemcpy"},
      [&, from = pointer(one)] { ok(cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost)); },
      [&] { verify(must(stream.download_value(one)) == 2, "a value"); });

  const RawEvent start = raw_event(cudaEventDefault), end = raw_event(cudaEventDefault);
  Stopwatch watch = must(Stopwatch::start(stream));
  ok(cudaEventRecord(start.get(), raw));
  const auto raw_lap = [&] {
    ok(cudaEventRecord(end.get(), raw));
    ok(cudaEventSynchronize(end.get()));
    ok(cudaEventElapsedTime(&value, start.get(), end.get()));
  };
  compare({"read a stopwatch", "record, wait, subtract"}, raw_lap, [&] { must(watch.elapsed()); });
  compare({"a stopwatch's lap", "record, wait, subtract"}, raw_lap, [&] { must(watch.lap()); });

  compare(
      {"create and drop a Blas", "cublasCreate, destroy"}, [&] { raw_blas(stream); },
      [&] { must(Blas::create(stream)); });
  const auto raw_generator = [raw](curandRngType_t type) {
    return [=] {
      curandGenerator_t generator = nullptr;
      ok(curandCreateGenerator(&generator, type));
      ok(curandSetStream(generator, raw));
      ok(curandGenerateSeeds(generator));
      ok(curandDestroyGenerator(generator));
    };
  };
  compare({"create and drop an Rng", "create, seed, destroy"}, raw_generator(CURAND_RNG_PSEUDO_PHILOX4_32_10),
          [&] { must(Rng::create(stream, 1)); });
  compare({"create and drop a Sobol32", "create, seed, destroy"}, raw_generator(CURAND_RNG_QUASI_SOBOL32),
          [&] { must(Sobol32::create(stream)); });
}

const Group group("owners", [](const Stream& stream) {
  buffers(stream, 777);
  buffers(stream, 5'000'003);
  small_things(stream);
});

}  // namespace
}  // namespace bench
