#pragma once

// Opt-in: memory from the pool for Thrust and CUB, inside the function given to `Stream::enqueue`.

#include <concepts>
#include <cstddef>

#include "gpuok/device/check.hpp"
#include "gpuok/runtime/stream.hpp"

namespace gpuok {

/// Runs a CUB algorithm, `algorithm(void* scratch, std::size_t& bytes)`, twice: to ask for the size, then to work.
template <std::invocable<void*, std::size_t&> Algorithm>
Result<> with_scratch(Unsafe tag, const Stream& stream, Algorithm&& algorithm, Where where = Where::current()) {
  std::size_t bytes = 0;
  GPUOK_TRY(check(algorithm(nullptr, bytes), where));
  GPUOK_LET(memory, stream.scratch(tag, bytes > 0 ? bytes : 1, where));  // Null would only ask again.
  return check(algorithm(memory, bytes), where);
}

#ifdef __cpp_exceptions
/// For `thrust::cuda::par_nosync(allocator).on(native)`. Thrust lets an allocator fail only by throwing, so this one
/// throws the `GpuError`, which `enqueue` catches and returns.
class ScratchAllocator {
 public:
  using value_type = char;

  ScratchAllocator(Unsafe /*tag*/, const Stream& stream, Where where = Where::current()) noexcept
      : stream_(&stream), where_(where) {}

  [[nodiscard]] char* allocate(std::size_t bytes) const {
    const Result<void*> memory = stream_->scratch(unsafe, bytes, where_);
    if (!memory) throw GpuError(memory.error());  // NOLINT(bugprone-std-exception-baseclass)
    return static_cast<char*>(*memory);
  }
  /// The memory goes back when `enqueue` returns.
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) const noexcept {}

 private:
  const Stream* stream_;
  Where where_;
};
#endif

}  // namespace gpuok
