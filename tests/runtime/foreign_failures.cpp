// Foreign memory, with each vendor call and host allocation failed in turn.
#include "support/failures.hpp"

#include <gpuok/runtime/dlpack.hpp>

#include "support/kernels.hpp"

using namespace gpuok;
using namespace test;

TEST_CASE("every call of a borrow may fail") {
  const Stream lender = new_stream();
  const Stream other = new_stream();
  void* memory = nullptr;
  must(check(cudaMalloc(&memory, 2 * sizeof(Word))));
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(loan, borrow(unsafe, lender, static_cast<Word*>(memory), 2));
    GPUOK_LET(half, borrow(unsafe, other, static_cast<Word*>(memory) + 1, 1));
    GPUOK_TRY(other.fill(loan, 3));
    GPUOK_LET(value, lender.download_value(half));
    CHECK(value == 3);
    return loan.close();
  });
  must(check(cudaFree(memory)));
}

TEST_CASE("every call of an exchange through DLPack may fail") {
  const Stream stream = new_stream();
  auto memory = must(stream.filled<Word>(4, 7));
  // Static, because the library looks for a deleter on a thread of its own.
  static std::int64_t length = 4;
  static DLManagedTensorVersioned lent{
      {1, 0},
      nullptr,
      nullptr,
      0,
      {must(memory.view().data(unsafe)), {kDLCUDA, 0}, 1, {kDLUInt, 32, 1}, &length, nullptr, 0}};
  fail_every_call([&]() -> Result<> {
    GPUOK_LET(imported, from_dlpack<Word>(unsafe, stream, &lent));
    GPUOK_LET(copy, stream.clone(imported));
    GPUOK_LET(value, stream.download_value(copy, 3));
    CHECK(value == 7);
    return to_dlpack(unsafe, stream, std::move(copy)).map([](auto* tensor) { tensor->deleter(tensor); });
  });
}
