// Copies and fills of views that have very many short lines, or whose two sides differ in order.
#include <algorithm>
#include <array>
#include <cstring>

#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

template <std::size_t N>
using Bytes = std::array<std::uint8_t, N>;

template <class T>
std::vector<T> random_elements(std::size_t count, std::uint64_t seed) {
  std::vector<T> elements(count);
  std::memcpy(elements.data(), random_words(count * sizeof(T) / 4 + 1, seed).data(), count * sizeof(T));
  return elements;
}

/// Up and down between a block of a column-major host matrix and one of a row-major `Owner`. The gaps must not change.
template <class Owner>
void check_transposing(const Stream& stream, Owner owner, std::size_t rows, std::size_t cols) {
  using T = ValueOf<Owner>;
  CAPTURE(sizeof(T));
  CAPTURE(rows);
  const std::size_t down = rows + 1, across = owner.size() / rows;
  const auto host = random_elements<T>(down * cols, 1);
  auto expected = random_elements<T>(owner.size(), 2);
  must(stream.copy(expected, owner));
  must(stream.copy(col_major(host, rows, cols, down), row_major(owner, rows, cols, across)));
  for (std::size_t i = 0; i < rows * cols; ++i)
    expected[i / cols * across + i % cols] = host[i % cols * down + i / cols];
  CHECK((contents(stream, owner) == expected));

  std::vector<T> back(host.size());
  for (std::size_t col = 0; col < cols; ++col) back[col * down + rows] = host[col * down + rows];
  must(stream.copy(row_major(owner, rows, cols, across), col_major(back, rows, cols, down)));
  CHECK((back == host));
}

template <class T>
void check_transposing(std::size_t rows, std::size_t cols) {
  const Stream stream = new_stream();
  check_transposing(stream, must(stream.uninit<T>(rows * cols)), rows, cols);
  check_transposing(stream, must(PinnedBuffer<T>::create(rows * (cols + 2))), rows, cols);
}

}  // namespace

TEST_CASE("a copy of ordinary memory transposes elements of any size") {
  for (const auto& [rows, cols] : {std::pair{2, 2}, {16, 16}, {3, 131}, {131, 3}, {67, 150}}) {
    check_transposing<std::uint8_t>(rows, cols);
    check_transposing<std::uint16_t>(rows, cols);
    check_transposing<Bytes<3>>(rows, cols);
    check_transposing<std::uint32_t>(rows, cols);
    check_transposing<std::uint64_t>(rows, cols);
    check_transposing<Bytes<12>>(rows, cols);
    check_transposing<Bytes<16>>(rows, cols);
  }
}

TEST_CASE("a long copy transposes, wherever its pieces end") {
  check_transposing<std::uint32_t>(7, 9001);    // One piece, whose lines are streamed in parts.
  check_transposing<std::uint32_t>(2001, 101);  // Several bands to a piece.
  check_transposing<std::uint32_t>(131, 1501);  // Several pieces to a band, and a short last one.
  check_transposing<Bytes<13>>(5, 15'001);      // Pieces that end inside an element.
  check_transposing<Bytes<300'001>>(2, 2);      // And that lie inside one.
}

TEST_CASE("very many short lines are copied between all kinds of memory, at any alignment") {
  constexpr std::size_t rows = 4099;
  const Stream stream = new_stream();
  for (const std::size_t cols : {3, 6, 12, 24, 128}) {
    CAPTURE(cols);
    const std::size_t stride = cols + 8;
    auto device = must(stream.uninit<std::uint8_t>(rows * stride));
    auto other = must(stream.uninit<std::uint8_t>(rows * stride));
    auto pinned = must(PinnedBuffer<std::uint8_t>::create(rows * stride));
    auto managed = must(ManagedBuffer<std::uint8_t>::create(rows * stride));
    const auto block = [&](DeviceSpan<std::uint8_t> all, std::size_t col) {
      return must(row_major(all, rows, stride)).block(0, col, rows, cols);
    };
    const auto values = random_elements<std::uint8_t>(rows * cols, cols);
    auto expected = random_elements<std::uint8_t>(rows * stride, 1);
    must(stream.copy(expected, other));
    must(stream.copy(row_major(values, rows, cols), block(device, 0)));
    must(stream.copy(block(device, 0), block(pinned, 8)));
    must(stream.copy(block(pinned, 8), block(managed, 0)));
    must(stream.copy(block(managed, 0), block(device, 1)));
    must(stream.copy(block(device, 1), block(other, 8)));
    for (std::size_t row = 0; row < rows; ++row) std::copy_n(&values[row * cols], cols, &expected[row * stride + 8]);
    CHECK((contents(stream, other) == expected));
    CHECK((contents(stream, block(other, 8)) == values));
  }
}

TEST_CASE("a graph replays copies and fills of very many short lines") {
  constexpr std::size_t rows = 5000;
  const Stream stream = new_stream();
  const auto values = random_words(rows, 1);
  auto table = must(stream.uninit<std::uint32_t>(rows, 3));
  const auto view = table.view();
  const Graph graph = must(Graph::record(stream, [&]() -> Result<> {
    GPUOK_TRY(stream.copy(values, view.col(0)));
    GPUOK_TRY(stream.copy(view.col(0), view.col(2)));
    return stream.fill(view.col(0), 7);
  }));
  for (int replay = 0; replay < 2; ++replay) {
    must(stream.fill(table, 1));
    must(graph.launch(stream));
    CHECK((contents(stream, view.col(0)) == std::vector<std::uint32_t>(rows, 7)));
    CHECK((contents(stream, view.col(1)) == std::vector<std::uint32_t>(rows, 1)));
    CHECK((contents(stream, view.col(2)) == values));
  }
}

namespace {

template <class T>
void check_fill(std::size_t rows, std::size_t cols, std::size_t stride) {
  CAPTURE(sizeof(T));
  const Stream stream = new_stream();
  const T value = random_elements<T>(1, 1)[0];
  auto expected = random_elements<T>(rows * stride, 2);
  auto buffer = must(stream.upload(expected));
  must(stream.fill(row_major(buffer, rows, cols, stride), value));
  for (std::size_t row = 0; row < rows; ++row) std::fill_n(&expected[row * stride], cols, value);
  CHECK((contents(stream, buffer) == expected));
}

}  // namespace

TEST_CASE("a fill repeats its value over very many short lines") {
  check_fill<std::uint8_t>(4099, 3, 5);
  check_fill<std::uint16_t>(4099, 8, 12);
  check_fill<Bytes<3>>(4099, 8, 16);  // Eight values to three words.
  check_fill<Bytes<12>>(4099, 3, 5);
  check_fill<Bytes<17>>(4099, 3, 5);  // Too many words for the kernel.
  check_fill<Bytes<128>>(4099, 1, 2);

  const Stream stream = new_stream();
  must(stream.filled<std::uint32_t>(4099UL * 20, 1));  // The matrix gets this block.
  CHECK((contents(stream, stream.zeros<std::uint32_t>(4099, 17)) == std::vector<std::uint32_t>(4099UL * 17)));
}

TEST_CASE("a fill keeps its value in step along a line that is longer than its grid") {
  check_fill<Bytes<3>>(1, 400'001, 400'002);
  check_fill<Bytes<7>>(2, 160'001, 160'003);
}
