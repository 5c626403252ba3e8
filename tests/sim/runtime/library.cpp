// Device code that is loaded at run time. Its kernels find their host twins by name.
#include <map>

#include "internal.hpp"

namespace gpuok::sim {
namespace {

struct NamedTwin {
  detail::Binder binder;
  KernelTraits traits;
};
using NamedTwins = std::map<std::string, NamedTwin, std::less<>>;

struct LoadedCode : Object {
  std::string ptx;  ///< Empty for a binary image, which is taken to hold any kernel that has a twin.
  std::map<std::string, char> kernels;  ///< The address of each value is a kernel's handle.
};

bool is_binary(std::string_view code) { return code.starts_with("\177ELF") || code.starts_with("\x50\xed\x55\xba"); }

/// The twin is looked up at each launch, so it may be given after the code is loaded.
detail::Binder binder_for(const std::shared_ptr<LoadedCode>& code, const std::string& name) {
  return [code, name](const Launch& launch, void** arguments) -> Work {
    if (code->destroyed) refuse(cudaErrorInvalidResourceHandle, name + " was unloaded");
    const auto twin = forever<NamedTwins>().find(name);
    if (twin == forever<NamedTwins>().end()) refuse(cudaErrorInvalidDeviceFunction, name + " has no host twin");
    return [code, name, run = twin->second.binder(launch, arguments)] {
      if (code->destroyed) violation("use after free: " + name + " was unloaded before it ran");
      run();
    };
  };
}

}  // namespace

void detail::add_twin(std::string_view name, Binder binder, const KernelTraits& traits) {
  const Lock lock;
  forever<NamedTwins>()[std::string(name)] = {std::move(binder), traits};
}

}  // namespace gpuok::sim

using namespace gpuok::sim;

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* /*jit_options*/,
                                void** /*jit_values*/, unsigned /*jit_count*/, cudaLibraryOption* /*options*/,
                                void** /*values*/, unsigned /*count*/) {
  return runtime_call(__func__, Kind::allocate, [&] {
    require(code != nullptr);
    const auto loaded = std::make_shared<LoadedCode>();
    if (const std::string_view text = static_cast<const char*>(code); !is_binary(text)) {
      require(text.contains(".version"), cudaErrorInvalidKernelImage);
      loaded->ptx = text;
      loaded->resident = text.starts_with("// gpuok\n");
    }
    *library = adopt<cudaLibrary_t>(loaded);
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return runtime_call(__func__, Kind::work, [&] {
    const auto code = find<LoadedCode>(library);
    const auto twin = forever<NamedTwins>().find(name);
    const bool has_twin = twin != forever<NamedTwins>().end();
    require(code->ptx.empty() ? has_twin : code->ptx.contains(std::string(".entry ") + name + "("),
            cudaErrorSymbolNotFound);
    const auto [entry, added] = code->kernels.emplace(name, 0);
    if (added) {
      detail::add_twin(&entry->second, binder_for(code, name), has_twin ? twin->second.traits : KernelTraits());
      name_kernel(&entry->second, entry->first.c_str());
    }
    *kernel = reinterpret_cast<cudaKernel_t>(&entry->second);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return runtime_call(__func__, Kind::finish, [&] {
    find<LoadedCode>(library);
    destroy(library);
  });
}
