// Launches from a file that only a host compiler sees.
#include <complex>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

using Words = std::vector<Word>;

namespace {

Words shape_of(const Grid& grid, void (*kernel)(Word*) = report_shape) {
  const Stream stream = new_stream();
  auto six = must(stream.zeros<Word>(6));
  must(stream.launch(kernel, grid, six));
  return contents(stream, six);
}

}  // namespace

TEST_CASE("owners, views and results are all arguments") {
  const Stream stream = new_stream();
  const auto a = must(stream.upload({1U, 2U, 3U}));
  auto out = stream.zeros<Word>(4);
  must(stream.launch(mix, {2, 2}, a, stream.upload({10U, 20U, 30U}), out->slice(1, 3), a.size(), 100));
  CHECK(contents(stream, out) == Words{0, 113, 126, 139});
  fails(stream.launch(mix, {1, 1}, a, a.slice(2, 2), out, 1, 0), ErrorKind::out_of_range);
  CHECK(must(stream.download_value(out)) == 0);
}

TEST_CASE("scalars are converted only without loss") {
  const Stream stream = new_stream();
  auto pairs = must(stream.zeros<std::complex<float>>(2));
  must(stream.launch(set_pair, {1, 1}, pairs, std::complex(1.F, 2.F), 3.F, -128));
  CHECK(must(stream.download_value(pairs)) == std::complex(-125.F, 6.F));
  fails(stream.launch(set_pair, {1, 1}, pairs, float2{}, 1.0, std::size_t{128}), ErrorKind::overflow, "argument 4");
  auto words = must(stream.zeros<Word>(1));
  fails(stream.launch(poke, {1, 1}, words, -1, 0), ErrorKind::overflow, "argument 2");
  fails(stream.launch(poke, {1, 1}, words, 0, std::int64_t{1} << 32U), ErrorKind::overflow, "argument 3");

  const auto odd = must(must(pairs.view().as<float>()).slice(1, 2)).as<std::complex<float>>();
  fails(stream.launch(set_pair, {1, 1}, odd, float2{}, 1.0, 0), ErrorKind::misaligned, "argument 1");
}

TEST_CASE("a kernel sees a matrix in any layout") {
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(6));
  must(stream.launch(label, {1, 32}, col_major(buffer, 2, 3)));
  CHECK(contents(stream, buffer) == Words{0, 100, 1, 101, 2, 102});
  must(stream.launch(label, {1, 32}, strided(buffer, 3, 2)));
  CHECK(contents(stream, buffer) == Words{0, 100, 100, 101, 200, 102});
}

TEST_CASE("grids cover their extent") {
  CHECK(shape_of({{5, 6, 7}, {2, 3, 4}}) == Words{5, 6, 7, 2, 3, 4});
  CHECK(shape_of(tiles({33, 16}, {16, 8})) == Words{3, 2, 1, 16, 8, 1});
  CHECK(shape_of(cover(1000)) == Words{4, 1, 1, 256, 1, 1});
  CHECK(shape_of(cover(1000), report_shape_bounded) == Words{8, 1, 1, 128, 1, 1});
  CHECK(shape_of(cover({100, 17})) == Words{4, 3, 1, 32, 8, 1});
  CHECK(shape_of(cover(0)) == Words(6));
  CHECK(shape_of({{3, 0}, 32}) == Words(6));
  // A narrow extent gets narrow blocks.
  CHECK(shape_of(cover({1, 1'000'000})) == Words{1, 3907, 1, 1, 256, 1});
}

TEST_CASE("a rejected launch names the limit") {
  const Stream stream = new_stream();
  auto six = must(stream.zeros<Word>(6));
  const auto refused = [&](const Grid& grid, std::string_view text) {
    fails(stream.launch(report_shape, grid, six), ErrorKind::invalid_launch, text, grid.where);
  };
  refused({1, 2048}, "2048 threads a block in x, but the limits are 1 and 1024");
  refused({1, {64, 32}}, "2048 threads a block, but the limit is 1024");
  refused({1, 0}, "0 threads a block");
  refused({{1, 65'536}, 1}, "65536 blocks in y, but the limits are 1 and 65535");
  refused({std::size_t{1} << 32U, 1}, "4294967296 blocks in x");
  refused({-1, 1}, "-1 blocks");
  refused({1, 1, {.shared_bytes = 1 << 20}}, "1048576 bytes of dynamic");
  refused({1'000'000, 32, {.cooperative = true}}, "the limit for a cooperative launch of this kernel is");
  fails(stream.launch(report_shape_bounded, {1, 256}, six), ErrorKind::invalid_launch, "is 128");
  fails(stream.launch(+[](int) {}, {1, 1}, 0), ErrorKind::invalid_launch, "not a __global__ kernel");
  CHECK(contents(stream, six) == Words(6));
  must(check_last_error("after the refusals"));
}

TEST_CASE("shared memory past 48 KB needs no asking") {
  const Stream stream = new_stream();
  const std::size_t most = must(stream.device()).properties().limits.shared_bytes_per_block;
  for (const std::size_t bytes : {std::size_t{400}, most}) {
    const Words words = random_words(bytes / sizeof(Word), 1);
    auto buffer = must(stream.upload(words));
    must(stream.launch(reverse_in_shared, {1, 256, {.shared_bytes = bytes}}, buffer));
    CHECK((contents(stream, buffer) == Words(words.rbegin(), words.rend())));
  }
}

TEST_CASE("clusters must divide the grid") {
  SKIP_UNLESS(must(Device::get(0)).properties().capability.major >= 9, "needs compute capability 9.0");
  CHECK(shape_of({32, 32, {.cluster = 16}}) == Words{32, 1, 1, 32, 1, 1});
  CHECK(shape_of(tiles(96, 32, {.cluster = 2})) == Words{4, 1, 1, 32, 1, 1});
  const Stream stream = new_stream();
  fails(stream.launch(report_shape, {3, 32, {.cluster = 2}}, nullptr), ErrorKind::invalid_launch,
        "clusters of 2x1x1 do not divide");
  fails(stream.launch(report_shape, {{8, 4}, 32, {.cluster = {8, 4}}}, nullptr), ErrorKind::invalid_launch,
        "the limit is 16");
}

TEST_CASE("memory that is named after the arguments is ordered too") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  auto hidden = must(a.zeros<Word>(1));
  auto other = must(b.zeros<Word>(1));
  auto busy = keep_busy(a);
  must(a.fill(hidden, 1));
  must(b.launch(poke, {1, 1}, other, 0, 1, also_reads(hidden)));
  CHECK(!must(b.is_ready()));
  busy.reset();
  must(hidden.close());
  fails(b.launch(poke, {1, 1}, other, 0, 1, also_writes(hidden)), ErrorKind::expired);
}
