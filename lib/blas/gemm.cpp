// General matrix products: single ones and strided batches through cuBLASLt, and lists through cuBLAS.
#include "blas/gemm.hpp"

#include <algorithm>

#include "core/size.hpp"
#include "gpuok/blas/level3.hpp"

namespace gpuok::detail::blas {
namespace {

std::size_t bytes(const Stored& matrix, std::int64_t count) noexcept {
  return static_cast<std::size_t>(count) * facts(matrix.type).size;
}

bool is_wide(const Product& product) noexcept {
  const auto wide = [](const Stored& matrix) { return bytes(matrix, matrix.ld) > INT_MAX; };
  return wide(product.a) || wide(product.b) || wide(product.c);
}

/// The least alignment of any matrix of the operand.
std::uint32_t alignment_of(const Operand& operand) noexcept {
  auto bits = reinterpret_cast<std::uintptr_t>(operand.layout.place.address) | operand.step * operand.layout.element;
  for (std::size_t i = 1; operand.is_list() && i < operand.count; ++i) {
    bits |= reinterpret_cast<std::uintptr_t>(operand.item_place(i).address);
  }
  return blas::alignment_of(bits);
}

/// Makes the equation one whose output is column-major, or whose bias runs down the columns as cuBLASLt's must.
void orient(const Routine& routine, Operand& a, Operand& b, Operand& c) noexcept {
  bool turn = by_rows(c);
  if (routine.options().vector != nullptr) {
    turn = routine.options().bias_per == Per::column;
  } else if ((a.layout.conjugated || b.layout.conjugated) && fits_columns(c.layout) &&
             fits_columns(c.layout.transposed())) {
    const auto staged = [](const Operand& x) { return only_conjugated(x) ? x.layout.size() : 0; };
    turn = staged(transposed(a)) + staged(transposed(b)) < staged(a) + staged(b);
  }
  if (!turn) return;
  std::swap(a, b);
  a.transpose(), b.transpose(), c.transpose();
}

/// Kernels for eight-bit inputs want both of them to run along the inner extent, and everything in 16-byte pieces.
[[gnu::noinline]] Product arrange_bytes(Routine& routine, const Operand& a, const Operand& b, const Operand& c,
                                        const Operand& bias) noexcept {
  const auto padded = [&](const Operand& x, std::size_t rows, std::size_t cols, Old old = Old::needed) {
    const bool ready = x.rows == rows && x.cols == cols && fits_columns(x.layout) && !x.irregular &&
                       alignment_of(x) >= 16 && (cols == 1 || x.layout.col_stride * x.layout.element % 16 == 0);
    return ready ? routine.plain(x) : routine.stage(x, rows, cols, old);
  };
  const std::size_t k = core::round_up(a.cols, 16);
  const std::size_t m = core::round_up(a.rows, 16 / facts(c.type).size);
  Product product{padded(transposed(a), k, m), padded(b, k, b.cols), padded(c, m, c.cols, routine.old_output())};
  product.a.op = CUBLAS_OP_T;
  if (!bias.empty()) product.bias = padded(bias, m, 1).data;
  return product;
}

/// With alpha 0 and beta 1, cuBLASLt's kernels for a single row or column return before their epilogue. Two of each
/// take other kernels.
[[gnu::noinline]] Product arrange_in_pairs(Routine& routine, const Operand& a, const Operand& b, const Operand& c,
                                           const Operand& bias) noexcept {
  const bool one_row = c.rows == 1;
  const bool one_col = c.cols == 1;
  Product product{one_row ? routine.stage(a, 2, a.cols) : routine.any(a),
                  one_col ? routine.stage(b, b.rows, 2) : routine.any(b),
                  routine.stage(c, one_row ? 2 : c.rows, one_col ? 2 : c.cols)};
  if (!bias.empty()) product.bias = (one_row ? routine.stage(bias, 2, 1) : routine.plain(bias)).data;
  return product;
}

/// cuBLAS cannot see the addresses in a list, and takes them to be as well aligned as the columns.
[[gnu::noinline]] Stored arrange_listed(Routine& routine, const Operand& x) noexcept {
  const std::size_t pitch = std::max(x.layout.row_stride, x.layout.col_stride) * x.layout.element;
  const Old old = x.written ? routine.old_output() : Old::needed;
  const std::uint32_t assumed = x.rows > 1 && x.cols > 1 ? std::min(blas::alignment_of(pitch), 16U) : 16;
  if (alignment_of(x) < assumed) return routine.stage(x, x.rows, x.cols, old);
  return x.written ? routine.plain(x, old) : routine.any(x);
}

/// Declares the bias, as a column, and refuses the options that cuBLASLt does not have for these types.
Operand check_options(Routine& routine, const Operand& a, const Operand& c) noexcept {
  const Options& options = routine.options();
  routine.require(!options.factor_refused, ErrorKind::unsupported,
                  "with an int32 output, alpha and beta must be the numbers 0 or 1");
  if (options.vector == nullptr && options.activation == Activation::none) [[likely]]
    return {};
  routine.require(!is_complex(a.type) && a.type != Number::i8, ErrorKind::unsupported,
                  "cuBLAS has no bias or activation for %s inputs", facts(a.type).name);
  if (options.vector == nullptr) return {};
  routine.require(!is_fp8(a.type) || c.type != Number::f32, ErrorKind::unsupported,
                  "cuBLAS has no float bias for fp8 inputs; a half or bfloat16 output has one");
  const Operand bias = routine.held(*options.vector, c.type, "bias", Mode::read);
  routine.match(bias.cols == (options.bias_per == Per::column ? c.cols : c.rows), bias, c);
  return transposed(bias);
}

Problem problem_of(Routine& routine, const Product& product, std::size_t count) noexcept {
  const bool wide = is_wide(product);
  // Few classes of alignment, so that views at many offsets share a plan.
  const auto alignment = [wide](std::uintptr_t bits) {
    const std::uint32_t exact = blas::alignment_of(bits);
    if (wide) return std::min(exact, 8U);  // With more, the heuristic offers only the faulty algorithm.
    return exact == 256 ? exact : std::min(exact, 16U);
  };
  const auto matrix = [&](const Stored& x) {
    routine.narrow(std::max(x.rows, x.cols), "an extent");
    const std::int64_t step = count > 1 ? x.step : 0;
    const std::uint32_t aligned = alignment(reinterpret_cast<std::uintptr_t>(x.data.value) | bytes(x, step));
    return Problem::Matrix{x.rows, x.cols, x.ld, step, code(x.type), aligned};
  };
  const Options& options = routine.options();
  const auto& [a, b, c, bias] = product;
  const bool reduced = options.precision == Precision::reduced;
  const unsigned epilogue = (bias.value != nullptr ? CUBLASLT_EPILOGUE_BIAS : 0) |
                            (options.activation == Activation::relu ? CUBLASLT_EPILOGUE_RELU : 0) |
                            (options.activation == Activation::gelu ? CUBLASLT_EPILOGUE_GELU : 0);
  return {{matrix(a), matrix(b), matrix(c)},
          routine.narrow(signed_size(count), "the size of the batch"),
          a.op,
          b.op,
          compute_type(a.type, c.type, options.precision),
          code(options.alpha->type),
          routine.pointers(),
          epilogue != 0 ? static_cast<cublasLtEpilogue_t>(epilogue) : CUBLASLT_EPILOGUE_DEFAULT,
          alignment(reinterpret_cast<std::uintptr_t>(bias.value)),
          is_half(c.type) && !reduced ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE : CUBLASLT_REDUCTION_SCHEME_MASK,
          reduced && is_fp8(a.type),
          wide};
}

cublasStatus_t matmul(cublasHandle_t handle, Plan* plan, const void* alpha, const void* a, const void* b,
                      const void* beta, void* c, const void* bias, void* workspace, std::size_t workspace_bytes,
                      cudaStream_t stream) noexcept {
  if (bias != nullptr) {
    const cublasStatus_t status = cublasLtMatmulDescSetAttribute(&plan->operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                                                                 static_cast<const void*>(&bias), sizeof bias);
    if (status != CUBLAS_STATUS_SUCCESS) return status;
  }
  auto& [of_a, of_b, of_c] = plan->layouts;
  return cublasLtMatmul(light(handle), &plan->operation, alpha, a, &of_a, b, &of_b, beta, c, &of_c, c, &of_c,
                        &plan->choice.algo, workspace, workspace_bytes, stream);
}

Result<> run_planned(Routine& routine, const Product& p, std::size_t count) noexcept {
  const Routine::Factors factors = routine.factors();
  Plan* const plan = routine.plan(problem_of(routine, p, count), p.bias.value);
  if (plan == nullptr && routine.live()) [[unlikely]] {
    routine.keep(routine.call().fail(
        ErrorKind::unsupported,
        "cuBLASLt has no sound algorithm on this GPU for a %ldx%ldx%ld product of %s into %s with leading dimensions "
        "%ld, %ld and %ld",
        p.c.rows, p.c.cols, p.inner(), facts(p.a.type).name, facts(p.c.type).name, p.a.ld, p.b.ld, p.c.ld));
  }
  const auto lasting = [](void* address) { return Address{address, Source::lasting}; };
  const auto work = [&](Cublas& cublas, cudaStream_t stream, const Workspace& workspace) {
    return cublas.call<matmul>(lasting(plan), factors.alpha, p.a.data, p.b.data, factors.beta, p.c.data,
                               p.bias.value != nullptr ? p.bias : lasting(nullptr), lasting(workspace.data),
                               workspace.bytes, lasting(stream));
  };
  return routine.run_light(plan != nullptr ? plan->choice.workspaceSize : 0, work);
}

}  // namespace

cublasComputeType_t compute_type(Number a, Number c, Precision precision) noexcept {
  if (c == Number::i32) return CUBLAS_COMPUTE_32I;
  if (c == Number::f64 || c == Number::c64) return CUBLAS_COMPUTE_64F;
  return is_standard(a) && precision != Precision::full ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

Product arrange(Routine& routine, Operand& a, Operand& b, Operand& c, const Operand& bias, bool listed) noexcept {
  const bool in_bytes = facts(a.type).size == 1;
  routine.fill_empty_product(a, b, in_bytes ? 16 : 1);
  orient(routine, a, b, c);
  if (in_bytes) return arrange_bytes(routine, a, b, c, bias);
  if (routine.options().may_be_epilogue_only && (c.rows == 1 || c.cols == 1))
    return arrange_in_pairs(routine, a, b, c, bias);
  if (listed) return {arrange_listed(routine, a), arrange_listed(routine, b), arrange_listed(routine, c)};
  return {routine.any(a), routine.any(b), routine.plain(c, routine.old_output()),
          bias.empty() ? Address() : routine.plain(bias).data};
}

void refuse_wide(Routine& routine, const Product& product) noexcept {
  routine.require(!is_wide(product), ErrorKind::unsupported,
                  "cuBLAS may get this product wrong, as rows or columns start 2 GiB or more apart; gemm does not");
}

cublasStatus_t multiply_listed(Cublas& cublas, const Routine& routine, const Product& p,
                               const Routine::Factors& factors, const std::array<Address, 3>& lists,
                               std::int64_t count) noexcept {
  if (is_standard(p.a.type)) {
    return GPUOK_TYPED(gemmBatched_64)(p.a.type, cublas, p.a.op, p.b.op, p.c.rows, p.c.cols, p.inner(), factors.alpha,
                                       lists[0], p.a.ld, lists[1], p.b.ld, factors.beta, lists[2], p.c.ld, count);
  }
  return cublas.call<cublasGemmBatchedEx_64>(
      p.a.op, p.b.op, p.c.rows, p.c.cols, p.inner(), factors.alpha, lists[0], code(p.a.type), p.a.ld, lists[1],
      code(p.b.type), p.b.ld, factors.beta, lists[2], code(p.c.type), p.c.ld, count,
      compute_type(p.a.type, p.c.type, routine.options().precision), CUBLAS_GEMM_DEFAULT);
}

Result<> multiply(Routine& routine, Operand& a, Operand& b, Operand& c) noexcept {
  const bool listed = a.is_list() || b.is_list() || c.is_list();
  const Operand bias = check_options(routine, a, c);
  routine.require(!listed || (bias.empty() && routine.options().activation == Activation::none && !is_fp8(a.type)),
                  ErrorKind::unsupported, "a bias, an activation or fp8 needs a MatrixBatch, not a range of views");
  if (c.layout.conjugated) routine.conjugate(a, b, c);
  const Product p = arrange(routine, a, b, c, bias, listed);
  if (!listed) [[likely]]
    return run_planned(routine, p, c.count);
  refuse_wide(routine, p);
  const Routine::Factors factors = routine.factors();
  const std::array lists{routine.table(p.a, c.count), routine.table(p.b, c.count), routine.table(p.c, c.count)};
  return routine.run(
      [&](Cublas& cublas) { return multiply_listed(cublas, routine, p, factors, lists, signed_size(c.count)); });
}

[[gnu::flatten]] Result<> gemm(const Site& site, Operand a, Operand b, Operand c) noexcept {
  Routine routine(site, Routine::Needs::much);
  routine.reads(a, "A").reads(b, "B").writes(c, "C").match_product(a, b, c);
  return multiply(routine, a, b, c);
}

Result<> gemm3m(const Site& site, Operand a, Operand b, Operand c) noexcept {
  Routine routine(site, Routine::Needs::much);
  routine.reads(a, "A").reads(b, "B").writes(c, "C").match_product(a, b, c);
  if (c.layout.conjugated) routine.conjugate(a, b, c);
  const Product p = arrange(routine, a, b, c, {}, false);
  refuse_wide(routine, p);
  const Routine::Factors f = routine.factors();
  return routine.run([&](Cublas& cublas) {
    return family<nullptr, nullptr, cublasCgemm3m_64, cublasZgemm3m_64>(c.type, cublas, p.a.op, p.b.op, p.c.rows,
                                                                        p.c.cols, p.inner(), f.alpha, p.a.data, p.a.ld,
                                                                        p.b.data, p.b.ld, f.beta, p.c.data, p.c.ld);
  });
}

}  // namespace gpuok::detail::blas
