#pragma once

// cuFFT's plans. One serves a single layout and, for a real signal, a single direction.

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "core/lock.hpp"
#include "engine/slot.hpp"
#include "fft/direct.hpp"
#include "fft/lines.hpp"

namespace gpuok::fourier {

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

/// The plans of one `FftPlan`, so that its calls take no lock to find them.
class KeptPlans {
 public:
  [[nodiscard]] const Lease* find(const Variant& variant) const noexcept {
    for (std::size_t i = count_.load(std::memory_order_acquire); i-- > 0;) {
      if (entries_[i].variant == variant) [[likely]]
        return &entries_[i].lease;
    }
    return nullptr;
  }
  /// Takes the lease if it has room and needs it. Returns the one to use.
  const Lease* keep(const Variant& variant, Lease& lease) noexcept;

  /// By direction. They are set before the `FftPlan` is returned.
  std::array<PackedTransform, 2> packed;
  std::array<bool, 2> needs_no_pass{};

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
