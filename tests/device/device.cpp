#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

TEST_CASE("a device's properties are CUDA's") {
  const auto devices = must(Device::all());
  for (const Device device : devices) {
    cudaDeviceProp raw{};
    must(check(cudaGetDeviceProperties(&raw, device.index())));
    const DeviceProperties& facts = device.properties();
    CHECK(facts.name == raw.name);
    CHECK(facts.capability == Capability{raw.major, raw.minor});
    CHECK(facts.total_bytes == raw.totalGlobalMem);
    CHECK(facts.multiprocessors == raw.multiProcessorCount);
    CHECK(facts.cores >= 64 * facts.multiprocessors);
    CHECK(facts.peak_flops == doctest::Approx(2 * facts.cores * facts.clock_hz));
    CHECK(facts.peak_bytes_per_second > 1e10);
    CHECK(facts.limits.threads_per_block == 1024);
    CHECK(facts.limits.shared_bytes_per_block == raw.sharedMemPerBlockOptin);
    CHECK(facts.uuid.starts_with("GPU-"));
    CHECK(facts.uuid.size() == 40);
    CHECK(std::stoi(std::string(facts.pci_address.substr(5, 2)), nullptr, 16) == raw.pciBusID);
    CHECK(facts.description.find(facts.name) != std::string_view::npos);
    CHECK(facts.description.find('\n') == std::string_view::npos);
    CHECK(must(device.free_bytes()) <= facts.total_bytes);
    CHECK(must(Device::get(device.index())) == device);
  }
  CHECK(must(versions()).runtime / 1000 == CUDART_VERSION / 1000);
}

TEST_CASE("a bad index or an unmet requirement is no_device") {
  fails(Device::get(-1), ErrorKind::no_device, "no GPU -1");
  fails(Stream::create(Device::get(device_count())), ErrorKind::no_device, "the indices run from 0");
  const Device best = must(Device::best());
  CHECK(must(Device::best({.capability = best.properties().capability, .free_bytes = 1})) == best);
  fails(Device::best({.capability = {99, 0}}), ErrorKind::no_device, best.properties().name);
  fails(Device::best({.free_bytes = std::size_t{1} << 50U}), ErrorKind::no_device, "1125899906842624 bytes free");
}

TEST_CASE("warming up takes time once") {
  IN_OWN_PROCESS();
  const Device device = must(Device::get(0));
  CHECK(must(device.warm_up()).count() > 0);
  must(device.warm_up());
  must(device.synchronize());
}

TEST_CASE("check turns any runtime status into a result, and clears it") {
  const Stream stream = new_stream();
  must(check(cudaSuccess));
  const unsigned line = __LINE__ + 1;
  const Result<> result = check(cudaSetDevice(4000));
  fails(result, ErrorKind::no_device, "cudaErrorInvalidDevice");
  CHECK(result.error().library() == Library::cuda);
  CHECK(result.error().native_code() == cudaErrorInvalidDevice);
  CHECK(result.error().where().line() == line);
  CHECK(cudaPeekAtLastError() == cudaSuccess);
  fails(check(cudaErrorNotReady), ErrorKind::not_ready);
  fails(check(static_cast<cudaError_t>(998)), ErrorKind::internal, "status 998");
}

TEST_CASE("the last error is reported once, with the user's words") {
  CHECK(cudaSetDevice(4000) != cudaSuccess);
  fails(check_last_error("after my launch"), ErrorKind::no_device, "after my launch: ");
  must(check_last_error("again", Wait::yes));
}

TEST_CASE("a failed raw call of the user's does not fail the library") {
  const Stream stream = new_stream();
  CHECK(cudaSetDevice(4000) != cudaSuccess);
  CHECK(contents(stream, stream.filled(2, 7)) == std::vector{7, 7});
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_CASE("after a fork, calls name it and drops do nothing") {
  IN_OWN_PROCESS();
  Stream stream = new_stream();
  auto buffer = must(stream.upload(random_words(1'000'000, 1)));
  auto event = must(stream.record());
  auto pinned = must(PinnedBuffer<int>::create(1));
  if (const pid_t child = fork(); child != 0) {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    return;
  }
  const auto names_fork = [](const auto& result) {
    return !result && result.error().is_fatal() && result.error().message().find("fork") != std::string_view::npos;
  };
  const bool right = names_fork(stream.uninit<int>(1)) && names_fork(stream.download(buffer)) &&
                     names_fork(Device::all()) && names_fork(pinned.read()) && names_fork(PinnedBuffer<int>::create(1));
  {
    const auto dropped = std::tuple(std::move(buffer), std::move(event), std::move(pinned), std::move(stream));
  }
  _exit(right ? 0 : 1);
}
