#include "kernels.hpp"

namespace test {
namespace {

__device__ std::size_t first() { return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ std::size_t step() { return std::size_t{gridDim.x} * blockDim.x; }

__device__ void write_shape(Word* six) {
  const Word shape[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
  if (first() + blockIdx.y + blockIdx.z + threadIdx.y + threadIdx.z != 0) return;
  for (int i = 0; i < 6; ++i) six[i] = shape[i];
}

}  // namespace

__global__ void mix(const Word* a, const Word* b, Word* out, std::size_t count, Word salt) {
  gpuok::await_earlier_work();
  for (std::size_t i = first(); i < count; i += step()) out[i] = 3 * a[i] + b[i] + salt;
}

__global__ void blend(const float* a, const float* b, gpuok::KernelSpan<float> out, int salt) {
  if (salt % 4 == 0) __nanosleep(100'000);
  for (std::size_t i = first(); i < out.size(); i += step()) {
    out[i] = static_cast<float>((3 * static_cast<int>(a[i]) + static_cast<int>(b[i]) + salt) % 61);
  }
}

__global__ void poke(Word* data, std::size_t index, Word value) { data[index] = value; }

__global__ void poke_checked(gpuok::KernelSpan<Word> data, std::size_t index, Word value) { data.at(index) = value; }

__global__ void label(gpuok::KernelMatrix<Word> matrix) {
  for (std::size_t i = first(); i < matrix.rows() * matrix.cols(); i += step()) {
    matrix.at(i / matrix.cols(), i % matrix.cols()) = static_cast<Word>(100 * (i / matrix.cols()) + i % matrix.cols());
  }
}

__global__ void report_shape(Word* six) { write_shape(six); }

__global__ void __launch_bounds__(128) report_shape_bounded(Word* six) { write_shape(six); }

__global__ void reverse_in_shared(gpuok::KernelSpan<Word> data) {
  extern __shared__ Word shared[];
  for (std::size_t i = first(); i < data.size(); i += step()) shared[i] = data[i];
  __syncthreads();
  for (std::size_t i = first(); i < data.size(); i += step()) data[i] = shared[data.size() - 1 - i];
}

__global__ void set_pair(float2* pair, float2 value, double scale, signed char shift) {
  *pair = {static_cast<float>(scale * value.x + shift), static_cast<float>(scale * value.y)};
}

}  // namespace test
