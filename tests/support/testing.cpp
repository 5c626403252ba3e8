#include "testing.hpp"

#include <cstdlib>
#include <mutex>
#include <random>
#include <stdexcept>

#include "gate.hpp"

namespace test {
namespace {

std::mutex drop_mutex;
std::vector<gpuok::GpuError> drop_errors;

// The library keeps a stream for each device, and events for each stream that has ever existed at one time.
const bool configured = [] {
  release_caches = [] { must(gpuok::trim()); };
  kept_streams_per_device = 1;
  kept_events = 8192;
  gpuok::set_drop_handler([](const gpuok::GpuError& error) noexcept {
    if (!error.is_fatal()) FAIL_CHECK("in a destructor: " << error);
  });
  return true;
}();

}  // namespace

void abandon(const gpuok::GpuError& error, gpuok::Where where) {
  ADD_FAIL_AT(where.file_name(), static_cast<int>(where.line()), error);
  throw std::logic_error("a failed requirement did not end the case");
}

void count_assertion() { CHECK(configured); }

void check_error(const gpuok::GpuError* error, gpuok::ErrorKind kind, std::string_view text, gpuok::Where where) {
  if (error != nullptr && error->kind() == kind && error->message().find(text) != std::string_view::npos)
    return count_assertion();
  ADD_FAIL_CHECK_AT(where.file_name(), static_cast<int>(where.line()),
                    "expected " << to_string(kind) << " with \"" << text << "\", but got "
                                << (error != nullptr ? error->message() : "success"));
}

gpuok::Stream new_stream(int device) { return must(gpuok::Stream::create(gpuok::Device::get(device))); }

std::shared_ptr<void> keep_busy(const gpuok::Stream& stream) {
  return block_stream(must(stream.native(gpuok::unsafe)));
}

bool under_compute_sanitizer() { return std::getenv("NV_SANITIZER_INJECTION_PORT_BASE") != nullptr; }

int device_count() { return static_cast<int>(must(gpuok::Device::all()).size()); }

std::vector<std::uint32_t> random_words(std::size_t count, std::uint64_t seed) {
  std::vector<std::uint32_t> words(count);
  for (std::uint32_t& word : words) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    word = static_cast<std::uint32_t>(seed >> 32U);
  }
  return words;
}

std::vector<double> random_reals(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::vector<double> reals(count);
  for (double& real : reals) real = std::uniform_real_distribution(-1.0, 1.0)(engine);
  return reals;
}

DropErrors::DropErrors()
    : previous_(gpuok::set_drop_handler([](const gpuok::GpuError& error) noexcept {
        const std::scoped_lock lock(drop_mutex);
        drop_errors.push_back(error);
      })) {}

DropErrors::~DropErrors() {
  gpuok::set_drop_handler(previous_);
  take();
}

std::vector<gpuok::GpuError> DropErrors::take() {
  const std::scoped_lock lock(drop_mutex);
  return std::exchange(drop_errors, {});
}

}  // namespace test
