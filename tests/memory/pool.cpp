#include <thread>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {
constexpr std::size_t mib = 1 << 20;
}

TEST_CASE("an impossible size gives the numbers, and does not haunt the next launch") {
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(1));
  const std::size_t total = must(stream.device()).properties().total_bytes;
  fails(stream.uninit<char>(std::size_t{1} << 50U), ErrorKind::out_of_memory, "asked for 1125899906842624 bytes");
  const auto nearly = stream.uninit<char>(total - 255);
  fails(nearly, ErrorKind::out_of_memory, "free of " + std::to_string(total));
  CHECK(!nearly.error().is_fatal());
  must(stream.launch(poke, {1, 1}, buffer, 0, 1));
  must(check_last_error("after the launch", Wait::yes));
}

TEST_CASE("a refused allocation leaves the device's memory to others") {
  const Stream stream = new_stream();
  const Device device = must(stream.device());
  const auto kept = must(stream.uninit<char>(100 * mib));
  fails(stream.uninit<char>(device.properties().total_bytes - mib), ErrorKind::out_of_memory);
  CHECK(must(MemoryPool(device).stats()).cached_bytes < 100 * mib);
}

TEST_CASE("statistics follow allocations, transfers and trim") {
  IN_OWN_PROCESS();
  const Stream stream = new_stream();
  const MemoryPool pool(must(stream.device()));
  auto kept = must(stream.uninit<char>(100));
  const unsigned line = __LINE__ - 1;
  {
    auto large = must(stream.upload(std::vector<char>(64 * mib)));
    must(stream.download(large.slice(0, 1000)));
    must(stream.copy(PinnedBuffer<char>::create(100), kept));
    const auto live = must(pool.live_allocations());
    REQUIRE(live.size() == 2);
    CHECK(live[0].bytes == 64 * mib);
    CHECK(live[1].bytes == 256);
    CHECK(live[1].where.line() == line);
  }
  const MemoryStats stats = must(pool.stats());
  CHECK(stats.live_bytes == 256);
  CHECK(stats.peak_bytes == 64 * mib + 256);
  CHECK(stats.cached_bytes >= 64 * mib);
  CHECK(stats.uploads.bytes == 64 * mib + 100);
  CHECK(stats.downloads.bytes == 1000);
  CHECK(stats.uploads.time.count() > 0);
  CHECK(stats.downloads.time.count() > 0);

  must(kept.close());
  must(trim());
  CHECK(must(pool.stats()).cached_bytes == 0);
  CHECK(must(pool.live_allocations()).empty());
}

TEST_CASE("trim gives back memory whose stream was only polled") {
  const Stream stream = new_stream();
  must(stream.uninit<char>(600 * mib));
  while (!must(stream.is_ready())) std::this_thread::yield();
  must(trim());
  CHECK(must(MemoryPool(must(stream.device())).stats()).cached_bytes == 0);
}

TEST_CASE("a limit counts live memory, and cached memory gives way") {
  const Stream stream = new_stream();
  const MemoryPool pool(must(stream.device()));
  must(pool.set_limit(100 * mib));
  auto first = must(stream.uninit<char>(60 * mib));
  fails(stream.uninit<char>(50 * mib), ErrorKind::out_of_memory, "under a limit of 104857600");
  must(first.close());
  must(new_stream().uninit<char>(100 * mib));
  must(pool.set_limit(SIZE_MAX));
  must(stream.uninit<char>(200 * mib));
}

TEST_CASE("mixed sizes near capacity never run out") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  must(trim());
  const std::size_t budget = must(must(a.device()).free_bytes()) / 100 * 90;
  std::vector<DeviceBuffer<Word>> live;
  std::size_t used = 0;
  for (const Word random : random_words(40, 3)) {
    const std::size_t bytes = (budget >> random % 9) / 4 * 3 + random % 1000;
    while (used + bytes > budget) {
      const auto victim = live.begin() + static_cast<std::ptrdiff_t>(random % live.size());
      used -= victim->size_bytes();
      live.erase(victim);
    }
    live.push_back(must((random % 2 == 0 ? a : b).uninit<Word>(bytes / sizeof(Word))));
    used += live.back().size_bytes();
    must((random % 3 == 0 ? a : b).launch(poke, {1, 1}, live.back().slice(0, 1), 0, random));
  }
  CHECK(used <= budget);
}

TEST_CASE("what is cached is bounded, and small sizes share blocks") {
  const Stream stream = new_stream();
  const MemoryPool pool(must(stream.device()));
  const std::size_t total = must(stream.device()).properties().total_bytes;
  {
    std::vector<DeviceBuffer<char>> half;
    for (int i = 0; i < 16; ++i) half.push_back(must(stream.uninit<char>(total / 32)));  // NOLINT(performance-*)
  }
  must(stream.synchronize());
  const std::size_t cached = must(pool.stats()).cached_bytes;
  CHECK(cached <= total / 4);
  CHECK(cached >= total / 8);

  const auto address_for = [&](std::size_t bytes) {
    auto buffer = must(stream.uninit<char>(bytes));
    return static_cast<void*>(must(buffer.view().data(unsafe)));
  };
  CHECK(address_for(100'000) == address_for(101'000));
  CHECK(must(pool.stats()).live_bytes == 0);
}
