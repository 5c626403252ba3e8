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
  ok(curandSetPseudoRandomGeneratorSeed(generator, 1));
  ok(curandSetStream(generator, native(stream)));
  return {generator, curandDestroyGenerator};
}

/// Both sides start from one seed, and so must agree.
template <class T, class Raw, class Ours>
void beside_philox(const Stream& stream, const std::string& name, std::size_t count, Raw raw, Ours ours) {
  const RawGenerator generator = raw_generator(stream, CURAND_RNG_PSEUDO_PHILOX4_32_10);
  const Rng rng = must(Rng::create(stream, 1));
  auto out = must(stream.zeros<T>(count));
  T* const address = pointer(out);
  const auto baseline = [&] { ok(raw(generator.get(), address, count)); };
  baseline();
  const auto expected = must(stream.download(out));
  must(stream.fill(out, 0));
  must(ours(rng, out));
  verify(std::ranges::equal(must(stream.download(out)), expected), name);
  compare({std::to_string(count) + " " + name, "cuRAND's Philox", 1.03, static_cast<double>(out.size_bytes())},
          baseline, [&] { must(ours(rng, out)); });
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
  for (const std::size_t count : {1000, 1'000'003, 1 << 26}) {
    beside_philox<float>(
        stream, "normal floats", count, [](auto... arguments) { return curandGenerateNormal(arguments..., 0, 1); },
        [](const Rng& rng, auto& out) { return rng.normal(out); });
  }
  beside_philox<double>(stream, "uniform doubles", 1 << 24, curandGenerateUniformDouble,
                        [](const Rng& rng, auto& out) { return rng.uniform(out); });
  beside_philox<std::uint32_t>(
      stream, "Poisson counts", 1 << 24, [](auto... arguments) { return curandGeneratePoisson(arguments..., 20); },
      [](const Rng& rng, auto& out) { return rng.poisson(out, 20); });
  beside_default(stream, std::size_t{1} << 28);
});

}  // namespace
}  // namespace bench
