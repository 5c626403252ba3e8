// The fakes of cuBLAS widen each operand to a dense complex matrix, compute with CBLAS or LAPACK, and round once.
#pragma once

#include <cublas_v2.h>

#include <complex>
#include <vector>

#include "../fake.hpp"

namespace gpuok::sim::blas {

using Z = std::complex<double>;
using Size = std::int64_t;

/// Ends a call with a status of cuBLAS's own.
struct Refusal {
  cublasStatus_t status;
};
void require(bool condition, cublasStatus_t otherwise = CUBLAS_STATUS_INVALID_VALUE);

std::size_t size_of(cudaDataType type);
bool is_half(cudaDataType type);
cudaDataType real_type(cudaDataType type);
Z decode(cudaDataType type, const void* element);
void encode(cudaDataType type, void* element, Z value);

/// Column-major, in ordinary memory.
struct Dense {
  Dense(Size row_count, Size col_count) : rows(row_count), cols(col_count), values(row_count * col_count) {}
  Z& operator()(Size i, Size j) { return values[i + j * rows]; }
  const Z& operator()(Size i, Size j) const { return values[i + j * rows]; }
  /// Rounds as tensor cores round `float` inputs.
  Dense& round_to_tf32(bool wanted);

  Size rows;
  Size cols;
  std::vector<Z> values;
};

Dense apply(cublasOperation_t op, const Dense& a);
Dense operator*(const Dense& a, const Dense& b);
Dense operator*(Z factor, Dense a);
Dense operator+(Dense a, const Dense& b);
/// X such that A × X = B, or X × A = B, for a triangular A.
Dense solve(const Dense& a, bool upper, cublasSideMode_t side, Dense b);

/// What the half of a matrix that is not stored holds.
enum class Rest { zeros, mirror, conjugate_mirror };

/// A matrix or a vector in device memory.
struct Matrix {
  cudaDataType type;
  const void* data;
  Size rows;
  Size cols;
  Size ld;
  Size below = rows;  ///< The diagonals that are stored.
  Size above = cols;
  enum class Storage { dense, banded, packed } storage = Storage::dense;
  Rest rest = Rest::zeros;
  bool unit = false;

  // These refuse what cuBLAS refuses.
  static Matrix dense(cudaDataType type, const void* data, Size rows, Size cols, Size ld);
  /// Stored such that `op` of it is `rows` × `cols`.
  static Matrix before(cublasOperation_t op, cudaDataType type, const void* data, Size rows, Size cols, Size ld);
  static Matrix banded(cudaDataType type, const void* data, Size rows, Size cols, Size below, Size above, Size ld);
  static Matrix packed(cudaDataType type, const void* data, Size n);
  /// A single row.
  static Matrix vector(cudaDataType type, const void* data, Size n, Size increment);
  [[nodiscard]] Matrix half(cublasFillMode_t fill, Rest other, cublasDiagType_t diagonal = CUBLAS_DIAG_NON_UNIT) const;

  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0; }
  [[nodiscard]] bool upper() const { return below == 0; }
  [[nodiscard]] Matrix at(const void* address) const;

  // For queued work. Each declares its access.
  [[nodiscard]] Dense load(cublasOperation_t op = CUBLAS_OP_N) const;
  [[nodiscard]] Dense column() const { return load(CUBLAS_OP_T); }
  /// Writes the part that is stored. A vector also takes a column.
  void store(const Dense& values) const;
  /// Stores `values` + beta × this, and does not look at the old elements if beta is 0.
  void update(const Dense& values, Z beta) const;

 private:
  void declare(bool writing) const;
  [[nodiscard]] std::byte* element(Size i, Size j) const;
};

/// Where each matrix of a batch is: `step` elements apart, or in an array of addresses in device memory.
struct Batch {
  Matrix first;
  Size step = 0;
  bool listed = false;
  Matrix operator[](Size index) const;
};

}  // namespace gpuok::sim::blas
