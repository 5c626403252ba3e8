#pragma once

namespace gpuok {

/// The type of `unsafe`. It cannot be written as `{}`, so a search for the word finds every use.
struct Unsafe {
  explicit Unsafe() = default;
};

/// Marks a call whose safety rests on the caller. Raw pointers and native handles pass only through such calls.
inline constexpr Unsafe unsafe;

/// An option that is off unless it is set to `unsafe`.
class UnsafeOption {
 public:
  UnsafeOption() = default;
  constexpr UnsafeOption(Unsafe /*tag*/) noexcept : on_(true) {}
  constexpr explicit operator bool() const noexcept { return on_; }

 private:
  bool on_ = false;
};

}  // namespace gpuok
