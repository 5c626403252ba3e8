#include "gpuok/blas/level1.hpp"

#include <cstring>

#include "blas/routine.hpp"
#include "device/process.hpp"
#include "engine/timeline.hpp"
#include "gpuok/memory/shared_buffers.hpp"

namespace gpuok::detail::blas {
namespace {

/// Half and bfloat16 go through the Ex forms, which compute in this.
constexpr cudaDataType wide = CUDA_R_32F;

struct Pair {
  Stored x;
  Stored y;
};

Pair update_both(Routine& routine, Operand& x, Operand& y) noexcept {
  routine.writes(x, "x").writes(y, "y").match_shapes(x, y);
  return {routine.plain(x), routine.plain(y)};
}

/// Declares a few consecutive elements that cuBLAS takes by address, on the host or on the device.
Address cell(Routine& routine, Operand& operand, const char* name, std::size_t length, Mode mode) noexcept {
  (mode == Mode::read ? routine.reads(operand, name) : routine.writes(operand, name)).require_length(operand, length);
  if (!operand.layout.on_host) routine.point_to_device();
  return routine.plain(operand).data;
}

/// Runs a reduction whose result is in device memory. For one on the host, the GPU writes to pinned memory, which
/// spares the copy that cuBLAS would make and lets the wait happen with nothing locked.
Result<> deliver(const Site& site, const Operand& result, FunctionRef<Result<>(Operand)> reduce) noexcept {
  if (!result.layout.on_host) return reduce(result);
  GPUOK_TRY(device::admit_unrecordable(site.call));
  const std::size_t size = result.layout.element;
  GPUOK_LET(pinned, allocate_pinned(site.call, 1, size));
  GPUOK_TRY(reduce({.layout = Layout::dense(pinned.place(), size, 1), .type = result.type}));
  GPUOK_TRY(site.state->stream.get()->synchronize(site.call));
  std::memcpy(result.layout.place.address, pinned.place().address, size);
  return {};
}

/// Finishes a sum over `x`. That of nothing is 0.
Result<> sum(Routine& routine, const Operand& x, Operand& result,
             FunctionRef<cublasStatus_t(Cublas&, Address)> vendor) noexcept {
  const Address to = cell(routine, result, "result", 1, Mode::write);
  if (x.empty()) routine.before({Step::Kind::zero, {to}, result.layout.element});
  return routine.run([&](Cublas& cublas) { return x.empty() ? CUBLAS_STATUS_SUCCESS : vendor(cublas, to); });
}

/// Declares a vector of which only the magnitudes matter.
Stored magnitudes(Routine& routine, Operand& x) noexcept {
  x.layout.conjugated = false;
  return routine.reads(x, "x").plain(x);
}

using Search = cublasStatus_t (*)(Cublas&, const Stored&, Address) noexcept;

Result<> find(const Site& site, Operand& x, const Operand& result, Search search) noexcept {
  const bool on_host = result.layout.on_host;
  const auto locate = [&](Operand index) {
    Routine routine(site);
    const Stored v = magnitudes(routine, x);
    routine.require(!x.empty(), ErrorKind::invalid_argument, "x is empty, so it has no such element");
    const Address to = cell(routine, index, "result", 1, Mode::write);
    if (on_host) return routine.run([&](Cublas& cublas) { return search(cublas, v, to); });

    // cuBLAS counts from 1 and has no integer arithmetic. But the bits of an index are those of a subnormal double,
    // and subnormals subtract exactly as integers do.
    std::byte* const one = routine.scratch(sizeof(double));
    routine.before({.kind = Step::Kind::store, .to = {one}, .count = 2, .words = {1, 0}});
    return routine.run([&](Cublas& cublas) {
      double minus = -1;
      cublasStatus_t status = search(cublas, v, to);
      if (status == CUBLAS_STATUS_SUCCESS) status = routine.point_to_host();
      if (status != CUBLAS_STATUS_SUCCESS) return status;
      return cublas.call<cublasDaxpy_64>(1, Address{&minus}, Address{one}, 1, to, 1);
    });
  };
  GPUOK_TRY(deliver(site, result, locate));
  if (on_host) --*reinterpret_cast<std::size_t*>(result.layout.place.address);
  return {};
}

}  // namespace

Result<> axpy(const Site& site, Operand x, Operand y) noexcept {
  Routine routine(site);
  routine.reads(x, "x").writes(y, "y").match_shapes(x, y);
  const Stored u = routine.plain(x), v = routine.plain(y);
  const Address alpha = routine.factors().alpha;
  return routine.run([&](Cublas& cublas) {
    if (is_standard(x.type)) return GPUOK_TYPED(axpy_v2_64)(x.type, cublas, u.cols, alpha, u.data, u.ld, v.data, v.ld);
    return cublas.call<cublasAxpyEx_64>(u.cols, alpha, wide, u.data, code(x.type), u.ld, v.data, code(x.type), v.ld,
                                        wide);
  });
}

Result<> scal(const Site& site, Operand x) noexcept {
  Routine routine(site);
  if (x.layout.conjugated) routine.conjugate(x);
  const Stored u = routine.writes(x, "x").plain(x);
  const Address alpha = routine.factors().alpha;
  return routine.run([&](Cublas& cublas) {
    if (is_standard(x.type)) return GPUOK_TYPED(scal_v2_64)(x.type, cublas, u.cols, alpha, u.data, u.ld);
    return cublas.call<cublasScalEx_64>(u.cols, alpha, wide, u.data, code(x.type), u.ld, wide);
  });
}

Result<> copy(const Site& site, Operand x, Operand y) noexcept {
  Routine routine(site);
  routine.reads(x, "x").writes(y, "y").match_shapes(x, y);
  if (y.layout.conjugated) routine.conjugate(x, y);
  const Stored u = routine.plain(x), v = routine.plain(y);
  return routine.run([&](Cublas& cublas) {
    if (is_standard(x.type)) return GPUOK_TYPED(copy_v2_64)(x.type, cublas, u.cols, u.data, u.ld, v.data, v.ld);
    return cublas.call<cublasCopyEx_64>(u.cols, u.data, code(x.type), u.ld, v.data, code(x.type), v.ld);
  });
}

Result<> swap(const Site& site, Operand x, Operand y) noexcept {
  Routine routine(site);
  const Pair p = update_both(routine, x, y);
  return routine.run([&](Cublas& cublas) {
    const auto& [u, v] = p;
    if (is_standard(x.type)) return GPUOK_TYPED(swap_v2_64)(x.type, cublas, u.cols, u.data, u.ld, v.data, v.ld);
    return cublas.call<cublasSwapEx_64>(u.cols, u.data, code(x.type), u.ld, v.data, code(x.type), v.ld);
  });
}

Result<> rot(const Site& site, Operand x, Operand y) noexcept {
  Routine routine(site);
  const Pair p = update_both(routine, x, y);
  const Routine::Factors factors = routine.factors();
  return routine.run([&](Cublas& cublas) {
    const auto& [u, v] = p;
    const auto& [c, s] = factors;
    if (is_standard(x.type)) return GPUOK_TYPED(rot_v2_64)(x.type, cublas, u.cols, u.data, u.ld, v.data, v.ld, c, s);
    const cudaDataType type = code(x.type);
    return cublas.call<cublasRotEx_64>(u.cols, u.data, type, u.ld, v.data, type, v.ld, c, s, type, wide);
  });
}

Result<> rotm(const Site& site, Operand x, Operand y, Operand parameters) noexcept {
  Routine routine(site);
  const Pair p = update_both(routine, x, y);
  const Address h = cell(routine, parameters, "parameters", 5, Mode::read);
  return routine.run([&](Cublas& cublas) {
    return GPUOK_REAL(rotm_v2_64)(x.type, cublas, p.x.cols, p.x.data, p.x.ld, p.y.data, p.y.ld, h);
  });
}

Result<> rotg(const Site& site, Operand a, Operand b, Operand c, Operand s) noexcept {
  const auto make = [&](Address first, Address second, Address cosine, Address sine, Cublas& cublas) {
    return GPUOK_TYPED(rotg_v2)(a.type, cublas, first, second, cosine, sine);
  };
  Routine routine(site);
  if (a.layout.on_host) routine.keep(device::admit_unrecordable(site.call));
  const std::array at{cell(routine, a, "a", 1, Mode::write), cell(routine, b, "b", 1, Mode::write),
                      cell(routine, c, "c", 1, Mode::write), cell(routine, s, "s", 1, Mode::write)};
  if (!a.layout.on_host) return routine.run([&](Cublas& cublas) { return make(at[0], at[1], at[2], at[3], cublas); });

  // The caller's complex numbers may be less well aligned than cuBLAS's.
  alignas(16) std::array<Constant, 4> aligned{};
  const std::array sizes{a.layout.element, b.layout.element, c.layout.element, s.layout.element};
  for (std::size_t i = 0; i < at.size(); ++i) std::memcpy(&aligned[i], at[i].value, sizes[i]);
  GPUOK_TRY(routine.run(
      [&](Cublas& cublas) { return make({&aligned[0]}, {&aligned[1]}, {&aligned[2]}, {&aligned[3]}, cublas); }));
  for (std::size_t i = 0; i < at.size(); ++i) std::memcpy(at[i].value, &aligned[i], sizes[i]);
  return {};
}

Result<> rotmg(const Site& site, Operand d1, Operand d2, Operand x1, Operand y1, Operand parameters) noexcept {
  Routine routine(site);
  if (d1.layout.on_host) routine.keep(device::admit_unrecordable(site.call));
  const std::array at{cell(routine, d1, "d1", 1, Mode::write), cell(routine, d2, "d2", 1, Mode::write),
                      cell(routine, x1, "x1", 1, Mode::write), cell(routine, y1, "y1", 1, Mode::read),
                      cell(routine, parameters, "parameters", 5, Mode::write)};
  return routine.run(
      [&](Cublas& cublas) { return GPUOK_REAL(rotmg_v2)(d1.type, cublas, at[0], at[1], at[2], at[3], at[4]); });
}

Result<> dot(const Site& site, Operand x, Operand y, Operand result) noexcept {
  return deliver(site, result, [&](Operand total) {
    Routine routine(site);
    routine.reads(x, "x").reads(y, "y").match_shapes(x, y);
    if (!x.layout.conjugated) std::swap(x, y);  // cuBLAS can conjugate the first.
    const bool conjugate = std::exchange(x.layout.conjugated, false);
    const Stored u = routine.plain(x), v = routine.plain(y);
    return sum(routine, x, total, [&](Cublas& cublas, Address to) {
      if (is_half(x.type)) {
        const cudaDataType type = code(x.type);
        return cublas.call<cublasDotEx_64>(u.cols, u.data, type, u.ld, v.data, type, v.ld, to, type, wide);
      }
      return conjugate ? GPUOK_FAMILY(dot_v2_64, dotc_v2_64)(x.type, cublas, u.cols, u.data, u.ld, v.data, v.ld, to)
                       : GPUOK_FAMILY(dot_v2_64, dotu_v2_64)(x.type, cublas, u.cols, u.data, u.ld, v.data, v.ld, to);
    });
  });
}

Result<> dotc(const Site& site, Operand x, Operand y, Operand result) noexcept {
  x.conjugate();
  return dot(site, x, y, result);
}

Result<> nrm2(const Site& site, Operand x, Operand result) noexcept {
  constexpr auto typed = family<cublasSnrm2_64, cublasDnrm2_64, cublasScnrm2_64, cublasDznrm2_64>;
  return deliver(site, result, [&](Operand norm) {
    Routine routine(site);
    const Stored u = magnitudes(routine, x);
    return sum(routine, x, norm, [&](Cublas& cublas, Address to) {
      if (is_standard(x.type)) return typed(x.type, cublas, u.cols, u.data, u.ld, to);
      return cublas.call<cublasNrm2Ex_64>(u.cols, u.data, code(x.type), u.ld, to, code(x.type), wide);
    });
  });
}

Result<> asum(const Site& site, Operand x, Operand result) noexcept {
  constexpr auto typed = family<cublasSasum_64, cublasDasum_64, cublasScasum_64, cublasDzasum_64>;
  return deliver(site, result, [&](Operand total) {
    Routine routine(site);
    const Stored u = magnitudes(routine, x);
    return sum(routine, x, total, [&](Cublas& cublas, Address to) {
      if (is_standard(x.type)) return typed(x.type, cublas, u.cols, u.data, u.ld, to);
      return cublas.call<cublasAsumEx_64>(u.cols, u.data, code(x.type), u.ld, to, wide, wide);
    });
  });
}

Result<> amax(const Site& site, Operand x, Operand result) noexcept {
  static constexpr auto typed = family<cublasIsamax_64, cublasIdamax_64, cublasIcamax_64, cublasIzamax_64>;
  return find(site, x, result, [](Cublas& cublas, const Stored& u, Address to) noexcept {
    if (is_standard(u.type)) return typed(u.type, cublas, u.cols, u.data, u.ld, to);
    return cublas.call<cublasIamaxEx_64>(u.cols, u.data, code(u.type), u.ld, to);
  });
}

Result<> amin(const Site& site, Operand x, Operand result) noexcept {
  static constexpr auto typed = family<cublasIsamin_64, cublasIdamin_64, cublasIcamin_64, cublasIzamin_64>;
  return find(site, x, result, [](Cublas& cublas, const Stored& u, Address to) noexcept {
    if (is_standard(u.type)) return typed(u.type, cublas, u.cols, u.data, u.ld, to);
    return cublas.call<cublasIaminEx_64>(u.cols, u.data, code(u.type), u.ld, to);
  });
}

}  // namespace gpuok::detail::blas
