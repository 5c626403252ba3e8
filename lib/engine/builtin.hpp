#pragma once

#include <atomic>

#include "core/text.hpp"
#include "device/state.hpp"
#include "gpuok/core/function_ref.hpp"

namespace gpuok::engine {

/// A kernel of the library's own. It is PTX, so that a host compiler builds the library, and stays loaded from its
/// first use until the process ends. Declare one as a `constinit` global.
class BuiltinKernel {
 public:
  /// Appends the kernel's `.entry`, and returns its name, which must outlive the call of `get`.
  using Write = detail::FunctionRef<const char*(core::Text&)>;

  /// For use inside the door. `least_architecture` is that of the instructions, such as 80 for sm_80.
  Result<cudaKernel_t> get(const detail::Call& call, int least_architecture, Write write) noexcept {
    if (auto* const kernel = kernel_.load(std::memory_order_acquire)) [[likely]]
      return kernel;
    return load(call, least_architecture, write);
  }
  /// The same outside it, for an operation that must not fail half way.
  Result<cudaKernel_t> get(const detail::Call& call, device::State& device, int least_architecture,
                           Write write) noexcept {
    if (auto* const kernel = kernel_.load(std::memory_order_acquire)) [[likely]]
      return kernel;
    return load(call, device, least_architecture, write);
  }

 private:
  Result<cudaKernel_t> load(const detail::Call& call, int least_architecture, Write write) noexcept;
  Result<cudaKernel_t> load(const detail::Call& call, device::State& device, int least_architecture,
                            Write write) noexcept;

  std::atomic<cudaKernel_t> kernel_{nullptr};
  core::Lock loading_;
};

}  // namespace gpuok::engine
