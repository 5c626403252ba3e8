// Machines that only the simulator can promise: several devices, none, or one from the future.
#include <cuda_runtime_api.h>

#include <thread>

#include "support/failures.hpp"
#include "support/kernels.hpp"

using namespace gpuok;
using namespace test;

namespace {

int current_device() {
  int index = -1;
  must(check(cudaGetDevice(&index)));
  return index;
}

}  // namespace

TEST_CASE("with no driver, the error says what to install") {
  IN_OWN_PROCESS();
  sim::configure({.driver = false});
  fails(Stream::create(), ErrorKind::no_driver, "install one that supports CUDA");
  fails(PinnedBuffer<int>::create(1), ErrorKind::no_driver);
  CHECK(must(versions()).driver == 0);
}

TEST_CASE("with no device, there is no empty list") {
  IN_OWN_PROCESS();
  sim::configure({.devices = 0});
  fails(Device::all(), ErrorKind::no_device);
}

TEST_CASE("an architecture newer than the table is ranked like the newest") {
  IN_OWN_PROCESS();
  sim::configure({.major = 27, .minor = 3});
  const DeviceProperties& facts = must(Device::best({.capability = {12, 0}})).properties();
  CHECK(facts.cores == 128 * facts.multiprocessors);
  CHECK(!sim::has_context(0));
}

TEST_CASE("best passes over a device with too little free memory") {
  sim::set_memory(64 << 20);
  const auto hog = must(new_stream(0).uninit<char>(50 << 20));
  CHECK(must(Device::best({.free_bytes = 32 << 20})).index() == 1);
  fails(Device::best({.free_bytes = (64 << 20) + 1}), ErrorKind::no_device);
}

TEST_CASE("work on device 1 from a new thread leaves device 0 and the current device alone") {
  IN_OWN_PROCESS();
  const Stream stream = new_stream(1);
  auto buffer = must(stream.zeros<Word>(1'000'000));
  std::thread([&stream, buffer = std::move(buffer)]() mutable {
    auto pinned = must(PinnedBuffer<Word>::create(buffer.size()));
    must(stream.launch(poke, {1, 1}, buffer, 0, 9));
    must(stream.copy(buffer, pinned));
    CHECK(contents(stream, buffer)[0] == 9);
    must(must(stream.record()).synchronize());
    CHECK(must(pinned.read())[0] == 9);
    CHECK(current_device() == 0);
  }).join();
  must(trim());
  CHECK(current_device() == 0);
  CHECK(!sim::has_context(0));
}

TEST_CASE("scopes nest, and restore what was current") {
  must(check(cudaSetDevice(0)));
  {
    const auto outer = must(DeviceScope::enter(must(Device::get(1))));
    CHECK(current_device() == 1);
    must(new_stream(0).zeros<int>(1));
    auto inner = must(DeviceScope::enter(must(Device::get(0))));
    CHECK(current_device() == 0);
    must(inner.close());
    fails(inner.close(), ErrorKind::expired);
    CHECK(current_device() == 1);
  }
  CHECK(current_device() == 0);
  auto stray = must(DeviceScope::enter(must(Device::get(0))));
  std::thread([&] { fails(stray.close(), ErrorKind::invalid_argument, "another thread"); }).join();
}

TEST_CASE("copies cross devices at any time, and kernels once peer access is on") {
  IN_OWN_PROCESS();
  const Stream first = new_stream(0);
  const Stream second = new_stream(1);
  const std::vector<Word> words = random_words(12, 1);
  auto there = must(second.upload(words));
  CHECK(contents(first, first.clone(there)) == words);
  CHECK(contents(first, first.clone(must(row_major(there, 3, 4)).block(1, 1, 2, 2))) ==
        std::vector{words[5], words[6], words[9], words[10]});
  fails(first.launch(poke, {1, 1}, there, 0, 1), ErrorKind::wrong_device,
        "argument 1 is on GPU 1 but the stream is on GPU 0");
  fails(first.fill(there, 1), ErrorKind::wrong_device);
  fails(first.download(there), ErrorKind::wrong_device);
  fails(must(first.record()).since(must(second.record())), ErrorKind::wrong_device);

  must(must(first.device()).enable_peer_access(must(second.device())));
  must(first.launch(poke, {1, 1}, there, 0, 1));
  CHECK(must(second.download_value(there)) == 1);
  fails(second.fill(first.zeros<int>(1), 1), ErrorKind::wrong_device);
}

TEST_CASE("peer access that the hardware lacks is unsupported") {
  IN_OWN_PROCESS();
  sim::configure({.peer_access = false});
  const Device first = must(Device::get(0));
  const Device second = must(Device::get(1));
  CHECK(!must(first.can_access(second)));
  fails(first.enable_peer_access(second), ErrorKind::unsupported, "GPU 0 cannot reach the memory of GPU 1");
}

TEST_CASE("a kernel for another architecture names the device's") {
  constexpr auto foreign = +[](int) {};
  sim::twin(foreign, [](const sim::Launch&, int) {}, {.other_architecture = true});
  fails(new_stream().launch(foreign, {1, 1}, 0), ErrorKind::invalid_launch, "not compiled for sm_90");
  fails(new_stream().launch(foreign, cover(1), 0), ErrorKind::invalid_launch, "not compiled for sm_90");
}
