#include "trial.hpp"

#include <array>
#include <cstdlib>

namespace test {

using namespace gpuok;

double tolerance_of(Number type) {
  if (type == Number::f64 || type == Number::c64) return 1e-13;
  return type == Number::f16 ? 2e-3 : type == Number::bf16 ? 1.6e-2 : 2e-5;
}

Trial::Trial(const Stream& on, const Blas& with, Number element, unsigned seed, unsigned values_seed)
    : stream(on), blas(with), type(element), tolerance(tolerance_of(element)), random_(seed), values_(values_seed) {
  random_.discard(2);
}

std::size_t Trial::size() { return one_in(16) ? 0 : positive_size(); }

std::size_t Trial::positive_size() {
  constexpr std::array sizes{1, 1, 2, 3, 4, 5, 6, 7, 9, 16, 16, 35};
  return sizes[random_() % sizes.size()];
}

Number Trial::real_type() const { return type == Number::c32 ? Number::f32 : type == Number::c64 ? Number::f64 : type; }

Factor Trial::factor(std::optional<Number> element) {
  const bool on_device = one_in(4);
  Sample& x = sample({.type = element.value_or(detail::blas::is_standard(type) ? type : Number::f32),
                      .rows = 1,
                      .cols = 1,
                      .plain = !on_device});
  if (one_in(3)) x.set(Mat(1, 1, one_in(2) ? 0 : 1));
  return {(*x)(0), on_device ? &x : nullptr};
}

void Trial::upload() {
  for (Sample& x : samples_) x.upload();
}

void Trial::compare(const Mat& found, const Mat& wanted) const {
  REQUIRE(found.values.size() == wanted.values.size());
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    REQUIRE(std::abs(found.values[i] - wanted.values[i]) <= 4 * tolerance * (1 + std::abs(wanted.values[i])));
  }
}

bool Trial::verify() const {
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const std::string problem = samples_[i].verify(tolerance);
    CHECK_MESSAGE(problem.empty(), "operand ", i, ": ", problem);
    if (!problem.empty()) return false;
  }
  return true;
}

std::string Trial::describe() const {
  std::string text;
  for (const Sample& x : samples_) text += "\n    " + x.describe();
  return text;
}

void run_trials(const std::vector<Number>& types, const std::function<void(Trial&)>& body) {
  const char* const asked = std::getenv("GPUOK_BLAS_TRIALS");
  const unsigned trials = asked != nullptr ? std::stoul(asked) : 48;
  const Stream stream = new_stream();
  const Blas blas = must(Blas::create(stream));
  for (const Number type : types) {
    for (unsigned round = 1; round <= trials; ++round) {
      const unsigned seed = round * 16 + static_cast<unsigned>(type);
      // A shape's third call takes its shortcut, if it has one, with other values in other memory.
      std::deque<Trial> alike;
      while (alike.size() < (round % 4 == 0 ? 3 : 1)) {
        Trial& trial = alike.emplace_back(stream, blas, type, seed * 2654435761U,
                                          (3 * seed + static_cast<unsigned>(alike.size())) * 40503U);
        INFO("type ", static_cast<int>(type), ", round ", round, ", call ", alike.size(), trial.describe());
        body(trial);
        if (!trial.verify()) return;
      }
    }
  }
}

}  // namespace test
