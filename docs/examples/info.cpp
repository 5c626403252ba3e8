// gpuok-info: lists the versions, the devices and their measured bandwidth, or says what is wrong with the driver.
#include <chrono>
#include <cstdio>
#include <gpuok/gpuok.hpp>
#include <iostream>
#include <vector>

using namespace gpuok;

constexpr std::size_t bytes = 64 << 20;

/// Prints the rate of the fastest of a few copies.
Result<> measure(const Stream& stream, const char* name, const auto& from, auto& to) {
  double best = 0;
  for (int i = 0; i < 4; ++i) {
    const auto start = std::chrono::steady_clock::now();
    GPUOK_TRY(stream.copy(from, to));
    GPUOK_TRY(stream.synchronize());
    best = std::max(best, bytes / Seconds(std::chrono::steady_clock::now() - start).count());
  }
  std::printf("  %-30s %7.1f GB/s\n", name, best / 1e9);
  return {};
}

Result<> describe(Device device) {
  const DeviceProperties facts = device.properties();
  std::cout << '\n' << facts.description << "\n  " << facts.uuid << " at " << facts.pci_address << '\n';
  GPUOK_LET(start_up, device.warm_up());
  GPUOK_LET(free, device.free_bytes());
  std::printf("  %zu MiB free; starting took %.2f s\n", free >> 20U, start_up.count());

  GPUOK_LET(stream, Stream::create(device));
  GPUOK_LET(here, stream.zeros<char>(bytes));
  GPUOK_LET(there, stream.uninit<char>(bytes));
  GPUOK_LET(pinned, PinnedBuffer<char>::create(bytes));
  std::vector<char> ordinary(bytes);
  GPUOK_TRY(measure(stream, "download to pinned memory", here, pinned));
  GPUOK_TRY(measure(stream, "upload from pinned memory", pinned, here));
  GPUOK_TRY(measure(stream, "download to ordinary memory", here, ordinary));
  GPUOK_TRY(measure(stream, "upload from ordinary memory", ordinary, here));
  return measure(stream, "copy on the device", here, there);
}

const char* advice(ErrorKind kind, const Versions& found) {
  if (kind == ErrorKind::no_device) return "If nvidia-smi lists a GPU, look at CUDA_VISIBLE_DEVICES.";
  if (kind == ErrorKind::unavailable) return "nvidia-smi shows who holds the GPU. After a driver upgrade, reboot.";
  if (kind != ErrorKind::no_driver) return "";
  return found.driver == 0
             ? "libcuda.so.1 did not load. In a container, pass the GPU in, as with docker run --gpus all."
             : "Upgrade the driver, or build with a toolkit no newer than it.";
}

int main() {
  const Versions found = versions().value_or(Versions{});
  std::printf("CUDA runtime %d.%d, ", found.runtime / 1000, found.runtime % 1000 / 10);
  found.driver == 0 ? std::puts("no driver")
                    : std::printf("driver for CUDA %d.%d\n", found.driver / 1000, found.driver % 1000 / 10);
  const Result<> result = Device::all().and_then([](std::span<const Device> devices) -> Result<> {
    for (const Device device : devices) GPUOK_TRY(describe(device));
    return {};
  });
  if (!result) std::cout << result.error() << '\n' << advice(result.error().kind(), found) << '\n';
  return result ? 0 : 1;
}
