#pragma once

// What a kernel sees of gpuok. NVRTC compiles this header too, so it includes nothing.

#ifdef __CUDACC__
#define GPUOK_HOST_DEVICE __host__ __device__
#else
#define GPUOK_HOST_DEVICE
#endif

namespace gpuok {
namespace detail {

using Size = decltype(sizeof 0);

GPUOK_HOST_DEVICE inline void trap_unless(bool condition) {
#ifdef __CUDA_ARCH__
  if (!condition) __trap();
#else
  if (!condition) __builtin_trap();
#endif
}

}  // namespace detail

/// In a kernel that is launched with `early_start`, waits until it may touch memory. In any other it does nothing.
GPUOK_HOST_DEVICE inline void await_earlier_work() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// A kernel parameter that receives a span with its size. `const T` declares a read, and `T` a write.
template <class T>
class KernelSpan {
 public:
  GPUOK_HOST_DEVICE KernelSpan(T* data, detail::Size size) : data_(data), size_(size) {}

  [[nodiscard]] GPUOK_HOST_DEVICE detail::Size size() const { return size_; }
  [[nodiscard]] GPUOK_HOST_DEVICE T* data() const { return data_; }
  [[nodiscard]] GPUOK_HOST_DEVICE T* begin() const { return data_; }
  [[nodiscard]] GPUOK_HOST_DEVICE T* end() const { return data_ + size_; }
  /// Unchecked.
  GPUOK_HOST_DEVICE T& operator[](detail::Size index) const { return data_[index]; }
  /// Past the end, the kernel stops with a `device_fault` instead of touching other memory.
  [[nodiscard]] GPUOK_HOST_DEVICE T& at(detail::Size index) const {
    detail::trap_unless(index < size_);
    return data_[index];
  }

 private:
  T* data_;
  detail::Size size_;
};

/// A kernel parameter that receives a matrix in any layout, or a strided vector as one column.
template <class T>
class KernelMatrix {
 public:
  GPUOK_HOST_DEVICE KernelMatrix(T* data, detail::Size rows, detail::Size cols, detail::Size row_stride,
                                 detail::Size col_stride)
      : data_(data), rows_(rows), cols_(cols), row_stride_(row_stride), col_stride_(col_stride) {}

  [[nodiscard]] GPUOK_HOST_DEVICE detail::Size rows() const { return rows_; }
  [[nodiscard]] GPUOK_HOST_DEVICE detail::Size cols() const { return cols_; }
  [[nodiscard]] GPUOK_HOST_DEVICE detail::Size row_stride() const { return row_stride_; }
  [[nodiscard]] GPUOK_HOST_DEVICE detail::Size col_stride() const { return col_stride_; }
  [[nodiscard]] GPUOK_HOST_DEVICE T* data() const { return data_; }
  /// Unchecked.
  GPUOK_HOST_DEVICE T& operator()(detail::Size row, detail::Size col) const {
    return data_[row * row_stride_ + col * col_stride_];
  }
  /// Outside the matrix, the kernel stops with a `device_fault` instead of touching other memory.
  [[nodiscard]] GPUOK_HOST_DEVICE T& at(detail::Size row, detail::Size col) const {
    detail::trap_unless(row < rows_ && col < cols_);
    return (*this)(row, col);
  }

 private:
  T* data_;
  detail::Size rows_;
  detail::Size cols_;
  detail::Size row_stride_;
  detail::Size col_stride_;
};

}  // namespace gpuok
