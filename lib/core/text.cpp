#include "core/text.hpp"

#include <cstdio>

namespace gpuok::core {

Text& Text::add(const char* format, ...) noexcept {
  std::va_list arguments;
  va_start(arguments, format);
  add_list(format, arguments);
  va_end(arguments);
  return *this;
}

Text& Text::add_list(const char* format, std::va_list arguments) noexcept {
  std::va_list measured;
  va_copy(measured, arguments);
  const int needed = std::vsnprintf(nullptr, 0, format, measured);
  va_end(measured);
  if (needed >= 0 && characters_.resize(length_ + static_cast<std::size_t>(needed) + 1)) {
    std::vsnprintf(characters_.data() + length_, characters_.size() - length_, format, arguments);
    length_ = characters_.size() - 1;
  } else {
    complete_ = false;
  }
  return *this;
}

Text& Text::put(char character) noexcept {
  if (characters_.resize(length_ + 2)) {
    characters_[length_++] = character;
  } else {
    complete_ = false;
  }
  return *this;
}

}  // namespace gpuok::core
