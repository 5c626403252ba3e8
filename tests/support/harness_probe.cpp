// Cases that pass, fail and skip on purpose. Each name starts with the outcome that harness_test.py expects.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <gpuok/sim.hpp>
#include <utility>

#include "support/harness.hpp"

namespace sim = gpuok::sim;

namespace {

void* cached = nullptr;

}  // namespace

TEST_CASE("pass: on the simulator") { CHECK(test::on_simulator()); }

TEST_CASE("fail: an assertion") { CHECK_FALSE(test::on_simulator()); }

TEST_CASE("skip: at run time") {
  SKIP_UNLESS(!test::on_simulator(), "needs a real GPU");
  FAIL("not skipped");
}

TEST_CASE("fail: an assertion before a skip") {
  CHECK_FALSE(test::on_simulator());
  SKIP_UNLESS(!test::on_simulator(), "needs a real GPU");
}

TEST_CASE("fail: a leak") {
  void* leaked = nullptr;
  CHECK(cudaMalloc(&leaked, 8) == cudaSuccess);
}

TEST_CASE("pass: a cache that the hook returns") {
  CHECK(cudaMalloc(&cached, 8) == cudaSuccess);
  test::release_caches = [] { cudaFree(std::exchange(cached, nullptr)); };
}

TEST_CASE("fail: a violation") { CHECK(cudaFree(static_cast<void*>(&cached)) != cudaSuccess); }

TEST_CASE("fail: an armed failure") { sim::fail_next("cudaMalloc"); }

TEST_CASE("pass: a fault in a child, with * and \\ and # in its name") {
  IN_OWN_PROCESS();
  CHECK(sim::call_count() == 0);
  sim::fault();
}

TEST_CASE("fail: an assertion in a child") {
  IN_OWN_PROCESS();
  CHECK_FALSE(test::in_child());
}

TEST_CASE("fail: a crash in a child") {
  IN_OWN_PROCESS();
  std::raise(SIGKILL);
}

TEST_CASE("skip: in a child") {
  IN_OWN_PROCESS();
  SKIP_UNLESS(!test::on_simulator(), "needs a real GPU");
}

TEST_CASE("pass: a child's variables and output") {
  if (test::in_child()) {
    const char* greeting = std::getenv("GREETING");
    std::fputs(greeting != nullptr ? greeting : "", stderr);
    return;
  }
  const test::Child child = test::run_child({"GREETING=hello there"});
  CHECK(child.exit_code == 0);
  CHECK(child.output == "hello there");
}

TEST_CASE("pass: a violation at exit sets the status") {
  if (test::in_child()) {
    std::atexit([] { cudaFree(static_cast<void*>(&cached)); });
    return;
  }
  const test::Child child = test::run_child();
  CHECK(child.exit_code == 1);
  CHECK(child.output.starts_with("gpuok-sim: cudaFree: bad free"));
}

TEST_CASE("fail: a fault outside a child") { sim::fault(); }
