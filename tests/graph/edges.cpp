// The shape that a recording gets, as its Graphviz text shows it.
#include <algorithm>
#include <cstdio>
#include <sstream>

#include "graph/tips.hpp"
#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

using Edges = std::vector<std::pair<int, int>>;
constexpr GraphOptions parallel{.kernels_touch_only_arguments = true};

std::string text_of(const Result<Graph>& graph) {
  if (!graph) abandon(graph.error(), Where::current());
  const HostBuffer<char> text = must(graph->graphviz());
  return {text.begin(), text.end()};
}

Edges edges_of(const Result<Graph>& graph) {
  Edges edges;
  std::istringstream lines(text_of(graph));
  for (std::string line; std::getline(lines, line);) {
    if (const std::size_t arrow = line.find(" -> n"); arrow != std::string::npos)
      edges.emplace_back(std::stoi(line.substr(line.find('n') + 1)), std::stoi(line.substr(arrow + 5)));
  }
  std::ranges::sort(edges);
  return edges;
}

Result<Graph> oddly_placed(const Stream& stream, DeviceSpan<Word> words);

}  // namespace

TEST_CASE("edges follow reads and writes") {
  const Stream stream = new_stream();
  auto a = must(stream.uninit<Word>(8));
  auto b = must(stream.uninit<Word>(8));
  const auto graph = Graph::record(stream, [&]() -> Result<> {
    GPUOK_TRY(stream.fill(a, 1));
    GPUOK_TRY(stream.copy(a.slice(0, 4), b.slice(0, 4)));
    GPUOK_TRY(stream.copy(a.slice(2, 4), b.slice(4, 4)));
    GPUOK_TRY(stream.fill(b.slice(0, 0), 9));
    GPUOK_TRY(stream.fill(a.slice(3, 1), 2));
    GPUOK_TRY(stream.fill(a.slice(7, 1), 3));
    return stream.copy(b, a);
  });
  CHECK(edges_of(graph) == Edges{{0, 1}, {0, 2}, {0, 4}, {1, 3}, {2, 3}, {3, 5}, {4, 5}});
}

TEST_CASE("kernels keep their order unless they touch only their arguments") {
  const Stream stream = new_stream();
  auto words = must(stream.zeros<Word>(4));
  const auto work = [&]() -> Result<> {
    GPUOK_TRY(stream.launch(poke, {1, 1}, words.slice(0, 1), 0, 1));
    GPUOK_TRY(stream.fill(words.slice(1, 1), 2));
    GPUOK_TRY(stream.launch(poke, {1, 1}, words.slice(2, 1), 0, 3));
    const auto clear = [](cudaStream_t native, KernelSpan<Word> last) {
      return cudaMemsetAsync(last.data(), 0, 4, native);
    };
    return stream.enqueue(unsafe, clear, words.slice(3, 1));
  };
  CHECK(edges_of(Graph::record(stream, work)) == Edges{{0, 2}, {2, 3}});
  CHECK(edges_of(Graph::record(stream, work, parallel)).empty());
}

TEST_CASE("a long chain has no edge to spare") {
  const Stream stream = new_stream();
  auto constant = must(stream.uninit<Word>(1));
  auto a = must(stream.zeros<Word>(1));
  auto b = must(stream.zeros<Word>(1));
  const auto chain = [&]() -> Result<> {
    GPUOK_TRY(stream.fill(constant, 1));
    for (int turn = 0; turn < 500; ++turn) {
      GPUOK_TRY(stream.launch(mix, {1, 1}, constant, a, b, 1, 0));
      GPUOK_TRY(stream.launch(mix, {1, 1}, constant, b, a, 1, 0));
    }
    return {};
  };
  const auto graph = Graph::record(stream, chain, parallel);
  CHECK(edges_of(graph).size() == 1000);
  must(graph->launch(stream));
  CHECK(must(stream.download_value(a)) == 3000);
}

TEST_CASE("many readers of many writers need no edge for each pair") {
  constexpr std::size_t count = 150;
  const Stream stream = new_stream();
  auto parts = must(stream.uninit<Word>(count));
  auto copies = must(stream.uninit<Word>(count * count));
  const auto graph = Graph::record(stream, [&]() -> Result<> {
    for (std::size_t i = 0; i < count; ++i) GPUOK_TRY(stream.fill(parts.slice(i, 1), static_cast<Word>(i)));
    for (std::size_t i = 0; i < count; ++i) GPUOK_TRY(stream.copy(parts, copies.slice(i * count, count)));
    return {};
  });
  CHECK(edges_of(graph).size() == 2 * count);
  must(graph->launch(stream));
  const std::vector<Word> values = contents(stream, copies);
  CHECK(std::ranges::all_of(values, [&](const Word& value) { return value == (&value - values.data()) % count; }));
}

TEST_CASE("many writers after many readers need no edge for each pair") {
  constexpr std::size_t count = 150;
  const Stream stream = new_stream();
  auto parts = must(stream.filled(count, Word{1}));
  auto copies = must(stream.uninit<Word>(count * count));
  const auto graph = Graph::record(stream, [&]() -> Result<> {
    for (std::size_t i = 0; i < count; ++i) GPUOK_TRY(stream.copy(parts, copies.slice(i * count, count)));
    for (std::size_t i = 0; i < count; ++i) GPUOK_TRY(stream.fill(parts.slice(i, 1), 2));
    return {};
  });
  CHECK(edges_of(graph).size() < 4 * count);
  must(graph->launch(stream));
  CHECK(contents(stream, copies) == std::vector<Word>(count * count, 1));
  CHECK(contents(stream, parts) == std::vector<Word>(count, 2));
}

TEST_CASE("readers that are a chain already get no node to join them") {
  constexpr std::size_t count = 150;
  const Stream stream = new_stream();
  auto parts = must(stream.filled(count, Word{1}));
  auto copy = must(stream.uninit<Word>(count));
  const auto graph = Graph::record(stream, [&]() -> Result<> {
    for (std::size_t i = 0; i < count; ++i) GPUOK_TRY(stream.copy(parts, copy));
    for (std::size_t i = 0; i < count; ++i) GPUOK_TRY(stream.fill(parts.slice(i, 1), 2));
    return {};
  });
  CHECK(edges_of(graph).size() == 2 * count - 1);
}

TEST_CASE("past 256 open branches, a new one queues behind the oldest") {
  graph::Tips tips;
  for (graph::Step step = 0; step < 256; ++step) {
    REQUIRE_FALSE(tips.queue_for({}));
    tips.add(step, {});
  }
  const std::array<graph::Step, 2> parents{0, 9};
  CHECK(tips.queue_for({}) == 0);
  CHECK_FALSE(tips.queue_for(parents));
  tips.add(256, parents);  // It joins two, which makes room for one.
  CHECK_FALSE(tips.queue_for(parents));
  tips.add(257, parents);
  CHECK(tips.queue_for(parents) == 1);
  tips.add(258, parents);
  CHECK(tips.queue_for({}) == 2);
}

TEST_CASE("a very wide graph keeps its true edges, and shows no others") {
  constexpr std::size_t count = 600;
  const Stream stream = new_stream();
  auto from = must(stream.zeros<Word>(count));
  auto to = must(stream.zeros<Word>(count));
  const auto graph = Graph::record(stream, [&]() -> Result<> {
    for (std::size_t i = 0; i < count; ++i) GPUOK_TRY(stream.fill(from.slice(i, 1), static_cast<Word>(i)));
    for (std::size_t i = count; i-- > 0;) GPUOK_TRY(stream.copy(from.slice(i, 1), to.slice(i, 1)));
    return {};
  });
  CHECK(edges_of(graph).size() == count);
  must(graph->launch(stream));
  const std::vector<Word> values = contents(stream, to);
  CHECK(std::ranges::all_of(values, [&](const Word& value) { return std::cmp_equal(value, &value - values.data()); }));
}

TEST_CASE("a node names its source line, whatever the file is called") {
  const Stream stream = new_stream();
  auto words = must(stream.uninit<Word>(1));
  CHECK(text_of(oddly_placed(stream, words)) ==
        "digraph gpuok {\n  node [shape=box];\n"
        R"(  n0 [label="fill\na\"]; \\N&amp;lt;%s\\x09.cpp:8"];)"
        "\n}\n");
}

namespace {
#line 7 "a\"]; \\N&lt;%s\t.cpp"
Result<Graph> oddly_placed(const Stream& stream, DeviceSpan<Word> words) {
  return Graph::record(stream, [&] { return stream.fill(words, 0); });
}
}  // namespace
