#include <algorithm>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

TEST_CASE_TEMPLATE("a guard waits for the GPU, and keeps it out", Buffer, PinnedBuffer<Word>, ManagedBuffer<Word>) {
  const Stream stream = new_stream();
  auto shared = must(Buffer::create(100));
  auto device = must(stream.uninit<Word>(100));
  {
    auto guard = must(shared.write());
    std::ranges::fill(guard, 2);
    fails(stream.copy(shared, device), ErrorKind::borrowed, "a write guard on the source");
    fails(stream.download(shared), ErrorKind::borrowed);
    fails(shared.read(), ErrorKind::borrowed);
  }
  must(stream.launch(mix, cover(100), shared, shared, shared, 100, 1));
  auto first = must(shared.read());
  auto second = must(shared.read());
  CHECK(std::ranges::count(first, 9) == 100);
  must(stream.copy(shared, device));
  fails(stream.fill(shared, 0), ErrorKind::borrowed, "a read guard");
  must(first.close());
  CHECK(first.empty());
  fails(shared.write(), ErrorKind::borrowed);
  must(second.close());
  must(shared.write())[0] = 1;
  CHECK(must(stream.download_value(device)) == 9);
  CHECK(must(stream.download_value(shared)) == 1);
}

TEST_CASE("a guard keeps the memory of a dropped buffer") {
  auto pinned = must(PinnedBuffer<Word>::create(10));
  const auto guard = must(pinned.write());
  std::ranges::fill(guard, 1);
  must(pinned.close());
  auto next = must(PinnedBuffer<Word>::create(10));
  must(next.write())[0] = 2;
  must(trim());
  CHECK(guard[0] == 1);
}

TEST_CASE("pinned copies return at once, and reading does not wait for readers") {
  const Stream stream = new_stream();
  auto pinned = must(PinnedBuffer<Word>::create(1 << 22));
  auto device = must(stream.uninit<Word>(1 << 22));
  must(pinned.write())[0] = 5;
  const auto busy = keep_busy(stream);
  must(stream.copy(pinned, device));
  CHECK(must(pinned.read())[0] == 5);
  CHECK(!must(stream.is_ready()));
}

TEST_CASE("managed memory is prefetched both ways, and nothing else is") {
  const Stream stream = new_stream();
  auto managed = must(ManagedBuffer<Word>::create(5000));
  must(managed.write())[1] = 3;
  must(stream.prefetch(managed));
  must(stream.launch(poke, {1, 1}, managed, 0, 4));
  must(stream.prefetch_to_host(managed.slice(0, 2)));
  const auto guard = must(managed.read());
  CHECK(guard[0] == 4);
  CHECK(guard[1] == 3);
  fails(stream.prefetch(stream.zeros<Word>(1)), ErrorKind::invalid_argument, "ManagedBuffer");
}

TEST_CASE("impossible host sizes are refused at once") {
  constexpr std::size_t pebibyte = std::size_t{1} << 50U;
  fails(PinnedBuffer<char>::create(pebibyte), ErrorKind::out_of_memory, "1125899906842624");
  fails(ManagedBuffer<char>::create(pebibyte), ErrorKind::out_of_memory);
  fails(PinnedBuffer<double>::create(SIZE_MAX / 2), ErrorKind::overflow);
  fails(HostBuffer<double>::uninit(SIZE_MAX / 2), ErrorKind::overflow);
  fails(HostBuffer<char>::uninit(pebibyte), ErrorKind::out_of_memory);
}
