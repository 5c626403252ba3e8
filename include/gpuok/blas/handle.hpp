#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "gpuok/blas/site.hpp"

namespace gpuok::detail::blas {

/// A routine with the types of its views. Each view begins with its `Place`, and its shape follows.
struct Signature {
  static constexpr std::size_t most_views = 5;

  Result<> (*erase_and_run)(const Site& site, const void* const* views) noexcept;
  void (*routine)();
  std::uint64_t code;  ///< Tells these types from all others.
  std::size_t count;
  std::array<std::uint8_t, most_views> shape_words;
};

/// A vendor call as data. It gives cuBLAS's status.
struct Packed {
  int (*function)(const std::uintptr_t* words) noexcept;
  std::array<std::uintptr_t, 21> words;  ///< The handle, then the other arguments.
};

/// Where a call has its factors and its views. The library appends the views that are among its options.
struct Given {
  template <class... View>
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): nothing reads the rest.
  explicit Given(const Options& options, const View&... its_views) noexcept
      : alpha(options.alpha), beta(options.beta), vector(options.vector) {
    std::size_t count = 0;
    ((views[count++] = &its_views), ...);
  }

  const Factor* alpha;
  const Factor* beta;
  const Held* vector;
  std::array<const void*, static_cast<std::size_t>(Source::alpha)> views;
};

// The caller makes the vendor call between the first two of these, because the processor mispredicts the return to each
// frame that lies above the driver's deep stack.

/// Enters the door by the shortcut that earlier calls of this shape have left, or else returns null.
const Packed* begin_shortcut(State* state, const Signature& signature, Given& given, std::uint64_t choices,
                             Call call) noexcept;
void end_shortcut(State& state, int status) noexcept;
/// Runs the routine, unless `status` is a shortcut's failure that doing so would not overcome.
Result<> run_in_full(Site site, const Signature& signature, Given& given, int status) noexcept;

template <class View>
constexpr std::uint8_t shape_words_of() {
  if constexpr (is_span<View>) {
    return 1;
  } else if constexpr (requires(const View& view) { view.layout(); }) {
    return (sizeof(Layout) - sizeof(Place)) / sizeof(std::uint64_t);
  } else {
    const bool dense = Facts<View>::is_matrix && Facts<View>::storage == Storage::dense;
    return ((dense ? offsetof(Operand, rows) : offsetof(Operand, items)) - sizeof(Place)) / sizeof(std::uint64_t);
  }
}

template <auto Routine, class Indices, class... View>
struct Typed;
template <auto Routine, std::size_t... I, class... View>
struct Typed<Routine, std::index_sequence<I...>, View...> {
  static_assert((std::is_standard_layout_v<View> && ...), "a view must begin with its place");

  static Result<> erase_and_run(const Site& site, const void* const* views) noexcept {
    return Routine(site, blas::erase(*static_cast<const View*>(views[I]), I)...);
  }
  template <class V>
  static constexpr std::uint64_t code_of() {
    return shape_words_of<V>() * 16U + static_cast<unsigned>(number_of<std::remove_const_t<typename V::element_type>>);
  }
  static inline const Signature signature{erase_and_run,
                                          reinterpret_cast<void (*)()>(Routine),
                                          ((code_of<View>() << (12 * I)) | ...),
                                          sizeof...(View),
                                          {shape_words_of<View>()...}};
};

/// A range whose views may have changed since the last call.
template <class View>
concept LooseList = HostRange<const View> && !requires(const View& view) { view.operand(); };

/// What each group of routines in `Blas` is built on.
class Handle {
 public:
  explicit Handle(State* state) noexcept : state_(state) {}
  Handle(Handle&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    const Handle old(std::exchange(state_, std::exchange(other.state_, nullptr)));
    return *this;
  }
  ~Handle();

 protected:
  /// Calls `Routine(site, operands...)` with the operands erased, unless one of them holds an error.
  template <auto Routine, class... X>
  [[gnu::always_inline]] auto run(const char* name, Where where, const Options& options,
                                  X&... operands) const noexcept {
    const auto call = [&]<class... View>(const View&... views) __attribute__((always_inline)) {
      using Outcome = decltype(Routine(std::declval<const Site&>(), blas::erase(views)...));
      if constexpr ((LooseList<View> || ...) || !std::same_as<Outcome, Result<>>) {
        return Routine({{name, where}, state_, options}, blas::erase(views)...);
      } else {
        return dispatch<Routine>({name, where}, options, views...);
      }
    };
    return with_views(call, operands...);
  }

  State* state_;

 private:
  template <auto Routine, class... View>
  [[gnu::always_inline]] Result<> dispatch(Call call, const Options& options, const View&... views) const noexcept {
    const Signature& signature = Typed<Routine, std::index_sequence_for<View...>, View...>::signature;
    Given given(options, views...);
    int status = 0;
    if (const Packed* const packed = begin_shortcut(state_, signature, given, options.word(), call)) [[likely]] {
      status = packed->function(packed->words.data());
      end_shortcut(*state_, status);
      if (status == 0) [[likely]]
        return {};
    }
    return run_in_full({call, state_, options}, signature, given, status);
  }
};

}  // namespace gpuok::detail::blas
