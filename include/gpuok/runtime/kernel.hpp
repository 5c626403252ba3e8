#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include "gpuok/runtime/parameter_code.hpp"
#include "gpuok/runtime/stream.hpp"

namespace gpuok {
namespace detail {

struct CompiledKernel {
  Lease module;
  const void* function;
};

Result<CompiledKernel> compile(const Call& call, const StreamRef& stream, std::string_view source,
                               std::string_view name, std::span<const std::string_view> flags,
                               std::span<const Code> declared) noexcept;

}  // namespace detail

/// A kernel that NVRTC compiled at run time for one device, with these parameter types. `Stream::launch` takes it.
template <class... Parameters>
class Kernel {
 public:
  /// Compiles `source` as C++20, with `KernelSpan` and `KernelMatrix` declared, and loads the `__global__` function
  /// `name`, such as `ns::scale<float>`. `flags` go to NVRTC. Fails with `compilation` and the compiler's log, or with
  /// `invalid_argument` if the kernel's parameters are not those declared. Structs compare by size and alignment.
  static Result<Kernel> compile(const Stream& stream, std::string_view source, std::string_view name,
                                std::span<const std::string_view> flags = {}, Where where = Where::current()) noexcept {
    constexpr std::array<detail::Code, sizeof...(Parameters)> declared{detail::ParameterCode<Parameters>::value...};
    GPUOK_LET(compiled, detail::compile({"compile a kernel", where}, stream.ref(), source, name, flags, declared));
    return Kernel(std::move(compiled));
  }
  static Result<Kernel> compile(const Stream& stream, std::string_view source, std::string_view name,
                                std::initializer_list<std::string_view> flags,
                                Where where = Where::current()) noexcept {
    return compile(stream, source, name, std::span(flags), where);
  }

  /// Drops the kernel as the destructor would, without waiting, and returns any error.
  Result<> close(Where where = Where::current()) noexcept { return compiled_.module.close({"close", where}); }

 private:
  friend class Stream;
  explicit Kernel(detail::CompiledKernel compiled) noexcept : compiled_(std::move(compiled)) {}
  detail::CompiledKernel compiled_;
};

}  // namespace gpuok
