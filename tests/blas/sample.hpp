// An operand with random values, stored in a random one of the ways that its kind allows, between guard values.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <optional>
#include <random>

#include "reference.hpp"
#include "support/testing.hpp"

namespace test {

using gpuok::Storage;
using gpuok::Structure;
using gpuok::detail::blas::Number;
using Random = std::minstd_rand;

template <class... T>
struct Types {
  /// Calls `function.operator()<T>()` for the type with that tag.
  template <class Function>
  static void visit(Number type, const Function& function) {
    ((gpuok::detail::blas::number_of<T> == type ? function.template operator()<T>() : void()), ...);
  }
  static std::vector<Number> tags() { return {gpuok::detail::blas::number_of<T>...}; }
};
using Complex = std::complex<float>;
using Reals = Types<float, double>;
using Complexes = Types<Complex, Z>;
using Standard = Types<float, double, Complex, Z>;
using Halves = Types<__half, __nv_bfloat16>;
using WithHalves = Types<float, double, Complex, Z, __half, __nv_bfloat16>;

template <class T>
Z widen(const T& value) {
  if constexpr (std::is_convertible_v<T, Z>) {
    return value;
  } else {
    return static_cast<float>(value);
  }
}

template <class T>
T narrow(Z value) {
  if constexpr (requires(T z) { z.imag(); }) {
    return T(value);
  } else {
    return T(value.real());
  }
}

struct Form {
  Number type;
  std::size_t rows;
  std::size_t cols;
  Structure structure = Structure::general;
  Storage storage = Storage::dense;
  std::size_t count = 1;
  bool irregular = false;  ///< The matrices of a batch may differ in layout, so it can only be a list.
  bool plain = false;      ///< Consecutive and not conjugated.
  std::optional<gpuok::Triangle> triangle = {};
  bool may_be_unit = true;
};

class Sample {
 public:
  Sample(const gpuok::Stream& stream, Random& random, Random& values, const Form& form);

  /// The whole matrix that the view stands for, as it was last set.
  const Mat& operator[](std::size_t index) const { return values_[index]; }
  const Mat& operator*() const { return values_[0]; }
  void set(const Mat& value, std::size_t index = 0);
  /// Makes each matrix well conditioned.
  Sample& dominant();

  /// What the stored elements must be after the call. Without this, and everywhere else, no byte may change.
  void expect(const Mat& value, std::size_t index = 0) { expected_[index] = value; }
  /// What they are now, which is then also what is expected.
  Mat fetch(std::size_t index = 0);

  void upload();
  /// The first thing that is wrong, or nothing.
  [[nodiscard]] std::string verify(double tolerance) const;
  [[nodiscard]] std::string describe() const;

  [[nodiscard]] const Form& form() const { return form_; }
  [[nodiscard]] gpuok::Triangle triangle() const { return *form_.triangle; }
  /// What the public functions made of it: the whole, and each matrix of a batch.
  gpuok::detail::blas::Operand whole;
  std::vector<gpuok::detail::blas::Operand> items;

 private:
  struct Order {
    bool by_rows;
    bool conjugated;
  };
  /// Where an element is, if it is stored.
  [[nodiscard]] std::optional<std::size_t> locate(std::size_t index, std::size_t i, std::size_t j) const;
  [[nodiscard]] Mat read(const std::vector<std::byte>& bytes, std::size_t index) const;
  template <class T>
  void make_views();

  const gpuok::Stream& stream_;
  Form form_;
  std::vector<Order> orders_;
  gpuok::Diagonal diagonal_ = gpuok::Diagonal::stored;
  gpuok::Band band_;
  std::size_t top_ = 0, left_ = 0, outer_rows_ = 0, outer_cols_ = 0;  // A dense matrix is a block of a larger one.
  std::size_t start_ = 0, length_ = 0, element_ = 0;
  bool dirty_ = true;

  std::vector<Mat> values_;
  std::vector<std::optional<Mat>> expected_;
  std::vector<std::byte> bytes_;
  std::optional<gpuok::DeviceBuffer<std::byte>> memory_;
};

}  // namespace test
