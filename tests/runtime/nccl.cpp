#include <thread>

#include "support/testing.hpp"

#ifdef WITH_NCCL
#include <nccl.h>

using namespace gpuok;
using namespace test;

TEST_CASE("an NCCL all-reduce over every GPU is ordered like any operation") {
  const int count = device_count();
  std::vector<ncclComm_t> ranks(count);
  REQUIRE(ncclCommInitAll(ranks.data(), count, nullptr) == ncclSuccess);
  // A thread for each GPU, because a group would queue its work only at its end, outside `enqueue`.
  std::vector<std::jthread> threads;
  for (int rank = 0; rank < count; ++rank) {
    threads.emplace_back([&, rank] {
      const Stream compute = new_stream(rank);
      const Stream network = new_stream(rank);
      const auto mine = must(compute.filled(1'000'000, static_cast<float>(rank + 1)));
      auto sums = must(network.uninit<float>(mine.size()));
      const auto reduce = [&](cudaStream_t native, KernelSpan<const float> in, KernelSpan<float> out) {
        return ncclAllReduce(in.data(), out.data(), in.size(), ncclFloat, ncclSum, ranks[rank], native);
      };
      must(network.enqueue(unsafe, reduce, mine, sums));
      CHECK(contents(compute, sums) == std::vector(mine.size(), static_cast<float>(count * (count + 1)) / 2));
      fails(network.enqueue(unsafe, [&](cudaStream_t) { return ncclCommCount(nullptr, nullptr); }), ErrorKind::foreign,
            "status 4");
    });
  }
  threads.clear();
  for (auto* const rank : ranks) CHECK(ncclCommDestroy(rank) == ncclSuccess);
}
#else
TEST_CASE("an NCCL all-reduce over every GPU is ordered like any operation") { test::skip("NCCL is not installed"); }
#endif
