#pragma once

#include <driver_types.h>

#include "gpuok/core/result.hpp"

namespace gpuok {

/// Turns the status of a raw CUDA runtime call into a `Result`, and clears it so that no later call is blamed. The
/// `native.hpp` headers add overloads for cuBLAS, cuFFT and cuRAND.
Result<> check(cudaError_t status, Where where = Where::current()) noexcept;

/// Whether `check_last_error` waits for the device.
enum class Wait : bool { no, yes };

/// Reports the failure of this thread's last `<<<>>>` launch or raw runtime call, with `what` before the message. With
/// `Wait::yes` it waits for the current device, and so also reports a kernel that faults while it runs.
Result<> check_last_error(std::string_view what, Wait wait = Wait::no, Where where = Where::current()) noexcept;

/// The fatal error that ended this process's use of the GPU, as first seen, or success. Does not wait.
Result<> first_fault() noexcept;

}  // namespace gpuok
