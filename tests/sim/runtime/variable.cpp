// `__device__` and `__constant__` variables. They start as zeros: their initialisers are only in the device's code.
#include <algorithm>
#include <map>

#include "memory.hpp"

namespace gpuok::sim {
namespace {

struct Variable {
  std::size_t size = 0;
  std::map<int, std::shared_ptr<Allocation>> by_device;
};

using Variables = std::map<const void*, Variable>;

Variable& variable_of(const void* symbol) {
  const auto found = forever<Variables>().find(symbol);
  require(found != forever<Variables>().end(), cudaErrorInvalidSymbol);
  return found->second;
}

}  // namespace
}  // namespace gpuok::sim

using namespace gpuok::sim;

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return runtime_call(__func__, Kind::work, [&] {
    Variable& variable = variable_of(symbol);
    const int device = running_operation() ? running_operation()->timeline->device : current_device();
    auto& copy = variable.by_device[device];
    if (!copy) {
      copy = allocate(variable.size, cudaMemoryTypeDevice, device);
      copy->made_at = 0;  // It came with the program, and is no leak.
      copy->untouched.clear();
      std::fill_n(copy->data, copy->size, std::byte{});
    }
    *address = copy->data;
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* size, const void* symbol) {
  return runtime_call(__func__, Kind::work, [&] { *size = variable_of(symbol).size; });
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is nvcc's.
extern "C" void __cudaRegisterVar(void**, char* symbol, char*, const char*, int, std::size_t size, int, int) {
  const Lock lock;
  forever<Variables>()[symbol].size = size;
}
