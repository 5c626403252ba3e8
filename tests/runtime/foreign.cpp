// Memory that other code owns.
#include <atomic>
#include <gpuok/runtime/dlpack.hpp>
#include <thread>

#include "support/kernels.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

using Words = std::vector<Word>;

namespace {

std::shared_ptr<Word> raw_words(const Words& values) {
  void* memory = nullptr;
  must(check(cudaMalloc(&memory, values.size() * sizeof(Word))));
  must(check(cudaMemcpy(memory, values.data(), values.size() * sizeof(Word), cudaMemcpyDefault)));
  must(check(cudaDeviceSynchronize()));
  return {static_cast<Word*>(memory), cudaFree};
}

/// Another library's 2x3 tensor.
struct Tensor {
  std::shared_ptr<Word> memory = raw_words({9, 1, 2, 3, 4, 5, 6});
  std::array<std::int64_t, 2> shape{2, 3};
  std::array<std::int64_t, 2> strides{3, 1};
  std::atomic<int> deleted{0};
  DLManagedTensorVersioned managed{
      {1, 0},
      this,
      [](DLManagedTensorVersioned* self) { ++static_cast<Tensor*>(self->manager_ctx)->deleted; },
      0,
      {memory.get(), {kDLCUDA, 0}, 2, {kDLUInt, 32, 1}, shape.data(), strides.data(), sizeof(Word)}};

  void await_deletion() const {
    for (int naps = 0; naps < 5000 && deleted == 0; ++naps) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    CHECK(deleted == 1);
  }
};

}  // namespace

TEST_CASE("a borrow follows the lender's earlier work, and the lender follows the borrow") {
  const Stream lender = new_stream();
  const Stream other = new_stream();
  const auto raw = raw_words({1, 1});
  auto* const native = must(lender.native(unsafe));
  auto copy = must(other.zeros<Word>(2));
  must(other.launch(mix, {1, 2}, copy, copy, copy, 2, 0));

  auto busy = keep_busy(lender);
  must(check(cudaMemsetAsync(raw.get(), 0, sizeof(Word), native)));
  auto loan = must(borrow(unsafe, lender, raw.get(), 2));
  const auto view = loan.view();
  must(other.launch(mix, {1, 2}, loan, loan, loan, 2, 5));
  must(loan.close());
  fails(other.fill(view, 0), ErrorKind::expired);
  fails(other.fill(loan, 0), ErrorKind::expired);
  must(check(cudaMemcpyAsync(must(copy.view().data(unsafe)), raw.get(), 8, cudaMemcpyDefault, native)));
  busy.reset();
  CHECK(contents(lender, copy) == Words{5, 9});
}

TEST_CASE("two borrows of one allocation share their tracking") {
  const Stream a = new_stream();
  const Stream b = new_stream();
  const auto raw = raw_words({1, 2, 3, 4});
  auto whole = must(borrow(unsafe, a, raw.get(), 4));
  auto tail = must(borrow<const Word>(unsafe, b, raw.get() + 2, 2));
  fails(a.copy(tail, whole.view().slice(1, 2)), ErrorKind::overlap);
  auto seen = must(b.uninit<Word>(2));
  auto busy = keep_busy(a);
  must(a.fill(whole, 7));
  must(b.copy(tail, seen));
  busy.reset();
  CHECK(contents(b, seen) == Words{7, 7});
}

TEST_CASE("pinned and managed memory can be borrowed, and nothing else") {
  const Stream stream = new_stream();
  void* pinned = nullptr;
  void* managed = nullptr;
  must(check(cudaMallocHost(&pinned, 8)));
  must(check(cudaMallocManaged(&managed, 8)));
  {
    auto first = must(borrow(unsafe, stream, static_cast<Word*>(pinned), 2));
    auto second = must(borrow(unsafe, stream, static_cast<Word*>(managed), 2));
    must(stream.copy(Words{3, 4}, first));
    must(stream.copy(first, second));
    must(stream.prefetch_to_host(second));
  }
  must(stream.synchronize());
  CHECK(static_cast<Word*>(managed)[1] == 4);
  must(check(cudaFree(managed)));
  must(check(cudaFreeHost(pinned)));

  Words ordinary(4);
  const auto raw = raw_words(ordinary);
  fails(borrow(unsafe, stream, ordinary.data(), 4), ErrorKind::invalid_argument, "not to device, pinned or managed");
  fails(borrow<Word>(unsafe, stream, nullptr, 1), ErrorKind::invalid_argument);
  fails(borrow(unsafe, stream, raw.get() + 1, 4), ErrorKind::out_of_range,
        "16 bytes, but the allocation ends after 12");
  fails(borrow(unsafe, stream, raw.get(), SIZE_MAX / 2), ErrorKind::overflow);
  fails(borrow(unsafe, stream, reinterpret_cast<double*>(raw.get() + 1), 1), ErrorKind::misaligned);
  must(stream.fill(borrow<Word>(unsafe, stream, nullptr, 0), 1));
  if (device_count() > 1) fails(borrow(unsafe, new_stream(1), raw.get(), 1), ErrorKind::wrong_device);
}

TEST_CASE("a graph cannot outlast a borrow that it uses") {
  const Stream stream = new_stream();
  const auto raw = raw_words({1});
  auto loan = must(borrow(unsafe, stream, raw.get(), 1));
  const Graph graph = must(Graph::record(stream, [&] { return stream.fill(loan, 2); }));
  must(graph.launch(stream));
  CHECK(contents(stream, loan) == Words{2});
  must(loan.close());
  const auto again = must(borrow(unsafe, stream, raw.get(), 1));
  fails(graph.launch(stream), ErrorKind::expired, "foreign memory in the graph");
  fails(Graph::record(stream, [&] { return stream.fill(borrow(unsafe, stream, raw.get(), 1), 3); }),
        ErrorKind::expired);
}

TEST_CASE("a DLPack tensor is deleted once, after its last use") {
  const Stream stream = new_stream();
  const Stream other = new_stream();
  Tensor tensor;
  auto flat = must(from_dlpack<Word>(unsafe, stream, &tensor.managed));
  auto copy = must(other.uninit<Word>(6));
  Graph graph = must(Graph::record(other, [&] { return other.copy(flat, copy); }));
  must(flat.close());
  auto busy = keep_busy(other);
  must(graph.launch(other));
  must(graph.close());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(tensor.deleted == 0);
  busy.reset();
  CHECK(contents(other, copy) == Words{1, 2, 3, 4, 5, 6});
  tensor.await_deletion();
}

TEST_CASE("a DLPack tensor of another type or layout stays the caller's") {
  const Stream stream = new_stream();
  Tensor tensor;
  const auto flat = [&] { return from_dlpack<Word>(unsafe, stream, &tensor.managed); };
  const auto matrix = [&] { return matrix_from_dlpack<const Word>(unsafe, stream, &tensor.managed); };
  fails(from_dlpack<float>(unsafe, stream, &tensor.managed), ErrorKind::invalid_argument, "type code 1");
  fails(from_dlpack<float>(unsafe, stream, nullptr), ErrorKind::invalid_argument, "null");
  tensor.strides = {1, 2};
  fails(flat(), ErrorKind::unsupported, "axis 1 has stride 2, not 1");
  for (const std::array<std::int64_t, 2> strides : {std::array{0L, 1L}, {2, 1}, {-3, 1}, {6, 2}}) {
    tensor.strides = strides;
    fails(matrix(), ErrorKind::unsupported, "neither the rows nor the columns of the 2x3 matrix");
  }
  tensor.strides = {4, 1};
  fails(matrix(), ErrorKind::out_of_range);
  tensor.shape[0] = -2;
  fails(flat(), ErrorKind::invalid_argument, "an extent is -2");
  tensor.shape[0] = 2;
  tensor.strides = {1, 2};
  tensor.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  fails(flat(), ErrorKind::invalid_argument, "read-only");
  CHECK(tensor.deleted == 0);
  CHECK(contents(stream, matrix()) == Words{1, 3, 5, 2, 4, 6});
  tensor.await_deletion();
}

TEST_CASE("an exported owner lasts until the consumer's queued work is done") {
  const Stream producer = new_stream();
  const Stream consumer = new_stream();
  auto seen = must(PinnedBuffer<Word>::create(1));
  auto* const landing = must(seen.view().data(unsafe));
  auto matrix = must(producer.zeros<Word>(2, 20));
  must(producer.fill(matrix, 6));
  DLManagedTensorVersioned* const managed = must(to_dlpack(unsafe, consumer, std::move(matrix)));
  const DLTensor& tensor = managed->dl_tensor;
  CHECK(std::vector<std::int64_t>{tensor.ndim, tensor.shape[0], tensor.shape[1], tensor.strides[0],
                                  tensor.strides[1]} == std::vector<std::int64_t>{2, 2, 20, 20, 1});
  auto busy = keep_busy(consumer);
  must(check(cudaMemcpyAsync(landing, tensor.data, 4, cudaMemcpyDefault, must(consumer.native(unsafe)))));
  managed->deleter(managed);
  const auto next = must(producer.zeros<Word>(40));
  busy.reset();
  must(consumer.synchronize());
  CHECK(must(seen.read())[0] == 6);

  auto* const vector = must(to_dlpack(unsafe, consumer, must(producer.upload({1.F, 2.F}))));
  CHECK(std::tuple(vector->dl_tensor.ndim, vector->dl_tensor.shape[0], vector->dl_tensor.dtype.code) ==
        std::tuple(1, 2, kDLFloat));
  vector->deleter(vector);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  fails(to_dlpack(unsafe, consumer, std::move(matrix)), ErrorKind::expired);
}
