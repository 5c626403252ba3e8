#pragma once

#include <new>
#include <utility>

#include "gpuok/core/tracking.hpp"

namespace gpuok::detail {

/// A function that waits to be called on the library's notifier thread, which then deletes it.
class Callback {
 public:
  Callback() = default;
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;
  virtual ~Callback() = default;
  virtual void run(const Result<>& outcome) noexcept = 0;

  // The notifier's notes.
  Call call{};
  engine::Timeline* timeline = nullptr;
  std::uint64_t count = 0;
  int status = 0;
  Callback* next = nullptr;
};

/// Takes over the callback, which is null if the host had no memory for it.
Result<> call_back(const Call& call, const StreamRef& stream, Callback* callback) noexcept;

template <class Function>
Callback* new_callback(Function function) {
  struct Holder final : Callback {
    explicit Holder(Function&& held) : function(std::move(held)) {}
    void run(const Result<>& outcome) noexcept override { function(outcome); }
    Function function;
  };
  return new (std::nothrow) Holder(std::move(function));
}

}  // namespace gpuok::detail
