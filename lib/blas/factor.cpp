// Batched factorisations and solvers. cuBLAS has them only for lists of column-major matrices with 32-bit sizes.
#include <algorithm>

#include "blas/routine.hpp"
#include "device/process.hpp"
#include "gpuok/blas/batched.hpp"

namespace gpuok {
namespace detail::blas {
namespace {

/// A batch as these routines take it.
struct Listed {
  Address addresses;
  int rows;
  int cols;
  int ld;
  int count;
};

Listed list(Routine& routine, const Stored& stored, std::size_t count) noexcept {
  const int rows = routine.narrow(stored.rows, "an extent"), cols = routine.narrow(stored.cols, "an extent");
  const int ld = routine.narrow(stored.ld, "a leading dimension");
  const int size = routine.narrow(signed_size(count), "the size of the batch");
  return {routine.table(stored, count), rows, cols, ld, size};
}

Listed list(Routine& routine, const Operand& batch, Old old = Old::needed) noexcept {
  return list(routine, routine.plain(batch, old), batch.count);
}

void require_square(Routine& routine, const Operand& a) noexcept {
  routine.require(a.rows == a.cols, ErrorKind::shape_mismatch, "%s is %zux%zu, which is not square", a.name, a.rows,
                  a.cols);
}

Address use_pivots(Routine& routine, Operand& pivots, const Operand& lu) noexcept {
  routine.reads(pivots, "pivots");
  require_square(routine, lu);
  routine.require(pivots.rows == lu.count && (lu.count == 0 || pivots.cols == lu.rows), ErrorKind::shape_mismatch,
                  "the pivots are of %zu matrices of order %zu, but LU is %zu of order %zu", pivots.rows, pivots.cols,
                  lu.count, lu.rows);
  return address_of(pivots);
}

Result<> report(const Site& site, const Layout& status) noexcept {
  GPUOK_LET(stream, stream_of(site.call, site.state));
  core::List<int, 64> found;
  if (!found.resize(status.size())) return site.call.no_host_memory();
  GPUOK_TRY(download(site.call, *stream, status, found.data()));
  const auto singular = [](int position) { return position != 0; };
  const int* const first = std::ranges::find_if(found, singular);
  if (first == found.end()) return {};
  return site.call.fail(ErrorKind::singular,
                        "matrix %td of the batch is singular in column %d; %td of %zu are singular",
                        first - found.begin(), *first - 1, std::ranges::count_if(found, singular), found.size());
}

/// Runs a routine that writes a status for each matrix of `a`: into the caller's vector, or into one that is then read.
/// `body` declares the operands, and calls its second argument for the vector's address.
Result<> with_status(const Site& site, const Operand& a,
                     FunctionRef<Result<>(Routine&, FunctionRef<Address()>)> body) noexcept {
  const Held* const given = site.options.vector;
  GPUOK_LET(stream, stream_of(site.call, site.state));
  if (given == nullptr) GPUOK_TRY(device::admit_unrecordable(site.call));
  GPUOK_LET(own, given != nullptr ? Lease() : allocate(site.call, *stream, a.count, sizeof(int)));
  Operand status{.layout = Layout::dense(own.place(), sizeof(int), a.count), .type = Number::i32};
  bool written = false;
  {
    Routine routine(site, Routine::Needs::much);
    GPUOK_TRY(body(routine, [&] {
      if (given != nullptr) {
        status = routine.held(*given, Number::i32, "status", Mode::write);
      } else {
        routine.writes(status, "status");
      }
      routine.require_length(status, a.count);
      routine.require(status.layout.col_stride == 1 || a.count <= 1, ErrorKind::unsupported,
                      "status must be consecutive elements");
      written = routine.live();
      return address_of(status);
    }));
  }
  if (given != nullptr) return written ? Result<>() : fill(site.call, *stream, status.layout, nullptr);
  return written ? report(site, status.layout) : Result<>();
}

cublasStatus_t factor(Cublas& cublas, Number type, const Listed& a, Address pivots, Address status) noexcept {
  return GPUOK_TYPED(getrfBatched)(type, cublas, a.rows, a.addresses, a.ld, pivots, status, a.count);
}

cublasStatus_t invert(Cublas& cublas, Number type, const Listed& lu, Address pivots, const Listed& inverse,
                      Address status) noexcept {
  return GPUOK_TYPED(getriBatched)(type, cublas, lu.rows, lu.addresses, lu.ld, pivots, inverse.addresses, inverse.ld,
                                   status, lu.count);
}

/// The status of a call that was given `routine.verdict()`.
cublasStatus_t judged(const Routine& routine, cublasStatus_t status) noexcept {
  const int* const bad_argument = routine.verdict();
  return status == CUBLAS_STATUS_SUCCESS && *bad_argument != 0 ? CUBLAS_STATUS_INVALID_VALUE : status;
}

}  // namespace

Result<Pivots> getrf(const Site& site, Operand a) noexcept {
  GPUOK_LET(stream, stream_of(site.call, site.state));
  GPUOK_LET(lease, allocate(site.call, *stream, a.count, std::min(a.rows, a.cols) * sizeof(int)));
  Pivots pivots(std::move(lease), a.count, std::min(a.rows, a.cols));
  const auto body = [&](Routine& routine, FunctionRef<Address()> status_of) {
    Operand rows{.layout = pivots.layout(), .type = Number::i32};
    require_square(routine.writes(a, "A").writes(rows, "pivots"), a);
    const Address status = status_of();
    const Listed m = list(routine, a);
    return routine.run([&](Cublas& cublas) { return factor(cublas, a.type, m, address_of(rows), status); });
  };
  GPUOK_TRY(with_status(site, a, body));
  return pivots;
}

Result<> getrs(const Site& site, Operand lu, Operand pivots, Operand b) noexcept {
  Routine routine(site, Routine::Needs::much);
  routine.reads(lu, "LU").writes(b, "B").match_count(lu, b);
  routine.match(b.count == 0 || lu.rows == b.rows, lu, b);
  const Address rows = use_pivots(routine, pivots, lu);
  const Listed m = list(routine, lu), x = list(routine, b);
  const System system = site.options.system;
  const cublasOperation_t op = system == System::as_factored                     ? CUBLAS_OP_N
                               : system == System::adjoint && is_complex(b.type) ? CUBLAS_OP_C
                                                                                 : CUBLAS_OP_T;
  return routine.run([&](Cublas& cublas) {
    return judged(routine, GPUOK_TYPED(getrsBatched)(b.type, cublas, op, m.rows, x.cols, m.addresses, m.ld, rows,
                                                     x.addresses, x.ld, routine.verdict(), m.count));
  });
}

Result<> getri(const Site& site, Operand lu, Operand pivots, Operand inverse) noexcept {
  return with_status(site, lu, [&](Routine& routine, FunctionRef<Address()> status_of) {
    routine.reads(lu, "LU").writes(inverse, "The inverse").match_count(lu, inverse);
    routine.match(lu.count == 0 || (lu.rows == inverse.rows && lu.cols == inverse.cols), lu, inverse);
    const Address rows = use_pivots(routine, pivots, lu), status = status_of();
    const Listed m = list(routine, lu), out = list(routine, inverse, Old::ignored);
    return routine.run([&](Cublas& cublas) { return invert(cublas, lu.type, m, rows, out, status); });
  });
}

Result<> matinv(const Site& site, Operand a, Operand inverse) noexcept {
  return with_status(site, a, [&](Routine& routine, FunctionRef<Address()> status_of) {
    require_square(routine.reads(a, "A").writes(inverse, "The inverse"), a);
    routine.match_count(a, inverse);
    routine.match(a.count == 0 || (a.rows == inverse.rows && a.cols == inverse.cols), a, inverse);
    const Address status = status_of();
    straighten(routine, inverse, a);
    // cuBLAS inverts only small matrices in one step.
    const bool direct = a.rows <= 32;
    const Listed m = list(routine, direct ? routine.plain(a) : routine.stage(a, a.rows, a.cols), a.count);
    const Listed out = list(routine, inverse, Old::ignored);
    const Address rows{direct ? nullptr : routine.scratch(a.count, a.rows * sizeof(int))};
    return routine.run([&](Cublas& cublas) {
      if (direct) {
        return GPUOK_TYPED(matinvBatched)(a.type, cublas, m.rows, m.addresses, m.ld, out.addresses, out.ld, status,
                                          m.count);
      }
      const cublasStatus_t factored = factor(cublas, a.type, m, rows, status);
      return factored != CUBLAS_STATUS_SUCCESS ? factored : invert(cublas, a.type, m, rows, out, status);
    });
  });
}

Result<> geqrf(const Site& site, Operand a, Operand tau) noexcept {
  Routine routine(site, Routine::Needs::much);
  tau = transposed(vectors_of(tau));
  routine.writes(a, "A").writes(tau, "tau").match_count(tau, a);
  routine.match(a.count == 0 || tau.rows == std::min(a.rows, a.cols), a, tau);
  const Listed m = list(routine, a), t = list(routine, tau, Old::ignored);
  return routine.run([&](Cublas& cublas) {
    return judged(routine, GPUOK_TYPED(geqrfBatched)(a.type, cublas, m.rows, m.cols, m.addresses, m.ld, t.addresses,
                                                     routine.verdict(), m.count));
  });
}

Result<> gels(const Site& site, Operand a, Operand b) noexcept {
  return with_status(site, a, [&](Routine& routine, FunctionRef<Address()> status_of) {
    routine.writes(a, "A").writes(b, "B").match_count(a, b);
    routine.match(a.count == 0 || a.rows == b.rows, a, b);
    routine.require(a.rows >= a.cols, ErrorKind::unsupported,
                    "A is %zux%zu, but cuBLAS needs no more columns than rows", a.rows, a.cols);
    const Address status = status_of();
    const Listed m = list(routine, a), x = list(routine, b);
    return routine.run([&](Cublas& cublas) {
      return judged(routine, GPUOK_TYPED(gelsBatched)(a.type, cublas, CUBLAS_OP_N, m.rows, m.cols, x.cols, m.addresses,
                                                      m.ld, x.addresses, x.ld, routine.verdict(), status, m.count));
    });
  });
}

Result<> check_singular(const Site& site, Operand status) noexcept { return report(site, status.layout); }

}  // namespace detail::blas

Result<HostBuffer<int>> Pivots::download(const Stream& stream, Where where) const noexcept {
  GPUOK_LET(rows, stream.download(DeviceSpan<const int>(lease_.place(), count_ * order_), where));
  for (int& row : rows) --row;
  return rows;
}

}  // namespace gpuok
