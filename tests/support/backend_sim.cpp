#include <algorithm>
#include <gpuok/sim.hpp>

#include "backend.hpp"
#include "harness.hpp"

namespace test {
namespace {

namespace sim = gpuok::sim;

struct Start {
  sim::Resources live;
  std::size_t calls = 0;
  std::size_t memory = 0;
  bool faulted = false;
} start;

void find_leaks(std::vector<std::string>& problems) {
  if (release_caches != nullptr) release_caches();
  sim::drain();
  for (const auto& leak : sim::leaks(start.calls)) problems.push_back("leaked " + leak);
  const sim::Resources live = sim::live();
  if (live.streams > std::max(start.live.streams, kept_streams_per_device * sim::machine().devices)) {
    problems.push_back("leaked streams: " + std::to_string(live.streams) + " are alive");
  }
  if (live.events > std::max(start.live.events, kept_events)) {
    problems.push_back("leaked events: " + std::to_string(live.events) + " are alive");
  }
}

}  // namespace

bool on_simulator() { return true; }

const char* backend::obstacle() { return nullptr; }

void backend::begin_case() { start = {sim::live(), sim::call_count(), sim::machine().memory, sim::faulted()}; }

void backend::reseed(std::uint64_t seed) { sim::seed(seed); }

std::vector<std::string> backend::violations() {
  sim::drain();
  return sim::take_violations();
}

std::vector<std::string> backend::end_case(bool check_leaks) {
  std::vector<std::string> problems;
  if (sim::cancel_failures()) problems.emplace_back("a failure was armed but never happened");
  sim::drain();
  sim::set_memory(start.memory);
  if (!sim::faulted()) {
    if (check_leaks) find_leaks(problems);
  } else if (!start.faulted && !in_child()) {
    problems.emplace_back("left a sticky fault, which needs IN_OWN_PROCESS()");
  }
  for (auto& violation : sim::take_violations()) problems.push_back(std::move(violation));
  return problems;
}

}  // namespace test
