#include "blas/plans.hpp"

#include <algorithm>
#include <optional>

#include "core/hash.hpp"
#include "core/size.hpp"
#include "device/current.hpp"
#include "engine/reclaim.hpp"

namespace gpuok::detail::blas {
namespace {

std::uint64_t hash(const Problem& problem) noexcept {
  std::uint64_t mixed = static_cast<std::uint64_t>(problem.count) * 64 + problem.epilogue;
  for (const Problem::Matrix& matrix : problem.matrices) {
    const auto shape = static_cast<std::uint64_t>(matrix.rows * 1021 + matrix.cols * 61 + matrix.ld);
    mixed = core::spread(mixed + shape + std::uint64_t{matrix.alignment} * 509 + matrix.type);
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

/// What to ask the heuristic for. It ranks algorithms by their time on the GPU alone.
struct Wish {
  std::uint64_t workspace;
  std::uint32_t alignment = 256;                        ///< The most to promise.
  bool (*accepts)(std::int32_t id) noexcept = nullptr;  ///< Null for the first.
};

/// Left alone, the heuristic assumes 256-byte alignment, no workspace, and that partial sums may be narrow.
Result<> prefer(const Call& call, cublasLtMatmulPreferenceOpaque_t& preference, const Problem& problem,
                const Wish& wish) noexcept {
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, const auto& value) {
    return check(call, cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value));
  };
  const auto& [a, b, c] = problem.matrices;
  GPUOK_TRY(check(call, cublasLtMatmulPreferenceInit(&preference)));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, wish.workspace));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, problem.reductions));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, std::min(a.alignment, wish.alignment)));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, std::min(b.alignment, wish.alignment)));
  GPUOK_TRY(set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, std::min(c.alignment, wish.alignment)));
  return set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, std::min(c.alignment, wish.alignment));
}

[[gnu::cold]] Result<bool> choose(const Call& call, cublasLtHandle_t handle, Plan& plan, const Problem& problem,
                                  const Wish& wish) noexcept {
  cublasLtMatmulPreferenceOpaque_t preference{};
  GPUOK_TRY(prefer(call, preference, problem, wish));
  std::array<cublasLtMatmulHeuristicResult_t, 64> candidates{};
  const int wanted = wish.accepts != nullptr ? static_cast<int>(candidates.size()) : 1;
  int found = 0;
  auto& [a, b, c] = plan.layouts;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(handle, &plan.operation, &a, &b, &c, &c, &preference,
                                                               wanted, candidates.data(), &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
  GPUOK_TRY(check(call, status));
  for (const auto& candidate : std::span(candidates).first(static_cast<std::size_t>(found))) {
    if (candidate.state != CUBLAS_STATUS_SUCCESS) continue;
    if (wish.accepts != nullptr) {
      std::int32_t id = 0;
      std::size_t written = 0;
      GPUOK_TRY(check(call, cublasLtMatmulAlgoConfigGetAttribute(&candidate.algo, CUBLASLT_ALGO_CONFIG_ID, &id,
                                                                 sizeof id, &written)));
      if (!wish.accepts(id)) continue;
    }
    plan.choice = candidate;
    return true;
  }
  return false;
}

/// A small product takes the host longer to launch than the GPU to do, so it is best off with one kernel that is quick
/// to launch. On Hopper, where this is measured, those for halves need no tensor maps, and so no more alignment than 8
/// bytes, and those for doubles are algorithms 11 and 22.
std::optional<Wish> quick_launch(const device::State& device, const Problem& problem) noexcept {
  const auto small = [](const Problem::Matrix& matrix) { return std::max(matrix.rows, matrix.cols) <= 128; };
  if (device.properties.capability.major != 9 || !std::ranges::all_of(problem.matrices, small) || problem.count != 1 ||
      problem.epilogue != CUBLASLT_EPILOGUE_DEFAULT || problem.wide) {
    return std::nullopt;
  }
  switch (problem.matrices[0].type) {
    case CUDA_R_16F:
    case CUDA_R_16BF:
      return Wish{0, 8};
    case CUDA_R_32F:
      return Wish{0};
    case CUDA_R_64F:
      return Wish{.workspace = 0, .accepts = [](std::int32_t id) noexcept { return id == 11 || id == 22; }};
    default:
      return std::nullopt;
  }
}

Result<bool> choose(const Call& call, const device::State& device, cublasLtHandle_t handle, Plan& plan,
                    const Problem& problem) noexcept {
  if (const std::optional<Wish> wish = quick_launch(device, problem)) {
    if (Result<bool> chosen = choose(call, handle, plan, problem, *wish); !chosen || *chosen) return chosen;
  }
  Wish wish{workspace_limit(device)};
  if (problem.wide) wish.accepts = [](std::int32_t id) noexcept { return id != 66; };  // It wraps at 2 GiB.
  return choose(call, handle, plan, problem, wish);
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
              return device::on_device(call, device, [&] { return choose(call, device, handle, plan, problem); });
            }));
  if (!chosen) return nullptr;
  oldest->problem = problem;
  oldest->used = ++clock_;
  return &plan;
}

}  // namespace gpuok::detail::blas
