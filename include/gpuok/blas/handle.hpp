#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "gpuok/blas/options.hpp"

namespace gpuok::detail::blas {

struct State;
class Arguments;

/// A call of a routine, with all but its operands.
struct Site {
  Call call;
  State* state;  ///< Null once moved from.
  Options options;
  const Arguments* arguments = nullptr;  ///< If the call may leave a shortcut.
};

/// A routine with the types of its views. Each view begins with its `Place`, and its shape follows.
struct Signature {
  static constexpr std::size_t most_views = 5;

  Result<> (*erase_and_run)(const Site& site, const void* const* views) noexcept;
  void (*routine)();
  std::uint64_t code;  ///< Tells these types from all others.
  std::size_t count;
  std::array<std::uint8_t, most_views> shape_words;
};

/// Takes the shortcut that an earlier call of the same shape has left, or else runs the routine.
Result<> dispatch(Site& site, const Signature& signature, const void* const* views) noexcept;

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
  auto run(const char* name, Where where, const Options& options, X&... operands) const noexcept {
    const auto call = [&]<class... View>(const View&... views) {
      Site site{{name, where}, state_, options};
      if constexpr ((LooseList<View> || ...) ||
                    !std::same_as<decltype(Routine(site, blas::erase(views)...)), Result<>>) {
        return Routine(site, blas::erase(views)...);
      } else {
        const std::array<const void*, sizeof...(View)> all{&views...};
        return dispatch(site, Typed<Routine, std::index_sequence_for<View...>, View...>::signature, all.data());
      }
    };
    return with_views(call, operands...);
  }

  State* state_;
};

}  // namespace gpuok::detail::blas
