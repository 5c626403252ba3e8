#include <nvrtc.h>

#include <algorithm>
#include <cctype>

#include "core/text.hpp"
#include "device/process.hpp"
#include "device/status.hpp"
#include "engine/shelf.hpp"
#include "gpuok/runtime/kernel.hpp"
#include "runtime/kernel_facts.hpp"
#include "runtime/nvrtc/headers.hpp"
#include "runtime/nvrtc/signature.hpp"

namespace gpuok::detail {
namespace {

using Characters = core::List<char>;

constexpr std::array statuses{
    GPUOK_STATUS(NVRTC_ERROR_OUT_OF_MEMORY, out_of_memory, "the compiler ran out of host memory"),
    GPUOK_STATUS(NVRTC_ERROR_PROGRAM_CREATION_FAILURE, internal),
    GPUOK_STATUS(NVRTC_ERROR_INVALID_INPUT, invalid_argument),
    GPUOK_STATUS(NVRTC_ERROR_INVALID_PROGRAM, internal),
    GPUOK_STATUS(NVRTC_ERROR_INVALID_OPTION, invalid_argument),
    GPUOK_STATUS(NVRTC_ERROR_COMPILATION, compilation),
    GPUOK_STATUS(NVRTC_ERROR_BUILTIN_OPERATION_FAILURE, unavailable),
    GPUOK_STATUS(NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID, invalid_argument),
    GPUOK_STATUS(NVRTC_ERROR_INTERNAL_ERROR, internal),
};

Result<> check(const Call& call, nvrtcResult status, const char* log = nullptr) noexcept {
  if (status == NVRTC_SUCCESS) return {};
  return device::vendor_failure(call, Library::nvrtc, statuses, status, log);
}

/// Unloading waits for the device, so dropped modules gather here. No two have the same key.
constinit engine::Shelf modules(engine::Space::handle, 16, SIZE_MAX, [](const Call& call, void* library) noexcept {
  runtime::forget_kernels();
  return device::check(call, cudaLibraryUnload(static_cast<cudaLibrary_t>(library)));
});
constinit std::atomic<std::uint64_t> modules_made{0};

/// NVRTC pastes the name into the source, where anything more than a name could become code.
Result<> check_name(const Call& call, std::string_view name) noexcept {
  int depth = 0;
  const auto allowed = [&depth](unsigned char c) {
    depth += c == '<' ? 1 : c == '>' ? -1 : 0;
    const std::string_view marks = depth > 0 ? "_:<>, *-" : "_:>";
    return depth >= 0 && (std::isalnum(c) != 0 || marks.contains(static_cast<char>(c)));
  };
  if (!name.empty() && std::ranges::all_of(name, allowed) && depth == 0) return {};
  return call.fail(ErrorKind::invalid_argument, "the kernel's name must be one like scale or ns::scale<float, 4>");
}

Result<> append_terminated(const Call& call, Characters& to, std::string_view text) noexcept {
  if (text.contains('\0')) return call.fail(ErrorKind::invalid_argument, "the source or a flag holds a NUL character");
  if (!to.append(text) || !to.push('\0')) return call.no_host_memory();
  return {};
}

class Program {
 public:
  explicit Program(const Call& call) noexcept : call_(call) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    if (program_ != nullptr) report_drop(check(call_, nvrtcDestroyProgram(&program_)));
  }

  Result<> create(std::string_view source, std::span<const char* const> names) noexcept {
    Characters text;
    GPUOK_TRY(append_terminated(call_, text, source));
    const std::array headers{runtime::kernel_views_text, runtime::parameter_code_text};
    const std::array paths{"gpuok/runtime/kernel_views.hpp", "gpuok/runtime/parameter_code.hpp"};
    GPUOK_TRY(check(call_, nvrtcCreateProgram(&program_, text.data(), "source", 2, headers.data(), paths.data())));
    for (const char* const name : names) GPUOK_TRY(check(call_, nvrtcAddNameExpression(program_, name)));
    return {};
  }

  Result<> build(Capability device, std::span<const std::string_view> flags) noexcept {
    GPUOK_LET(target, newest_target(device));
    // For a device that is newer than the compiler, the driver finishes the job from PTX.
    native_ = target == 10 * device.major + device.minor;
    core::Text architecture;
    architecture.add("-arch=%s_%d", native_ ? "sm" : "compute", target);
    const std::array<const char*, 2> fixed{"--pre-include=gpuok/runtime/parameter_code.hpp", architecture.c_str()};
    const auto sets_standard = [](std::string_view flag) {
      return flag.starts_with("-std") || flag.starts_with("--std");
    };
    core::List<const char*, 8> options;
    Characters words;
    for (const std::string_view flag : flags) GPUOK_TRY(append_terminated(call_, words, flag));
    if (!options.append(fixed) || !options.reserve(fixed.size() + flags.size() + 1)) return call_.no_host_memory();
    if (std::ranges::none_of(flags, sets_standard)) options.push_reserved("-std=c++20");
    for (const char* word = words.begin(); word != words.end(); word += std::strlen(word) + 1)
      options.push_reserved(word);

    const nvrtcResult status = nvrtcCompileProgram(program_, static_cast<int>(options.size()), options.data());
    if (status == NVRTC_SUCCESS) return {};
    Characters log;
    GPUOK_TRY(fetch(log, nvrtcGetProgramLogSize, nvrtcGetProgramLog));
    return check(call_, status, core::Text().add("the compiler failed\n%s", log.data()).c_str());
  }

  Result<const char*> mangled(const char* name) const noexcept {
    const char* lowered = nullptr;
    GPUOK_TRY(check(call_, nvrtcGetLoweredName(program_, name, &lowered)));
    return lowered;
  }

  Result<> image(Characters& into) const noexcept {
    if (native_) GPUOK_TRY(fetch(into, nvrtcGetCUBINSize, nvrtcGetCUBIN));
    return into.empty() ? fetch(into, nvrtcGetPTXSize, nvrtcGetPTX) : Result<>();
  }

 private:
  Result<int> newest_target(Capability device) const noexcept {
    int count = 0;
    core::List<int, 32> targets;
    GPUOK_TRY(check(call_, nvrtcGetNumSupportedArchs(&count)));
    if (!targets.resize(static_cast<std::size_t>(count))) return call_.no_host_memory();
    GPUOK_TRY(check(call_, nvrtcGetSupportedArchs(targets.data())));
    const int* const after = std::ranges::upper_bound(targets, 10 * device.major + device.minor);
    if (after != targets.begin()) return after[-1];
    return call_.fail(ErrorKind::unsupported, "this NVRTC cannot compile for sm_%d%d", device.major, device.minor);
  }

  Result<> fetch(Characters& into, decltype(&nvrtcGetPTXSize) measure, decltype(&nvrtcGetPTX) get) const noexcept {
    std::size_t size = 0;
    GPUOK_TRY(check(call_, measure(program_, &size)));
    if (!into.resize(size)) return call_.no_host_memory();
    return size > 0 ? check(call_, get(program_, into.data())) : Result<>();
  }

  const Call& call_;
  nvrtcProgram program_ = nullptr;
  bool native_ = false;
};

}  // namespace

Result<CompiledKernel> compile(const Call& call, const StreamRef& stream, std::string_view source,
                               std::string_view name, std::span<const std::string_view> flags,
                               std::span<const Code> declared) noexcept {
  GPUOK_TRY(device::admit_outside_foreign(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  GPUOK_TRY(check_name(call, name));
  core::Text kernel;
  core::Text probe;
  kernel.add("%.*s", static_cast<int>(name.size()), name.data());
  probe.add("gpuok::detail::probe<decltype(gpuok::detail::codes_of(%s))>", kernel.c_str());
  if (!kernel.complete() || !probe.complete()) return call.no_host_memory();

  Program program(call);
  GPUOK_TRY(program.create(source, std::array{kernel.c_str(), probe.c_str()}));
  GPUOK_TRY(program.build(timeline->device().properties.capability, flags));
  GPUOK_LET(real, program.mangled(probe.c_str()));
  GPUOK_TRY(runtime::check_signature(call, declared, real));
  GPUOK_LET(symbol, program.mangled(kernel.c_str()));
  Characters image;
  GPUOK_TRY(program.image(image));

  GPUOK_LET(module, modules.acquire(call, stream, {modules_made.fetch_add(1)}, [&] {
    cudaLibrary_t library = nullptr;
    return device::check(call, cudaLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0))
        .map([&] { return engine::Shelf::Made{library, image.size()}; });
  }));
  cudaKernel_t function = nullptr;
  GPUOK_TRY(device::check(
      call, cudaLibraryGetKernel(&function, reinterpret_cast<cudaLibrary_t>(module.place().address), symbol)));
  return CompiledKernel{std::move(module), function};
}

}  // namespace gpuok::detail
