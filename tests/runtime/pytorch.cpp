// What pytorch.py loads.
#include <gpuok/gpuok.hpp>
#include <gpuok/runtime/dlpack.hpp>
#include <iostream>

using namespace gpuok;

namespace {

/// Works on a stream of its own, so only the tracking orders it with PyTorch's.
Result<DLManagedTensorVersioned*> stack(cudaStream_t theirs, DLManagedTensorVersioned* tensor) {
  GPUOK_LET(device, Device::get(0));
  GPUOK_LET(lender, Stream::borrow(unsafe, device, theirs));
  GPUOK_LET(stream, Stream::create(device));
  GPUOK_LET(in, matrix_from_dlpack<float>(unsafe, lender, tensor));
  const std::size_t rows = in.view().rows();
  GPUOK_LET(out, stream.uninit<float>(2 * rows, in.view().cols()));
  for (const std::size_t row : {std::size_t{0}, rows})
    GPUOK_TRY(stream.copy(in, out.view().block(row, 0, rows, out.cols())));
  GPUOK_TRY(stream.fill(in, -1));
  return to_dlpack(unsafe, lender, std::move(out));
}

}  // namespace

/// Returns two copies of the matrix, one above the other, and fills the original with -1.
extern "C" DLManagedTensorVersioned* stack_twice(cudaStream_t stream, DLManagedTensorVersioned* tensor) {
  const auto stacked = stack(stream, tensor);
  if (!stacked) std::cerr << stacked.error() << '\n';
  return stacked.value_or(nullptr);
}
