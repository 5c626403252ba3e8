#pragma once

#include <driver_types.h>

#include <exception>
#include <tuple>

#include "gpuok/core/function_ref.hpp"
#include "gpuok/runtime/arguments.hpp"

namespace gpuok::detail {

/// The `unsafe` tag with its caller's line, for calls that end in a parameter pack.
struct UnsafeAt {
  UnsafeAt(Unsafe /*tag*/, Where at = Where::current()) noexcept : where(at) {}
  Where where;
};

Result<> enqueue(const Call& call, const StreamRef& stream, const Binding& binding,
                 FunctionRef<Result<>(cudaStream_t)> function) noexcept;

// What a foreign function may return. The native.hpp headers add overloads for their statuses.
Result<> foreign_status(const Call& call, cudaError_t status) noexcept;
inline Result<> foreign_status(const Call& /*call*/, Result<> result) noexcept { return result; }
template <class Status>
  requires(std::is_enum_v<Status> || std::same_as<Status, int>)
Result<> foreign_status(const Call& call, Status status) noexcept {
  if (status == Status{}) return {};
  return call.fail(ErrorKind::foreign, "the function returned status %lld", static_cast<long long>(status));
}

template <class Function>
Result<> call_foreign(const Call& call, const Function& function) noexcept {
#ifdef __cpp_exceptions
  try {
#endif
    if constexpr (std::is_void_v<decltype(function())>) {
      function();
      return {};
    } else {
      return foreign_status(call, function());
    }
#ifdef __cpp_exceptions
  } catch (const GpuError& error) {
    return Failure(error);
  } catch (const std::exception& exception) {
    return call.fail(ErrorKind::foreign, "the function threw: %s", exception.what());
  } catch (...) {
    return call.fail(ErrorKind::foreign, "the function threw");
  }
#endif
}

template <class Function, class... View>
Result<> enqueue_views(const Call& call, const StreamRef& stream, Function& function, const View&... views) noexcept {
  OperandRoom<sizeof...(View) + 1> operands;
  Binding binding{operands.data()};
  const std::tuple<typename Natural<View>::type...> raw{detail::bind<typename Natural<View>::type>(binding, views)...};
  return enqueue(call, stream, binding, [&](cudaStream_t native) {
    return call_foreign(
        call, [&] { return std::apply([&](const auto&... each) { return function(native, each...); }, raw); });
  });
}

}  // namespace gpuok::detail
