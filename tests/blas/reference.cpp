#include "reference.hpp"

#include <stdexcept>

namespace test {

using std::size_t;

Mat operator*(const Mat& a, const Mat& b) {
  if (a.cols != b.rows) throw std::logic_error("the test multiplies matrices that do not fit");
  return tabulate(a.rows, b.cols, [&](size_t i, size_t j) {
    Z sum = 0;
    for (size_t k = 0; k < a.cols; ++k) sum += a(i, k) * b(k, j);
    return sum;
  });
}

Mat operator*(Z factor, const Mat& a) {
  return tabulate(a.rows, a.cols, [&](size_t i, size_t j) { return factor * a(i, j); });
}

Mat operator+(const Mat& a, const Mat& b) {
  if (a.rows != b.rows || a.cols != b.cols) throw std::logic_error("the test adds matrices that do not fit");
  return tabulate(a.rows, a.cols, [&](size_t i, size_t j) { return a(i, j) + b(i, j); });
}

Mat transpose(const Mat& a) {
  return tabulate(a.cols, a.rows, [&](size_t i, size_t j) { return a(j, i); });
}

Mat conjugate_transpose(const Mat& a) {
  return tabulate(a.cols, a.rows, [&](size_t i, size_t j) { return std::conj(a(j, i)); });
}

Mat diagonal(const Mat& column) {
  return tabulate(column.rows, column.rows, [&](size_t i, size_t j) { return i == j ? column(i) : 0; });
}

Mat identity(size_t order) { return diagonal(Mat(order, 1, 1)); }

}  // namespace test
