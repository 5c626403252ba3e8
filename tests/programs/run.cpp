// Runs the steps on their threads, and holds the library to the model.
#include <array>
#include <atomic>
#include <cstdlib>
#include <sstream>
#include <thread>

#include "support/backend.hpp"
#include "support/testing.hpp"
#include "world.hpp"

namespace test::programs {
namespace {

/// Whether the order of the two calls matters. Calls that do not conflict overlap in time.
bool conflict(const Step& a, const Step& b) {
  if (a.op == Op::open_stream || b.op == Op::open_stream) return true;
  for (const Block& x : a.operands) {
    for (const Block& y : b.operands) {
      const bool meet = x.buffer == y.buffer && x.offset < y.offset + y.extent() && y.offset < x.offset + x.extent();
      if (meet && (x.written || y.written)) return true;
    }
  }
  return false;
}

void list(std::ostream& out, const Step& step) {
#define PROGRAM_NAME(name) #name,
  static constexpr std::array names{PROGRAM_OPERATIONS(PROGRAM_NAME)};
  out << "thread " << step.thread << ", stream " << step.stream << ": " << names[static_cast<std::size_t>(step.op)];
  for (const Block& block : step.operands) {
    out << " b" << block.buffer << '[' << block.offset << ", " << block.rows << 'x' << block.cols << '/' << block.stride
        << ']';
  }
  out << ' ' << step.number;
  for (const gpuok::ErrorKind kind : step.refusals) out << ", refused as " << to_string(kind);
  for (const Step& inner : step.body) list(out << "\n    ", inner);
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

}  // namespace

std::string run(const Program& program) {
  const std::vector<Step>& steps = program.steps;
  World world(program);
  std::vector<std::atomic<bool>> done(steps.size());
  std::atomic<std::size_t> failed{steps.size()};
  std::string failure;
  const auto work = [&](std::size_t thread) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (steps[i].thread != thread) continue;
      for (std::size_t earlier = 0; earlier < i; ++earlier) {
        if (!done[earlier] && conflict(steps[earlier], steps[i])) done[earlier].wait(false);
      }
      if (std::size_t none = steps.size(); failed == none) {
        const gpuok::Result<> result = world.perform(steps[i]);
        if (!result && failed.compare_exchange_strong(none, i)) failure = result.error().message();
      }
      done[i] = true;
      done[i].notify_all();
    }
  };
  {
    std::vector<std::jthread> others;
    for (std::size_t thread = 1; thread < program.threads; ++thread) others.emplace_back(work, thread);
    work(0);
  }
  if (failed == steps.size()) return {};
  std::ostringstream out;
  for (std::size_t i = 0; i <= failed; ++i) list(out << "\n  ", steps[i]);
  return out.str() + "\nThe last step gave: " + failure;
}

TEST_CASE("random programs give the results of their calls one after another") {
  const std::uint64_t first = setting("GPUOK_PROGRAMS_SEED", 1);
  const std::uint64_t count = setting("GPUOK_PROGRAMS", 10000);
  const int devices = device_count();
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    INFO("to repeat: GPUOK_PROGRAMS_SEED=", seed, " GPUOK_PROGRAMS=1");
    backend::reseed(seed);
    const std::string failure = run(generate(seed, devices));
    REQUIRE_MESSAGE(failure.empty(), failure);
    for (const std::string& violation : backend::violations()) FAIL(violation);
  }
}

}  // namespace test::programs
