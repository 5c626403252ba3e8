#pragma once

// A call into cuBLAS as data, so that it can be made again with other addresses, and its choice by precision.

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "blas/vendor.hpp"
#include "gpuok/blas/handle.hpp"

namespace gpuok::detail::blas {

/// Stands for whichever pointer a vendor function takes.
struct Address {
  void* value = nullptr;
  Source source = Source::fleeting;
  template <class T>
  operator T*() const noexcept {
    return static_cast<T*>(value);
  }
};

/// Where an operand starts.
inline Address address_of(const Operand& operand) noexcept { return {operand.layout.place.address, operand.source}; }

using Function = decltype(Packed::function);

struct VendorCall : Packed {
  std::size_t count;
  std::array<Source, std::tuple_size_v<decltype(words)>> sources;
};

template <auto F, class = decltype(F)>
struct Unpack;
template <auto F, class... P, bool NoThrow>
struct Unpack<F, cublasStatus_t (*)(P...) noexcept(NoThrow)> {
  template <class T>
  static T as(std::uintptr_t word) noexcept {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(word);  // NOLINT(performance-no-int-to-ptr): it was one.
    } else {
      return static_cast<T>(word);
    }
  }
  [[gnu::hot]] static int call(const std::uintptr_t* words) noexcept {
    return [=]<std::size_t... I>(std::index_sequence<I...>) {
      return F(as<P>(words[I])...);
    }(std::index_sequence_for<P...>());
  }
};

/// A handle that is ready for a routine, and remembers the calls that are made through it.
class Cublas {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): each call fills `last_`.
  explicit Cublas(cublasHandle_t handle) noexcept : handle_(handle) {}

  /// Each argument is an `Address`, an integer or an enumerator.
  template <auto F, class... Arguments>
  cublasStatus_t call(const Arguments&... arguments) noexcept {
    return call(function<F, Arguments...>(), arguments...);
  }
  template <class... Arguments>
  cublasStatus_t call(Function chosen, const Arguments&... arguments) noexcept {
    static_assert(sizeof...(Arguments) < std::tuple_size_v<decltype(Packed::words)>);
    ++calls_;
    last_.function = chosen;
    last_.count = 0;
    add(Address{handle_, Source::lasting});
    (add(arguments), ...);
    return static_cast<cublasStatus_t>(chosen(last_.words.data()));
  }

  /// Null stands for a function that does not exist.
  template <auto F, class... Arguments>
  static constexpr Function function() noexcept {
    if constexpr (std::is_null_pointer_v<decltype(F)>) {
      return [](const std::uintptr_t*) noexcept -> int { return CUBLAS_STATUS_NOT_SUPPORTED; };
    } else {
      static_assert(std::is_invocable_v<decltype(F), cublasHandle_t, Arguments...>);
      return Unpack<F>::call;
    }
  }

  /// Null unless there has been exactly one.
  [[nodiscard]] const VendorCall* only_call() const noexcept { return calls_ == 1 ? &last_ : nullptr; }

 private:
  void add(const Address& address) noexcept {
    last_.sources[last_.count] = address.source;
    last_.words[last_.count++] = reinterpret_cast<std::uintptr_t>(address.value);
  }
  template <class T>
    requires(std::is_integral_v<T> || std::is_enum_v<T>)
  void add(T value) noexcept {
    last_.sources[last_.count] = Source::lasting;
    last_.words[last_.count++] = static_cast<std::uintptr_t>(value);
  }

  cublasHandle_t handle_;
  unsigned calls_ = 0;
  VendorCall last_;
};

/// One routine in float, double and the two complex types.
template <auto... Members>
struct Family {
  template <class... Arguments>
  cublasStatus_t operator()(Number type, Cublas& cublas, const Arguments&... arguments) const noexcept {
    static constexpr std::array<Function, 4> members{Cublas::function<Members, Arguments...>()...};
    return cublas.call(members[static_cast<std::size_t>(type)], arguments...);
  }
};

template <auto S, auto D, auto C, auto Z>
inline constexpr Family<S, D, C, Z> family;

/// The family whose real and complex members have these names.
#define GPUOK_FAMILY(real, complex) family<cublasS##real, cublasD##real, cublasC##complex, cublasZ##complex>
#define GPUOK_TYPED(name) GPUOK_FAMILY(name, name)
#define GPUOK_REAL(name) family<cublasS##name, cublasD##name, nullptr, nullptr>

}  // namespace gpuok::detail::blas
