// Numbers of any precision, in memory of any alignment.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <complex>
#include <cstring>

#include "../fake.hpp"

namespace gpuok::sim {

struct NumberType {
  std::size_t part_bytes;
  std::size_t parts;  ///< 2 if it is complex.
  double (*read)(const std::byte*);
  void (*write)(std::byte*, double);

  template <class Real>
  static NumberType of(std::size_t parts) {
    const auto read = [](const std::byte* at) {
      Real value;
      std::memcpy(static_cast<void*>(&value), at, sizeof value);
      return static_cast<double>(static_cast<std::conditional_t<sizeof(Real) == 2, float, Real>>(value));
    };
    const auto write = [](std::byte* at, double number) {
      const auto value = static_cast<Real>(number);
      std::memcpy(at, static_cast<const void*>(&value), sizeof value);
    };
    return {sizeof(Real), parts, read, write};
  }

  [[nodiscard]] std::size_t bytes() const { return parts * part_bytes; }
  [[nodiscard]] std::complex<double> load(const std::byte* at) const {
    return {read(at), parts == 2 ? read(at + part_bytes) : 0};
  }
  void store(std::byte* at, std::complex<double> value) const {
    write(at, value.real());
    if (parts == 2) write(at + part_bytes, value.imag());
  }
};

/// `count` lines of `width` elements. Sizes and distances are in bytes.
struct Lattice {
  std::byte* first;
  std::size_t element;
  std::size_t count;
  std::size_t width;
  std::size_t pitch;
  std::size_t step;

  [[nodiscard]] std::byte* at(std::size_t line, std::size_t column) const {
    return first + line * pitch + column * step;
  }

  /// Declares exactly these bytes, in few pieces.
  void declare(bool write) const {
    const auto touch = [write](std::byte* start, Rectangle shape) { detail::access(start, shape, 1, 1, write); };
    if (step == element && (count == 1 || pitch == width * step)) return touch(first, {count * width * step});
    if (step == element) return touch(first, {width * element, count, pitch});
    if (pitch == element) return touch(first, {count * element, width, step});
    if (pitch == width * step) return touch(first, {element, count * width, step});
    for (std::size_t line = 0; line < count; ++line) touch(at(line, 0), {element, width, step});
  }
};

/// Called with each new plan, since a static initialiser might run after a program's own.
void add_fft_twins();

}  // namespace gpuok::sim
