// One random call of a routine: make the operands, say what the outputs must become, and call.
#pragma once

#include <deque>
#include <functional>

#include "sample.hpp"

namespace test {

/// Alpha or beta.
struct Factor {
  Z value;
  const Sample* device = nullptr;
  operator Z() const { return value; }
};

/// Gives samples the static types that routines take.
template <class T>
struct As {
  using Real = gpuok::RealOf<T>;

  static auto matrix(const Sample& x) { return gpuok::MatrixView<T>(x.whole.layout); }
  static auto vector(const Sample& x) { return gpuok::VectorView<T>(x.whole.layout.transposed()); }
  static auto span(const Sample& x) { return gpuok::DeviceSpan<T>(x.whole.layout.place, x.form().rows); }
  static auto batch(const Sample& x) { return gpuok::MatrixBatch<T>(x.whole); }
  template <Structure S, Storage K = Storage::dense>
  static auto view(const Sample& x) {
    return gpuok::StructuredView<T, S, K>(x.whole);
  }
  static auto list(const Sample& x) {
    std::vector<gpuok::MatrixView<T>> views;
    for (const auto& item : x.items) views.emplace_back(item.layout);
    return views;
  }
  static gpuok::Scalar<T> scalar(const Factor& x) {
    if (x.device != nullptr) return vector(*x.device);
    return narrow<T>(x.value);
  }
};

class Trial {
 public:
  /// `seed` decides the shapes, the layouts and the options.
  Trial(const gpuok::Stream& on, const gpuok::Blas& with, Number element, unsigned seed, unsigned values_seed);

  bool one_in(unsigned n) { return random_() % n == 0; }
  /// Often 1 or a multiple of 16, and sometimes 0.
  std::size_t size();
  std::size_t positive_size();

  Sample& sample(const Form& form) { return samples_.emplace_back(stream, random_, values_, form); }
  Sample& matrix(std::size_t rows, std::size_t cols) { return sample({type, rows, cols}); }
  Sample& vector(std::size_t length) { return matrix(length, 1); }
  Sample& span(std::size_t length, Number element) {
    return sample({.type = element, .rows = length, .cols = 1, .plain = true});
  }
  Sample& square(std::size_t order, Structure structure, Storage storage = Storage::dense) {
    return sample({type, order, order, structure, storage});
  }
  /// On the host or the device; often 0 or 1. It is of the outputs' factor type unless another is given.
  Factor factor(std::optional<Number> element = {});
  Factor real_factor() { return factor(real_type()); }
  [[nodiscard]] Number real_type() const;

  /// Uploads the samples, then calls `routine(As<T>())` for the trial's type, which must succeed.
  template <class Choices, class Routine>
  void call(const Routine& routine, gpuok::Where where = gpuok::Where::current()) {
    upload();
    Choices::visit(type, [&]<class T>() { must(routine(As<T>()), where); });
  }
  void upload();
  /// Checks a value that is not in a sample.
  void compare(const Mat& found, const Mat& wanted) const;
  /// Checks every sample, and says whether all were right.
  [[nodiscard]] bool verify() const;
  [[nodiscard]] std::string describe() const;

  const gpuok::Stream& stream;
  const gpuok::Blas& blas;
  const Number type;
  double tolerance;

 private:
  Random random_;
  Random values_;
  std::deque<Sample> samples_;
};

double tolerance_of(Number type);

/// Runs seeded trials for each of the types.
void run_trials(const std::vector<Number>& types, const std::function<void(Trial&)>& body);

}  // namespace test

/// A test case whose body is one trial `t`, and in which `CALL` makes the call with `as` for the static types.
#define ROUTINE(name, Choices) ROUTINE_AS(name, Choices, DOCTEST_ANONYMOUS(trial_))
#define ROUTINE_AS(name, Choices, body)                                 \
  template <class Chosen>                                               \
  static void body(test::Trial& t);                                     \
  TEST_CASE(name) { test::run_trials(Choices::tags(), body<Choices>); } \
  template <class Chosen>                                               \
  static void body(test::Trial& t)
#define CALL(...) t.call<Chosen>([&]<class T>([[maybe_unused]] test::As<T> as) { return t.blas.__VA_ARGS__; })
