#include "sample.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>

namespace test {
namespace {

using namespace gpuok;
using std::size_t;
using All = Types<float, double, Complex, Z, __half, __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2, std::int8_t, int>;

/// Exact in every type, and large enough to spoil any result that it gets into.
constexpr Z guard{96, 96};

Z decode(Number type, const std::byte* bytes, size_t index) {
  Z value;
  All::visit(type, [&]<class T>() { value = widen(reinterpret_cast<const T*>(bytes)[index]); });
  return value;
}

void encode(Number type, std::byte* bytes, size_t index, Z value) {
  All::visit(type, [&]<class T>() { reinterpret_cast<T*>(bytes)[index] = narrow<T>(value); });
}

}  // namespace

Sample::Sample(const Stream& stream, Random& random, Random& values, const Form& form)
    : stream_(stream), form_(form), values_(form.count), expected_(form.count) {
  const auto one_in = [&](unsigned n) { return !form.plain && random() % n == 0; };
  const auto slack = [&] { return one_in(4) ? 1 + random() % 3 : 0; };
  const auto order = [&] { return Order{form.plain || random() % 2 == 0, one_in(3)}; };
  All::visit(form.type, [&]<class T>() { element_ = sizeof(T); });
  orders_.assign(std::max<size_t>(form.count, 1), order());
  if (form.irregular) std::ranges::generate(orders_, order);
  if (!form_.triangle) form_.triangle = one_in(2) ? Triangle::upper : Triangle::lower;
  if (form.structure == Structure::triangular && form.may_be_unit && one_in(3)) diagonal_ = Diagonal::unit;

  if (form.storage == Storage::banded) {
    band_ = {random() % 4, random() % 4};
    band_.stride = band_.below + band_.above + 1 + slack();
    length_ = (orders_[0].by_rows ? form.rows : form.cols) * band_.stride;
  } else if (form.storage == Storage::packed) {
    length_ = form.rows * (form.rows + 1) / 2;
  } else {
    top_ = slack(), left_ = slack();
    outer_rows_ = top_ + form.rows + slack(), outer_cols_ = left_ + form.cols + slack();
    length_ = form.count * outer_rows_ * outer_cols_;
  }
  start_ = 256 / element_ + slack();
  bytes_.resize((2 * start_ + length_) * element_);
  for (size_t i = 0; i < 2 * start_ + length_; ++i) encode(form.type, bytes_.data(), i, guard);
  memory_ = must(stream.uninit<std::byte>(bytes_.size()));

  const double range = form.type == Number::i8 || form.type == Number::i32 ? 9 : 1;
  std::uniform_real_distribution<double> uniform(-range, range);
  for (size_t index = 0; index < form.count; ++index) {
    set(tabulate(form.rows, form.cols, [&](size_t, size_t) { return Z{uniform(values), uniform(values)}; }), index);
  }
  All::visit(form.type, [&]<class T>() { make_views<T>(); });
}

template <class T>
void Sample::make_views() {
  using detail::blas::erase;
  const auto span = must(must(memory_->view().as<T>()).slice(start_, length_));
  const size_t rows = form_.rows, cols = form_.cols, outer = outer_rows_ * outer_cols_;
  const auto finish = [&](const auto& view, Order order) {
    const auto seen = order.conjugated ? conjugated(view) : view;
    if constexpr (detail::blas::is_standard(detail::blas::number_of<T>)) {
      if (form_.structure == Structure::triangular) return erase(must(triangular(seen, triangle(), diagonal_)));
      if (form_.structure == Structure::symmetric) return erase(must(symmetric(seen, triangle())));
      if (form_.structure == Structure::hermitian) return erase(must(hermitian(seen, triangle())));
    }
    return erase(seen);
  };
  const bool by_rows = orders_[0].by_rows;
  if (form_.storage == Storage::banded) {
    whole = finish(must(by_rows ? row_major_band(span, rows, cols, band_) : col_major_band(span, rows, cols, band_)),
                   orders_[0]);
  } else if (form_.storage == Storage::packed) {
    whole = finish(must(by_rows ? row_major_packed(span, rows) : col_major_packed(span, rows)), orders_[0]);
  } else {
    for (size_t index = 0; index < form_.count; ++index) {
      const auto part = must(span.slice(index * outer, outer));
      const auto matrix = must(orders_[index].by_rows ? row_major(part, outer_rows_, outer_cols_)
                                                      : col_major(part, outer_rows_, outer_cols_));
      items.push_back(finish(must(matrix.block(top_, left_, rows, cols)), orders_[index]));
    }
    const auto batch = must(by_rows ? row_major_batch(span, form_.count, outer_rows_, outer_cols_)
                                    : col_major_batch(span, form_.count, outer_rows_, outer_cols_));
    whole = form_.storage == Storage::dense ? items[0] : finish(must(batch.block(top_, left_, rows, cols)), orders_[0]);
  }
}

std::optional<size_t> Sample::locate(size_t index, size_t i, size_t j) const {
  const bool upper = triangle() == Triangle::upper;
  if (form_.structure != Structure::general && (upper ? i > j : i < j)) return {};
  if (diagonal_ == Diagonal::unit && i == j) return {};
  const bool by_rows = orders_[index].by_rows;
  const size_t line = by_rows ? i : j, along = by_rows ? j : i;
  if (form_.storage == Storage::banded) {
    if (i > j + band_.below || j > i + band_.above) return {};
    return start_ + line * band_.stride + (by_rows ? band_.below : band_.above) + along - line;
  }
  if (form_.storage == Storage::packed) {
    const bool growing = upper != by_rows;
    size_t before = 0;
    for (size_t earlier = 0; earlier < line; ++earlier) before += growing ? earlier + 1 : form_.rows - earlier;
    return start_ + before + (growing ? along : along - line);
  }
  const size_t first = start_ + index * outer_rows_ * outer_cols_;
  return first + (by_rows ? (top_ + i) * outer_cols_ + left_ + j : (left_ + j) * outer_rows_ + top_ + i);
}

Mat Sample::read(const std::vector<std::byte>& bytes, size_t index) const {
  const auto stored = [&](size_t position, bool mirrored) {
    const Z value = decode(form_.type, bytes.data(), position);
    return orders_[index].conjugated != (mirrored && form_.structure == Structure::hermitian) ? std::conj(value)
                                                                                              : value;
  };
  return tabulate(form_.rows, form_.cols, [&](size_t i, size_t j) -> Z {
    if (const auto position = locate(index, i, j)) return stored(*position, false);
    if (form_.structure < Structure::symmetric) return i == j ? 1 : 0;
    const auto mirror = locate(index, j, i);
    return mirror ? stored(*mirror, true) : 0;
  });
}

void Sample::set(const Mat& value, size_t index) {
  for (size_t i = 0; i < form_.rows; ++i) {
    for (size_t j = 0; j < form_.cols; ++j) {
      const Z z = i == j && form_.structure == Structure::hermitian ? value(i, j).real() : value(i, j);
      if (const auto position = locate(index, i, j)) {
        encode(form_.type, bytes_.data(), *position, orders_[index].conjugated ? std::conj(z) : z);
      }
    }
  }
  values_[index] = read(bytes_, index);
  dirty_ = true;
}

Sample& Sample::dominant() {
  for (size_t index = 0; index < form_.count; ++index) {
    const Mat a = values_[index];
    const auto order = static_cast<double>(a.rows);
    set(tabulate(a.rows, a.cols, [&](size_t i, size_t j) { return i == j ? 3.0 + a(i, j) : a(i, j) / order; }), index);
  }
  return *this;
}

void Sample::upload() {
  if (std::exchange(dirty_, false)) must(stream_.copy(bytes_, *memory_));
}

Mat Sample::fetch(size_t index) { return *(expected_[index] = read(contents(stream_, *memory_), index)); }

std::string Sample::verify(double tolerance) const {
  std::vector<std::byte> found = contents(stream_, *memory_);
  std::ostringstream problem;
  for (size_t index = 0; index < form_.count; ++index) {
    if (!expected_[index]) continue;
    const Mat &wanted = *expected_[index], got = read(found, index);
    if (wanted.rows != got.rows || wanted.cols != got.cols) return "the test expects another shape";
    double scale = 1;
    for (const Z value : wanted.values) scale = std::max(scale, std::abs(value));
    for (size_t i = 0; i < got.rows; ++i) {
      for (size_t j = 0; j < got.cols; ++j) {
        const auto position = locate(index, i, j);
        if (!position) continue;
        if (!(std::abs(got(i, j) - wanted(i, j)) <= tolerance * scale)) {
          problem << "element (" << i << ", " << j << ") of matrix " << index << " is " << got(i, j) << ", not "
                  << wanted(i, j);
          return problem.str();
        }
        std::memcpy(&found[*position * element_], &bytes_[*position * element_], element_);
      }
    }
  }
  for (size_t i = 0; i < found.size() / element_; ++i) {
    if (std::memcmp(&found[i * element_], &bytes_[i * element_], element_) == 0) continue;
    problem << "element " << static_cast<std::ptrdiff_t>(i - start_) << " of the memory is no output, but was changed";
    break;
  }
  return problem.str();
}

std::string Sample::describe() const {
  std::ostringstream text;
  text << form_.count << " of " << form_.rows << "x" << form_.cols << " in " << outer_rows_ << "x" << outer_cols_
       << (orders_[0].by_rows ? " by rows" : " by columns") << (orders_[0].conjugated ? ", conjugated" : "")
       << (form_.irregular ? ", irregular" : "") << (diagonal_ == Diagonal::unit ? ", unit" : "");
  if (form_.structure != Structure::general) text << (triangle() == Triangle::upper ? ", upper" : ", lower");
  if (form_.storage == Storage::banded) text << ", band " << band_.below << "+" << band_.above;
  return text.str();
}

}  // namespace test
