#pragma once

#include <cufftXt.h>

#include "bench.hpp"

namespace bench {

/// A plan as a careful programmer makes it: once, with its own work area.
class RawPlan {
 public:
  /// With a `stride`, each transform is a column of a matrix of that many.
  RawPlan(cudaStream_t stream, std::vector<int> shape, int batch, cufftType type, int stride = 0) {
    int* const embedding = stride != 0 ? shape.data() : nullptr;
    ok(cufftPlanMany(&handle_, static_cast<int>(shape.size()), shape.data(), embedding, stride, 1, embedding, stride, 1,
                     type, batch));
    ok(cufftSetStream(handle_, stream));
  }
  /// Complex, in any precision.
  RawPlan(cudaStream_t stream, long long length, long long batch, cudaDataType type) {
    std::size_t work = 0;
    ok(cufftCreate(&handle_));
    ok(cufftXtMakePlanMany(handle_, 1, &length, nullptr, 1, 0, type, nullptr, 1, 0, type, batch, &work, type));
    ok(cufftSetStream(handle_, stream));
  }
  RawPlan(const RawPlan&) = delete;
  RawPlan& operator=(const RawPlan&) = delete;
  ~RawPlan() { cufftDestroy(handle_); }
  operator cufftHandle() const { return handle_; }

 private:
  cufftHandle handle_ = 0;
};

}  // namespace bench
