// Products of many shapes in one call.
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

/// A table holds each of these for all groups, and then the addresses of all A, B and C.
std::array<std::int64_t, 9> fields_of(const Group& group) noexcept {
  const Product& p = group.product;
  return {p.a.op, p.b.op, p.c.rows, p.c.cols, p.inner(), p.a.ld, p.b.ld, p.c.ld, group.size};
}
constexpr std::size_t fields = std::tuple_size_v<decltype(fields_of({}))>;

template <class Real>
cublasStatus_t multiply_together(cublasHandle_t handle, const std::int64_t* table, std::size_t groups,
                                 const Real* alpha, const void* const* a, const void* const* b, const Real* beta,
                                 void* const* c, cudaDataType type, cublasComputeType_t compute) noexcept {
  core::List<cublasOperation_t, 2 * few> ops;
  core::List<Real, 2 * few> factors;
  if (!ops.reserve(2 * groups) || !factors.reserve(2 * groups)) return CUBLAS_STATUS_ALLOC_FAILED;
  for (std::size_t i = 0; i < 2 * groups; ++i) {
    ops.push_reserved(static_cast<cublasOperation_t>(table[i]));
    factors.push_reserved(i < groups ? *alpha : *beta);
  }
  const auto field = [=](std::size_t index) { return table + index * groups; };
  return cublasGemmGroupedBatchedEx_64(handle, ops.data(), &ops[groups], field(2), field(3), field(4), factors.data(),
                                       a, type, field(5), b, type, field(6), &factors[groups], c, type, field(7),
                                       signed_size(groups), field(8), compute);
}

Result<> run_together(Routine& routine, const Groups& groups, Address table,
                      const std::array<Address, 3>& lists) noexcept {
  const Routine::Factors factors = routine.factors();
  const Number type = groups[0].product.c.type;
  return routine.run([&](Cublas& cublas) {
    return family<multiply_together<float>, multiply_together<double>, nullptr, nullptr>(
        routine.options().alpha->type, cublas, table, groups.size(), factors.alpha, lists[0], lists[1], factors.beta,
        lists[2], code(type), compute_type(type, type, routine.options().precision));
  });
}

Result<> run_in_turn(Routine& routine, const Groups& groups, std::array<Address, 3> lists) noexcept {
  const Routine::Factors factors = routine.factors();
  routine.never_repeat();
  return routine.run([&](Cublas& cublas) {
    for (const auto& [product, size] : groups) {
      const cublasStatus_t status = multiply_listed(cublas, routine, product, factors, lists, size);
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
  for (const Operand* const batch : {&a, &b, &c}) routine.itemises(*batch);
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
  core::List<std::array<std::int64_t, 3>, 4 * few> addresses;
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
    if ((!joins && !groups.push({p, 1})) || !addresses.push({p.a.address(0), p.b.address(0), p.c.address(0)})) {
      routine.keep(site.call.no_host_memory());
    }
  }
  routine.move_items();
  if (groups.empty()) return routine.run([](Cublas&) { return CUBLAS_STATUS_SUCCESS; });

  const std::size_t count = addresses.size();
  const std::size_t head = fields * groups.size();
  const Routine::Words table = routine.table(head + 3 * count, [&](std::size_t i) {
    if (i < head) return fields_of(groups[i % groups.size()])[i / groups.size()];
    return addresses[(i - head) % count][(i - head) / count];
  });
  const auto part = [&](std::size_t i) {
    std::int64_t* const words = table.on_device;
    return Address{words != nullptr ? words + head + i * count : nullptr, table.on_device.source};
  };
  const std::array lists{part(0), part(1), part(2)};
  // cuBLAS's own grouped routine has only real outputs of the inputs' type, and only factors on the host.
  if (is_complex(c.type) || a.type != c.type || site.options.alpha_on_device || site.options.beta_on_device)
    return run_in_turn(routine, groups, lists);
  return run_together(routine, groups, table.on_host, lists);
}

}  // namespace gpuok::detail::blas
