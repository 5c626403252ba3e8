// usage: bench [--json FILE] [GROUP...]
#include "bench.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <random>
#include <thread>

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;

struct Outcome {
  Row row;
  double baseline;
  double gpuok;
  double ratio;
  double spread;  ///< The range of the middle half of the ratios.
  std::string group = {};

  [[nodiscard]] bool holds() const { return row.target == 0 || ratio <= row.target; }
};

std::vector<Outcome> outcomes;

struct Registered {
  void (*run)(const gpuok::Stream&);
  Group::Turn turn;
};

std::map<std::string, Registered>& groups() {
  static std::map<std::string, Registered> all;
  return all;
}

double seconds_each(const std::function<void()>& work, std::size_t calls) {
  const auto start = Clock::now();
  for (std::size_t i = 0; i < calls; ++i) work();
  ok(cudaDeviceSynchronize());
  return gpuok::Seconds(Clock::now() - start).count() / static_cast<double>(calls);
}

/// Warms the work up, and finds how many calls make a batch.
std::size_t batch_size(const std::function<void()>& work) {
  constexpr double batch_seconds = 7e-4;
  seconds_each(work, 1);
  std::size_t calls = 1;
  while (seconds_each(work, calls) * static_cast<double>(calls) < batch_seconds) calls *= 2;
  return calls;
}

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(fraction * static_cast<double>(values.size()))];
}

double spread_of(const std::vector<double>& values) { return quantile(values, 0.75) - quantile(values, 0.25); }

void print(const Outcome& outcome) {
  const Row& row = outcome.row;
  std::printf("%-50s %-26s %11.3f %11.3f %7.3f %6.3f", row.name.c_str(), row.baseline.c_str(), outcome.baseline * 1e6,
              outcome.gpuok * 1e6, outcome.ratio, outcome.spread);
  row.target == 0 ? std::printf("%14s", "")
                  : std::printf(" %7.3f %-5s", row.target, outcome.holds() ? "holds" : "MISS");
  if (outcome.ratio < 0.8) std::printf(" %.1fx faster", 1 / outcome.ratio);
  if (row.bytes != 0)
    std::printf(" %.1f vs %.1f GB/s", row.bytes / outcome.gpuok / 1e9, row.bytes / outcome.baseline / 1e9);
  std::printf("\n");
  std::fflush(stdout);
}

void write_json(const std::string& path, std::string_view machine) {
  std::ofstream out(path);
  out << "{\"machine\": " << std::quoted(machine) << ", \"rows\": [";
  for (const Outcome& outcome : outcomes) {
    out << (&outcome == outcomes.data() ? "\n" : ",\n") << "  {\"group\": " << std::quoted(outcome.group)
        << ", \"name\": " << std::quoted(outcome.row.name) << ", \"baseline\": " << std::quoted(outcome.row.baseline)
        << ", \"baseline_seconds\": " << outcome.baseline << ", \"gpuok_seconds\": " << outcome.gpuok
        << ", \"ratio\": " << outcome.ratio << ", \"spread\": " << outcome.spread
        << ", \"target\": " << outcome.row.target << ", \"holds\": " << std::boolalpha << outcome.holds() << "}";
  }
  out << "\n]}\n" << std::flush;
  verify(out.good(), "writing " + path);
}

void race(const Row& row, const std::function<void()>& baseline, const std::function<void()>& gpuok, bool apart) {
  const auto time_baseline = [&](std::size_t calls) {
    if (apart) must(gpuok::trim());
    return seconds_each(baseline, calls);
  };
  const auto time_gpuok = [&](std::size_t calls) {
    if (apart) gpuok();  // Fills the caches again.
    return seconds_each(gpuok, calls);
  };
  if (apart) must(gpuok::trim());
  std::size_t baseline_calls = batch_size(baseline);
  std::size_t gpuok_calls = batch_size(gpuok);
  // Sides of like speed get like batches, so that both bear the final wait equally.
  if (std::max(baseline_calls, gpuok_calls) <= 4 * std::min(baseline_calls, gpuok_calls)) {
    baseline_calls = gpuok_calls = std::max(baseline_calls, gpuok_calls);
  }
  std::vector<double> theirs;
  std::vector<double> ours;
  std::vector<double> ratios;
  // Noisy pairs get longer, until the median of their ratios is known to about 0.2%.
  const auto start = Clock::now();
  const auto enough = [&](std::size_t rounds) {
    if (rounds < 7) return false;
    const double error = spread_of(ratios) / quantile(ratios, 0.5) / std::sqrt(static_cast<double>(rounds));
    const auto spent = Clock::now() - start;
    return spent > std::chrono::milliseconds(600) ||
           (error < 0.002 && (rounds > 100 || spent > std::chrono::milliseconds(100)));
  };
  for (std::size_t round = 0; !enough(round); ++round) {
    if (round % 2 == 1) ours.push_back(time_gpuok(gpuok_calls));
    theirs.push_back(time_baseline(baseline_calls));
    if (round % 2 == 0) ours.push_back(time_gpuok(gpuok_calls));
    ratios.push_back(ours.back() / theirs.back());
  }
  outcomes.push_back({row, quantile(theirs, 0.5), quantile(ours, 0.5), quantile(ratios, 0.5), spread_of(ratios)});
  print(outcomes.back());
}

}  // namespace

void compare(const Row& row, const std::function<void()>& baseline, const std::function<void()>& gpuok) {
  race(row, baseline, gpuok, false);
}

void compare_apart(const Row& row, const std::function<void()>& baseline, const std::function<void()>& gpuok) {
  race(row, baseline, gpuok, true);
}

void verify(bool right, const std::string& what) {
  if (!right) stop(gpuok::GpuError(gpuok::ErrorKind::foreign, "wrong result: " + what));
}

void stop(const gpuok::GpuError& error) {
  std::cerr << error << '\n';
  std::quick_exit(1);
}

std::vector<float> random_floats(std::size_t count, unsigned seed) {
  std::minstd_rand engine(seed);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(engine() >> 7U) / (1U << 23U) - 1;
  return values;
}

std::string size_text(std::size_t bytes) {
  const char* const units[] = {" B", " KiB", " MiB", " GiB"};
  std::size_t unit = 0;
  for (; unit < 3 && bytes >= 1024 && bytes % 1024 == 0; ++unit) bytes /= 1024;
  return std::to_string(bytes) + units[unit];
}

Group::Group(const char* name, void (*run)(const gpuok::Stream&), Turn turn) { groups()[name] = {run, turn}; }

}  // namespace bench

int main(int argc, char** argv) {
  using namespace bench;
  std::string json;
  std::vector<std::string> chosen;
  for (int i = 1; i < argc; ++i) {
    if (std::string_view(argv[i]) == "--json" && i + 1 < argc) {
      json = argv[++i];
    } else if (groups().contains(argv[i])) {
      chosen.emplace_back(argv[i]);
    } else {
      std::cerr << "usage: bench [--json FILE] [GROUP...]\ngroups:";
      for (const auto& group : groups()) std::cerr << ' ' << group.first;
      std::cerr << '\n';
      return 2;
    }
  }
  if (chosen.empty()) {
    for (const auto& group : groups()) chosen.push_back(group.first);
  }
  std::ranges::stable_sort(chosen, {}, [](const std::string& name) { return groups()[name].turn; });
  std::thread([] {}).join();  // Until a process has had a second thread, glibc's mutexes skip their atomics.

  const gpuok::Device device = must(gpuok::Device::get(0));
  const gpuok::Versions versions = must(gpuok::versions());
  const std::string machine = std::string(device.properties().description) + ", driver " +
                              std::to_string(versions.driver) + ", runtime " + std::to_string(versions.runtime) + ", " +
                              std::to_string(std::thread::hardware_concurrency()) + " host cores";
  std::printf("%s\n%-50s %-26s %11s %11s %7s %6s %7s\n", machine.c_str(), "work", "baseline", "baseline us", "gpuok us",
              "ratio", "spread", "target");
  for (const std::string& name : chosen) {
    const std::size_t first = outcomes.size();
    groups()[name].run(must(gpuok::Stream::create(device)));
    must(gpuok::trim());
    for (Outcome& outcome : std::span(outcomes).subspan(first)) outcome.group = name;
  }
  const auto misses = std::ranges::count_if(outcomes, [](const Outcome& outcome) { return !outcome.holds(); });
  std::printf("%zu rows, %td miss their target\n", outcomes.size(), misses);
  if (!json.empty()) write_json(json, machine);
}
