#pragma once

#include <cstdint>
#include <iosfwd>
#include <source_location>
#include <string_view>
#include <utility>

namespace gpuok {

/// A line of the user's program. Every call that can fail takes one as a defaulted last parameter.
using Where = std::source_location;

/// What went wrong, whichever library found out.
enum class ErrorKind : std::uint8_t {
  no_driver,         ///< No NVIDIA driver, or one too old for the toolkit.
  no_device,         ///< No GPU with that index, or none that meets the requirements.
  out_of_memory,     ///< Host or device memory ran out, even after all caches were given back.
  overflow,          ///< A size or an argument does not fit its type.
  out_of_range,      ///< A range or an index lies past the end.
  shape_mismatch,    ///< The sizes of the operands do not agree.
  overlap,           ///< An output shares memory with another operand.
  misaligned,        ///< An address does not suit the type or the routine.
  wrong_device,      ///< An operand lives on a device that the stream cannot reach.
  expired,           ///< A view whose owner is gone, or a moved-from or closed owner.
  borrowed,          ///< The host holds a guard that conflicts with the call.
  invalid_argument,  ///< Any other value that the call cannot accept.
  unsupported,       ///< A valid request that this device, library or mode cannot carry out.
  invalid_launch,    ///< A grid or a kernel that the device cannot run.
  compilation,       ///< Device code failed to compile, link or load.
  singular,          ///< A matrix has no inverse.
  not_ready,         ///< The work has not finished.
  recording,         ///< A stream capture was misused or invalidated.
  unavailable,       ///< The device, or a service or file that CUDA needs, cannot be used.
  foreign,           ///< Foreign code threw, or returned a failure of its own.
  internal,          ///< A vendor library failed and gave no reason.
  device_fault,      ///< A kernel or the hardware faulted. Fatal.
  forked,            ///< CUDA was initialised before this process was forked. Fatal.
};

/// Who reported a failure.
enum class Library : std::uint8_t { gpuok, cuda, cublas, cufft, curand, nvrtc };

/// The enumerator's name.
[[nodiscard]] std::string_view to_string(ErrorKind kind) noexcept;
/// The enumerator's name.
[[nodiscard]] std::string_view to_string(Library library) noexcept;

namespace detail {
struct Message;
/// A vendor's own status.
struct NativeStatus {
  Library library = Library::gpuok;
  int code = 0;
  const char* name = "";
};
}  // namespace detail

/// A failure: its kind, its source and the caller's line. Cheap to copy, and never throws.
class GpuError {
 public:
  /// An error of your own, to return through the same chains.
  GpuError(ErrorKind kind, std::string_view text, Where where = Where::current()) noexcept
      : GpuError(kind, {}, text, {}, where) {}
  GpuError(ErrorKind kind, std::string_view operation, std::string_view text, detail::NativeStatus native,
           Where where) noexcept;

  GpuError(const GpuError& other) noexcept;
  GpuError(GpuError&& other) noexcept : facts_(other.facts_), message_(std::exchange(other.message_, nullptr)) {}
  GpuError& operator=(GpuError other) noexcept {
    facts_ = other.facts_;
    std::swap(message_, other.message_);
    return *this;
  }
  ~GpuError();

  [[nodiscard]] ErrorKind kind() const noexcept { return facts_.kind; }
  [[nodiscard]] Library library() const noexcept { return facts_.library; }
  /// The vendor's status code, or 0 if gpuok's own checks found the failure.
  [[nodiscard]] int native_code() const noexcept { return facts_.code; }
  /// The name of that code, such as `cudaErrorInvalidValue`, or an empty string.
  [[nodiscard]] std::string_view native_name() const noexcept { return facts_.name; }
  /// Whether this process can no longer use the GPU.
  [[nodiscard]] bool is_fatal() const noexcept {
    return kind() == ErrorKind::device_fault || kind() == ErrorKind::forked;
  }
  /// The line that made the failing call.
  [[nodiscard]] Where where() const noexcept { return facts_.where; }
  /// The whole report, NUL-terminated and valid while this error lives. If the host had no memory left for the text,
  /// it is the name of the kind.
  [[nodiscard]] std::string_view message() const noexcept;
  /// The same error, with `text` and a colon before its message.
  [[nodiscard]] GpuError with_context(std::string_view text) const noexcept;

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const GpuError& error) {
    return out << error.message();
  }

 private:
  struct Facts {
    ErrorKind kind;
    Library library;
    int code;
    const char* name;
    Where where;
  };
  Facts facts_;
  detail::Message* message_;
};

/// Receives the errors of destructors, which cannot return them. It may be called on any thread.
using DropHandler = void (*)(const GpuError&) noexcept;

/// Sets the handler and returns the previous one. With none, which is the default, such errors are discarded.
DropHandler set_drop_handler(DropHandler handler) noexcept;

}  // namespace gpuok
