#pragma once

// A call of a routine with its options erased. Nothing here is for users.

#include <cstdint>

#include "gpuok/blas/options.hpp"

namespace gpuok::detail::blas {

/// What the options add to the shape of a call.
struct Choices {
  Precision precision = Precision::full;
  Side side = Side::left;
  Per bias_per = Per::column;
  Activation activation = Activation::none;
  System system = System::as_factored;
  bool alpha_on_device = false;
  bool beta_on_device = false;
  bool has_vector = false;
  // A shortcut takes any values of the factors, apart from what these two say of them.
  bool factor_refused = false;
  bool may_be_epilogue_only = false;  ///< There is a bias or an activation, and alpha may be 0 with beta 1.

  /// The bits of `word` that say whether there are views among the options.
  static constexpr std::uint64_t views = 7;

  [[nodiscard]] std::uint64_t word() const noexcept {
    const auto byte = [](auto choice, unsigned index) { return static_cast<std::uint64_t>(choice) << (8 * index); };
    return byte(alpha_on_device, 0) | byte(beta_on_device, 0) << 1U | byte(has_vector, 0) << 2U | byte(precision, 1) |
           byte(side, 2) | byte(bias_per, 3) | byte(activation, 4) | byte(system, 5) | byte(factor_refused, 6) |
           byte(may_be_epilogue_only, 7);
  }
};

/// Any routine's options.
struct Options : Choices {
  const Factor* alpha = nullptr;
  const Factor* beta = nullptr;
  const Held* vector = nullptr;  ///< The bias or the status.

  Options() noexcept = default;
  Options(const FactorOptions& given) noexcept : Options({}, nullptr, nullptr, &given.status) {}
  Options(const SystemOptions& given) noexcept : Choices{.system = given.system} {}
  template <class T>
  Options(const ScaleOptions<T>& given) noexcept : Options({}, &given.alpha) {}
  template <class T, class Beta>
  Options(const ProductOptions<T, Beta>& given) noexcept : Options({given.precision}, &given.alpha, &given.beta) {}
  template <class T>
  Options(const SumOptions<T>& given) noexcept : Options({}, &given.alpha, &given.beta) {}
  template <class T>
  Options(const SolveOptions<T>& given) noexcept : Options({given.precision, given.side}, &given.alpha) {}
  template <class T>
  [[gnu::always_inline]] Options(const GemmOptions<T>& given) noexcept
      : Options({.precision = given.precision, .bias_per = given.bias_per, .activation = given.activation},
                &given.alpha, &given.beta, &given.bias) {
    may_be_epilogue_only = (has_vector || activation != Activation::none) && (alpha_on_device || alpha->is(0)) &&
                           (beta_on_device || beta->is(1));
  }

 private:
  [[gnu::always_inline]] Options(const Choices& choices, const Factor* first, const Factor* second = nullptr,
                                 const Held* held = nullptr) noexcept
      : Choices(choices), alpha(first), beta(second), vector(held != nullptr && held->given() ? held : nullptr) {
    alpha_on_device = alpha != nullptr && alpha->device.given();
    beta_on_device = beta != nullptr && beta->device.given();
    has_vector = vector != nullptr;
    factor_refused = (alpha != nullptr && alpha->is_refused()) || (beta != nullptr && beta->is_refused());
  }
};

struct State;
class Arguments;

/// A call of a routine, with all but its operands.
struct Site {
  Call call;
  State* state;  ///< Null once moved from.
  Options options;
  const Arguments* arguments = nullptr;  ///< If the call may leave a shortcut.
};

}  // namespace gpuok::detail::blas
