#pragma once

// How the arguments of a launch become a kernel's parameters, and its operands for the door.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "gpuok/memory/matrix_view.hpp"
#include "gpuok/runtime/kernel_views.hpp"

namespace gpuok {

/// Memory that a kernel touches without a parameter for it, such as a `__constant__` variable.
struct Touch {
  detail::Access access;
};

namespace detail {
template <class X>
Result<Touch> touch(X& operand, Mode mode) noexcept {
  return with_views([mode](const auto& view) -> Result<Touch> { return Touch{view.layout().access(mode)}; }, operand);
}
}  // namespace detail

/// Pass this after a kernel's arguments to have it ordered as a reader of the operand.
template <DeviceOperand X>
Result<Touch> also_reads(X&& operand) noexcept {
  return detail::touch(operand, detail::Mode::read);
}

/// Pass this after a kernel's arguments to have it ordered as a writer of the operand.
template <DeviceOperand X>
Result<Touch> also_writes(X&& operand) noexcept {
  static_assert(Writable<X>, "also_writes needs a writable view, but this one is const");
  return detail::touch(operand, detail::Mode::write);
}

namespace detail {

enum class Flaw : std::uint8_t { none, overflow, misaligned, conjugated, shape };

/// Room for a call's operands. It is not cleared, which would take as long as all the checks.
template <std::size_t N>
class OperandRoom {
 public:
  [[nodiscard]] Access* data() noexcept { return reinterpret_cast<Access*>(bytes_.data()); }

 private:
  alignas(Access) std::array<std::byte, N * sizeof(Access)> bytes_;
};

/// What binding has found so far.
struct Binding {
  Access* operands;
  std::size_t count = 0;
  std::size_t position = 0;  ///< Of the argument at hand, from 1.
  Flaw flaw = Flaw::none;
  std::size_t flawed = 0;

  void note(Flaw found) noexcept {
    if (flaw != Flaw::none) return;
    flaw = found;
    flawed = position;
  }
  [[nodiscard]] const char* name() const noexcept {
    static constexpr std::array names{"argument 1", "argument 2",  "argument 3",  "argument 4",
                                      "argument 5", "argument 6",  "argument 7",  "argument 8",
                                      "argument 9", "argument 10", "argument 11", "argument 12"};
    return position <= names.size() ? names[position - 1] : "a later argument";
  }
  [[nodiscard, gnu::cold]] Failure failure(const Call& call) const noexcept;

  /// The address of a view that is used as `T`s.
  template <class T, class View>
  T* take(const View& view) noexcept {
    using Given = typename View::element_type;
    static_assert(std::is_void_v<T> || SameElement<T, Given>, "the view's element type is not the kernel parameter's");
    static_assert(std::is_const_v<T> || !std::is_const_v<Given>,
                  "the kernel may write this parameter, but the view is const");
    constexpr Mode mode = std::is_const_v<T> ? Mode::read : Mode::write;
    if constexpr (is_span<View>) {
      operands[count] = view.access(mode, name());
    } else {
      operands[count] = view.layout().access(mode, name());
      if (view.layout().conjugated) note(Flaw::conjugated);
    }
    std::byte* const address = operands[count++].place.address;
    if constexpr (!std::is_void_v<T>) {
      if (alignof(T) > alignof(Given) && reinterpret_cast<std::uintptr_t>(address) % alignof(T) != 0)
        note(Flaw::misaligned);
    }
    return reinterpret_cast<T*>(address);
  }
};

template <class T>
concept Number = std::integral<T> && !std::same_as<T, bool>;

/// Makes a parameter of type `P` from an argument.
template <class P>
struct Parameter {
  template <class A>
  static P from(Binding& binding, const A& argument) noexcept {
    static_assert(!DeviceOperand<A>, "a view needs a parameter that is a pointer, a KernelSpan or a KernelMatrix");
    static_assert(is_plain_data<P>, "a kernel's parameters must be plain data");
    if constexpr (Number<P> && Number<A>) {
      using Wide = std::conditional_t<std::is_signed_v<A>, std::intmax_t, std::uintmax_t>;
      if (std::cmp_less(Wide{argument}, +std::numeric_limits<P>::min()) ||
          std::cmp_greater(Wide{argument}, +std::numeric_limits<P>::max())) {
        binding.note(Flaw::overflow);
      }
      return static_cast<P>(argument);
    } else if constexpr (std::same_as<P, A> || (std::same_as<P, double> && std::same_as<A, float>)) {
      return argument;
    } else {
      static_assert(SameElement<P, A>, "the argument's type is not the kernel parameter's");
      P twin;
      __builtin_memcpy(static_cast<void*>(&twin), &argument, sizeof twin);
      return twin;
    }
  }
};

template <class T>
struct Parameter<T*> {
  template <class A>
  static T* from(Binding& binding, [[maybe_unused]] const A& argument) noexcept {
    static_assert(is_span<A> || std::is_null_pointer_v<A>,
                  "a pointer parameter takes a buffer, a DeviceSpan or nullptr");
    if constexpr (is_span<A>) return binding.take<T>(argument);
    return nullptr;
  }
};

template <class T>
struct Parameter<KernelSpan<T>> {
  template <class A>
  static KernelSpan<T> from(Binding& binding, const A& argument) noexcept {
    static_assert(is_span<A>, "a KernelSpan parameter takes a buffer or a DeviceSpan");
    return {binding.take<T>(argument), argument.size()};
  }
};

template <class T>
struct Parameter<KernelMatrix<T>> {
  template <class A>
  static KernelMatrix<T> from(Binding& binding, const A& argument) noexcept {
    static_assert(DeviceOperand<A>, "a KernelMatrix parameter takes a matrix or a vector");
    const Layout layout = is_matrix<A> ? argument.layout() : argument.layout().transposed();
    return {binding.take<T>(argument), layout.rows, layout.cols, layout.row_stride, layout.col_stride};
  }
};

template <class P, class A>
P bind(Binding& binding, const A& argument) noexcept {
  ++binding.position;
  return Parameter<P>::from(binding, argument);
}

/// The parameter that a view or a value naturally becomes.
template <class A>
struct Natural {
  using type = A;
};
template <DeviceOperand A>
struct Natural<A> {
  using type = std::conditional_t<is_span<A>, KernelSpan<ElementOf<A>>, KernelMatrix<ElementOf<A>>>;
};

}  // namespace detail
}  // namespace gpuok
