#pragma once

#include <cstdarg>
#include <string_view>

#include "core/list.hpp"

namespace gpuok::core {

/// Builds text without throwing. What the host has no memory for is left out.
class Text {
 public:
  [[gnu::format(printf, 2, 3)]] Text& add(const char* format, ...) noexcept;
  [[gnu::format(printf, 2, 0)]] Text& add_list(const char* format, std::va_list arguments) noexcept;
  Text& put(char character) noexcept;

  /// NUL-terminated.
  [[nodiscard]] std::string_view view() const noexcept { return {characters_.data(), length_}; }
  [[nodiscard]] const char* c_str() const noexcept { return characters_.data(); }
  [[nodiscard]] bool complete() const noexcept { return complete_; }

 private:
  List<char, 512> characters_;
  std::size_t length_ = 0;
  bool complete_ = true;
};

}  // namespace gpuok::core
