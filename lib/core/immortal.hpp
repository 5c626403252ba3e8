#pragma once

namespace gpuok::core {

/// A global that is never destroyed, because owners with static lifetime may still need it at exit.
template <class T>
union Immortal {
  template <class... Args>
  constexpr explicit Immortal(Args... args) noexcept : value(args...) {}
  Immortal(const Immortal&) = delete;
  Immortal& operator=(const Immortal&) = delete;
  ~Immortal() {}

  T* operator->() noexcept { return &value; }
  T& operator*() noexcept { return value; }

  T value;
};

}  // namespace gpuok::core
