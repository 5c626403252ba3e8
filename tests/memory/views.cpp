#include <algorithm>
#include <complex>
#include <numeric>
#include <ranges>

#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

using Ints = std::vector<int>;

namespace {

Ints counting(std::size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

}  // namespace

TEST_CASE("matrix views name the right elements") {
  const Stream stream = new_stream();
  const auto buffer = must(stream.upload(counting(6)));
  const auto rows = must(row_major(buffer, 2, 3));
  CHECK(contents(stream, rows) == Ints{0, 1, 2, 3, 4, 5});
  CHECK(contents(stream, transposed(rows)) == Ints{0, 3, 1, 4, 2, 5});
  CHECK(contents(stream, col_major(buffer, 2, 3)) == Ints{0, 2, 4, 1, 3, 5});
  CHECK(contents(stream, transposed(col_major<3, 2>(buffer))) == Ints{0, 1, 2, 3, 4, 5});
  CHECK(contents(stream, row_major(buffer, 2, 2, 4)) == Ints{0, 1, 4, 5});
  CHECK(contents(stream, rows.block(0, 1, 2, 2)) == Ints{1, 2, 4, 5});
  CHECK(contents(stream, rows.row(1)) == Ints{3, 4, 5});
  CHECK(contents(stream, rows.col(2)) == Ints{2, 5});
  CHECK(contents(stream, transposed(rows).row(1)) == Ints{1, 4});
  CHECK(contents(stream, rows.diagonal()) == Ints{0, 4});
  CHECK(contents(stream, must(strided(buffer, 3, 2)).slice(1, 2)) == Ints{2, 4});
  CHECK(contents(stream, stream.clone(rows.col(1))) == Ints{1, 4});
  CHECK(contents(stream, adjoint(rows)) == contents(stream, transposed(rows)));
}

TEST_CASE("a view that does not fit gives the numbers") {
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<std::complex<float>>(6));
  fails(row_major(buffer, 2, 2), ErrorKind::shape_mismatch, "need 4, but the source has 6");
  fails(col_major(buffer, 2, 3, 3), ErrorKind::out_of_range, "need 8");
  fails(row_major(buffer, 2, 3, 2), ErrorKind::invalid_argument);
  fails(row_major(buffer, std::size_t{1} << 63U, 6), ErrorKind::overflow);
  fails(strided(buffer, 2, 0), ErrorKind::invalid_argument);
  const auto matrix = must(row_major(buffer, 2, 3));
  fails(matrix.block(1, 1, 2, 2), ErrorKind::out_of_range, "2x2 elements from (1, 1) do not fit in 2x3");
  fails(matrix.col(3), ErrorKind::out_of_range);
  fails(stream.download(transposed(row_major(buffer, 5, 5))), ErrorKind::shape_mismatch);
  fails(stream.download(conjugated(matrix)), ErrorKind::unsupported);
  fails(stream.fill(conjugated(buffer), 1), ErrorKind::unsupported);
  must(stream.download(conjugated(conjugated(matrix))));
  fails(stream.uninit<double>(SIZE_MAX / 4), ErrorKind::overflow, "elements of 8 bytes");
  fails(stream.uninit<char>(std::size_t{1} << 33U, std::size_t{1} << 33U), ErrorKind::overflow);
}

TEST_CASE("chunks cover a span once") {
  static_assert(std::ranges::forward_range<Chunks<int>>);
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<int>(7));
  int value = 0;
  for (const DeviceSpan<int> chunk : must(buffer.chunks(3))) must(stream.fill(chunk, ++value));
  CHECK(contents(stream, buffer) == Ints{1, 1, 1, 2, 2, 2, 3});
  CHECK(must(buffer.chunks(3)).size() == 3);
  CHECK(must(buffer.chunks(SIZE_MAX)).size() == 1);
  fails(buffer.chunks(0), ErrorKind::invalid_argument);
}

TEST_CASE("reinterpretation is checked") {
  const Stream stream = new_stream();
  auto floats = must(stream.upload({1.F, 2.F, 3.F, 4.F, 5.F}));
  CHECK(must(stream.download_value(must(floats.slice(2, 2)).as<std::complex<float>>())) == std::complex(3.F, 4.F));
  CHECK(must(stream.download_value(floats.view().as<std::uint32_t>())) == 0x3f800000);
  fails(floats.view().as<double>(), ErrorKind::shape_mismatch, "20 bytes");
  fails(must(floats.slice(1, 2)).as<double>(), ErrorKind::misaligned, "4 bytes past a multiple of 8");
}

TEST_CASE("a device matrix pads long rows") {
  const Stream stream = new_stream();
  const Ints values = counting(3 * 129);
  const auto matrix = must(stream.upload(row_major(values, 3, 129)));
  CHECK(matrix.row_stride() == 160);
  CHECK(contents(stream, matrix) == values);
  CHECK(contents(stream, stream.clone(matrix)) == values);
  CHECK(must(stream.zeros<int>(1000, 3)).row_stride() == 3);
}

TEST_CASE("blocks are copied between all layouts") {
  const Stream stream = new_stream();
  struct Shape {
    std::size_t rows;
    std::size_t cols;
  };
  for (const auto [rows, cols] : {Shape{3, 5}, {1, 4}, {4, 1}, {301, 407}, {2, 90'001}}) {
    for (unsigned bits = 0; bits < 8; ++bits) {
      INFO(rows, "x", cols, ", layouts ", bits);
      const auto block = [&, rows = rows, cols = cols](auto& flat, unsigned bit) {
        return must((bits >> bit & 1U) != 0 ? col_major(flat, rows + 2, cols + 3) : row_major(flat, rows + 2, cols + 3))
            .block(1, 2, rows, cols);
      };
      const auto index = [&, rows = rows, cols = cols](std::size_t row, std::size_t col, unsigned bit) {
        return (bits >> bit & 1U) != 0 ? (col + 2) * (rows + 2) + row + 1 : (row + 1) * (cols + 3) + col + 2;
      };
      Ints source = counting((rows + 2) * (cols + 3));
      Ints target(source.size(), -1);
      Ints expected = target;
      for (std::size_t i = 0; i < rows * cols; ++i)
        expected[index(i / cols, i % cols, 2)] = source[index(i / cols, i % cols, 0)];

      auto first = must(stream.zeros<int>(source.size()));
      auto second = must(PinnedBuffer<int>::create(source.size()));
      must(stream.copy(block(source, 0), block(first, 1)));
      must(stream.copy(block(first, 1), block(target, 2)));
      CHECK((target == expected));

      must(stream.fill(second, -1));
      const Result<> direct = stream.copy(block(first, 1), block(second, 2));
      if ((bits >> 1U & 1U) != bits >> 2U && rows > 1 && cols > 1) {
        fails(direct, ErrorKind::unsupported, "geam");
        must(stream.copy(block(source, 0), block(second, 2)));
      }
      CHECK((contents(stream, second) == expected));
    }
  }
}

TEST_CASE("blocks that interleave do not overlap") {
  const Stream stream = new_stream();
  const Ints values = counting(8);
  auto matrix = must(stream.upload(row_major(values, 2, 4)));
  must(stream.copy(matrix.view().block(0, 0, 2, 2), matrix.view().block(0, 2, 2, 2)));
  CHECK(contents(stream, matrix) == Ints{0, 1, 0, 1, 4, 5, 4, 5});
  fails(stream.copy(matrix.view().block(0, 0, 2, 2), matrix.view().block(0, 1, 2, 2)), ErrorKind::overlap);
  fails(stream.copy(matrix, matrix.view().block(0, 0, 2, 3)), ErrorKind::shape_mismatch,
        "2x4 but the destination is 2x3");
}
