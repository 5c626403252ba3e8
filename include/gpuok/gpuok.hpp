#pragma once

// All of gpuok but the opt-in headers, which include a vendor's or a third party's.

#include "gpuok/core/arithmetic.hpp"
#include "gpuok/core/chain.hpp"
#include "gpuok/core/format.hpp"
#include "gpuok/device/check.hpp"
#include "gpuok/device/debug.hpp"
#include "gpuok/device/device.hpp"
#include "gpuok/device/scope.hpp"
#include "gpuok/fft/functions.hpp"
#include "gpuok/fft/plan.hpp"
#include "gpuok/graph/graph.hpp"
#include "gpuok/memory/pool.hpp"
#include "gpuok/memory/reshape.hpp"
#include "gpuok/memory/shared_buffers.hpp"
#include "gpuok/memory/variable.hpp"
#include "gpuok/random/rng.hpp"
#include "gpuok/random/sobol.hpp"
#include "gpuok/runtime/foreign.hpp"
#include "gpuok/runtime/kernel.hpp"
#include "gpuok/runtime/stopwatch.hpp"
#include "gpuok/runtime/stream.hpp"
