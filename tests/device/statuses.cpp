#include <cuda_runtime_api.h>

#include <algorithm>
#include <set>

#include "device/status.hpp"
#include "support/testing.hpp"

using namespace gpuok;

TEST_CASE("the sticky statuses, and no ordinary one, are fatal") {
  std::set<int> fatal;
  std::set<int> all;
  for (const device::Status& status : device::cuda_statuses()) {
    CHECK(all.insert(status.code).second);
    if (status.kind == ErrorKind::device_fault) fatal.insert(status.code);
  }
  CHECK(fatal == std::set{53, 214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911});
}

TEST_CASE("the table has every status that the runtime knows, under its name") {
  SKIP_UNLESS(!test::on_simulator(), "needs the real runtime");
  const std::span<const device::Status> table = device::cuda_statuses();
  for (int code = 1; code < 1000; ++code) {
    const std::string_view name = cudaGetErrorName(static_cast<cudaError_t>(code));
    const auto row = std::ranges::find(table, code, &device::Status::code);
    if (name.starts_with("cudaError")) CHECK((row != table.end() ? row->name : "none") == name);
  }
}
