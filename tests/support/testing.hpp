// Helpers for tests of the library, on either backend.
#pragma once

#include <cstdint>
#include <gpuok/gpuok.hpp>
#include <memory>
#include <string>
#include <vector>

#include "harness.hpp"

namespace test {

/// Fails the case with the error's message, and leaves it.
[[noreturn]] void abandon(const gpuok::GpuError& error, gpuok::Where where);
void check_error(const gpuok::GpuError* error, gpuok::ErrorKind kind, std::string_view text, gpuok::Where where);
void count_assertion();

/// The value of a result that must have one.
template <class T>
T must(gpuok::Result<T> result, gpuok::Where where = gpuok::Where::current()) {
  if (!result) abandon(result.error(), where);
  count_assertion();
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// Checks that the result is an error of that kind whose message contains the text.
template <class T>
void fails(const gpuok::Result<T>& result, gpuok::ErrorKind kind, std::string_view text = {},
           gpuok::Where where = gpuok::Where::current()) {
  check_error(result ? nullptr : &result.error(), kind, text, where);
}

gpuok::Stream new_stream(int device = 0);
int device_count();
/// It lets no kernel start early, and makes `cudaStreamDestroy` wait for the stream.
bool under_compute_sanitizer();

/// Keeps the stream busy until the pointer is reset, to show what does and does not wait for it.
std::shared_ptr<void> keep_busy(const gpuok::Stream& stream);

/// The elements of a view or an owner.
template <class X>
std::vector<gpuok::ValueOf<X>> contents(const gpuok::Stream& stream, X&& source,
                                        gpuok::Where where = gpuok::Where::current()) {
  const auto values = must(stream.download(source, where), where);
  return {values.begin(), values.end()};
}

/// Seeded values: any bits, or uniform in [-1, 1).
std::vector<std::uint32_t> random_words(std::size_t count, std::uint64_t seed);
std::vector<double> random_reals(std::size_t count, std::uint64_t seed);

/// Collects what destructors report while it lives. Without one, such an error fails the case.
class DropErrors {
 public:
  DropErrors();
  DropErrors(const DropErrors&) = delete;
  DropErrors& operator=(const DropErrors&) = delete;
  ~DropErrors();
  /// Returns and forgets them.
  std::vector<gpuok::GpuError> take();

 private:
  gpuok::DropHandler previous_;
};

}  // namespace test
