#include "support/failures.hpp"

#include "support/kernels.hpp"

using namespace gpuok;
using namespace test;

TEST_CASE("every call of a recording may fail") {
  const Stream stream = new_stream();
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(words, stream.uninit<Word>(70));
    const auto work = [&]() -> Result<> {
      for (Word i = 0; i < 70; i += 23) GPUOK_TRY(stream.fill(words.slice(i, 1), i));
      GPUOK_LET(temporary, stream.uninit<Word>(1 << 15));
      GPUOK_TRY(stream.copy(std::array<Word, 1>{5}, temporary.slice(0, 1)));
      return stream.launch(mix, {1, 1}, temporary.slice(0, 1), words.slice(69, 1), words.slice(0, 1), 1, 0);
    };
    GPUOK_LET(graph, Graph::record(stream, work));
    GPUOK_LET(text, graph.graphviz());
    CHECK(text[text.size() - 2] == '}');
    GPUOK_TRY(graph.launch(stream));
    GPUOK_TRY(graph.close());
    return stream.download_value(words).map([](Word value) { CHECK(value == 84); });
  });
}

TEST_CASE("every call of a recording that joins readers may fail") {
  constexpr Word readers = 66;
  const Stream stream = new_stream();
  auto copies = must(stream.uninit<Word>(2UL * readers));
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(words, stream.filled(2, Word{1}));
    const auto work = [&]() -> Result<> {
      for (std::size_t i = 0; i < readers; ++i) GPUOK_TRY(stream.copy(words, copies.slice(2 * i, 2)));
      GPUOK_TRY(stream.fill(words.slice(0, 1), 2));
      return stream.fill(words.slice(1, 1), 2);
    };
    GPUOK_LET(graph, Graph::record(stream, work));
    GPUOK_TRY(graph.launch(stream));
    return stream.download_value(copies, 1).map([](Word value) { CHECK(value == 1); });
  });
}

TEST_CASE("a warm launch of a graph is one call, with no allocation") {
  const Stream stream = new_stream();
  auto words = must(stream.zeros<Word>(1));
  const Graph graph = must(Graph::record(stream, [&] { return stream.fill(words, 1); }));
  must(graph.launch(stream));
  const std::size_t allocations = host_allocations();
  CHECK(sim::calls_of([&] { must(graph.launch(stream)); }) ==
        std::vector<std::string>{"cuCtxGetCurrent", "cudaGraphLaunch"});
  CHECK(host_allocations() == allocations);
}
