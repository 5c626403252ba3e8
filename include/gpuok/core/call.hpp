#pragma once

#include "gpuok/core/result.hpp"

namespace gpuok::detail {

/// A public call in progress: what errors, traces and graph nodes name.
struct Call {
  const char* name;  ///< A string literal.
  Where where;

  [[gnu::cold, gnu::format(printf, 3, 4), nodiscard]] Failure fail(ErrorKind kind, const char* format,
                                                                   ...) const noexcept;
  /// The host had no memory for the library's bookkeeping.
  [[gnu::cold, nodiscard]] Failure no_host_memory() const noexcept;
  /// `what` was moved from or closed.
  [[gnu::cold, nodiscard]] Failure moved_from(const char* what) const noexcept;
};

/// Passes a destructor's error, if there is one, to the user's handler.
void report_drop(const Result<>& result) noexcept;

}  // namespace gpuok::detail
