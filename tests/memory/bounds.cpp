// What the library keeps for speed stays bounded, as the simulator sees it.
#include <filesystem>
#include <thread>

#include "support/failures.hpp"
#include "support/kernels.hpp"

using namespace gpuok;
using namespace test;

namespace {

constexpr std::size_t mib = 1 << 20;

std::ptrdiff_t thread_count() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

}  // namespace

TEST_CASE("a stream's cache is bounded, and ends with the stream") {
  Stream stream = new_stream();
  for (std::size_t size = 1; size <= 300; ++size) must(stream.uninit<char>(256 * size));
  CHECK(sim::live().allocations <= 64);
  for (std::size_t size = 100; size < 120; ++size) must(stream.uninit<char>(size * mib));
  CHECK(sim::live().device_bytes <= 512 * mib);
  must(stream.close());
  CHECK(sim::live().allocations == 0);
}

TEST_CASE("memory cached by one stream serves another when the device is full") {
  sim::set_memory(256 * mib);
  const Stream a = new_stream();
  must(a.zeros<char>(200 * mib));
  must(new_stream().uninit<char>(201 * mib));
}

TEST_CASE("a column is copied though there is no memory to load a kernel") {
  const Stream stream = new_stream();
  const std::vector<Word> words = random_words(5000, 1);
  auto table = must(stream.zeros<Word>(words.size(), 2));
  sim::fail_next("cuLaunchKernel", cudaErrorMemoryAllocation, 2);
  must(stream.copy(words, table.view().col(1)));
  CHECK((contents(stream, table.view().col(1)) == words));
}

TEST_CASE("dropped pinned buffers push back when they outrun the GPU") {
  const Stream stream = new_stream();
  auto device = must(stream.uninit<char>(1));
  auto busy = keep_busy(stream);
  const std::jthread producer([&] {
    for (int i = 0; i < 40; ++i) {
      const auto pinned = must(PinnedBuffer<char>::create(128 * mib));
      must(stream.copy(pinned.slice(0, 1), device));
    }
  });
  while (sim::blocked_threads() == 0) std::this_thread::yield();
  CHECK(sim::live().host_bytes == 1024 * mib);
  busy.reset();
}

TEST_CASE("staging stays under 64 MiB, and a stuck stream starves no other") {
  const Stream stuck = new_stream();
  const Stream other = new_stream();
  const std::vector<Word> piece = random_words(64 << 10, 1);
  auto target = must(stuck.uninit<Word>(piece.size()));
  auto busy = keep_busy(stuck);
  const std::jthread hog([&] {
    for (int i = 0; i < 300; ++i) must(stuck.copy(piece, target));
  });
  while (sim::blocked_threads() == 0) std::this_thread::yield();
  CHECK(sim::live().host_bytes <= 60 * mib);
  for (const std::size_t count : {10, 700'001}) {
    const std::vector<Word> words = random_words(count, 2);
    CHECK((contents(other, other.upload(words)) == words));
  }
  CHECK(!must(stuck.is_ready()));
  busy.reset();
}

TEST_CASE("a long download that is stuck holds up only the calls that conflict with it") {
  constexpr std::size_t half = 400'000;
  const Stream stuck = new_stream(), other = new_stream();
  auto buffer = must(other.filled<Word>(2 * half, 1));
  const auto front = must(buffer.slice(0, half)), back = must(buffer.slice(half, half));
  must(other.synchronize());
  auto busy = keep_busy(stuck);
  std::jthread reader([&] { CHECK((contents(stuck, front) == std::vector<Word>(half, 1))); });
  while (sim::blocked_threads() == 0) std::this_thread::yield();
  std::jthread writer([&] { must(other.fill(front, 3)); });

  must(new_stream().copy(std::vector<Word>(half, 2), back));
  CHECK(must(new_stream().download_value(back, half - 1)) == 2);
  busy.reset();
  reader.join();
  writer.join();
  CHECK((contents(other, front) == std::vector<Word>(half, 3)));
}

TEST_CASE("workers start when first needed, and not if they are turned off") {
  IN_OWN_PROCESS();
  const Stream stream = new_stream();
  std::thread([] {}).join();  // A sanitizer starts a thread of its own along with the first.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const std::ptrdiff_t alone = thread_count();
  set_copy_workers(2);
  must(stream.upload(std::vector<char>(1000)));
  set_copy_workers(0);
  must(stream.upload(std::vector<char>(8 * mib)));
  CHECK(thread_count() == alone);
  set_copy_workers(2);
  must(stream.upload(std::vector<char>(8 * mib)));
  CHECK(thread_count() == alone + 2);
}
