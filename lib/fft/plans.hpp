#pragma once

// cuFFT's plans. One serves a single layout and, for a real signal, a single direction.

#include <cufft.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "core/lock.hpp"
#include "engine/slot.hpp"
#include "fft/lines.hpp"

namespace gpuok::fourier {

using detail::Lease;

/// What sets a plan apart from the others of its problem.
struct Variant {
  /// In elements.
  struct Strides {
    std::size_t pitch;
    std::size_t step;
    static Strides of(const Lines& lines) noexcept {
      const int shift = std::countr_zero(lines.element);
      return {lines.pitch >> shift, lines.step >> shift};
    }
    bool operator==(const Strides&) const = default;
  };
  Strides from;
  Strides to;
  bool to_real;
  bool lent = false;  ///< For the user's own calls.

  static Variant of(const Lines& from, const Lines& to) noexcept {
    return {Strides::of(from), Strides::of(to), to.element < from.element};
  }
  static Variant packed(const Fft& transform) noexcept;
  bool operator==(const Variant&) const = default;
};

/// The object of a plan's lease. Its bindings change only inside the door.
struct Plan {
  cufftHandle handle = 0;
  std::size_t work_bytes = 0;
  cudaStream_t stream = nullptr;
  void* work = nullptr;
  /// The function for the plan's types, which is quicker than `cufftXtExec`.
  cufftResult (*execute)(cufftHandle plan, void* from, void* to, int sign) noexcept = nullptr;

  static Plan& of(const Lease& lease) noexcept { return *reinterpret_cast<Plan*>(lease.place().address); }
  Result<> bind(const Call& call, cudaStream_t new_stream, void* new_work) noexcept {
    if (new_stream != stream || new_work != work) [[unlikely]]
      GPUOK_TRY(rebind(call, new_stream, new_work));
    return {};
  }

 private:
  Result<> rebind(const Call& call, cudaStream_t new_stream, void* new_work) noexcept;
};

/// The plans of one `FftPlan`, so that its calls take no lock to find them.
class KeptPlans {
 public:
  [[nodiscard]] const Lease* find(const Variant& variant) const noexcept;
  /// Takes the lease if it has room and needs it. Returns the one to use.
  const Lease* keep(const Variant& variant, Lease& lease) noexcept;

  /// A transform between two aligned spans that is one call to cuFFT, with no pass and no work area.
  struct Direct {
    Plan* plan = nullptr;  ///< Null if there is none.
    std::size_t from_size = 0;
    std::size_t to_size = 0;
    std::uintptr_t misalignment = 0;           ///< The bits that must be clear in both addresses.
    std::array<detail::Access, 3> operands{};  ///< The output and the input, without their places, and the plan.
  };
  /// By direction. They are set before the `FftPlan` is returned.
  std::array<Direct, 2> direct;

 private:
  static constexpr std::size_t for_transforms = 8;
  static constexpr std::size_t for_lending = 2;

  struct Entry {
    Variant variant{};
    Lease lease;
  };
  core::Lock lock_;  // For adding.
  std::atomic<std::size_t> count_{0};
  std::array<Entry, for_transforms + for_lending> entries_;
};

/// Plans the transform's direction for packed lines, in its `kept`.
Result<> prepare(const Fft& transform) noexcept;

/// A plan that the transform's `FftPlan` keeps, or else one from the cache, which `spare` then owns.
Result<const Lease*> obtain_plan(const Fft& transform, const Variant& variant, Lease& spare) noexcept;

}  // namespace gpuok::fourier
