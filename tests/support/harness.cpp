// The main function of every test program. It prints one line of TAP a case, and details of failures on stderr.
#include "harness.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "backend.hpp"

namespace test {
namespace {

constexpr unsigned child_seconds = 120;
constexpr int skipped_exit_code = 77;
constexpr const char* child_flag = "--child";

struct Run {
  bool child = false;
  const char* obstacle = nullptr;
  const doctest::TestCaseData* current = nullptr;
  std::string skip_reason;
  bool check_leaks = true;
  bool crashed = false;
  int cases = 0;
  int failures = 0;
} run;

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (c == '\\' || special.contains(c)) result += '\\';
    result += c;
  }
  return result;
}

void report(const doctest::TestCaseData& test, bool passed, const std::string& skip_reason) {
  ++run.cases;
  run.failures += passed ? 0 : 1;
  if (run.child) return;
  const std::string directive = passed && !skip_reason.empty() ? " # SKIP " + skip_reason : "";
  std::printf("%s %d - %s%s\n", passed ? "ok" : "not ok", run.cases, escaped(test.m_name, "#").c_str(),
              directive.c_str());
  std::fflush(stdout);
}

struct Tap : doctest::IReporter {
  explicit Tap(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& test) override {
    run.current = &test;
    run.skip_reason.clear();
    run.check_leaks = true;
    backend::begin_case();
  }

  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    const auto problems = run.crashed ? std::vector<std::string>{} : backend::end_case(run.check_leaks);
    for (const auto& problem : problems) {
      std::cerr << run.current->m_file << ':' << run.current->m_line << ": ERROR: " << problem << '\n';
    }
    report(*run.current, stats.testCaseSuccess && problems.empty() && !run.crashed, run.skip_reason);
  }

  void test_case_skipped(const doctest::TestCaseData& test) override {
    if (run.obstacle != nullptr || (test.m_skip && !run.child)) {
      report(test, true, run.obstacle != nullptr ? run.obstacle : "marked as skipped");
    }
  }

  void test_case_exception(const doctest::TestCaseException& exception) override { run.crashed |= exception.is_crash; }

  void report_query(const doctest::QueryData& /*data*/) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*data*/) override {}
  void log_message(const doctest::MessageData& /*data*/) override {}
};

REGISTER_LISTENER("tap", 1, Tap);

}  // namespace

void (*release_caches)() = nullptr;
std::size_t kept_events = 1024;
std::size_t kept_streams_per_device = 1;

void skip(const char* reason) { run.skip_reason = reason; }
void allow_leaks() { run.check_leaks = false; }
bool in_child() { return run.child; }

Child run_child(std::initializer_list<const char*> environment) {
  REQUIRE_FALSE(in_child());
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  const std::string name = "--test-case=" + escaped(run.current->m_name, ",");
  const std::string file = "--source-file=" + escaped(run.current->m_file.c_str(), ",");
  std::vector<const char*> command;
  command.push_back("env");
  for (const char* variable : environment) command.push_back(variable);
  for (const char* word : {program.c_str(), child_flag, name.c_str(), file.c_str(), "-cs"}) command.push_back(word);
  command.push_back(nullptr);

  const int output = memfd_create("output", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, "env", &actions, nullptr, const_cast<char* const*>(command.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  REQUIRE(error == 0);
  int status = 0;
  REQUIRE(waitpid(pid, &status, 0) == pid);

  Child child{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
              std::string(lseek(output, 0, SEEK_END), '\0')};
  REQUIRE(pread(output, child.output.data(), child.output.size(), 0) == std::ssize(child.output));
  close(output);
  return child;
}

void delegate_to_child(std::initializer_list<const char*> environment) {
  const Child child = run_child(environment);
  if (child.exit_code == skipped_exit_code) return skip(child.output.substr(child.output.rfind('\n') + 1).c_str());
  CHECK_MESSAGE(child.exit_code == 0, child.output);
}

}  // namespace test

int main(int argc, char** argv) {
  using test::run;
  run.child = argc > 1 && std::string_view(argv[1]) == test::child_flag;
  doctest::Context context;
  context.setOption("minimal", true);
  context.applyCommandLine(argc, argv);
  context.setCout(&std::cerr);
  if (run.child) {
    alarm(test::child_seconds);
  } else if (run.obstacle = test::backend::obstacle(); run.obstacle != nullptr) {
    context.addFilter("test-case-exclude", "*");
  }

  if (context.run() != 0) ++run.failures;
  if (!run.child) std::printf("1..%d\n", run.cases);
  if (run.failures > 0 || (run.child && run.cases == 0)) return EXIT_FAILURE;
  if (!run.child || run.skip_reason.empty()) return EXIT_SUCCESS;
  std::printf("\n%s", run.skip_reason.c_str());
  return test::skipped_exit_code;
}
