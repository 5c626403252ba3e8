// What every test file includes: doctest, skipping at run time, and cases that need a process of their own.
#pragma once

#include <doctest/doctest.h>

#include <cstddef>
#include <initializer_list>
#include <string>

namespace test {

bool on_simulator();

/// Marks the running case as skipped. The caller returns.
void skip(const char* reason);

/// Runs after each case on the simulator, before the check for leaks, to give back what is only cached.
extern void (*release_caches)();

/// Spares the running case the check for leaks, as one with static owners needs.
void allow_leaks();

/// How many events, and streams on each device, may outlive the cases that made them.
extern std::size_t kept_events;
extern std::size_t kept_streams_per_device;

/// Whether this process was started to run one case for its parent.
bool in_child();

struct Child {
  int exit_code = 0;   ///< 128 plus the signal after a crash or a hang.
  std::string output;  ///< Standard output and error. The harness adds nothing to that of a case that passes.
};

/// Runs the current case in a new process, with extra variables of the form "NAME=value":
///
///   if (test::in_child()) { ...; return; }
///   CHECK(test::run_child({"NAME=1"}).output == "...");
Child run_child(std::initializer_list<const char*> environment = {});

/// Runs the current case in a new process, and passes, fails or skips as that does.
void delegate_to_child(std::initializer_list<const char*> environment);

}  // namespace test

/// Leaves the case, which then counts as skipped, unless the condition holds.
#define SKIP_UNLESS(condition, reason) \
  if (const bool can_run = static_cast<bool>(condition); !can_run) return ::test::skip(reason)

/// As the first line of a case: runs the rest in a new process, which has not touched CUDA yet and may end in a fault.
/// Takes optional "NAME=value" variables.
#define IN_OWN_PROCESS(...) \
  if (!::test::in_child()) return ::test::delegate_to_child({__VA_ARGS__})
