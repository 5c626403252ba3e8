// Which numbers a generator gives, where it puts them, and what it refuses.
#include <algorithm>
#include <gpuok/random/native.hpp>
#include <set>
#include <thread>

#include "random/status.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;
using enum RngAlgorithm;
using Floats = std::vector<float>;
using Words = std::vector<std::uint32_t>;

namespace {

/// What cuRAND itself gives: with its default options, or with the legacy ordering where the default is another.
Floats raw_normals(const Stream& stream, curandRngType_t type, std::uint64_t seed, std::size_t count) {
  curandGenerator_t generator = nullptr;
  must(check(curandCreateGenerator(&generator, type)));
  must(check(curandSetPseudoRandomGeneratorSeed(generator, seed)));
  must(check(curandSetStream(generator, must(stream.native(unsafe)))));
  if (type != CURAND_RNG_PSEUDO_PHILOX4_32_10 && type != CURAND_RNG_PSEUDO_XORWOW) {
    must(check(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY)));
  }
  auto out = must(stream.uninit<float>(count));
  const auto raw = [&](cudaStream_t, auto span) { return curandGenerateNormal(generator, span.data(), count, 0, 1); };
  must(stream.enqueue(unsafe, raw, out));
  Floats values = contents(stream, out);
  must(check(curandDestroyGenerator(generator)));
  return values;
}

/// Any count at any offset is the start of cuRAND's sequence, also after `reseed` and from a cached generator.
void check_sequence(RngAlgorithm algorithm, curandRngType_t type) {
  CAPTURE(algorithm);
  const Stream stream = new_stream();
  const Floats expected = raw_normals(stream, type, 7, 70'002);
  CHECK((contents(stream, must(Rng::create(stream, 7, {algorithm})).normal<float>(70'002)) == expected));
  const Rng rng = must(Rng::create(stream, 7, {algorithm}));
  for (const auto& [offset, count] : {std::pair(2, 1), {1, 1}, {1, 6}, {3, 7}, {0, 1001}}) {
    CAPTURE(offset);
    CAPTURE(count);
    Floats all(offset + count + 3, -77);
    auto out = must(stream.upload(all));
    must(rng.normal(out.slice(offset, count)));
    std::copy_n(expected.begin(), count, all.begin() + offset);
    CHECK((contents(stream, out) == all));
    must(rng.reseed(7));
  }
  must(rng.reseed(8));
  CHECK(contents(stream, rng.normal<float>(2))[0] != expected[0]);
}

}  // namespace

TEST_CASE("a seed gives cuRAND's own sequence, in any count at any offset") {
  check_sequence(philox, CURAND_RNG_PSEUDO_PHILOX4_32_10);
  check_sequence(xorwow, CURAND_RNG_PSEUDO_XORWOW);
  check_sequence(mrg32k3a, CURAND_RNG_PSEUDO_MRG32K3A);
  check_sequence(mtgp32, CURAND_RNG_PSEUDO_MTGP32);
}

TEST_CASE("so does a seed of MT19937") {
  SKIP_UNLESS(!on_simulator(), "cuRAND takes many seconds to seed it on the host");
  check_sequence(mt19937, CURAND_RNG_PSEUDO_MT19937);
}

TEST_CASE("the default generator gives the published output of Philox 4x32-10 for a key and a counter of 0") {
  const Stream stream = new_stream();
  CHECK(contents(stream, must(Rng::create(stream, 0)).bits(4)) ==
        Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
}

TEST_CASE("successive calls and offsets go on with one sequence") {
  const Stream stream = new_stream();
  for (const RngAlgorithm algorithm : {philox, xorwow, mrg32k3a}) {
    const Rng rng = must(Rng::create(stream, 3, {algorithm}));
    const Words whole = contents(stream, rng.bits(1000));
    must(rng.reseed(3));
    auto pieces = must(stream.zeros<std::uint32_t>(1000));
    for (const auto piece : must(pieces.chunks(77))) must(rng.bits(piece));
    CHECK((contents(stream, pieces) == whole));
    CHECK(contents(stream, must(Rng::create(stream, 3, {algorithm, 999})).bits(1))[0] == whole[999]);
    must(rng.reseed(3, 501));
    CHECK(contents(stream, rng.bits(1))[0] == whole[501]);
  }
}

TEST_CASE("reseeding does not disturb numbers that are still being generated") {
  const Stream stream = new_stream();
  const std::size_t many = on_simulator() ? 1000 : 100'000'000;
  for (const RngAlgorithm algorithm : {philox, xorwow, mrg32k3a, mtgp32, mt19937}) {
    if (algorithm == mt19937 && on_simulator()) continue;
    CAPTURE(algorithm);
    const Rng rng = must(Rng::create(stream, 1, {algorithm}));
    auto out = must(stream.uninit<std::uint32_t>(many));
    must(rng.bits(out));
    must(rng.reseed(2));
    const auto start = must(rng.bits(100));
    const Words end = contents(stream, out.slice(many - 100, 100));
    must(rng.reseed(2));
    CHECK((contents(stream, rng.bits(100)) == contents(stream, start)));
    must(rng.reseed(1));
    must(rng.bits(out));
    CHECK((contents(stream, out.slice(many - 100, 100)) == end));
  }
}

TEST_CASE("short calls that change type never give the same bits again") {
  const Stream stream = new_stream();
  const Rng rng = must(Rng::create(stream, 7));
  std::vector<double> all;
  for (const std::size_t count : {1, 2, 3, 1, 5, 6, 7}) {
    for (const double value : contents(stream, rng.uniform<double>(count))) all.push_back(value);
    for (const float value : contents(stream, rng.uniform<float>(count + 1))) all.push_back(value);
  }
  std::ranges::sort(all);
  CHECK((std::ranges::adjacent_find(all, [](double a, double b) { return b - a < 1e-6; }) == all.end()));
}

TEST_CASE("matrices, strided vectors and complex numbers are filled in memory order, and their gaps are not") {
  const Stream stream = new_stream();
  for (const RngAlgorithm algorithm : {philox, xorwow}) {
    const Rng rng = must(Rng::create(stream, 5, {algorithm}));
    const Floats x = contents(stream, rng.normal<float>(6));
    const auto filled = [&](const auto& view_of) {
      auto out = must(stream.zeros<float>(8));
      must(rng.reseed(5));
      must(rng.normal(view_of(out)));
      return contents(stream, out);
    };
    const Floats two_lines{x[0], x[1], x[2], 0, x[3], x[4], x[5], 0};
    CHECK(filled([](auto& out) { return row_major(out, 2, 3, 4); }) == two_lines);
    CHECK(filled([](auto& out) { return col_major(out, 3, 2, 4); }) == two_lines);
    CHECK(filled([](auto& out) { return strided(out, 3, 3); }) == Floats{x[0], 0, 0, x[1], 0, 0, x[2], 0});
    CHECK(filled([](auto& out) { return must(out.slice(1, 4)).template as<std::complex<float>>(); }) ==
          Floats{0, x[0], x[1], x[2], x[3], 0, 0, 0});
    CHECK(filled([](auto& out) { return out.slice(3, 0); }) == Floats(8));
  }
}

TEST_CASE("Sobol points come grouped by dimension, from any point on") {
  const Stream stream = new_stream();
  const auto sobol = must(Sobol32::create(stream, {.dimensions = 2, .offset = 1}));
  const auto eighths = [&](const auto& points) {
    Words values = contents(stream, points);
    for (auto& value : values) value >>= 29;
    return values;
  };
  CHECK(eighths(sobol.bits(6)) == Words{4, 6, 2, 4, 2, 6});
  auto matrix = must(stream.zeros<std::uint32_t>(2, 3));
  must(sobol.seek(2));
  must(sobol.bits(matrix));
  CHECK(eighths(matrix) == Words{6, 2, 3, 2, 6, 3});
  fails(sobol.uniform<float>(5), ErrorKind::shape_mismatch, "5 values are no whole number of points in 2 dimensions");
  fails(sobol.bits(stream.zeros<std::uint32_t>(3, 2)), ErrorKind::shape_mismatch, "3x2, but needs a row for each of 2");
  CHECK(contents(stream, must(Sobol64::create(stream, {.offset = 2})).bits(1))[0] == std::uint64_t{3} << 62);

  constexpr std::size_t end = std::size_t{1} << 32;
  fails(sobol.seek(end), ErrorKind::out_of_range, "4294967296");
  must(sobol.seek(end - 2));
  fails(sobol.bits(6), ErrorKind::out_of_range, "3 points from 4294967294 on");
  must(sobol.bits(4));
  fails(sobol.bits(2), ErrorKind::out_of_range);
}

TEST_CASE("a generator that has drawn before gives what one call would, whatever the count and offset") {
  const Stream stream = new_stream();
  for (const RngAlgorithm algorithm : {philox, xorwow}) {
    CAPTURE(algorithm);
    const Rng rng = must(Rng::create(stream, 9, {algorithm}));
    const Floats x = contents(stream, rng.normal<float>(10));
    must(rng.reseed(9));
    auto out = must(stream.zeros<float>(12));
    for (const auto& [offset, count] : {std::pair(0, 2), {2, 2}, {5, 2}, {8, 3}})
      must(rng.normal(out.slice(offset, count)));
    CHECK(contents(stream, out) == Floats{x[0], x[1], x[2], x[3], 0, x[4], x[5], 0, x[6], x[7], x[8], 0});
  }
}

TEST_CASE("a generator that has drawn before still checks each parameter") {
  const Stream stream = new_stream();
  const Rng rng = must(Rng::create(stream, 0));
  auto counts = must(stream.zeros<std::uint32_t>(4));
  for (int repeat = 0; repeat < 2; ++repeat) must(rng.poisson(counts, 1000));
  fails(rng.poisson(counts, -1000), ErrorKind::invalid_argument, "a mean of -1000");
  fails(rng.poisson(counts, 400'001), ErrorKind::unsupported);
  CHECK(std::ranges::min(contents(stream, counts)) > 800);
  must(rng.poisson(counts, 0));
  CHECK(contents(stream, counts) == Words(4));
}

TEST_CASE("bad parameters are refused and draw nothing") {
  const Stream stream = new_stream();
  Rng rng = must(Rng::create(stream, 0));
  const double nan = std::numeric_limits<double>::quiet_NaN();
  fails(rng.normal<float>(2, 0, -1), ErrorKind::invalid_argument, "a standard deviation of -1");
  fails(rng.normal<float>(2, 1e300), ErrorKind::invalid_argument, "a mean of 1e+300");
  fails(rng.log_normal<double>(2, nan), ErrorKind::invalid_argument, "a mean of nan");
  fails(rng.log_normal<double>(2, 0, nan), ErrorKind::invalid_argument);
  fails(rng.poisson(2, -1), ErrorKind::invalid_argument, "a mean of -1");
  fails(rng.poisson(2, 400'001), ErrorKind::unsupported, "end at 400000, not 400001");
  fails(rng.reseed(1, -1), ErrorKind::invalid_argument, "an offset of -1");
  fails(Rng::create(stream, 1, {mtgp32, 1}), ErrorKind::unsupported, "MTGP32 cannot skip");
  fails(Rng::create(stream, 1, {mt19937, 1}), ErrorKind::unsupported, "MT19937 cannot skip");
  fails(Sobol32::create(stream, {.dimensions = 0}), ErrorKind::invalid_argument, "not 0");
  fails(Sobol64::create(stream, {.dimensions = 20'001}), ErrorKind::invalid_argument, "not 20001");
  CHECK(contents(stream, rng.poisson(2, 0)) == Words{0, 0});
  CHECK(contents(stream, rng.bits(1)) == Words{0x6627e8d5});
  CHECK(contents(stream, rng.normal<float>(2, 5, 0)) == Floats{5, 5});
  auto out = must(stream.uninit<float>(1));
  must(rng.close());
  fails(rng.uniform(out), ErrorKind::expired);
  fails(rng.reseed(1), ErrorKind::expired);
  fails(native(unsafe, rng), ErrorKind::expired);
}

TEST_CASE(
    "numbers are ordered before another stream reads them, and a generator that outlives its stream still works") {
  const Stream reader = new_stream();
  const Words expected = contents(reader, must(Rng::create(reader, 9)).bits(4096));
  auto out = must(reader.zeros<std::uint32_t>(4096));
  auto copy = must(reader.zeros<std::uint32_t>(4096));
  Stream stream = new_stream();
  Rng rng = must(Rng::create(stream, 9));
  auto busy = keep_busy(stream);
  must(stream.close());
  must(rng.bits(out));
  must(rng.close());
  must(reader.copy(out, copy));
  if (!under_compute_sanitizer()) CHECK(!must(reader.is_ready()));
  busy.reset();
  CHECK((contents(reader, copy) == expected));
  CHECK((contents(reader, must(Rng::create(reader, 9)).bits(4096)) == expected));
}

TEST_CASE("threads that share a generator get distinct parts of its sequence") {
  const Stream stream = new_stream();
  const Rng rng = must(Rng::create(stream, 11, {xorwow}));
  auto out = must(stream.zeros<std::uint32_t>(400));
  std::atomic<int> failures{0};
  {
    std::vector<std::jthread> threads;
    for (const auto share : must(out.chunks(100))) {
      threads.emplace_back([&, pieces = must(share.chunks(10))] {
        for (const auto piece : pieces) failures += rng.bits(piece) ? 0 : 1;
      });
    }
  }
  CHECK(failures == 0);
  must(rng.reseed(11));
  CHECK(std::ranges::is_permutation(contents(stream, out), contents(stream, rng.bits(400))));
}

TEST_CASE("a recording refuses random numbers, and is not disturbed by a generator on another thread") {
  const Stream stream = new_stream();
  const Rng rng = must(Rng::create(stream, 0));
  auto out = must(stream.zeros<std::uint32_t>(1));
  const auto graph = Graph::record(stream, [&]() -> Result<> {
    GPUOK_TRY(stream.fill(out, 1));
    fails(rng.bits(out), ErrorKind::unsupported, "cannot be recorded");
    fails(rng.reseed(1), ErrorKind::unsupported);
    Result<> elsewhere;
    std::thread([&] {
      const auto draw = [](const Rng& other) {
        return zip(other.poisson(9, 1), other.poisson(9, 2)).map([](auto&&) {});
      };
      elsewhere = Rng::create(stream, 1, {mtgp32}).and_then(draw);
    }).join();
    return elsewhere.and_then([&] { return stream.fill(out, 2); });
  });
  must(graph.and_then([&](const Graph& recorded) { return recorded.launch(stream); }));
  CHECK(contents(stream, out) == Words{2});
  CHECK(contents(stream, rng.bits(1)) == Words{0x6627e8d5});
}

TEST_CASE("the native generator shares the sequence, and a raw failure is not blamed on later calls") {
  const Stream stream = new_stream();
  const Rng rng = must(Rng::create(stream, 0));
  auto out = must(stream.zeros<std::uint32_t>(2));
  auto* const generator = must(native(unsafe, rng));
  must(stream.enqueue(unsafe, [&](cudaStream_t, auto span) { return curandGenerate(generator, span.data(), 1); }, out));
  CHECK(cudaSetDevice(99) != cudaSuccess);
  must(rng.bits(out.slice(1, 1)));
  CHECK(contents(stream, out) == Words{0x6627e8d5, 0xe169c58d});
  static_cast<void>(cudaGetLastError());
}

TEST_CASE("every status of cuRAND has a name and a kind") {
  std::set<int> codes;
  for (const device::Status& status : sampling::statuses()) {
    CHECK(codes.insert(status.code).second);
    const Result<> checked = check(static_cast<curandStatus_t>(status.code));
    fails(checked, status.kind, status.name);
    CHECK((checked.error().library() == Library::curand && checked.error().native_code() == status.code));
  }
  CHECK(codes == std::set{100, 101, 102, 103, 104, 105, 106, 201, 202, 203, 204, 999});
  must(check(CURAND_STATUS_SUCCESS));
}

TEST_CASE("a generator with static lifetime ends without a word") {
  if (!in_child()) {
    const Child child = run_child();
    CHECK(child.exit_code == 0);
    CHECK(child.output.empty());
    return;
  }
  static std::vector<Rng> owners;
  must(owners.emplace_back(must(Rng::create(new_stream(), 1))).normal<float>(1000));
  set_drop_handler([](const GpuError& error) noexcept { debug::trace_to_stderr(error.message()); });
  allow_leaks();
}
