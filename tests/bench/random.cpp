// Random numbers.
#include <curand.h>

#include <algorithm>

#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;
using RawGenerator = std::unique_ptr<curandGenerator_st, curandStatus_t (*)(curandGenerator_t)>;

RawGenerator raw_generator(const Stream& stream, curandRngType_t type) {
  curandGenerator_t generator = nullptr;
  ok(curandCreateGenerator(&generator, type));
  if (type < CURAND_RNG_QUASI_DEFAULT) ok(curandSetPseudoRandomGeneratorSeed(generator, 1));
  ok(curandSetStream(generator, native(stream)));
  return {generator, curandDestroyGenerator};
}

/// A generator of each side's. Both start from one seed, and so must agree.
template <class Source>
struct Rivals {
  template <class T, class Raw, class Ours>
  void race(const std::string& values, std::size_t count, Raw raw, Ours ours) const {
    auto out = must(stream.zeros<T>(count));
    T* const address = pointer(out);
    const auto baseline = [&] { ok(raw(generator.get(), address, count)); };
    baseline();
    const auto expected = must(stream.download(out));
    must(stream.fill(out, 0));
    must(ours(source, out));
    const Row row{std::to_string(count) + " " + values, "cuRAND's " + name, 1.03,
                  static_cast<double>(out.size_bytes())};
    verify(std::ranges::equal(must(stream.download(out)), expected), row.name);
    compare(row, baseline, [&] { must(ours(source, out)); });
  }

  void normals(std::size_t count) const {
    race<float>(
        "normal floats", count, [](auto... arguments) { return curandGenerateNormal(arguments..., 0, 1); },
        [](const Source& from, auto& out) { return from.normal(out); });
  }

  const Stream& stream;
  std::string name;
  RawGenerator generator;
  Source source;
};

Rivals<Rng> pseudo(const Stream& stream, const char* name, curandRngType_t type, RngAlgorithm algorithm) {
  RawGenerator generator = raw_generator(stream, type);
  ok(curandSetGeneratorOrdering(generator.get(), CURAND_ORDERING_PSEUDO_LEGACY));
  return {stream, name, std::move(generator), must(Rng::create(stream, 1, {algorithm}))};
}

Rivals<Rng> philox(const Stream& stream) {
  return pseudo(stream, "Philox", CURAND_RNG_PSEUDO_PHILOX4_32_10, RngAlgorithm::philox);
}

void distributions(const Stream& stream, std::size_t count) {
  philox(stream).race<unsigned>("words of bits", count, curandGenerate,
                                [](const Rng& rng, auto& out) { return rng.bits(out); });
  philox(stream).race<double>("uniform doubles", count, curandGenerateUniformDouble,
                              [](const Rng& rng, auto& out) { return rng.uniform(out); });
  philox(stream).race<float>(
      "log-normal floats", count, [](auto... arguments) { return curandGenerateLogNormal(arguments..., 1, 2); },
      [](const Rng& rng, auto& out) { return rng.log_normal(out, 1, 2); });
  philox(stream).race<std::uint32_t>(
      "Poisson counts", count, [](auto... arguments) { return curandGeneratePoisson(arguments..., 20); },
      [](const Rng& rng, auto& out) { return rng.poisson(out, 20); });
}

void algorithms(const Stream& stream, std::size_t count) {
  pseudo(stream, "XORWOW", CURAND_RNG_PSEUDO_XORWOW, RngAlgorithm::xorwow).normals(count);
  pseudo(stream, "MRG32k3a", CURAND_RNG_PSEUDO_MRG32K3A, RngAlgorithm::mrg32k3a).normals(count);
  pseudo(stream, "MTGP32", CURAND_RNG_PSEUDO_MTGP32, RngAlgorithm::mtgp32).normals(count);
  pseudo(stream, "MT19937", CURAND_RNG_PSEUDO_MT19937, RngAlgorithm::mt19937).normals(count);
  RawGenerator generator = raw_generator(stream, CURAND_RNG_QUASI_SOBOL64);
  ok(curandSetQuasiRandomGeneratorDimensions(generator.get(), 3));
  const Rivals<Sobol64> sobol{stream, "Sobol64", std::move(generator),
                              must(Sobol64::create(stream, {.dimensions = 3}))};
  sobol.race<double>("uniform doubles in 3 dimensions", count, curandGenerateUniformDouble,
                     [](const Sobol64& from, auto& out) { return from.uniform(out); });
}

void restarts(const Stream& stream) {
  constexpr std::size_t count = 777;
  const Rivals<Rng> both = philox(stream);
  auto* const raw = both.generator.get();
  auto* const on = native(stream);
  compare({"777 uniform floats in a new buffer", "allocate, generate, free"},
          with_memory(on, count * sizeof(float),
                      [=](void* to) { return curandGenerateUniform(raw, static_cast<float*>(to), count); }),
          [&] { must(both.source.uniform<float>(count)); });
  compare(
      {"reseed", "seed, offset, generate seeds"},
      [&] {
        ok(curandSetPseudoRandomGeneratorSeed(raw, 2));
        ok(curandSetGeneratorOffset(raw, 0));
        ok(curandGenerateSeeds(raw));
      },
      [&] { must(both.source.reseed(2)); });
  const RawGenerator quasi = raw_generator(stream, CURAND_RNG_QUASI_SOBOL32);
  const Sobol32 sobol = must(Sobol32::create(stream));
  compare(
      {"seek", "offset, generate seeds"},
      [&] { ok(curandSetGeneratorOffset(quasi.get(), count)), ok(curandGenerateSeeds(quasi.get())); },
      [&] { must(sobol.seek(count)); });
}

/// cuRAND writes only adjacent values.
void into_gaps(const Stream& stream, std::size_t rows, std::size_t cols) {
  const Rivals<Rng> both = philox(stream);
  auto wide = must(stream.zeros<float>(rows * (cols + 3)));
  auto packed = must(stream.uninit<float>(rows * cols));
  const auto block = must(row_major(wide, rows, cols, cols + 3));
  const auto by_hand = [&, on = native(stream), from = pointer(packed), to = pointer(wide)] {
    const std::size_t width = cols * sizeof(float);
    ok(curandGenerateUniform(both.generator.get(), from, rows * cols));
    ok(cudaMemcpy2DAsync(to, width + 3 * sizeof(float), from, width, width, rows, cudaMemcpyDefault, on));
  };
  by_hand();
  must(stream.fill(wide, 0));
  must(both.source.uniform(block));
  verify(std::ranges::equal(must(stream.download(block)), must(stream.download(packed))), "numbers in a block");
  compare({"uniform floats in a " + shape_text(rows, cols) + " block", "generate, spread"}, by_hand,
          [&] { must(both.source.uniform(block)); });
}

void beside_default(const Stream& stream, std::size_t count) {
  const RawGenerator generator = raw_generator(stream, CURAND_RNG_PSEUDO_DEFAULT);
  const Rng rng = must(Rng::create(stream, 1));
  auto out = must(stream.uninit<float>(count));
  float* const address = pointer(out);
  compare(
      {std::to_string(count) + " normal floats", "cuRAND's default", 1.0 / 7, static_cast<double>(out.size_bytes())},
      [&] { ok(curandGenerateNormal(generator.get(), address, count, 0, 1)); }, [&] { must(rng.normal(out)); });
}

const Group group("random", [](const Stream& stream) {
  for (const std::size_t count : {1000, 1'000'003, 1 << 26}) philox(stream).normals(count);
  for (const std::size_t count : {777, 1 << 24}) distributions(stream, count);
  for (const std::size_t count : {1110, 12'000'006}) algorithms(stream, count);
  restarts(stream);
  into_gaps(stream, 37, 29);
  into_gaps(stream, 3001, 2999);
  beside_default(stream, std::size_t{1} << 28);
});

}  // namespace
}  // namespace bench
