#pragma once

#include <cstddef>

#include "gpuok/memory/matrix_view.hpp"

namespace gpuok {

/// Sets how many threads may help the caller with large copies of ordinary memory; 0 turns them off. The default is
/// one less than the cores that the process may use, and at most 11. They start when first needed and sleep when idle.
void set_copy_workers(std::size_t count) noexcept;

/// Either side of a copy.
template <class X>
concept CopyOperand = DeviceOperand<X> || HostRange<X> || HostMatrixOperand<X>;

namespace detail {

template <class X>
concept TwoDimensional = MatrixOperand<X> || HostMatrixOperand<X>;

Result<> copy(const Call& call, const StreamRef& stream, const Layout& from, const Layout& to) noexcept;

/// Copies into ordinary memory, row by row without gaps.
Result<> download(const Call& call, const StreamRef& stream, const Layout& from, void* to) noexcept;

/// Copies as much of one dense row as fits in another, and zeroes the rest of that.
Result<> copy_and_pad(const Call& call, const StreamRef& stream, Layout from, Layout to) noexcept;

/// `value` points at one element, or is null for zero bytes.
Result<> fill(const Call& call, const StreamRef& stream, const Layout& to, const void* value) noexcept;

Result<> prefetch(const Call& call, const StreamRef& stream, const Access& range, bool to_host) noexcept;

}  // namespace detail
}  // namespace gpuok
