#pragma once

// With its calendars and formatting, all of <chrono> takes longer to compile than all of gpuok.
#if __has_include(<bits/chrono.h>)
#include <bits/chrono.h>
#else
#include <chrono>
#endif

namespace gpuok {

/// A length of time.
using Seconds = std::chrono::duration<double>;

}  // namespace gpuok
