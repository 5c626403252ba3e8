// The mathematics that every routine is compared with: plain loops over complex doubles.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

namespace test {

using Z = std::complex<double>;

/// A vector is a column.
struct Mat {
  Mat() = default;
  Mat(std::size_t row_count, std::size_t col_count, Z value = 0)
      : rows(row_count), cols(col_count), values(row_count * col_count, value) {}
  Z& operator()(std::size_t i, std::size_t j = 0) { return values[i * cols + j]; }
  const Z& operator()(std::size_t i, std::size_t j = 0) const { return values[i * cols + j]; }

  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<Z> values;
};

/// The matrix whose element (i, j) is `element(i, j)`.
template <class Element>
Mat tabulate(std::size_t rows, std::size_t cols, const Element& element) {
  Mat made(rows, cols);
  for (std::size_t i = 0; i < rows * cols; ++i) made.values[i] = element(i / cols, i % cols);
  return made;
}

Mat operator*(const Mat& a, const Mat& b);
Mat operator*(Z factor, const Mat& a);
Mat operator+(const Mat& a, const Mat& b);
Mat transpose(const Mat& a);
Mat conjugate_transpose(const Mat& a);
Mat diagonal(const Mat& column);
Mat identity(std::size_t order);

}  // namespace test
