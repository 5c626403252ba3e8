#include <algorithm>
#include <array>
#include <complex>
#include <numeric>
#include <thread>

#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

using Words = std::vector<std::uint32_t>;

TEST_CASE("a round trip keeps every word, at sizes around each change of strategy") {
  const Stream stream = new_stream();
  for (const std::size_t workers : {0, 3}) {
    set_copy_workers(workers);
    for (const std::size_t count : {1, 63, 4097, 65'536, 65'537, 262'145, 700'001, 3'000'017}) {
      CAPTURE(count);
      const Words words = random_words(count, count);
      CHECK((contents(stream, stream.upload(words)) == words));
    }
  }
  set_copy_workers(11);
}

TEST_CASE("a long copy keeps the gaps of a block whose rows outgrow, or are outgrown by, its pieces") {
  const Stream stream = new_stream();
  for (const std::size_t cols : {1001, 100'003, 300'007}) {
    CAPTURE(cols);
    const std::size_t rows = 3'500'000 / cols + 1;
    const Words words = random_words(rows * (cols + 1), cols);
    auto device = must(stream.zeros<Words::value_type>(rows * (cols + 2)));
    must(stream.copy(row_major(words, rows, cols, cols + 1), row_major(device, rows, cols, cols + 2)));
    Words wide(device.size());
    for (std::size_t row = 0; row < rows; ++row) std::copy_n(&words[row * (cols + 1)], cols, &wide[row * (cols + 2)]);
    CHECK((contents(stream, device) == wide));
    Words back(wide.size());
    must(stream.copy(row_major(device, rows, cols, cols + 2), row_major(back, rows, cols, cols + 2)));
    CHECK((back == wide));
  }
}

TEST_CASE("any contiguous range is a source or a destination") {
  const Stream stream = new_stream();
  const int plain[] = {1, 2, 3};
  std::array<int, 3> array{};
  auto buffer = must(stream.upload(plain));
  must(stream.copy(buffer, array));
  CHECK(array == std::array{1, 2, 3});
  must(stream.copy(std::vector{7, 8}, buffer.slice(1, 2)));
  must(stream.copy(buffer.slice(0, 2), std::span(array).last(2)));
  CHECK(array == std::array{1, 1, 7});
  CHECK(contents(stream, stream.upload(stream.download(buffer))) == std::vector{1, 7, 8});
  CHECK(contents(stream, stream.upload({4, 5})) == std::vector{4, 5});
  CHECK(contents(stream, stream.upload(std::string_view("ab"))) == std::vector{'a', 'b'});
  CHECK(must(stream.download_value(buffer, 2)) == 8);
  fails(stream.download_value(buffer, 3), ErrorKind::out_of_range);
}

TEST_CASE("copies at offsets work between all kinds of memory") {
  const Stream stream = new_stream();
  auto device = must(stream.uninit<std::uint32_t>(200));
  auto pinned = must(PinnedBuffer<std::uint32_t>::create(200));
  auto managed = must(ManagedBuffer<std::uint32_t>::create(200));
  const std::array views{device.view(), pinned.view(), managed.view()};
  std::uint64_t seed = 0;
  for (const auto& from : views) {
    for (const auto& to : views) {
      Words expected = random_words(200, ++seed);
      const Words moved = random_words(50, ++seed);
      must(stream.copy(expected, to));
      must(stream.copy(moved, from.slice(3, 50)));
      must(stream.copy(from.slice(3, 50), to.slice(101, 50)));
      if (&from == &to) std::ranges::copy(moved, expected.begin() + 3);
      std::ranges::copy(moved, expected.begin() + 101);
      CHECK(contents(stream, to) == expected);
    }
  }
}

TEST_CASE("a bad copy gives the numbers and changes nothing") {
  const Stream stream = new_stream();
  const Words words = random_words(100, 1);
  auto buffer = must(stream.upload(words));
  fails(stream.copy(Words(99), buffer), ErrorKind::shape_mismatch,
        "the source has 99 elements but the destination has 100");
  fails(stream.copy(Words(10), buffer.slice(95, 10)), ErrorKind::out_of_range,
        "10 elements from 95 on do not fit in 100");
  fails(buffer.slice(2, SIZE_MAX), ErrorKind::out_of_range);
  fails(stream.copy(buffer.slice(0, 50), buffer.slice(49, 50)), ErrorKind::overlap, "196 bytes before");
  fails(stream.copy(buffer, buffer), ErrorKind::overlap);
  CHECK(contents(stream, buffer) == words);
  must(stream.copy(buffer.slice(0, 50), buffer.slice(50, 50)));
}

TEST_CASE("a count of 0 succeeds and does nothing") {
  const Stream stream = new_stream();
  auto none = must(stream.zeros<float>(0));
  auto pinned = must(PinnedBuffer<float>::create(0));
  auto managed = must(ManagedBuffer<float>::create(0));
  must(stream.copy(none, pinned));
  must(stream.copy(std::vector<float>(), managed));
  must(stream.fill(none, 3));
  must(stream.prefetch(managed));
  CHECK(must(pinned.read()).empty());
  CHECK(contents(stream, stream.clone(none)).empty());
  CHECK(contents(stream, stream.zeros<float>(0, 7)).empty());
  CHECK(must(must(stream.download_async(none)).wait()).empty());
  const auto view = none.view();
  must(none.close());
  fails(stream.fill(view, 1), ErrorKind::expired);
}

TEST_CASE("clone is a separate copy, and resize keeps what fits") {
  const Stream stream = new_stream();
  auto buffer = must(stream.upload({1, 2, 3}));
  const auto copy = must(stream.clone(buffer));
  const auto old = buffer.view();
  must(stream.resize(buffer, 5));
  CHECK(contents(stream, buffer) == std::vector{1, 2, 3, 0, 0});
  fails(stream.download(old), ErrorKind::expired);
  must(stream.resize(buffer, 2));
  fails(stream.resize(buffer, std::size_t{1} << 50U), ErrorKind::out_of_memory);
  CHECK(contents(stream, buffer) == std::vector{1, 2});
  CHECK(contents(stream, copy) == std::vector{1, 2, 3});
  must(stream.resize(buffer, 0));
  must(stream.resize(buffer, 1));
  CHECK(contents(stream, buffer) == std::vector{0});
}

namespace {

/// Fills all of a slice, and a block of a matrix, and checks that nothing else changed.
template <class T>
void check_fill(const T& value) {
  const Stream stream = new_stream();
  constexpr std::size_t count = 6 * 3001;
  auto buffer = must(stream.zeros<T>(count));
  std::vector<T> expected(count);
  must(stream.fill(buffer.slice(1, count - 2), value));
  std::fill(expected.begin() + 1, expected.end() - 1, value);
  CHECK((contents(stream, buffer) == expected));

  for (const std::size_t cols : {6, 3001}) {
    must(stream.fill(buffer, T{}));
    const std::size_t rows = count / cols;
    must(stream.fill(must(row_major(buffer, rows, cols)).block(1, 1, rows - 2, cols - 3), value));
    for (std::size_t i = 0; i < count; ++i) {
      expected[i] = i / cols >= 1 && i / cols < rows - 1 && i % cols >= 1 && i % cols < cols - 2 ? value : T{};
    }
    CHECK((contents(stream, buffer) == expected));
  }
}

}  // namespace

TEST_CASE("fill takes any element type") {
  check_fill<std::uint8_t>(7);
  check_fill<std::uint16_t>(0x1234);
  check_fill(1.5F);
  check_fill(std::complex(2.0F, 2.0F));
  check_fill(0.1);
  check_fill(std::complex(0.1, 0.2));
  check_fill(std::complex(1.F, 2.F));
  check_fill(std::array<char, 3>{1, 2, 3});

  const Stream stream = new_stream();
  std::array<int, 9000> large{};
  std::iota(large.begin(), large.end(), 0);
  CHECK((contents(stream, stream.filled(5, large)) == std::vector(5, large)));
}

TEST_CASE("threads that copy at once all get their own data") {
  std::vector<std::jthread> threads;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    threads.emplace_back([seed] {
      const Stream stream = new_stream();
      const Words words = random_words(900'001 + seed, seed);
      for (int round = 0; round < 3; ++round) CHECK((contents(stream, stream.upload(words)) == words));
    });
  }
}

TEST_CASE("buffers beyond 4 GiB are copied and filled whole") {
  SKIP_UNLESS(!on_simulator(), "needs a real GPU");
  const Stream stream = new_stream();
  constexpr std::size_t count = (std::size_t{1} << 30U) + 12'345'677;
  SKIP_UNLESS(must(must(stream.device()).free_bytes()) > 12 * count, "needs 13 GB of device memory");
  auto words = must(HostBuffer<std::uint32_t>::uninit(count));
  std::iota(words.begin(), words.end(), 17U);
  auto buffer = must(stream.clone(stream.upload(words)));
  CHECK(std::ranges::equal(must(stream.download(buffer)), words));

  must(stream.fill(buffer.slice(1, count - 2), 0xabcdef01));
  std::fill(words.begin() + 1, words.end() - 1, 0xabcdef01);
  CHECK(std::ranges::equal(must(stream.download(buffer)), words));

  const auto pairs = must(must(buffer.slice(0, count - 1)).as<std::uint64_t>());
  must(stream.fill(pairs, 0x0102030405060708));
  CHECK(static_cast<std::size_t>(std::ranges::count(must(stream.download(pairs)), 0x0102030405060708)) == pairs.size());

  // Lines further apart than CUDA's largest pitch.
  const auto ends = must(strided(buffer, 2, count - 1));
  must(stream.fill(ends, 5));
  CHECK(contents(stream, ends) == Words{5, 5});
}
