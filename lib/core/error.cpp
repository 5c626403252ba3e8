#include "gpuok/core/error.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <initializer_list>
#include <new>

#include "core/text.hpp"
#include "gpuok/core/call.hpp"

namespace gpuok {

/// Immutable text that copies of an error share. The characters follow it.
struct detail::Message {
  std::atomic<std::size_t> references;
  std::size_t length;

  char* characters() noexcept { return reinterpret_cast<char*>(this + 1); }

  static Message* join(std::initializer_list<std::string_view> parts) noexcept {
    std::size_t total = 0;
    for (const std::string_view part : parts) total += part.size();
    void* const memory = ::operator new(sizeof(Message) + total + 1, std::nothrow);
    if (memory == nullptr) return nullptr;
    auto* const message = new (memory) Message{1, total};
    char* next = message->characters();
    for (const std::string_view part : parts) next = std::copy(part.begin(), part.end(), next);
    *next = '\0';
    return message;
  }
};

namespace {

constinit std::atomic<DropHandler> drop_handler{nullptr};

template <class Enum, std::size_t N>
std::string_view name_of(Enum value, const std::array<const char*, N>& names) noexcept {
  const auto index = static_cast<std::size_t>(value);
  return index < N ? names[index] : "unknown";
}

}  // namespace

std::string_view to_string(ErrorKind kind) noexcept {
  static constexpr std::array names{
      "no_driver",   "no_device",      "out_of_memory", "overflow",     "out_of_range", "shape_mismatch",
      "overlap",     "misaligned",     "wrong_device",  "expired",      "borrowed",     "invalid_argument",
      "unsupported", "invalid_launch", "compilation",   "singular",     "not_ready",    "recording",
      "unavailable", "foreign",        "internal",      "device_fault", "forked"};
  static_assert(names.size() == static_cast<std::size_t>(ErrorKind::forked) + 1);
  return name_of(kind, names);
}

std::string_view to_string(Library library) noexcept {
  static constexpr std::array names{"gpuok", "cuda", "cublas", "cufft", "curand", "nvrtc"};
  static_assert(names.size() == static_cast<std::size_t>(Library::nvrtc) + 1);
  return name_of(library, names);
}

GpuError::GpuError(ErrorKind kind, std::string_view operation, std::string_view text, detail::NativeStatus native,
                   Where where) noexcept
    : facts_{kind, native.library, native.code, native.name, where} {
  core::Text tail;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a literal.
  tail.add(" (%s%s%s)", to_string(kind).data(), *native.name != '\0' ? ", " : "", native.name);
  if (where.line() != 0) tail.add("\n  at %s:%u", where.file_name(), where.line());
  // Lines after the first, such as suspects or a compiler's log, read best after the caller's line.
  const std::size_t first_line = std::min(text.find('\n'), text.size());
  message_ = detail::Message::join({operation,
                                    operation.empty() ? "" : ": ",
                                    {text.begin(), text.begin() + first_line},
                                    tail.view(),
                                    {text.begin() + first_line, text.end()}});
}

GpuError::GpuError(const GpuError& other) noexcept : facts_(other.facts_), message_(other.message_) {
  if (message_ != nullptr) message_->references.fetch_add(1, std::memory_order_relaxed);
}

GpuError::~GpuError() {
  if (message_ != nullptr && message_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    ::operator delete(message_);
  }
}

std::string_view GpuError::message() const noexcept {
  return message_ != nullptr ? std::string_view(message_->characters(), message_->length) : to_string(kind());
}

GpuError GpuError::with_context(std::string_view text) const noexcept {
  detail::Message* const longer = detail::Message::join({text, ": ", message()});
  if (longer == nullptr) return *this;
  GpuError copy = *this;
  const GpuError old_text = std::move(copy);
  copy.message_ = longer;  // NOLINT(bugprone-use-after-move): a move leaves the facts.
  return copy;
}

DropHandler set_drop_handler(DropHandler handler) noexcept { return drop_handler.exchange(handler); }

namespace detail {

Failure Call::fail(ErrorKind kind, const char* format, ...) const noexcept {
  core::Text text;
  std::va_list arguments;
  va_start(arguments, format);
  text.add_list(format, arguments);
  va_end(arguments);
  return Failure(GpuError(kind, name, text.view(), {}, where));
}

Failure Call::no_host_memory() const noexcept { return fail(ErrorKind::out_of_memory, "the host is out of memory"); }

Failure Call::moved_from(const char* what) const noexcept {
  return fail(ErrorKind::expired, "%s was moved from or closed", what);
}

void report_drop(const Result<>& result) noexcept {
  if (result) return;
  // At exit the runtime may go first and take everything with it; after a fork there is nothing to give back.
  constexpr int runtime_unloading = 4;
  const GpuError& error = result.error();
  if (error.kind() == ErrorKind::forked) return;
  if (error.library() == Library::cuda && error.native_code() == runtime_unloading) return;
  if (const DropHandler handler = drop_handler.load()) handler(error);
}

}  // namespace detail
}  // namespace gpuok
