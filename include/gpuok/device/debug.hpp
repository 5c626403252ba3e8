#pragma once

#include <string_view>

namespace gpuok::debug {

/// Waits after every operation, so that a fault is reported by the call that caused it. `GPUOK_SYNC=1` in the
/// environment sets the default.
void synchronize_each_operation(bool on) noexcept;

/// Receives one line, without its newline, for each operation: its stream, name, sizes and source line. It is called
/// on the thread that made the call and must not call gpuok.
using TraceHandler = void (*)(std::string_view line) noexcept;

/// The handler that `GPUOK_TRACE=1` in the environment installs.
void trace_to_stderr(std::string_view line) noexcept;

/// Starts tracing, or stops it if the handler is null.
void trace_each_operation(TraceHandler handler) noexcept;

}  // namespace gpuok::debug
