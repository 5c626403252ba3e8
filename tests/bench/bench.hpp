// Paired timings: gpuok beside a baseline that does the same work, interleaved in one process.
#pragma once

#include <algorithm>
#include <complex>
#include <functional>
#include <gpuok/gpuok.hpp>
#include <string>
#include <vector>

namespace bench {

struct Row {
  std::string name;      ///< The work and its size.
  std::string baseline;  ///< What gpuok is compared with.
  double target = 1.03;  ///< The most that gpuok's time may be, over the baseline's; 0 for none.
  double bytes = 0;      ///< If not 0, a rate is shown too.
};

/// Times many calls of each side in alternating batches, each of which ends by waiting for the device, and prints the
/// medians, their ratio and its spread.
void compare(const Row& row, const std::function<void()>& baseline, const std::function<void()>& gpuok);
/// The same for a baseline that what gpuok keeps would change. It runs with empty caches, and gpuok with warm ones.
void compare_apart(const Row& row, const std::function<void()>& baseline, const std::function<void()>& gpuok);

/// Ends the program unless the two sides computed what they should.
void verify(bool right, const std::string& what);

[[noreturn]] void stop(const gpuok::GpuError& error);

template <class T>
T must(gpuok::Result<T>&& result) {
  if (!result) [[unlikely]]
    stop(result.error());
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// For the baseline's raw calls, all of which succeed with 0.
template <class Status>
void ok(Status status, gpuok::Where where = gpuok::Where::current()) {
  if (status != Status{}) [[unlikely]] {
    stop(gpuok::GpuError(gpuok::ErrorKind::foreign, "status " + std::to_string(static_cast<int>(status)), where));
  }
}

/// Whether two results agree as well as different orders of summing allow.
template <class T>
bool nearly_equal(std::span<const T> a, std::span<const T> b) {
  return std::ranges::equal(a, b, [](T x, T y) { return std::abs(x - y) <= 1e-3 * (1 + std::abs(x)); });
}

/// Seeded, uniform in [-1, 1).
std::vector<float> random_floats(std::size_t count, unsigned seed = 1);

/// "4 B", "16 MiB".
std::string size_text(std::size_t bytes);

/// "37x29".
std::string shape_text(std::integral auto first, std::integral auto... rest) {
  return (std::to_string(first) + ... + ('x' + std::to_string(rest)));
}

/// Registers a group of comparisons, which the command line can choose by name.
struct Group {
  /// Once a wide graph has run, each wait in the process takes longer. Groups that launch one go last.
  enum class Turn : bool { early, last };
  Group(const char* name, void (*run)(const gpuok::Stream&), Turn turn = Turn::early);
};

}  // namespace bench
