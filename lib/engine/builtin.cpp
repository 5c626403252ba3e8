#include "engine/builtin.hpp"

#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/reclaim.hpp"

namespace gpuok::engine {

using device::check;

Result<cudaKernel_t> BuiltinKernel::load(const Call& call, int least_architecture, Write write) noexcept {
  core::Text text;
  const char* const name =
      write(text.add("// gpuok\n.version 7.8\n.target sm_%d\n.address_size 64\n", least_architecture));
  if (!text.complete()) return call.no_host_memory();
  const core::Locked locked(loading_);
  cudaKernel_t kernel = kernel_.load();
  if (kernel != nullptr) return kernel;
  cudaLibrary_t library = nullptr;
  GPUOK_TRY(check(call, cudaLibraryLoadData(&library, text.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0)));
  if (const Result<> found = check(call, cudaLibraryGetKernel(&kernel, library, name)); !found) {
    detail::report_drop(check(call, cudaLibraryUnload(library)));
    return detail::Failure(found.error());
  }
  kernel_.store(kernel);
  return kernel;
}

Result<cudaKernel_t> BuiltinKernel::load(const Call& call, device::State& device, int least_architecture,
                                         Write write) noexcept {
  GPUOK_TRY(device::admit_outside_foreign(call));
  return with_reclaim(
      call, [&] { return device::on_device(call, device, [&] { return load(call, least_architecture, write); }); });
}

}  // namespace gpuok::engine
