#include "blas/plans.hpp"

#include "core/size.hpp"
#include "device/current.hpp"
#include "engine/reclaim.hpp"

namespace gpuok::detail::blas {
namespace {

std::uint64_t hash(const Problem& problem) noexcept {
  std::uint64_t mixed = static_cast<std::uint64_t>(problem.count) * 64 + problem.epilogue;
  for (const Problem::Matrix& matrix : problem.matrices) {
    const auto shape = static_cast<std::uint64_t>(matrix.rows * 1021 + matrix.cols * 61 + matrix.ld);
    mixed = (mixed + shape + std::uint64_t{matrix.alignment} * 509 + matrix.type) * 0x9E3779B97F4A7C15U;
  }
  return mixed;
}

[[gnu::cold]] Result<> describe(const Call& call, Plan& plan, const Problem& problem, const void* bias) noexcept {
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, const auto& value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression,bugprone-multi-level-implicit-pointer-conversion): one is a pointer.
    return check(call, cublasLtMatmulDescSetAttribute(&plan.operation, attribute, &value, sizeof value));
  };
  GPUOK_TRY(check(call, cublasLtMatmulDescInit(&plan.operation, problem.compute, problem.factors)));
  GPUOK_TRY(set(CUBLASLT_MATMUL_DESC_TRANSA, problem.op_a));
  GPUOK_TRY(set(CUBLASLT_MATMUL_DESC_TRANSB, problem.op_b));
  GPUOK_TRY(set(CUBLASLT_MATMUL_DESC_POINTER_MODE, problem.pointers));
  GPUOK_TRY(set(CUBLASLT_MATMUL_DESC_EPILOGUE, problem.epilogue));
  if (bias != nullptr) GPUOK_TRY(set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias));
  if (problem.fast_sums) GPUOK_TRY(set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{1}));
  for (std::size_t i = 0; i < plan.layouts.size(); ++i) {
    GPUOK_TRY(check(call, describe(plan.layouts[i], problem.matrices[i], problem.count)));
  }
  return {};
}

/// Left alone, the heuristic assumes 256-byte alignment, no workspace, and that partial sums may be narrow.
Result<> prefer(const Call& call, cublasLtMatmulPreferenceOpaque_t& preference, const Problem& problem,
                std::uint64_t workspace) noexcept {
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, const auto& value) {
    return check(call, cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value));
  };
  const auto& [a, b, c] = problem.matrices;
  GPUOK_TRY(check(call, cublasLtMatmulPreferenceInit(&preference)));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, problem.reductions));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, a.alignment));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, b.alignment));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, c.alignment));
  return set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, c.alignment);
}

Result<bool> wraps_at_two_gibibytes(const Call& call, const cublasLtMatmulAlgo_t& algorithm) noexcept {
  constexpr std::int32_t faulty = 66;
  std::int32_t id = 0;
  std::size_t written = 0;
  GPUOK_TRY(
      check(call, cublasLtMatmulAlgoConfigGetAttribute(&algorithm, CUBLASLT_ALGO_CONFIG_ID, &id, sizeof id, &written)));
  return id == faulty;
}

[[gnu::cold]] Result<bool> choose(const Call& call, cublasLtHandle_t handle, Plan& plan, const Problem& problem,
                                  std::size_t workspace) noexcept {
  cublasLtMatmulPreferenceOpaque_t preference{};
  GPUOK_TRY(prefer(call, preference, problem, workspace));
  std::array<cublasLtMatmulHeuristicResult_t, 64> candidates{};
  int found = 0;
  auto& [a, b, c] = plan.layouts;
  const cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle, &plan.operation, &a, &b, &c, &c, &preference,
                                     problem.wide ? static_cast<int>(candidates.size()) : 1, candidates.data(), &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
  GPUOK_TRY(check(call, status));
  for (const auto& candidate : std::span(candidates).first(static_cast<std::size_t>(found))) {
    GPUOK_LET(faulty, problem.wide ? wraps_at_two_gibibytes(call, candidate.algo) : false);
    if (faulty || candidate.state != CUBLAS_STATUS_SUCCESS) continue;
    plan.choice = candidate;
    return true;
  }
  return false;
}

}  // namespace

cublasStatus_t describe(cublasLtMatrixLayoutOpaque_t& layout, const Problem::Matrix& matrix,
                        std::int32_t count) noexcept {
  cublasStatus_t status = cublasLtMatrixLayoutInit(&layout, matrix.type, static_cast<std::uint64_t>(matrix.rows),
                                                   static_cast<std::uint64_t>(matrix.cols), matrix.ld);
  if (status != CUBLAS_STATUS_SUCCESS || count == 1) return status;
  status = cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof count);
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  return cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &matrix.step,
                                          sizeof matrix.step);
}

std::size_t workspace_limit(const device::State& device) noexcept {
  return (device.properties.capability.major >= 9 ? 32 : 4) * core::mib;
}

Result<Plan*> Plans::find(const Call& call, device::State& device, cublasLtHandle_t handle, const Problem& problem,
                          const void* bias) noexcept {
  auto& set = sets_[hash(problem) >> (64 - set_bits)];
  Entry* oldest = set.data();
  for (Entry& entry : set) {
    if (entry.used != 0 && entry.problem == problem) [[likely]] {
      entry.used = ++clock_;
      return &entry.plan;
    }
    if (entry.used < oldest->used) oldest = &entry;
  }

  if (std::exchange(oldest->used, 0) != 0) ++evictions_;
  Plan& plan = oldest->plan;
  GPUOK_TRY(describe(call, plan, problem, bias));
  GPUOK_LET(chosen, engine::with_reclaim(call, [&] {
              return device::on_device(call, device,
                                       [&] { return choose(call, handle, plan, problem, workspace_limit(device)); });
            }));
  if (!chosen) return nullptr;
  oldest->problem = problem;
  oldest->used = ++clock_;
  return &plan;
}

}  // namespace gpuok::detail::blas
