#include "blas/staging.hpp"

#include <algorithm>
#include <cstring>

#include "blas/mover.hpp"
#include "memory/plane.hpp"

namespace gpuok::detail::blas {
namespace {

template <class... T>
Constant pack(const T&... parts) noexcept {
  const std::array values{parts...};
  Constant bytes{};
  std::memcpy(bytes.data(), values.data(), sizeof values);
  return bytes;
}

/// The one way to rearrange a batch, or narrow elements, in a single call.
Result<> transform(const Call& call, const Context& context, const Step& step, cudaStream_t stream) noexcept {
  // Eight-bit floats move as the integers with the same bits.
  const cudaDataType type = code(is_fp8(step.type) ? Number::i8 : step.type);
  const Number factor = is_standard(step.type) || step.type == Number::i32 ? step.type : Number::f32;
  const bool turn = step.kind == Step::Kind::transpose;
  const cublasOperation_t op = turn ? CUBLAS_OP_T : CUBLAS_OP_N;
  alignas(16) const Constant one = encode(factor, 1);
  alignas(16) const Constant zero{};
  cublasLtMatrixTransformDescOpaque_t operation{};
  GPUOK_TRY(check(call, cublasLtMatrixTransformDescInit(&operation, code(factor))));
  GPUOK_TRY(check(call, cublasLtMatrixTransformDescSetAttribute(&operation, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, &op,
                                                                sizeof op)));
  constexpr std::size_t most = 65535;  // A batch is the third dimension of a grid.
  for (std::size_t done = 0; done < step.count; done += most) {
    const auto count = static_cast<std::int32_t>(std::min(most, step.count - done));
    const auto start = [&](const Step::Side& side) {
      return side.data + done * static_cast<std::size_t>(side.step) * facts(step.type).size;
    };
    cublasLtMatrixLayoutOpaque_t from{};
    cublasLtMatrixLayoutOpaque_t to{};
    const auto [rows, cols] = turn ? std::pair(step.cols, step.rows) : std::pair(step.rows, step.cols);
    GPUOK_TRY(check(call, describe(from, {rows, cols, step.from.ld, step.from.step, type, 0}, count)));
    GPUOK_TRY(check(call, describe(to, {step.rows, step.cols, step.to.ld, step.to.step, type, 0}, count)));
    GPUOK_TRY(check(call, cublasLtMatrixTransform(light(context.handle()), &operation, one.data(), start(step.from),
                                                  &from, zero.data(), nullptr, nullptr, start(step.to), &to, stream)));
  }
  return {};
}

Result<> move(const Call& call, const device::State& device, const Context& context, const Step& step,
              cudaStream_t stream) noexcept {
  const bool turn = step.kind == Step::Kind::transpose;
  if (step.count != 1 || (turn && !is_standard(step.type))) return transform(call, context, step, stream);
  if (!is_standard(step.type)) {
    const auto plane = [&](const Step::Side& side) {
      const auto bytes = [&](std::int64_t count) { return static_cast<std::size_t>(count) * facts(step.type).size; };
      return memory::Plane{
          {.address = side.data}, bytes(step.rows), static_cast<std::size_t>(step.cols), bytes(side.ld)};
    };
    return copy_plane(call, device, plane(step.from), plane(step.to), stream);
  }
  const Address from{step.from.data};
  const Address to{step.to.data};
  Cublas cublas(context.handle());
  if (step.rows == 1) {
    return check(call,
                 GPUOK_TYPED(copy_v2_64)(step.type, cublas, step.cols, from, turn ? 1 : step.from.ld, to, step.to.ld));
  }
  alignas(16) Constant one = encode(step.type, 1);
  alignas(16) Constant zero{};
  const cublasOperation_t op = turn ? CUBLAS_OP_T : CUBLAS_OP_N;
  return check(call, GPUOK_TYPED(geam_64)(step.type, cublas, op, op, step.rows, step.cols, Address{&one}, from,
                                          step.from.ld, Address{&zero}, from, step.from.ld, to, step.to.ld));
}

Result<> conjugate(const Call& call, const Context& context, const Step& step) noexcept {
  const Number part = step.type == Number::c32 ? Number::f32 : Number::f64;
  alignas(16) Constant minus_one = encode(part, -1);
  Cublas cublas(context.handle());
  return check(call, GPUOK_REAL(scal_v2_64)(part, cublas, static_cast<std::int64_t>(step.count), Address{&minus_one},
                                            Address{step.to.data + facts(part).size}, 2));
}

/// Fills carry their value with them, so unlike a copy they neither wait nor read host memory in a replay.
Result<> store(const Call& call, const Step& step, cudaStream_t stream) noexcept {
  for (std::size_t i = 0, run = 1; i < step.count; i += run) {
    for (run = 1; i + run < step.count && step.words[i + run] == step.words[i];) ++run;
    const auto address = reinterpret_cast<CUdeviceptr>(step.to.data + 4 * i);
    GPUOK_TRY(device::check(call, device::driver.fill_32(address, step.words[i], run, stream)));
  }
  return {};
}

Result<> perform(const Call& call, const device::State& device, Context& context, const Step& step,
                 cudaStream_t stream) noexcept {
  if (step.kind == Step::Kind::zero)
    return device::check(call,
                         device::driver.fill_8(reinterpret_cast<CUdeviceptr>(step.to.data), 0, step.count, stream));
  if (step.kind == Step::Kind::store) return store(call, step, stream);
  if (step.mover != nullptr) {
    const std::int64_t direction = step.kind == Step::Kind::move_in ? Move::load : Move::store;
    return launch_mover(call, step.mover, step.to.data, step.count, direction, stream);
  }
  GPUOK_TRY(check(call, context.set(CUBLAS_POINTER_MODE_HOST)));
  return step.kind == Step::Kind::conjugate ? conjugate(call, context, step)
                                            : move(call, device, context, step, stream);
}

}  // namespace

Result<> perform(const Call& call, const device::State& device, Context& context, std::span<const Step> steps,
                 cudaStream_t stream) noexcept {
  for (const Step& step : steps) GPUOK_TRY(perform(call, device, context, step, stream));
  return {};
}

Constant encode(Number type, double real, double imag) noexcept {
  switch (type) {
    case Number::f64:
    case Number::c64:
      return pack(real, imag);
    case Number::f16:
      return pack(__half_raw(__double2half(real)).x);
    case Number::bf16:
      return pack(__nv_bfloat16_raw(__double2bfloat16(real)).x);
    case Number::i32:
      return pack(static_cast<std::int32_t>(real));
    default:
      return pack(static_cast<float>(real), static_cast<float>(imag));
  }
}

}  // namespace gpuok::detail::blas
