#include <cuda_runtime_api.h>

#include "backend.hpp"
#include "harness.hpp"

namespace test {

bool on_simulator() { return false; }

const char* backend::obstacle() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0 ? nullptr : "no GPU";
}

void backend::begin_case() {}
void backend::reseed(std::uint64_t /*seed*/) {}

std::vector<std::string> backend::violations() { return {}; }

std::vector<std::string> backend::end_case(bool /*check_leaks*/) { return {}; }

}  // namespace test
