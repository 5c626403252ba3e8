#pragma once

#include <utility>

#include "gpuok/blas/options.hpp"

namespace gpuok::detail::blas {

struct State;

/// A call of a routine, with all but its operands.
struct Site {
  Call call;
  State* state;  ///< Null once moved from.
  Options options;
};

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
  /// Calls `routine(site, operands...)` with the operands erased, unless one of them holds an error.
  template <class Routine, class... X>
  auto run(const char* name, Where where, const Options& options, Routine* routine, X&... operands) const noexcept {
    return with_views(
        [&](const auto&... views) { return routine({{name, where}, state_, options}, blas::erase(views)...); },
        operands...);
  }

  State* state_;
};

}  // namespace gpuok::detail::blas
