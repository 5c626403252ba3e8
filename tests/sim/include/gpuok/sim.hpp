// Controls the simulator of CUDA that a program gets by linking gpuok-sim. Every function is thread-safe.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace gpuok::sim {

// ---- The machine

/// The simulated machine. By default it has two H100s.
struct Machine {
  bool driver = true;
  int devices = 2;
  std::size_t memory = std::size_t{80} << 30;  ///< Bytes on each device.
  int major = 9;                               ///< Compute capability.
  int minor = 0;
  bool peer_access = true;
};

/// Replaces the machine. It is a violation to do so after the first vendor call.
void configure(const Machine& machine);
Machine machine();

/// Changes the size of each device's memory, at any time.
void set_memory(std::size_t bytes);

/// Restarts the scheduler's random choices. The first seed is GPUOK_SIM_SEED, or 1.
void seed(std::uint64_t value);

/// Whether anything has created the device's primary context.
bool has_context(int device);

// ---- Vendor calls

/// How many vendor calls all threads have made: in all, or of one function.
std::size_t call_count();
std::size_t call_count(std::string_view name);

/// Runs `action` and returns the names of the vendor calls made meanwhile, in order.
std::vector<std::string> calls_of(const std::function<void()>& action);

/// Whether this thread is inside the simulator, so that a test that fails host allocations can spare these.
bool inside() noexcept;

// ---- Failures
//
// `code` is a status of the library that the call belongs to; 0 picks a plausible one that is not sticky. A call that
// releases or waits still does so before it reports the failure. Any other call does nothing.

/// Fails the nth vendor call from now, counting from 1 and passing over calls that cannot fail.
void fail_nth(std::size_t n, int code = 0);

/// Fails the next `times` calls of the named function.
void fail_next(std::string_view name, int code = 0, std::size_t times = 1);

/// Disarms the failures that have not happened yet, and returns whether there were any.
bool cancel_failures();

/// The call that was last made to fail, and whether it was told that memory had run out.
struct Injected {
  std::string_view call;
  bool out_of_memory = false;
};
Injected last_injected();

/// Raises a sticky fault, which lasts as long as the process. Inside a twin it also ends the kernel.
void fault(cudaError_t code = cudaErrorIllegalAddress);
bool faulted();

// ---- Time

/// Stands in for a slow kernel: later work on the stream cannot start until this is released or destroyed.
/// A wait that a hold blocks for ten seconds is a violation, and breaks the hold.
class [[nodiscard]] Hold {
 public:
  explicit Hold(cudaStream_t stream);
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { release(); }
  void release() const;

 private:
  std::uint64_t id_;
};

/// How many vendor calls have waited for work that the host had not yet seen finish.
std::size_t blocking_waits();

/// How many threads are blocked in such a call right now.
std::size_t blocked_threads();

/// Releases all holds and runs all queued work. This counts as neither a vendor call nor a blocking wait.
void drain();

// ---- Findings

/// Returns and forgets the violations found so far; those in queued work appear once it has run. Any that remain when
/// the program ends are printed and make it exit with status 1.
std::vector<std::string> take_violations();

/// What has been created and not yet released.
struct Resources {
  std::size_t allocations = 0;  ///< Device, pinned and managed.
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;  ///< Pinned and managed.
  std::size_t streams = 0;
  std::size_t events = 0;
  std::size_t pools = 0;
  std::size_t vendor_objects = 0;  ///< Handles, plans, generators and descriptors.
  bool operator==(const Resources&) const = default;
};
Resources live();

/// Describes each live allocation and vendor object that was made after call_count() had the given value.
std::vector<std::string> leaks(std::size_t since = 0);

// ---- Kernels

/// How a kernel was launched.
struct Launch {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  int device = 0;

  /// Threads in the whole grid.
  [[nodiscard]] std::size_t threads() const {
    return std::size_t{grid.x} * grid.y * grid.z * block.x * block.y * block.z;
  }
};

/// What the compiler would have decided about a kernel.
struct KernelTraits {
  int max_threads = 1024;
  std::size_t static_shared_bytes = 0;
  bool other_architecture = false;  ///< The binary holds no code that the device can run.
};

/// `rows` runs of `width` elements that start `pitch` elements apart.
struct Rectangle {
  std::size_t width = 0;
  std::size_t rows = 1;
  std::size_t pitch = 0;
};

namespace detail {

using Binder = std::function<std::function<void()>(const Launch&, void** arguments)>;
void add_twin(const void* kernel, Binder binder, const KernelTraits& traits);
void add_twin(std::string_view name, Binder binder, const KernelTraits& traits);

template <class... Args, std::size_t... index>
std::tuple<Launch, Args...> unpack(const Launch& launch, [[maybe_unused]] void** arguments,
                                   std::index_sequence<index...>) {
  return {launch, *static_cast<const Args*>(arguments[index])...};
}

template <class... Args, class Body>
Binder binder_of(Body body) {
  return [body](const Launch& launch, void** arguments) -> std::function<void()> {
    const auto copies = unpack<Args...>(launch, arguments, std::index_sequence_for<Args...>{});
    return [body, copies] { std::apply(body, copies); };
  };
}

/// Checks and notes an access, and returns the number of elements from its first to its last.
std::size_t access(const void* first, Rectangle shape, std::size_t size, std::size_t alignment, bool write);

}  // namespace detail

/// Gives a kernel the host function that runs in its place, once for the whole grid, as `body(launch, arguments...)`.
/// Returns true, so that it can initialise a constant at namespace scope.
template <class... Args, class Body>
  requires std::is_invocable_v<const Body&, const Launch&, const Args&...>
bool twin(void (*kernel)(Args...), Body body, const KernelTraits& traits = {}) {
  detail::add_twin(reinterpret_cast<const void*>(kernel), detail::binder_of<Args...>(body), traits);
  return true;
}

/// The same for every kernel of that name, as `cudaLibraryGetKernel` takes it, in code that is loaded at run time.
template <class... Args>
bool twin(std::string_view name, void (*body)(const Launch&, Args...), const KernelTraits& traits = {}) {
  detail::add_twin(name, detail::binder_of<std::remove_cvref_t<Args>...>(body), traits);
  return true;
}

// A twin declares each access before it makes it. One that is out of bounds, misaligned or on the wrong device is a
// violation and a sticky fault; one to freed memory is only a violation. All end the twin with an exception that it
// must not catch. Outside a twin these declare an access by the host to pinned or managed memory.

template <class T>
std::span<const T> reads(const T* first, Rectangle shape) {
  return {first, detail::access(first, shape, sizeof(T), alignof(T), false)};
}

/// A write may also read.
template <class T>
  requires(!std::is_const_v<T>)
std::span<T> writes(T* first, Rectangle shape) {
  return {first, detail::access(first, shape, sizeof(T), alignof(T), true)};
}

template <class T>
std::span<const T> reads(const T* first, std::size_t count) {
  return reads(first, Rectangle{.width = count});
}

template <class T>
std::span<T> writes(T* first, std::size_t count) {
  return writes(first, Rectangle{.width = count});
}

}  // namespace gpuok::sim
