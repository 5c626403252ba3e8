// Products of many shapes in one call.
#include <cstring>

#include "blas/gemm.hpp"
#include "gpuok/blas/batched.hpp"

namespace gpuok::detail::blas {
namespace {

constexpr std::size_t few = 8;

/// Adjacent products that differ only in their addresses.
struct Group {
  Product product;
  std::int64_t size;
};
using Groups = core::List<Group, few>;

bool alike(const Product& p, const Product& q) noexcept {
  const auto same = [](const Stored& x, const Stored& y) {
    return x.rows == y.rows && x.cols == y.cols && x.ld == y.ld && x.op == y.op;
  };
  return same(p.a, q.a) && same(p.b, q.b) && same(p.c, q.c);
}

/// One value of each group, as the array that cuBLAS wants.
template <class T>
class Column {
 public:
  template <class Read>
  Column(Routine& routine, const Groups& groups, const Read& read) noexcept {
    if (!values_.resize(groups.size())) routine.keep(routine.call().no_host_memory());
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = read(groups[i]);
  }
  operator const T*() const noexcept { return values_.data(); }

 private:
  core::List<T, few> values_;
};

template <class Real>
Result<> run_together(Routine& routine, const Groups& groups, const std::array<Address, 3>& lists) noexcept {
  using Sizes = Column<std::int64_t>;
  using Ops = Column<cublasOperation_t>;
  const Options& options = routine.options();
  const Ops op_a(routine, groups, [](const Group& g) { return g.product.a.op; });
  const Ops op_b(routine, groups, [](const Group& g) { return g.product.b.op; });
  const Sizes m(routine, groups, [](const Group& g) { return g.product.c.rows; });
  const Sizes n(routine, groups, [](const Group& g) { return g.product.c.cols; });
  const Sizes k(routine, groups, [](const Group& g) { return g.product.inner(); });
  const Sizes lda(routine, groups, [](const Group& g) { return g.product.a.ld; });
  const Sizes ldb(routine, groups, [](const Group& g) { return g.product.b.ld; });
  const Sizes ldc(routine, groups, [](const Group& g) { return g.product.c.ld; });
  const Sizes sizes(routine, groups, [](const Group& g) { return g.size; });
  const Column<Real> alpha(routine, groups, [&](const Group&) { return static_cast<Real>(options.alpha->real); });
  const Column<Real> beta(routine, groups, [&](const Group&) { return static_cast<Real>(options.beta->real); });
  return routine.run([&](cublasHandle_t handle) {
    const Number type = groups[0].product.c.type;
    return cublasGemmGroupedBatchedEx_64(handle, op_a, op_b, m, n, k, alpha, lists[0], code(type), lda, lists[1],
                                         code(type), ldb, beta, lists[2], code(type), ldc, signed_size(groups.size()),
                                         sizes, compute_type(type, type, options.precision));
  });
}

Result<> run_in_turn(Routine& routine, const Groups& groups, std::array<Address, 3> lists) noexcept {
  const Routine::Factors factors = routine.factors();
  routine.never_repeat();
  return routine.run([&](cublasHandle_t handle) {
    for (const auto& [product, size] : groups) {
      const cublasStatus_t status = multiply_listed(handle, routine, product, factors, lists, size);
      if (status != CUBLAS_STATUS_SUCCESS) return status;
      for (Address& list : lists) list.value = static_cast<std::byte*>(list.value) + size * signed_size(sizeof(void*));
    }
    return CUBLAS_STATUS_SUCCESS;
  });
}

}  // namespace

Result<> gemm_grouped(const Site& site, Operand a, Operand b, Operand c) noexcept {
  Routine routine(site, Routine::Needs::much);
  a.name = "A", b.name = "B", c.name = "C";
  routine.match_count(a, c);
  routine.match_count(b, c);
  c.written = true;
  // One batch after another, so that the door sees long runs of operands in one allocation.
  for (const Operand* const batch : {&a, &b, &c}) {
    for (std::size_t i = 0; i < c.count && routine.live(); ++i) {
      Operand item = batch->item(i);
      item.written && !item.empty() ? routine.writes(item, item.name) : routine.reads(item, item.name);
    }
  }
  Groups groups;
  core::List<std::array<void*, 3>, 4 * few> addresses;
  for (std::size_t i = 0; i < c.count && routine.live(); ++i) {
    Operand x = a.item(i), y = b.item(i), z = c.item(i);
    routine.require(x.cols == y.rows && x.rows == z.rows && y.cols == z.cols, ErrorKind::shape_mismatch,
                    "in product %zu, A is %zux%zu, B is %zux%zu and C is %zux%zu", i, x.rows, x.cols, y.rows, y.cols,
                    z.rows, z.cols);
    if (z.empty()) continue;
    const Product p = arrange(routine, x, y, z, {}, true);
    refuse_wide(routine, p);
    const bool joins = !groups.empty() && alike(groups.back().product, p);
    if (joins) ++groups.back().size;
    if ((!joins && !groups.push({p, 1})) || !addresses.push({p.a.data.value, p.b.data.value, p.c.data.value})) {
      routine.keep(site.call.no_host_memory());
    }
  }
  if (groups.empty()) return routine.run([](cublasHandle_t) { return CUBLAS_STATUS_SUCCESS; });

  const std::size_t count = addresses.size();
  std::byte* const table = routine.table(3 * count, [&](std::size_t i) { return addresses[i % count][i / count]; });
  const auto part = [&](std::size_t i) {
    return Address{table != nullptr ? table + i * count * sizeof(void*) : nullptr};
  };
  const std::array lists{part(0), part(1), part(2)};
  // cuBLAS's own grouped routine has only real outputs of the inputs' type, and only factors on the host.
  if (is_complex(c.type) || a.type != c.type || site.options.alpha->device.given() ||
      site.options.beta->device.given()) {
    return run_in_turn(routine, groups, lists);
  }
  return c.type == Number::f64 ? run_together<double>(routine, groups, lists)
                               : run_together<float>(routine, groups, lists);
}

}  // namespace gpuok::detail::blas
