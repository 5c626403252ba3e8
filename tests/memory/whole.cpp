// A copy or fill that travels in pieces is still one operation to other threads.
#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <thread>

#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

using Word = std::uint32_t;
constexpr std::size_t many_pieces = 400'001;

/// Runs `write` again and again, with a new number each time, until the thread is dropped.
std::jthread keep_writing(std::function<void(Word)> write) {
  return std::jthread([write = std::move(write)](const std::stop_token& stop) {
    for (Word value = 1; !stop.stop_requested(); ++value) write(value);
  });
}

template <class Values>
bool all_equal(const Values& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

}  // namespace

TEST_CASE("a long download sees all of another thread's write, or none of it") {
  const Stream reader = new_stream(), other = new_stream();
  auto buffer = must(reader.zeros<Word>(many_pieces));
  for (const Stream* const writer : {&reader, &other}) {
    const auto writing = keep_writing([&](Word value) {
      must(writer->fill(buffer, value));
      must(writer->synchronize());
    });
    for (int round = 0; round < 30; ++round) REQUIRE(all_equal(contents(reader, buffer)));
  }
}

TEST_CASE("long uploads of two threads do not mix, and a third sees each whole") {
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(many_pieces));
  const auto upload = [&](Word value) { must(stream.copy(std::vector(many_pieces, value), buffer)); };
  const std::array writing{keep_writing(upload), keep_writing([&](Word value) { upload(~value); })};
  for (int round = 0; round < 30; ++round) REQUIRE(all_equal(contents(stream, stream.clone(buffer))));
}

TEST_CASE("a fill with an element that no kernel can repeat is seen whole") {
  using Row = std::array<Word, 35>;
  const Stream stream = new_stream();
  auto device = must(stream.zeros<Row>(300));
  auto pinned = must(PinnedBuffer<Row>::create(300));
  must(stream.copy(device, pinned));
  const auto writing = keep_writing([&](Word value) {
    must(stream.fill(device, {value}));
    must(stream.fill(pinned, {value}));
  });
  for (int round = 0; round < 200; ++round) {
    REQUIRE(all_equal(contents(stream, device)));
    REQUIRE(all_equal(contents(stream, pinned)));
  }
}

TEST_CASE("a guard comes before a long upload or after it") {
  const Stream stream = new_stream();
  auto managed = must(ManagedBuffer<Word>::create(many_pieces));
  must(stream.fill(managed, 0));
  const auto writing = keep_writing([&](Word value) {
    const Result<> copied = stream.copy(std::vector(many_pieces, value), managed);
    if (!copied) fails(copied, ErrorKind::borrowed, "read guard");
  });
  for (int round = 0; round < 30; ++round) {
    std::this_thread::sleep_for(std::chrono::microseconds(100 * round));
    const auto guard = must(managed.read());
    REQUIRE(all_equal(guard));
  }
}
