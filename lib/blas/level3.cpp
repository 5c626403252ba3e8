#include "gpuok/blas/level3.hpp"

#include "blas/routine.hpp"

namespace gpuok::detail::blas {
namespace {

cublasSideMode_t side_of(bool left) noexcept { return left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT; }

/// Declares an input unless it is the output, which it then says.
bool in_place(Routine& routine, Operand& input, const char* name, const Operand& output) noexcept {
  input.name = name;
  if (same_view(input, output)) return true;
  routine.reads(input, name);
  return false;
}

/// C = A × Bᵀ or A × Bᴴ, with any mirror image, for one of two families. `Single` has no B of its own.
template <auto Symmetric, auto Hermitian, bool Single>
Result<> rank_update(const Site& site, Operand& a, Operand& b, Operand& c) noexcept {
  Routine routine(site, Routine::Needs::much);
  routine.reads(a, "A");
  if constexpr (!Single) routine.reads(b, "B");
  routine.writes(c, "C").match_shapes(a, b);
  routine.match(a.rows == c.rows, a, c);
  const bool hermitian = c.structure == Structure::hermitian;
  if (c.layout.conjugated) routine.conjugate(a, b, c);
  if (!fits_columns(c.layout)) {
    c.transpose(), std::swap(a, b);
    if (hermitian) a.conjugate(), b.conjugate();
  }
  if (a.cols == 0) {
    b.transpose();
    routine.fill_empty_product(a, b);
    b.transpose();
  }
  // One `op` serves both inputs, and it must be the one that mirrors C.
  const auto turns = [&](const Operand& x) {
    return by_rows(x) && x.layout.conjugated == (hermitian && is_complex(x.type));
  };
  const bool turned = turns(a) && turns(b);
  const auto store = [&](const Operand& x) { return turned ? routine.any(x) : routine.plain(x); };
  const Stored first = store(a), second = Single ? first : store(b), out = routine.plain(c);
  const Routine::Factors f = routine.factors();
  return routine.run([&](Cublas& cublas) {
    const auto with = [&](auto... other) {
      const auto call = [&](auto typed) {
        return typed(c.type, cublas, out.fill, first.op, out.rows, signed_size(a.cols), f.alpha, first.data, first.ld,
                     other..., f.beta, out.data, out.ld);
      };
      return hermitian ? call(Hermitian) : call(Symmetric);
    };
    if constexpr (Single) {
      return with();
    } else {
      return with(second.data, second.ld);
    }
  });
}

}  // namespace

Result<> symm(const Site& site, Operand a, Operand b, Operand c) noexcept {
  Routine routine(site, Routine::Needs::much);
  routine.reads(a, "A").reads(b, "B").writes(c, "C").match_product(a, b, c);
  if (straighten(routine, c, a, b)) std::swap(a, b);
  const bool left = is_mirrored(a);
  if (!left) std::swap(a, b);
  mirror_into_columns(a);
  const Stored square = routine.plain(a), other = routine.plain(b), out = routine.plain(c);
  const Routine::Factors f = routine.factors();
  return routine.run([&](Cublas& cublas) {
    const auto with = [&](auto typed) {
      return typed(c.type, cublas, side_of(left), square.fill, out.rows, out.cols, f.alpha, square.data, square.ld,
                   other.data, other.ld, f.beta, out.data, out.ld);
    };
    return a.structure == Structure::hermitian ? with(GPUOK_FAMILY(symm_v2_64, hemm_v2_64))
                                               : with(GPUOK_TYPED(symm_v2_64));
  });
}

Result<> trmm(const Site& site, Operand a, Operand b, Operand c) noexcept {
  Routine routine(site, Routine::Needs::much);
  bool left = a.structure == Structure::triangular;
  Operand& triangle = left ? a : b;
  Operand& general = left ? b : a;
  routine.reads(triangle, left ? "A" : "B").writes(c, "C");
  const bool same = in_place(routine, general, left ? "B" : "A", c);
  routine.match_product(a, b, c);
  if (straighten(routine, c, a, b)) left = !left;
  const Stored t = routine.any(triangle), out = routine.plain(c), other = same ? out : routine.plain(general);
  const Address alpha = routine.factors().alpha;
  return routine.run([&](Cublas& cublas) {
    return GPUOK_TYPED(trmm_v2_64)(c.type, cublas, side_of(left), t.fill, t.op, t.diagonal, out.rows, out.cols, alpha,
                                   t.data, t.ld, other.data, other.ld, out.data, out.ld);
  });
}

Result<> trsm(const Site& site, Operand a, Operand b) noexcept {
  const bool batched = b.storage == Storage::batched;
  const Site chosen = batched ? in_full_precision(site) : site;
  Routine routine(chosen, Routine::Needs::much);
  bool left = site.options.side == Side::left;
  routine.reads(a, "A").writes(b, "B").match_count(a, b);
  routine.match(b.count == 0 || a.rows == (left ? b.rows : b.cols), a, b);
  if (straighten(routine, b, a)) left = !left;
  const Stored t = routine.any(a), x = routine.plain(b);
  const Address alpha = routine.factors().alpha;
  const Address ts = batched ? routine.table(t, b.count) : t.data, xs = batched ? routine.table(x, b.count) : x.data;
  return routine.run([&](Cublas& cublas) {
    const auto with = [&](auto typed, auto... count) {
      return typed(b.type, cublas, side_of(left), t.fill, t.op, t.diagonal, x.rows, x.cols, alpha, ts, t.ld, xs, x.ld,
                   count...);
    };
    return batched ? with(GPUOK_TYPED(trsmBatched_64), signed_size(b.count)) : with(GPUOK_TYPED(trsm_v2_64));
  });
}

Result<> syrk(const Site& site, Operand a, Operand c) noexcept {
  Operand again = a;
  return rank_update<GPUOK_TYPED(syrk_v2_64), GPUOK_FAMILY(syrk_v2_64, herk_v2_64), true>(site, a, again, c);
}

Result<> syr2k(const Site& site, Operand a, Operand b, Operand c) noexcept {
  return rank_update<GPUOK_TYPED(syr2k_v2_64), GPUOK_FAMILY(syr2k_v2_64, her2k_v2_64), false>(site, a, b, c);
}

Result<> syrkx(const Site& site, Operand a, Operand b, Operand c) noexcept {
  return rank_update<GPUOK_TYPED(syrkx_64), GPUOK_FAMILY(syrkx_64, herkx_64), false>(site, a, b, c);
}

Result<> geam(const Site& site, Operand a, Operand b, Operand c) noexcept {
  Routine routine(site);
  routine.writes(c, "C");
  const bool over_a = in_place(routine, a, "A", c), over_b = in_place(routine, b, "B", c), twice = same_view(a, b);
  routine.match_shapes(a, c);
  routine.match_shapes(b, c);
  straighten(routine, c, a, b);
  const Stored out = routine.plain(c), x = over_a ? out : routine.any(a), y = over_b ? out : twice ? x : routine.any(b);
  const Routine::Factors f = routine.factors();
  return routine.run([&](Cublas& cublas) {
    return GPUOK_TYPED(geam_64)(c.type, cublas, x.op, y.op, out.rows, out.cols, f.alpha, x.data, x.ld, f.beta, y.data,
                                y.ld, out.data, out.ld);
  });
}

Result<> dgmm(const Site& site, Operand a, Operand x, Operand c) noexcept {
  Routine routine(site);
  bool left = site.options.side == Side::left;
  const bool same = in_place(routine.reads(x, "x").writes(c, "C"), a, "A", c);
  routine.match_shapes(a, c);
  routine.match(x.cols == (left ? a.rows : a.cols), a, x);
  if (c.layout.conjugated) x.conjugate();
  if (straighten(routine, c, a)) left = !left;
  const Stored out = routine.plain(c), m = same ? out : routine.plain(a), u = routine.plain(x);
  return routine.run([&](Cublas& cublas) {
    return GPUOK_TYPED(dgmm_64)(c.type, cublas, side_of(left), out.rows, out.cols, m.data, m.ld, u.data, u.ld, out.data,
                                out.ld);
  });
}

Result<> repack(const Site& site, Operand from, Operand to) noexcept {
  Routine routine(site);
  const bool packing = to.is_compact();
  routine.reads(from, packing ? "A" : "The packed matrix").writes(to, packing ? "The packed matrix" : "A");
  routine.match_shapes(from, to);
  routine.require(from.triangle == to.triangle, ErrorKind::invalid_argument,
                  "one triangle is upper and the other lower");
  if ((packing ? to : from).flipped) from.transpose(), to.transpose();
  if (to.layout.conjugated) routine.conjugate(from, to);
  const Stored source = routine.plain(from), target = routine.plain(to);
  const int n = routine.narrow(signed_size(to.rows), "the order");
  const int ld = routine.narrow(packing ? source.ld : target.ld, "the leading dimension");
  return routine.run([&](Cublas& cublas) {
    return packing ? GPUOK_TYPED(trttp)(to.type, cublas, target.fill, n, source.data, ld, target.data)
                   : GPUOK_TYPED(tpttr)(to.type, cublas, target.fill, n, source.data, target.data, ld);
  });
}

}  // namespace gpuok::detail::blas
