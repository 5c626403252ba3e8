// For tests on the simulator: making each vendor call and each host allocation fail in turn.
#pragma once

#include <functional>
#include <gpuok/sim.hpp>

#include "testing.hpp"

namespace test {

/// Runs `scenario` again and again, failing its first vendor call, then its second, and so on, and then likewise each
/// of the library's host allocations; all of that once with warm caches and once with empty ones. The scenario checks
/// its own values, and returns the first error that it meets.
///
/// Each failure must come back as an error, reach the drop handler, or be a lack of memory that the library overcame.
/// After each, the scenario must succeed, and in the end nothing may have leaked.
void fail_every_call(const std::function<gpuok::Result<>()>& scenario);

/// Fails the library's nth host allocation from now. Returns whether the one that was armed before never happened.
bool fail_nth_allocation(std::size_t n);

/// How many host allocations the library has made.
std::size_t host_allocations();

/// The vendor calls of the third of three runs, which must not allocate on the host.
std::vector<std::string> warm_calls(const std::function<void()>& operation);

}  // namespace test
