// Launches from code that nvcc compiled, linked without cudart.
#include <algorithm>

#include "self_test.hpp"

namespace {

__global__ void set_all(int* out, int count, int value) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) out[i] = value;
}

__global__ void foreign() {}
__global__ void twinless() {}

const bool has_twins = sim::twin(set_all,
                                 [](const sim::Launch& launch, int* out, int count, int value) {
                                   const auto reached = std::min<std::size_t>(count, launch.threads());
                                   for (int& element : sim::writes(out, reached)) element = value;
                                 }) &&
                       sim::twin(foreign, [](const sim::Launch&) {}, {.other_architecture = true});

int* ints(char* bytes) { return reinterpret_cast<int*>(bytes); }

}  // namespace

TEST_CASE_FIXTURE(Rig, "a launch runs its twin, with copies of the arguments") {
  REQUIRE(has_twins);
  set_all<<<2, 4, 0, a>>>(ints(pinned), 100, 7);
  OK(cudaGetLastError());
  CHECK(ints(pinned)[7] != 7);
  OK(cudaStreamSynchronize(a));
  CHECK(ints(pinned)[7] == 7);
  CHECK(ints(pinned)[8] != 7);
}

TEST_CASE_FIXTURE(Rig, "impossible launches fail, and are not sticky") {
  for (const auto& [blocks, threads] : {std::pair{0, 1}, {1, 0}, {1, 2048}}) {
    set_all<<<blocks, threads, 0, a>>>(nullptr, 0, 0);
    CHECK(cudaGetLastError() != cudaSuccess);
  }
  set_all<<<1, 1, 64 << 10, a>>>(nullptr, 0, 0);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(set_all, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
  set_all<<<1, 1, 64 << 10, a>>>(nullptr, 0, 0);
  OK(cudaGetLastError());
  foreign<<<1, 1>>>();
  CHECK(cudaGetLastError() == cudaErrorNoKernelImageForDevice);
  twinless<<<1, 1>>>();
  CHECK(finds("has no host twin"));
  OK(cudaSetDevice(1));
  set_all<<<1, 1, 0, a>>>(nullptr, 0, 0);
  CHECK(cudaGetLastError() == cudaErrorInvalidResourceHandle);
  CHECK(finds("wrong device"));
  OK(cudaSetDevice(0));
}

TEST_CASE("a kernel's overrun is a fault at the next wait") {
  IN_OWN_PROCESS();
  const Rig rig;
  set_all<<<1, 512, 0, rig.a>>>(ints(rig.device), 257, 0);
  OK(cudaGetLastError());
  CHECK(cudaStreamSynchronize(rig.a) == cudaErrorIllegalAddress);
  CHECK(finds("overrun: 1028 bytes"));
}

TEST_CASE("a kernel's misaligned access is a fault") {
  IN_OWN_PROCESS();
  const Rig rig;
  set_all<<<1, 1, 0, rig.a>>>(ints(rig.device + 2), 1, 0);
  CHECK(cudaStreamSynchronize(rig.a) == cudaErrorMisalignedAddress);
  CHECK(finds("misaligned"));
}

TEST_CASE("a kernel reaches another device's pool only when it has been given access") {
  IN_OWN_PROCESS();
  const Rig rig;
  int* block = ints(rig.from_pool(4, rig.a));
  OK(cudaStreamSynchronize(rig.a));
  OK(cudaSetDevice(1));
  for (const auto flags : {cudaMemAccessFlagsProtReadWrite, cudaMemAccessFlagsProtNone}) {
    const cudaMemAccessDesc access{{.type = cudaMemLocationTypeDevice, .id = 1}, flags};
    OK(cudaMemPoolSetAccess(rig.pool, &access, 1));
    set_all<<<1, 1>>>(block, 1, 0);
    CHECK(cudaDeviceSynchronize() == (flags == cudaMemAccessFlagsProtNone ? cudaErrorIllegalAddress : cudaSuccess));
  }
  CHECK(finds("wrong device"));
}
