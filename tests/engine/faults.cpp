#include <future>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

constexpr std::size_t far_away = std::size_t{1} << 40U;

std::string at_line(unsigned line) { return __FILE__ ":" + std::to_string(line); }

std::vector<std::string> traced;

}  // namespace

TEST_SUITE_BEGIN("faults");

TEST_CASE("a fault is fatal, names the launch, and is remembered") {
  IN_OWN_PROCESS();
  DropErrors dropped;
  Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(4));
  auto pinned = must(PinnedBuffer<Word>::create(4));
  must(stream.uninit<Word>(4));  // Leaves a block in the cache, so that the next allocation needs no CUDA call.
  const unsigned innocent = __LINE__ + 1;
  must(stream.launch(poke, {1, 1}, buffer, 0, 1));
  must(stream.synchronize());
  must(first_fault());
  const unsigned guilty = __LINE__ + 1;
  must(stream.launch(poke, {1, 1}, buffer, far_away, 1));

  const Result<> waited = stream.synchronize();
  fails(waited, ErrorKind::device_fault, "suspect: launch at " + at_line(guilty));
  CHECK(waited.error().is_fatal());
  CHECK(waited.error().native_code() == cudaErrorIllegalAddress);
  CHECK(waited.error().message().find(at_line(innocent)) == std::string_view::npos);
  CHECK(first_fault().error().message() == waited.error().message());

  const auto later = stream.uninit<Word>(4);
  fails(later, ErrorKind::device_fault, at_line(guilty));
  CHECK(later.error().where().line() == __LINE__ - 2);
  fails(pinned.read(), ErrorKind::device_fault);
  fails(stream.is_ready(), ErrorKind::device_fault);
  fails(Stream::create(), ErrorKind::device_fault);
  fails(buffer.close(), ErrorKind::device_fault);
  {
    const Stream last = std::move(stream);
  }
  const std::vector<GpuError> errors = dropped.take();
  REQUIRE(!errors.empty());
  CHECK(errors[0].is_fatal());
}

TEST_CASE("the checked accessor stops a kernel that would overrun by one") {
  IN_OWN_PROCESS();
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(4));
  must(stream.launch(poke_checked, {1, 1}, buffer.slice(0, 3), 2, 1));
  CHECK(contents(stream, buffer) == std::vector<Word>{0, 0, 1, 0});
  must(stream.launch(poke_checked, {1, 1}, buffer.slice(0, 3), 3, 1));
  fails(check_last_error("poking", Wait::yes), ErrorKind::device_fault, "poking: ");
}

TEST_CASE("a fault reaches callbacks, pending results and large downloads") {
  IN_OWN_PROCESS();
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(1'000'000));
  must(must(stream.download_async(buffer)).wait());
  auto busy = keep_busy(stream);
  must(stream.launch(poke, {1, 1}, buffer, far_away, 1));
  auto pending = must(stream.download_async(buffer));
  std::promise<Result<>> called;
  must(stream.on_complete([&](const Result<>& outcome) { called.set_value(outcome); }));
  busy.reset();
  fails(called.get_future().get(), ErrorKind::device_fault);
  fails(pending.is_ready(), ErrorKind::device_fault);
  fails(std::move(pending).wait(), ErrorKind::device_fault);
  fails(stream.download(buffer), ErrorKind::device_fault);
}

TEST_CASE("a fault in the middle of a large download ends it") {
  IN_OWN_PROCESS();
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(1'000'000));
  must(stream.launch(poke, {1, 1}, buffer, far_away, 1));
  fails(stream.download(buffer), ErrorKind::device_fault, "suspect: launch");
}

namespace {

void check_fault_is_pinned() {
  const Stream stream = new_stream();
  auto buffer = must(stream.zeros<Word>(4));
  const Result<> launched = stream.launch(poke, {1, 1}, buffer, far_away, 1);
  fails(launched, ErrorKind::device_fault);
  CHECK(launched.error().where().line() == __LINE__ - 2);
}

}  // namespace

TEST_CASE("the switch in code pins a fault on its line") {
  IN_OWN_PROCESS();
  debug::synchronize_each_operation(true);
  check_fault_is_pinned();
}

TEST_CASE("GPUOK_SYNC pins a fault on its line") {
  IN_OWN_PROCESS("GPUOK_SYNC=1");
  check_fault_is_pinned();
}

TEST_SUITE_END();

TEST_CASE("a trace has one line an operation, with its sizes") {
  const Stream stream = new_stream();
  debug::trace_each_operation([](std::string_view line) noexcept { traced.emplace_back(line); });
  auto buffer = must(stream.upload(std::vector<Word>(1'000'000)));
  must(stream.launch(mix, {1, 1}, buffer.slice(0, 2), buffer.slice(2, 2), buffer.slice(4, 2), 2, 0));
  const unsigned line = __LINE__ - 1;
  debug::trace_each_operation(nullptr);
  must(stream.fill(buffer, 1));
  REQUIRE(traced.size() == 3);
  CHECK(traced[0].find("upload, writes new memory (4000000 bytes)") != std::string::npos);
  CHECK(traced[1].find("upload, writes the destination (4000000 bytes)") != std::string::npos);
  CHECK(traced[2].ends_with(
      "launch, reads argument 1 (8 bytes), reads argument 2 (8 bytes), writes argument 3 (8 bytes) at " +
      at_line(line)));
}

TEST_CASE("GPUOK_TRACE traces to standard error, and nothing else prints") {
  if (in_child()) return must(new_stream().zeros<Word>(3).map([](const auto&) {}));
  CHECK(run_child({"GPUOK_TRACE=1"}).output.find("zeros, writes the destination (12 bytes) at ") != std::string::npos);
  CHECK(run_child({"GPUOK_TRACE=0"}).output.empty());
}
