#include "matrix.hpp"

#include <cblas.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>

namespace gpuok::sim::blas {
namespace {

/// Calls `function` with a null pointer to the type.
template <class Function>
auto visit(cudaDataType type, const Function& function) {
  switch (type) {
    case CUDA_R_32F:
      return function(static_cast<float*>(nullptr));
    case CUDA_R_64F:
      return function(static_cast<double*>(nullptr));
    case CUDA_C_32F:
      return function(static_cast<std::complex<float>*>(nullptr));
    case CUDA_C_64F:
      return function(static_cast<Z*>(nullptr));
    case CUDA_R_16F:
      return function(static_cast<__half*>(nullptr));
    case CUDA_R_16BF:
      return function(static_cast<__nv_bfloat16*>(nullptr));
    case CUDA_R_8F_E4M3:
      return function(static_cast<__nv_fp8_e4m3*>(nullptr));
    case CUDA_R_8F_E5M2:
      return function(static_cast<__nv_fp8_e5m2*>(nullptr));
    case CUDA_R_8I:
      return function(static_cast<std::int8_t*>(nullptr));
    case CUDA_R_32I:
      return function(static_cast<std::int32_t*>(nullptr));
    default:
      throw Refusal{CUBLAS_STATUS_NOT_SUPPORTED};
  }
}

template <class T>
constexpr bool is_complex = requires(T z) { z.imag(); };

int extent(Size size) { return static_cast<int>(size); }

// Real factors are kept apart, so that an infinity does not meet an imaginary 0 and turn into a NaN.
Z times(Z factor, Z value) { return factor.imag() == 0 ? factor.real() * value : factor * value; }

}  // namespace

void require(bool condition, cublasStatus_t otherwise) {
  if (!condition) throw Refusal{otherwise};
}

std::size_t size_of(cudaDataType type) {
  return visit(type, []<class T>(T*) { return sizeof(T); });
}

bool is_half(cudaDataType type) { return type == CUDA_R_16F || type == CUDA_R_16BF; }

cudaDataType real_type(cudaDataType type) {
  return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

Z decode(cudaDataType type, const void* element) {
  return visit(type, [&]<class T>(T*) -> Z {
    const T& value = *static_cast<const T*>(element);
    if constexpr (is_complex<T>) {
      return value;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<double>(value);
    } else {
      return static_cast<float>(value);
    }
  });
}

void encode(cudaDataType type, void* element, Z value) {
  visit(type, [&]<class T>(T*) {
    if constexpr (is_complex<T>) {
      *static_cast<T*>(element) = T(value);
    } else {
      *static_cast<T*>(element) = T(value.real());
    }
  });
}

Dense& Dense::round_to_tf32(bool wanted) {
  const auto round = [](double part) {
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(static_cast<float>(part)) + 0x0FFF) & ~0x1FFFU);
  };
  if (!wanted) return *this;
  for (Z& value : values) value = {round(value.real()), round(value.imag())};
  return *this;
}

Dense apply(cublasOperation_t op, const Dense& a) {
  if (op == CUBLAS_OP_N) return a;
  Dense turned(a.cols, a.rows);
  for (Size j = 0; j < a.cols; ++j) {
    for (Size i = 0; i < a.rows; ++i) turned(j, i) = op == CUBLAS_OP_C ? std::conj(a(i, j)) : a(i, j);
  }
  return turned;
}

Dense operator*(const Dense& a, const Dense& b) {
  Dense c(a.rows, b.cols);
  if (a.values.empty() || b.values.empty()) return c;
  const Z one = 1;
  const Z zero = 0;
  cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, extent(c.rows), extent(c.cols), extent(a.cols), &one,
              a.values.data(), extent(a.rows), b.values.data(), extent(b.rows), &zero, c.values.data(), extent(c.rows));
  return c;
}

Dense operator*(Z factor, Dense a) {
  for (Z& value : a.values) value = times(factor, value);
  return a;
}

Dense operator+(Dense a, const Dense& b) {
  std::ranges::transform(a.values, b.values, a.values.begin(), std::plus());
  return a;
}

Dense solve(const Dense& a, bool upper, cublasSideMode_t side, Dense b) {
  if (b.values.empty()) return b;
  const Z one = 1;
  cblas_ztrsm(CblasColMajor, side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight, upper ? CblasUpper : CblasLower,
              CblasNoTrans, CblasNonUnit, extent(b.rows), extent(b.cols), &one, a.values.data(), extent(a.rows),
              b.values.data(), extent(b.rows));
  return b;
}

Matrix Matrix::dense(cudaDataType type, const void* data, Size rows, Size cols, Size ld) {
  require(rows >= 0 && cols >= 0 && ld >= std::max<Size>(rows, 1));
  return {type, data, rows, cols, ld};
}

Matrix Matrix::before(cublasOperation_t op, cudaDataType type, const void* data, Size rows, Size cols, Size ld) {
  require(op == CUBLAS_OP_N || op == CUBLAS_OP_T || op == CUBLAS_OP_C);
  if (op != CUBLAS_OP_N) std::swap(rows, cols);
  return dense(type, data, rows, cols, ld);
}

Matrix Matrix::banded(cudaDataType type, const void* data, Size rows, Size cols, Size below, Size above, Size ld) {
  require(std::min({rows, cols, below, above}) >= 0 && ld > below + above);
  return {type, data, rows, cols, ld, below, above, Storage::banded};
}

Matrix Matrix::packed(cudaDataType type, const void* data, Size n) {
  require(n >= 0);
  return {type, data, n, n, 0, n, n, Storage::packed};
}

Matrix Matrix::vector(cudaDataType type, const void* data, Size n, Size increment) {
  if (increment < 0) refuse(cudaErrorNotSupported, "the simulator has no negative increments");
  return dense(type, data, 1, n, increment);
}

Matrix Matrix::half(cublasFillMode_t fill, Rest other, cublasDiagType_t diagonal) const {
  require(fill == CUBLAS_FILL_MODE_UPPER || fill == CUBLAS_FILL_MODE_LOWER);
  Matrix part = *this;
  (fill == CUBLAS_FILL_MODE_UPPER ? part.below : part.above) = 0;
  part.rest = other;
  part.unit = diagonal == CUBLAS_DIAG_UNIT;
  return part;
}

Matrix Matrix::at(const void* address) const {
  Matrix moved = *this;
  moved.data = address;
  return moved;
}

void Matrix::declare(bool writing) const {
  const auto count = [](Size size) { return static_cast<std::size_t>(size); };
  const Rectangle shape =
      storage == Storage::packed
          ? Rectangle{count(rows * (rows + 1) / 2)}
          : Rectangle{count(storage == Storage::banded ? below + above + 1 : rows), count(cols), count(ld)};
  if (!empty()) detail::access(data, shape, size_of(type), size_of(type), writing);
}

std::byte* Matrix::element(Size i, Size j) const {
  Size index = i + j * ld;
  if (storage == Storage::banded) index += above - j;
  if (storage == Storage::packed) index = i + (upper() ? j * (j + 1) : j * (2 * rows - j - 1)) / 2;
  return static_cast<std::byte*>(const_cast<void*>(data)) + index * size_of(type);
}

Dense Matrix::load(cublasOperation_t op) const {
  declare(false);
  Dense all(rows, cols);
  for (Size j = 0; j < cols; ++j) {
    for (Size i = std::max<Size>(j - above, 0); i < std::min(rows, j + below + 1); ++i) {
      const Z value = unit && i == j ? 1 : decode(type, element(i, j));
      all(i, j) = i == j && rest == Rest::conjugate_mirror ? value.real() : value;
      if (i != j && rest != Rest::zeros) all(j, i) = rest == Rest::mirror ? value : std::conj(value);
    }
  }
  return op == CUBLAS_OP_N ? all : apply(op, all);
}

void Matrix::store(const Dense& values) const {
  declare(true);
  for (Size j = 0; j < cols; ++j) {
    for (Size i = std::max<Size>(j - above, 0); i < std::min(rows, j + below + 1); ++i) {
      const Z value = values.values[i + j * rows];
      encode(type, element(i, j), i == j && rest == Rest::conjugate_mirror ? value.real() : value);
    }
  }
}

void Matrix::update(const Dense& values, Z beta) const { store(beta == 0.0 ? values : values + beta * load()); }

Matrix Batch::operator[](Size index) const {
  if (listed) return first.at(reads(static_cast<const void* const*>(first.data) + index, 1)[0]);
  return first.at(static_cast<const std::byte*>(first.data) + index * step * size_of(first.type));
}

}  // namespace gpuok::sim::blas
