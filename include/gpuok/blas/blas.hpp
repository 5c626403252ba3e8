#pragma once

#include "gpuok/blas/batched.hpp"
#include "gpuok/memory/reshape.hpp"
#include "gpuok/runtime/stream.hpp"

struct cublasContext;  // NOLINT(readability-identifier-naming): cuBLAS's name.

namespace gpuok {

/// cuBLAS on one stream. Routines have their BLAS names and take inputs, then the output, then options; all sizes come
/// from the views. They return once the work is queued unless they say that they wait, and may be called from several
/// threads. Any of them fails with `shape_mismatch`, `overlap`, `misaligned`, `expired` or `wrong_device`, and has then
/// changed nothing.
class Blas : public detail::blas::Batched {
 public:
  /// Keeps the stream alive. Handles are cached, so all but the first are cheap.
  static Result<Blas> create(const Stream& stream, Where where = Where::current()) noexcept;

  /// The `cublasHandle_t`, which stays this object's, set to the stream, host pointer mode and full precision. Ask
  /// again after any other routine. What is queued through it is not tracked, unless inside `Stream::enqueue`.
  Result<cublasContext*> native(Unsafe tag, Where where = Where::current()) const noexcept;

  /// Drops the handle as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept;

 private:
  explicit Blas(detail::blas::State* state) noexcept : Batched(state) {}
};

}  // namespace gpuok
