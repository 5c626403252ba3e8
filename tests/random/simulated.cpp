// What only the simulator can show: costs, failures, and other machines.
#include <gpuok/random/native.hpp>

#include "support/failures.hpp"

using namespace gpuok;
using namespace test;
using Names = std::vector<std::string>;

TEST_CASE("any failure in making or using a generator comes back, and leaves everything working") {
  const Stream stream = new_stream();
  const float first =
      must(stream.download_value(must(Rng::create(stream, 2, {RngAlgorithm::xorwow})).normal<float>(2)));
  auto out = must(stream.zeros<float>(8));
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(rng, Rng::create(stream, 1, {RngAlgorithm::xorwow}));
    GPUOK_TRY(rng.reseed(2));
    GPUOK_TRY(rng.normal(out.slice(1, 3)));
    GPUOK_TRY(rng.log_normal(out.slice(4, 3)));
    GPUOK_LET(value, stream.download_value(out, 1));
    CHECK(value == first);
    GPUOK_LET(sobol, Sobol64::create(stream, {.dimensions = 2}));
    GPUOK_LET(counts, sobol.poisson(4, 1));
    GPUOK_TRY(sobol.uniform(out));
    return rng.close();
  });
}

TEST_CASE("a generator whose reseeding failed gives no numbers until one succeeds") {
  const Stream stream = new_stream();
  const Rng rng = must(Rng::create(stream, 1));
  sim::fail_next("curandSetGeneratorOffset");
  fails(rng.reseed(0), ErrorKind::internal, "CURAND_STATUS_LAUNCH_FAILURE");
  fails(rng.bits(1), ErrorKind::invalid_argument, "its last restart failed");
  must(rng.reseed(0));
  CHECK(must(stream.download_value(rng.bits(1))) == 0x6627e8d5);
}

TEST_CASE("warm, generating is cuRAND's call and a look at the device") {
  const Stream stream = new_stream();
  const Rng rng = must(Rng::create(stream, 1));
  CHECK(warm_calls([&] { must(rng.normal<float>(101)); }) == Names{"cuCtxGetCurrent", "curandGenerateNormal"});
}

TEST_CASE("dropped generators are cached within a bound") {
  const Stream stream = new_stream();
  std::vector<Rng> many;
  many.reserve(50);
  while (many.size() < 50) many.push_back(must(Rng::create(stream, many.size())));
  many.clear();
  const std::size_t created = sim::call_count("curandCreateGenerator");
  must(Rng::create(stream, 1));
  CHECK(sim::call_count("curandCreateGenerator") == created);
  CHECK(sim::live().vendor_objects <= 17);
}

TEST_CASE("a generator works on its own device only") {
  const Stream second = new_stream(1);
  auto remote = must(second.zeros<std::uint32_t>(1));
  fails(must(Rng::create(new_stream(0), 0)).bits(remote), ErrorKind::wrong_device, "GPU 1");
  must(must(Rng::create(second, 0)).bits(remote));
  CHECK(must(second.download_value(remote)) == 0x6627e8d5);
}

TEST_CASE("with no driver, cuRAND's failure to initialise says so") {
  IN_OWN_PROCESS();
  sim::configure({.driver = false});
  curandGenerator_t generator = nullptr;
  fails(check(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT)), ErrorKind::no_driver, "install one");
}
