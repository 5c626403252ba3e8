#include "gpuok/blas/level2.hpp"

#include "blas/gemm.hpp"
#include "gpuok/blas/batched.hpp"

namespace gpuok::detail::blas {
namespace {

/// The diagonals beside the main one in a triangular, symmetric or Hermitian band.
std::int64_t bandwidth(const Operand& a) noexcept { return signed_size(a.below + a.above); }

/// Stores A. Where cuBLAS has no `op` for that, conjugating the vectors instead is far less work.
template <class... Vectors>
Stored store_matrix(Routine& routine, Operand& a, Vectors&... vectors) noexcept {
  if (is_mirrored(a)) mirror_into_columns(a);
  if (is_mirrored(a) ? a.layout.conjugated : only_conjugated(a)) routine.conjugate(a, vectors...);
  return is_mirrored(a) ? routine.plain(a) : routine.any(a);
}

/// Whether y = A × x is better done as a matrix product, which has the narrow types and more ways to conjugate.
bool needs_gemm(const Operand& a) noexcept {
  return a.cols == 0 || is_half(a.type) || (a.structure == Structure::general && !a.is_compact() && only_conjugated(a));
}

template <auto Dense, auto Banded, auto Packed>
Result<> triangular(const Site& site, Operand& a, Operand& x) noexcept {
  Routine routine(site);
  routine.reads(a, "A").writes(x, "x").match(a.cols == x.cols, a, x);
  const Stored m = store_matrix(routine, a, x), u = routine.plain(x);
  return routine.run([&](Cublas& cublas) {
    const auto with = [&](auto typed, auto... matrix) {
      return typed(a.type, cublas, m.fill, m.op, m.diagonal, u.cols, matrix..., u.data, u.ld);
    };
    if (a.storage == Storage::banded) return with(Banded, bandwidth(a), m.data, m.ld);
    return a.storage == Storage::packed ? with(Packed, m.data) : with(Dense, m.data, m.ld);
  });
}

}  // namespace

Result<> gemv(const Site& site, Operand a, Operand x, Operand y) noexcept {
  Routine routine(site);
  routine.reads(a, "A").reads(x, "x").writes(y, "y");
  routine.match(a.cols == x.cols, a, x);
  routine.match(a.rows == y.cols, a, y);
  if (needs_gemm(a)) return multiply(routine, a, x = transposed(x), y = transposed(y));
  const Stored m = store_matrix(routine, a, x, y), u = routine.plain(x), v = routine.plain(y, routine.old_output());
  const Routine::Factors f = routine.factors();
  return routine.run([&](Cublas& cublas) {
    const auto with = [&](auto typed, auto... shape) {
      return typed(a.type, cublas, shape..., f.alpha, m.data, m.ld, u.data, u.ld, f.beta, v.data, v.ld);
    };
    if (a.storage == Storage::packed) {
      return GPUOK_FAMILY(spmv_v2_64, hpmv_v2_64)(a.type, cublas, m.fill, u.cols, f.alpha, m.data, u.data, u.ld, f.beta,
                                                  v.data, v.ld);
    }
    if (a.structure == Structure::general) {
      if (a.storage == Storage::dense) return with(GPUOK_TYPED(gemv_v2_64), m.op, m.rows, m.cols);
      const Operand s = a.flipped ? transposed(a) : a;
      return with(GPUOK_TYPED(gbmv_v2_64), m.op, signed_size(s.rows), signed_size(s.cols), signed_size(s.below),
                  signed_size(s.above));
    }
    if (a.storage == Storage::banded) return with(GPUOK_FAMILY(sbmv_v2_64, hbmv_v2_64), m.fill, u.cols, bandwidth(a));
    return a.structure == Structure::hermitian ? with(GPUOK_FAMILY(symv_v2_64, hemv_v2_64), m.fill, u.cols)
                                               : with(GPUOK_TYPED(symv_v2_64), m.fill, u.cols);
  });
}

Result<> gemv_batched(const Site& site, Operand a, Operand x, Operand y) noexcept {
  const Site exact = in_full_precision(site);
  Routine routine(exact);
  x = vectors_of(x), y = vectors_of(y);
  routine.reads(a, "A").reads(x, "x").writes(y, "y").match_product(a, transposed(x), transposed(y));
  if (needs_gemm(a)) return multiply(routine, a, x = transposed(x), y = transposed(y));
  const Stored m = routine.any(a), u = routine.plain(x), v = routine.plain(y, routine.old_output());
  const Routine::Factors f = routine.factors();
  const std::int64_t count = signed_size(y.count);
  if (!m.is_list() && !u.is_list() && !v.is_list()) {
    return routine.run([&](Cublas& cublas) {
      return GPUOK_TYPED(gemvStridedBatched_64)(a.type, cublas, m.op, m.rows, m.cols, f.alpha, m.data, m.ld, m.step,
                                                u.data, u.ld, u.step, f.beta, v.data, v.ld, v.step, count);
    });
  }
  const Address ms = routine.table(m, y.count), us = routine.table(u, y.count), vs = routine.table(v, y.count);
  return routine.run([&](Cublas& cublas) {
    return GPUOK_TYPED(gemvBatched_64)(a.type, cublas, m.op, m.rows, m.cols, f.alpha, ms, m.ld, us, u.ld, f.beta, vs,
                                       v.ld, count);
  });
}

Result<> trmv(const Site& site, Operand a, Operand x) noexcept {
  return triangular<GPUOK_TYPED(trmv_v2_64), GPUOK_TYPED(tbmv_v2_64), GPUOK_TYPED(tpmv_v2_64)>(site, a, x);
}

Result<> trsv(const Site& site, Operand a, Operand x) noexcept {
  return triangular<GPUOK_TYPED(trsv_v2_64), GPUOK_TYPED(tbsv_v2_64), GPUOK_TYPED(tpsv_v2_64)>(site, a, x);
}

Result<> ger(const Site& site, Operand x, Operand y, Operand a) noexcept {
  Routine routine(site);
  routine.reads(x, "x").reads(y, "y").writes(a, "A");
  routine.match(a.rows == x.cols, a, x);
  routine.match(a.cols == y.cols, a, y);
  if (a.layout.conjugated) routine.conjugate(x, y, a);
  if (by_rows(a)) a.transpose(), std::swap(x, y);
  const bool conjugate = std::exchange(y.layout.conjugated, false);
  const Stored u = routine.plain(x), v = routine.plain(y), m = routine.plain(a);
  const Address alpha = routine.factors().alpha;
  return routine.run([&](Cublas& cublas) {
    const auto with = [&](auto typed) {
      return typed(a.type, cublas, m.rows, m.cols, alpha, u.data, u.ld, v.data, v.ld, m.data, m.ld);
    };
    return conjugate ? with(GPUOK_FAMILY(ger_v2_64, gerc_v2_64)) : with(GPUOK_FAMILY(ger_v2_64, geru_v2_64));
  });
}

Result<> gerc(const Site& site, Operand x, Operand y, Operand a) noexcept {
  y.conjugate();
  return ger(site, x, y, a);
}

Result<> syr(const Site& site, Operand x, Operand a) noexcept {
  Routine routine(site);
  routine.reads(x, "x").writes(a, "A").match(a.rows == x.cols, a, x);
  const Stored m = store_matrix(routine, a, x), u = routine.plain(x);
  const Address alpha = routine.factors().alpha;
  return routine.run([&](Cublas& cublas) {
    const auto with = [&](auto typed, auto... ld) {
      return typed(a.type, cublas, m.fill, u.cols, alpha, u.data, u.ld, m.data, ld...);
    };
    if (a.storage == Storage::packed) return with(GPUOK_FAMILY(spr_v2_64, hpr_v2_64));
    return a.structure == Structure::hermitian ? with(GPUOK_FAMILY(syr_v2_64, her_v2_64), m.ld)
                                               : with(GPUOK_TYPED(syr_v2_64), m.ld);
  });
}

Result<> syr2(const Site& site, Operand x, Operand y, Operand a) noexcept {
  Routine routine(site);
  routine.reads(x, "x").reads(y, "y").writes(a, "A").match(a.rows == x.cols, a, x);
  routine.match(a.cols == y.cols, a, y);
  const Stored m = store_matrix(routine, a, x, y), u = routine.plain(x), v = routine.plain(y);
  const Address alpha = routine.factors().alpha;
  return routine.run([&](Cublas& cublas) {
    const auto with = [&](auto typed, auto... ld) {
      return typed(a.type, cublas, m.fill, u.cols, alpha, u.data, u.ld, v.data, v.ld, m.data, ld...);
    };
    if (a.storage == Storage::packed) return with(GPUOK_FAMILY(spr2_v2_64, hpr2_v2_64));
    return a.structure == Structure::hermitian ? with(GPUOK_FAMILY(syr2_v2_64, her2_v2_64), m.ld)
                                               : with(GPUOK_TYPED(syr2_v2_64), m.ld);
  });
}

}  // namespace gpuok::detail::blas
