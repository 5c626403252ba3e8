// What needs nvcc: launches from a .cu file, variables, for_each and mdspan parameters.
#include <gpuok/runtime/for_each.cuh>
#include <gpuok/runtime/mdspan.hpp>

#include "device_code.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

using Words = std::vector<Word>;

namespace {
__constant__ Word table[2][2];
}

const void* test::table_symbol() { return table; }

__global__ void test::read_table(Word* four) { four[threadIdx.x] = table[threadIdx.x / 2][threadIdx.x % 2]; }

__global__ void test::transpose(AnyMatrix from, TwoColumns to) {
  for (int row = 0; row < to.extent(0); ++row) {
    for (int col = 0; col < 2; ++col) to(row, col) = from(col, row);
  }
}

void (*const test::each_add_index)(std::size_t, AddIndex, KernelSpan<Word>) = detail::each<AddIndex, KernelSpan<Word>>;

Result<> test::add_indices(const Stream& stream, DeviceSpan<Word> words) {
  return for_each(stream, words.size(), AddIndex{1}, words);
}

TEST_CASE("a variable in device code is a view, and is ordered where it is named") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  const DeviceSpan<Word> view = must(device_variable(a.device(), table));
  auto out = must(b.zeros<Word>(4));
  must(b.launch(read_table, {1, 4}, out, also_reads(view)));
  auto busy = keep_busy(a);
  must(a.fill(device_variable(a.device(), table), 8));
  must(b.launch(read_table, {1, 4}, out, also_reads(view)));
  busy.reset();
  CHECK(contents(b, out) == Words(4, 8));

  fails(a.copy(Words(5), view), ErrorKind::shape_mismatch);
  Word ordinary = 0;
  fails(device_variable(a.device(), ordinary), ErrorKind::invalid_argument, "__constant__ variable");
  must(check_last_error("after the refusal"));
}

TEST_CASE("in a graph, kernels keep their order with copies to variables that they do not name") {
  const Stream stream = new_stream();
  auto out = must(stream.zeros<Word>(8));
  const Graph graph = must(Graph::record(stream, [&]() -> Result<> {
    for (const Word base : {0U, 4U}) {
      GPUOK_TRY(stream.copy(Words{base, base + 1, base + 2, base + 3}, device_variable(stream.device(), table)));
      GPUOK_TRY(stream.launch(read_table, {1, 4}, out.slice(base, 4)));
    }
    return {};
  }));
  must(graph.launch(stream));
  CHECK(contents(stream, out) == Words{0, 1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("for_each visits each index once") {
  const Stream stream = new_stream();
  auto words = must(stream.filled<Word>(1001, 1));
  must(for_each(stream, 1000, AddIndex{2}, words));
  must(for_each(stream, 0, AddIndex{2}, words));
  const Words values = contents(stream, words);
  CHECK(Words{values[0], values[1], values[999], values[1000]} == Words{1, 3, 1999, 1});
  const Result<> negative = for_each(stream, -1, AddIndex{2}, words);
  fails(negative, ErrorKind::invalid_launch);
  CHECK(negative.error().where().line() == __LINE__ - 2);
}

TEST_CASE("one for_each serves every device, and a recording") {
  for (int device = 0; device < device_count(); ++device) {
    const Stream stream = new_stream(device);
    auto words = must(stream.zeros<Word>(3));
    must(add_indices(stream, words));
    must(must(Graph::record(stream, [&] { return add_indices(stream, words); })).launch(stream));
    CHECK(contents(stream, words) == Words{0, 2, 4});
  }
}

TEST_CASE("a view becomes an mdspan of a type that can describe it") {
  const Stream stream = new_stream();
  const auto from = must(stream.upload({1U, 2U, 3U, 4U, 5U, 6U}));
  auto to = must(stream.zeros<Word>(80'000));
  const auto run = [&](const auto& source, const auto& target) {
    return stream.launch(transpose, {1, 1}, source, target);
  };
  must(run(row_major(from, 2, 3), row_major(to.slice(0, 6), 3, 2)));
  must(run(col_major(from, 2, 3), row_major(to.slice(6, 6), 3, 2)));
  CHECK(contents(stream, to.slice(0, 12)) == Words{1, 4, 2, 5, 3, 6, 1, 2, 3, 4, 5, 6});
  fails(run(row_major(from, 2, 3), row_major(to.slice(0, 6), 2, 3)), ErrorKind::shape_mismatch, "argument 2");
  fails(run(row_major(from, 2, 3), col_major(to.slice(0, 6), 3, 2)), ErrorKind::shape_mismatch, "argument 2");
  fails(run(row_major(from, 2, 3), row_major(to, 40'000, 2)), ErrorKind::overflow, "argument 2");

  const auto seen = [](cudaStream_t, KernelMatrix<const Word> matrix) {
    CHECK(std::pair(to_mdspan(matrix).extent(1), to_mdspan(matrix).stride(1)) == std::pair(3UL, 2UL));
  };
  must(stream.enqueue(unsafe, seen, col_major(from, 2, 3)));
  const cuda::std::mdspan<const Word, cuda::std::dextents<int, 2>, cuda::std::layout_left> theirs(
      must(from.view().data(unsafe)), 2, 3);
  CHECK(contents(stream, borrow(unsafe, stream, theirs)) == Words{1, 3, 5, 2, 4, 6});
}
