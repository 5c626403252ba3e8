#pragma once

#include <driver_types.h>

#include <cstddef>
#include <initializer_list>
#include <utility>

#include "gpuok/device/device.hpp"
#include "gpuok/memory/buffer.hpp"
#include "gpuok/memory/copy.hpp"
#include "gpuok/memory/host_buffer.hpp"
#include "gpuok/memory/matrix.hpp"
#include "gpuok/runtime/callback.hpp"
#include "gpuok/runtime/enqueue.hpp"
#include "gpuok/runtime/event.hpp"
#include "gpuok/runtime/launch.hpp"
#include "gpuok/runtime/pending.hpp"

namespace gpuok {

template <class... Parameters>
class Kernel;

struct StreamOptions {
  /// Blocks of a stream with a higher priority are scheduled first. Values past the device's highest mean that one.
  int priority = 0;
};

/// A queue of work on one device. Calls return once the work is queued, unless they say that they wait. Work that
/// touches the same memory runs in the order of the calls, whichever streams they use. The const members may be called
/// from several threads. Any of them fails with `expired` for a dead operand, and with `device_fault` after a fault.
class Stream {
 public:
  static Result<Stream> create(const Result<Device>& device = Device::best(), const StreamOptions& options = {},
                               Where where = Where::current()) noexcept;
  /// Wraps a stream of that device, or the default stream (null), which must outlive this and all made from it.
  static Result<Stream> borrow(Unsafe tag, Device device, cudaStream_t native, Where where = Where::current()) noexcept;

  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&&) noexcept = default;

  Result<Device> device(Where where = Where::current()) const noexcept;

  // Allocation. Each fails with `overflow` or `out_of_memory`.

  /// Elements with unspecified values.
  template <Element T>
  Result<DeviceBuffer<T>> uninit(std::size_t count, Where where = Where::current()) const noexcept {
    return detail::make_buffer<T>({"allocate", where}, ref_, count);
  }
  template <Element T>
  Result<DeviceMatrix<T>> uninit(std::size_t rows, std::size_t cols, Where where = Where::current()) const noexcept {
    return detail::make_matrix<T>({"allocate", where}, ref_, rows, cols);
  }
  /// Elements whose bytes are all zero.
  template <Element T>
  Result<DeviceBuffer<T>> zeros(std::size_t count, Where where = Where::current()) const noexcept {
    return fill_new({"zeros", where}, uninit<T>(count, where), nullptr);
  }
  template <Element T>
  Result<DeviceMatrix<T>> zeros(std::size_t rows, std::size_t cols, Where where = Where::current()) const noexcept {
    return fill_new({"zeros", where}, uninit<T>(rows, cols, where), nullptr);
  }
  template <Element T>
  Result<DeviceBuffer<T>> filled(std::size_t count, const T& value, Where where = Where::current()) const noexcept {
    return fill_new({"filled", where}, uninit<T>(count, where), &value);
  }

  /// A copy of ordinary memory: a `DeviceBuffer` of a range, a `DeviceMatrix` of a matrix. The source is free on
  /// return.
  template <class X>
    requires(HostRange<X> || HostMatrixOperand<X>)
  auto upload(X&& source, Where where = Where::current()) const noexcept {
    return copy_new({"upload", where}, source);
  }
  template <Element T>
  Result<DeviceBuffer<T>> upload(std::initializer_list<T> values, Where where = Where::current()) const noexcept {
    return copy_new({"upload", where}, values);
  }
  /// A copy, on this stream's device, of a buffer, vector or row-major matrix that lives anywhere the GPU can reach.
  template <DeviceOperand X>
  auto clone(X&& source, Where where = Where::current()) const noexcept {
    return copy_new({"clone", where}, source);
  }
  /// Moves the buffer to new memory of that size on this stream's device, which expires its views. New elements are
  /// zero. On failure the buffer is as it was.
  template <Element T>
  Result<> resize(DeviceBuffer<T>& buffer, std::size_t count, Where where = Where::current()) const noexcept {
    const detail::Call call{"resize", where};
    GPUOK_LET(resized, detail::make_buffer<T>(call, ref_, count));
    GPUOK_TRY(detail::copy_and_pad(call, ref_, buffer.view().layout(), resized.view().layout()));
    buffer = std::move(resized);
    return {};
  }

  // Copies and fills.

  /// Copies between any two kinds of memory, devices included. Fails with `shape_mismatch` or `overlap`. It has
  /// finished with ordinary memory on return, for which it may wait; other copies return at once.
  template <CopyOperand From, CopyOperand To>
  Result<> copy(From&& from, To&& to, Where where = Where::current()) const noexcept {
    static_assert(Writable<To>, "the destination of a copy is const");
    static_assert(SameElement<ElementOf<From>, ElementOf<To>>, "a copy does not convert element types");
    static_assert(DeviceOperand<From> || DeviceOperand<To>, "both sides are ordinary memory: use std::ranges::copy");
    static_assert(detail::TwoDimensional<From> == detail::TwoDimensional<To>,
                  "only one side is a matrix: give the other a layout with row_major or col_major");
    return detail::with_views(
        [&](auto&& source, auto&& target) {
          return detail::copy({"copy", where}, ref_, detail::layout_of(source), detail::layout_of(target));
        },
        from, to);
  }

  template <DeviceOperand X>
  Result<> fill(X&& to, const ValueOf<X>& value, Where where = Where::current()) const noexcept {
    static_assert(Writable<X>, "the destination of a fill is const");
    return detail::with_views(
        [&](const auto& view) { return detail::fill({"fill", where}, ref_, view.layout(), &value); }, to);
  }

  /// Waits, and returns the elements; those of a matrix row by row, whatever its layout.
  template <DeviceOperand X>
  Result<HostBuffer<ValueOf<X>>> download(X&& source, Where where = Where::current()) const noexcept {
    const auto run = [&](const auto& view) -> Result<HostBuffer<ValueOf<X>>> {
      GPUOK_LET(values, HostBuffer<ValueOf<X>>::uninit(view.size(), where));
      GPUOK_TRY(detail::download({"download", where}, ref_, view.layout(), values.data()));
      return values;
    };
    return detail::with_views(run, source);
  }
  /// Waits, and returns one element, or `out_of_range`.
  template <VectorOperand X>
  Result<ValueOf<X>> download_value(X&& source, std::size_t index = 0, Where where = Where::current()) const noexcept {
    const detail::Call call{"download_value", where};
    GPUOK_LET(element,
              detail::with_views([&](const auto& view) { return view.layout().block(call, 0, index, 1, 1); }, source));
    alignas(ValueOf<X>) std::array<std::byte, sizeof(ValueOf<X>)> value{};
    GPUOK_TRY(detail::download(call, ref_, element, value.data()));
    return *std::launder(reinterpret_cast<ValueOf<X>*>(value.data()));
  }
  /// Starts a download and returns at once. Later work may overwrite the source.
  template <VectorOperand X>
  Result<Pending<ValueOf<X>>> download_async(X&& source, Where where = Where::current()) const noexcept {
    const auto start = [&](const auto& view) {
      return detail::Arrival::start({"download_async", where}, ref_, view.layout());
    };
    GPUOK_LET(arrival, detail::with_views(start, source));
    return Pending<ValueOf<X>>(std::move(arrival));
  }

  /// Moves managed memory to this stream's device ahead of its use. Any other memory is `invalid_argument`.
  template <SpanOperand X>
  Result<> prefetch(X&& managed, Where where = Where::current()) const noexcept {
    return prefetch_to(false, managed, where);
  }
  template <SpanOperand X>
  Result<> prefetch_to_host(X&& managed, Where where = Where::current()) const noexcept {
    return prefetch_to(true, managed, where);
  }

  // Kernels and foreign code.

  /// Launches a kernel with arguments that are checked against its signature: a `const T*` parameter reads the view
  /// that it is given, and a `T*` writes it. Fails with `invalid_launch`, naming the limit, or `overflow` for an
  /// integer that does not fit its parameter.
  template <class... P, class... A>
  Result<> launch(void (*kernel)(P...), const Grid& grid, A&&... arguments) const noexcept {
    return detail::Signature<P...>::launch(ref_, {reinterpret_cast<const void*>(kernel)}, grid, arguments...);
  }
  template <class... P, class... A>
  Result<> launch(const Kernel<P...>& kernel, const Grid& grid, A&&... arguments) const noexcept {
    const auto& [module, function] = kernel.compiled_;
    return detail::Signature<P...>::launch(ref_, {function, &module}, grid, arguments...);
  }

  /// Calls `function(cudaStream_t, operands...)` now, with each operand as a `KernelSpan` or `KernelMatrix`, and tracks
  /// what it queues on that stream as reading the const operands and writing the others. It may return nothing, a
  /// `Result<>`, or a status whose 0 is success; an exception becomes a `foreign` error. It must not wait for another
  /// thread that uses this stream or the operands.
  template <class Function, DeviceOperand... X>
  Result<> enqueue(detail::UnsafeAt tag, Function&& function, X&&... operands) const noexcept {
    return detail::with_views(
        [&](const auto&... views) { return detail::enqueue_views({"enqueue", tag.where}, ref_, function, views...); },
        operands...);
  }
  /// Inside the function given to `enqueue`: memory from the pool that lasts until the queued work is done.
  Result<void*> scratch(Unsafe tag, std::size_t bytes, Where where = Where::current()) const noexcept;

  // Waiting.

  /// Waits for all work queued so far, and for its callbacks.
  Result<> synchronize(Where where = Where::current()) const noexcept;
  /// Whether all work queued so far is done. Does not wait.
  Result<bool> is_ready(Where where = Where::current()) const noexcept;
  Result<Event> record(Where where = Where::current()) const noexcept { return Event::record({"record", where}, ref_); }
  /// Makes later work wait for the event. The host does not.
  Result<> wait(const Event& event, Where where = Where::current()) const noexcept;
  /// Makes later work wait for all that the other stream has been given so far.
  Result<> wait(const Stream& other, Where where = Where::current()) const noexcept;

  /// Calls `function(const Result<>&)` once the work queued so far is done or has faulted. Callbacks run one at a time
  /// on a thread of the library's, may call anything, and must not throw. Later work does not wait for them.
  template <std::invocable<const Result<>&> Function>
  Result<> on_complete(Function function, Where where = Where::current()) const {
    return detail::call_back({"on_complete", where}, ref_, detail::new_callback(std::move(function)));
  }

  // Leaving.

  /// CUDA's handle, which stays this object's. What is queued on it directly is not tracked: prefer `enqueue`.
  Result<cudaStream_t> native(Unsafe tag, Where where = Where::current()) const noexcept;
  /// Gives the stream to the caller, who destroys it once all that was made from it is gone.
  Result<cudaStream_t> release(Unsafe tag, Where where = Where::current()) && noexcept;
  /// Gives a buffer's memory to the caller, who may use it in this stream's order and frees it with `cudaFreeAsync` or
  /// `cudaFree`. Fails with `borrowed` if a graph holds it; the buffer is then as it was.
  template <Element T>
  Result<T*> release(Unsafe /*tag*/, DeviceBuffer<T>&& buffer, Where where = Where::current()) const& noexcept {
    const detail::Access whole = buffer.view().access(detail::Mode::write, "the buffer");
    GPUOK_TRY(detail::disown({"release", where}, ref_, whole));
    const detail::Lease ending = std::move(buffer).take_lease();
    return reinterpret_cast<T*>(whole.place.address);
  }
  /// Drops the stream as the destructor would, without waiting, and returns any error. Its work goes on.
  Result<> close(Where where = Where::current()) noexcept { return ref_.close({"close", where}); }

  [[nodiscard]] const detail::StreamRef& ref() const noexcept { return ref_; }

 private:
  explicit Stream(detail::StreamRef ref) noexcept : ref_(std::move(ref)) {}

  template <class Owner>
  Result<Owner> fill_new(const detail::Call& call, Result<Owner> made, const void* value) const noexcept {
    if (made) GPUOK_TRY(detail::fill(call, ref_, made->view().layout(), value));
    return made;
  }

  template <class X, class T = ValueOf<X>,
            class Owner = std::conditional_t<detail::TwoDimensional<X>, DeviceMatrix<T>, DeviceBuffer<T>>>
  Result<Owner> copy_new(const detail::Call& call, X& source) const noexcept {
    GPUOK_LET(from, detail::with_views([](auto&& view) -> Result<detail::Layout> { return detail::layout_of(view); },
                                       source));
    Result<Owner> made = [&] {
      if constexpr (detail::TwoDimensional<X>) {
        return detail::make_matrix<T>(call, ref_, from.rows, from.cols);
      } else {
        return detail::make_buffer<T>(call, ref_, from.cols);
      }
    }();
    if (made) GPUOK_TRY(detail::copy(call, ref_, from, made->view().layout()));
    return made;
  }

  template <class X>
  Result<> prefetch_to(bool host, X& managed, Where where) const noexcept {
    return detail::with_views(
        [&](const auto& view) {
          return detail::prefetch({"prefetch", where}, ref_, view.access(detail::Mode::read), host);
        },
        managed);
  }

  detail::StreamRef ref_;
};

}  // namespace gpuok
