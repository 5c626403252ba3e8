#pragma once

// Opt-in: exchanges memory with PyTorch, CuPy, JAX and others without copying. Needs DLPack 1.0 or newer.

#include <dlpack/dlpack.h>

#include <array>
#include <cstdint>
#include <new>
#include <span>

#include "gpuok/runtime/foreign.hpp"
#include "gpuok/runtime/parameter_code.hpp"

namespace gpuok {
namespace detail {

template <class T>
constexpr DLDataType dlpack_type() noexcept {
  constexpr bool complex = ComplexOf<T, float> || ComplexOf<T, double>;
  constexpr bool floating = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, __half>;
  static_assert(std::integral<T> || floating || complex || std::same_as<T, __nv_bfloat16>,
                "DLPack has no such element type");
  const DLDataTypeCode code = std::same_as<T, bool>     ? kDLBool
                              : std::signed_integral<T> ? kDLInt
                              : std::integral<T>        ? kDLUInt
                              : floating                ? kDLFloat
                              : complex                 ? kDLComplex
                                                        : kDLBfloat;
  return {static_cast<std::uint8_t>(code), 8 * sizeof(T), 1};
}

/// The first element, once the tensor is known to hold `T`s.
template <class T>
Result<const void*> dlpack_data(const Call& call, const DLManagedTensorVersioned* managed) noexcept {
  if (managed == nullptr) return call.fail(ErrorKind::invalid_argument, "the tensor is null");
  if (managed->version.major != DLPACK_MAJOR_VERSION)
    return call.fail(ErrorKind::unsupported, "the tensor is of DLPack version %u", managed->version.major);
  const DLTensor& tensor = managed->dl_tensor;
  const DLDataType wanted = dlpack_type<std::remove_const_t<T>>();
  if (tensor.dtype.code != wanted.code || tensor.dtype.bits != wanted.bits || tensor.dtype.lanes != 1) {
    return call.fail(ErrorKind::invalid_argument, "the tensor has type code %d with %d x %d bits, not code %d with %d",
                     tensor.dtype.code, tensor.dtype.lanes, tensor.dtype.bits, wanted.code, wanted.bits);
  }
  if (!std::is_const_v<T> && (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0)
    return call.fail(ErrorKind::invalid_argument, "the tensor is read-only: ask for const elements");
  return static_cast<const std::byte*>(tensor.data) + tensor.byte_offset;
}

template <class Owner>
Result<Owner> adopt_dlpack(const Call& call, const Stream& stream, DLManagedTensorVersioned* managed,
                           const Result<Layout>& layout) noexcept {
  if (!layout) return Failure(layout.error());
  const auto release = [](void* erased) {
    if (auto* const tensor = static_cast<DLManagedTensorVersioned*>(erased); tensor->deleter != nullptr)
      tensor->deleter(tensor);
  };
  GPUOK_LET(lease, borrow(call, stream.ref(), *layout, alignof(typename Owner::element_type), release, managed));
  return Owner(std::move(lease), *layout);
}

template <class Owner>
struct Exported {
  Owner owner;
  StreamRef stream;
  std::array<std::int64_t, 2> shape;
  std::array<std::int64_t, 2> strides;
  DLManagedTensorVersioned managed{};

  // A consumer calls this with its work still queued.
  static void release(DLManagedTensorVersioned* tensor) noexcept {
    const auto* const self = static_cast<Exported*>(tensor->manager_ctx);
    report_drop(share_with_foreign_work({"drop a DLPack tensor", {}}, self->stream,
                                        self->owner.view().layout().access(Mode::write)));
    delete self;
  }
};

}  // namespace detail

/// Takes over a contiguous row-major tensor of any rank, which is ready in this stream's order, as a flat buffer. Its
/// deleter is called, on a thread of the library's, once the buffer is gone and its uses are done. On failure the
/// tensor stays the caller's.
template <class T>
Result<ForeignBuffer<T>> from_dlpack(Unsafe /*tag*/, const Stream& stream, DLManagedTensorVersioned* managed,
                                     Where where = Where::current()) noexcept {
  const detail::Call call{"from_dlpack", where};
  GPUOK_LET(data, detail::dlpack_data<T>(call, managed));
  const DLTensor& tensor = managed->dl_tensor;
  return detail::adopt_dlpack<ForeignBuffer<T>>(
      call, stream, managed, detail::foreign_tensor(call, data, sizeof(T), tensor.ndim, tensor.shape, tensor.strides));
}

/// The same for a tensor of rank 2 whose rows or columns are contiguous.
template <class T>
Result<ForeignMatrix<T>> matrix_from_dlpack(Unsafe /*tag*/, const Stream& stream, DLManagedTensorVersioned* managed,
                                            Where where = Where::current()) noexcept {
  const detail::Call call{"matrix_from_dlpack", where};
  GPUOK_LET(data, detail::dlpack_data<T>(call, managed));
  const DLTensor& tensor = managed->dl_tensor;
  if (tensor.ndim != 2) return call.fail(ErrorKind::shape_mismatch, "the tensor has rank %d, not 2", tensor.ndim);
  const std::array<std::int64_t, 2> strides =
      tensor.strides != nullptr ? std::array{tensor.strides[0], tensor.strides[1]} : std::array{tensor.shape[1], 1L};
  return detail::adopt_dlpack<ForeignMatrix<T>>(
      call, stream, managed,
      detail::foreign_matrix(call, data, sizeof(T), {tensor.shape[0], tensor.shape[1]}, strides));
}

/// Gives a buffer or a matrix away as a tensor of rank 1 or 2, which the consumer may use in this stream's order until
/// it calls the deleter. On failure the owner is as it was.
template <class Owner, class T = typename Owner::element_type>
  requires(std::same_as<Owner, DeviceBuffer<T>> || std::same_as<Owner, DeviceMatrix<T>>)
Result<DLManagedTensorVersioned*> to_dlpack(Unsafe /*tag*/, const Stream& stream, Owner&& owner,
                                            Where where = Where::current()) noexcept {
  using Exported = detail::Exported<Owner>;
  const detail::Call call{"to_dlpack", where};
  const detail::Layout layout = owner.view().layout();
  GPUOK_TRY(detail::prepare_export(call, stream.ref(), layout.access(detail::Mode::write, "the owner")));
  GPUOK_LET(device, stream.device(where));
  const auto wide = [](std::size_t number) { return static_cast<std::int64_t>(number); };
  auto* const self = new (std::nothrow) Exported{
      std::forward<Owner>(owner), stream.ref(), {wide(layout.rows), wide(layout.cols)}, {wide(layout.row_stride), 1}};
  if (self == nullptr) return call.no_host_memory();
  constexpr int skipped = MatrixOperand<Owner> ? 0 : 1;
  self->managed = {{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                   self,
                   Exported::release,
                   0,
                   {layout.place.address,
                    {kDLCUDA, device.index()},
                    2 - skipped,
                    detail::dlpack_type<T>(),
                    &self->shape[skipped],
                    &self->strides[skipped],
                    0}};
  return &self->managed;
}

}  // namespace gpuok
