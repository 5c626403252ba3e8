// cuFFT. FFTW does the arithmetic, in double precision.
#include <cufftXt.h>
#include <fftw3.h>

#include <algorithm>
#include <array>
#include <limits>

#include "numbers.hpp"

namespace gpuok::sim {
namespace {

constexpr Vendor<cufftResult> cufft{.no_driver = CUFFT_INTERNAL_ERROR,
                                    .out_of_memory = CUFFT_ALLOC_FAILED,
                                    .bad_handle = CUFFT_INVALID_PLAN,
                                    .failed = CUFFT_EXEC_FAILED};

NumberType type_of(cudaDataType type) {
  switch (type) {
    case CUDA_R_16F:
    case CUDA_C_16F:
      return NumberType::of<__half>(type == CUDA_C_16F ? 2 : 1);
    case CUDA_R_16BF:
    case CUDA_C_16BF:
      return NumberType::of<__nv_bfloat16>(type == CUDA_C_16BF ? 2 : 1);
    case CUDA_R_32F:
    case CUDA_C_32F:
      return NumberType::of<float>(type == CUDA_C_32F ? 2 : 1);
    default:
      return NumberType::of<double>(type == CUDA_C_64F ? 2 : 1);
  }
}

using Extents = std::array<std::size_t, 3>;

/// The input or the output of a plan. Distances are in elements.
struct Side {
  NumberType type{};
  Extents extents{};
  Extents embedding{};
  std::size_t stride = 1;
  std::size_t distance = 0;
  std::size_t batch = 0;

  [[nodiscard]] std::byte* at(void* data, std::size_t item, std::size_t x, std::size_t y, std::size_t z) const {
    const std::size_t index = item * distance + ((x * embedding[1] + y) * embedding[2] + z) * stride;
    return static_cast<std::byte*>(data) + index * type.bytes();
  }

  void declare(void* data, bool write) const {
    const std::size_t bytes = type.bytes();
    const auto lines = [&](std::size_t item, std::size_t x, std::size_t count, std::size_t pitch) {
      Lattice{at(data, item, x, 0, 0), bytes, count, extents[2], pitch * bytes, stride * bytes}.declare(write);
    };
    if (extents[0] * extents[1] == 1) return lines(0, 0, batch, distance);
    const std::size_t pitch = embedding[2] * stride;
    if (embedding[1] == extents[1] && distance == extents[0] * extents[1] * pitch) {
      return lines(0, 0, batch * extents[0] * extents[1], pitch);
    }
    for (std::size_t plane = 0; plane < batch * extents[0]; ++plane) {
      lines(plane / extents[0], plane % extents[0], extents[1], pitch);
    }
  }
};

struct Plan : Object {
  bool allocates = true;
  bool made = false;
  bool basic_layout = false;
  Extents extents{1, 1, 1};
  Side in;
  Side out;
  std::size_t work_bytes = 0;
  void* work = nullptr;
  cudaStream_t stream = nullptr;

  /// Calls `visit(item, x, y, z)` for each point of the batch, in order.
  template <class Visit>
  void each_point(const Visit& visit) const {
    for (std::size_t line = 0; line < in.batch * extents[0] * extents[1]; ++line) {
      const std::size_t plane = line / extents[1];
      for (std::size_t z = 0; z < extents[2]; ++z) visit(plane / extents[0], plane % extents[0], line % extents[1], z);
    }
  }
};

Side side_of(const Plan& plan, int rank, const long long* embedding, long long stride, long long distance,
             const NumberType& type, bool halved, long long batch) {
  Side side{type, plan.extents};
  if (halved) side.extents[2] = side.extents[2] / 2 + 1;
  side.embedding = side.extents;
  side.distance = side.extents[0] * side.extents[1] * side.extents[2];
  side.batch = batch;
  if (embedding == nullptr) return side;
  std::copy_n(embedding, rank, side.embedding.end() - rank);
  side.stride = stride;
  side.distance = distance;
  return side;
}

void transform(const Plan& plan, void* input, void* output, int sign) {
  const auto [nx, ny, nz] = plan.extents;
  const bool to_real = plan.out.type.parts == 1;
  plan.in.declare(input, to_real);
  plan.out.declare(output, true);
  std::vector<std::complex<double>> data;
  data.reserve(plan.in.batch * nx * ny * nz);
  plan.each_point([&](std::size_t item, std::size_t x, std::size_t y, std::size_t z) {
    data.push_back(z < plan.in.extents[2]
                       ? plan.in.type.load(plan.in.at(input, item, x, y, z))
                       : conj(plan.in.type.load(plan.in.at(input, item, (nx - x) % nx, (ny - y) % ny, nz - z))));
  });

  const std::array<int, 3> extents{static_cast<int>(nx), static_cast<int>(ny), static_cast<int>(nz)};
  const int points = extents[0] * extents[1] * extents[2];
  auto* const raw = reinterpret_cast<fftw_complex*>(data.data());
  fftw_plan fftw = fftw_plan_many_dft(3, extents.data(), static_cast<int>(plan.in.batch), raw, nullptr, 1, points, raw,
                                      nullptr, 1, points, sign, FFTW_ESTIMATE);
  fftw_execute(fftw);
  fftw_destroy_plan(fftw);

  // cuFFT may destroy the input of a transform to real numbers, and answers wrongly if that is not Hermitian.
  plan.each_point([&](std::size_t item, std::size_t x, std::size_t y, std::size_t z) {
    if (!to_real || z >= plan.in.extents[2]) return;
    plan.in.type.store(plan.in.at(input, item, x, y, z), std::numeric_limits<double>::quiet_NaN());
  });
  auto next = data.begin();
  plan.each_point([&](std::size_t item, std::size_t x, std::size_t y, std::size_t z) {
    const std::complex<double> value = *next++;
    if (z >= plan.out.extents[2]) return;
    plan.out.type.store(plan.out.at(output, item, x, y, z), to_real ? value.real() + value.imag() : value);
  });
}

}  // namespace
}  // namespace gpuok::sim

using namespace gpuok::sim;

cufftResult cufftCreate(cufftHandle* handle) {
  add_fft_twins();
  return entry(cufft, __func__, Kind::allocate, [&] { *handle = adopt<cufftHandle>(std::make_shared<Plan>()); });
}

cufftResult cufftDestroy(cufftHandle plan) {
  return entry(cufft, __func__, Kind::finish, [&] {
    wait_for_device(find<Plan>(plan)->device);
    destroy(plan);
  });
}

cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates) {
  return entry(cufft, __func__, Kind::host, [&] { find<Plan>(plan)->allocates = allocates != 0; });
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  return entry(cufft, __func__, Kind::host, [&] { find<Plan>(plan)->stream = stream; });
}

cufftResult cufftSetWorkArea(cufftHandle plan, void* work) {
  return entry(cufft, __func__, Kind::host, [&] { find<Plan>(plan)->work = work; });
}

cufftResult cufftXtMakePlanMany(cufftHandle handle, int rank, long long* n, long long* inembed, long long istride,
                                long long idist, cudaDataType inputtype, long long* onembed, long long ostride,
                                long long odist, cudaDataType outputtype, long long batch, std::size_t* work_bytes,
                                cudaDataType /*executiontype*/) {
  return entry(cufft, __func__, Kind::allocate, [&] {
    const auto plan = find<Plan>(handle);
    require_current(*plan);
    if (plan->made) return CUFFT_INVALID_PLAN;
    if (rank < 1 || rank > 3 || batch < 1 || *std::min_element(n, n + rank) < 1) return CUFFT_INVALID_SIZE;
    std::copy_n(n, rank, plan->extents.end() - rank);
    const NumberType from = type_of(inputtype);
    const NumberType to = type_of(outputtype);
    plan->basic_layout = inembed == nullptr;
    plan->in = side_of(*plan, rank, inembed, istride, idist, from, to.parts == 1, batch);
    plan->out = side_of(*plan, rank, onembed, ostride, odist, to, from.parts == 1, batch);
    for (const Side& side : {plan->in, plan->out}) {
      if (rank > 1 && side.embedding[2] < side.extents[2]) return CUFFT_INVALID_VALUE;
      if (side.type.bytes() == 2 && side.stride != 1) return CUFFT_NOT_SUPPORTED;
    }
    const std::size_t points = plan->extents[0] * plan->extents[1] * plan->extents[2];
    if (from.part_bytes == 2 && !std::has_single_bit(points)) return CUFFT_NOT_SUPPORTED;
    // cuFFT needs a work area only for large or awkward sizes. Here all but the smallest have one.
    plan->work_bytes = *work_bytes = points <= 16 ? 0 : points * batch * 2 * from.part_bytes;
    hold_memory(*plan, 4096 + (plan->allocates ? plan->work_bytes : 0));
    plan->made = true;
    return CUFFT_SUCCESS;
  });
}

/// `types`, if given, has the parts of the function's input and output elements, and the bytes of a part.
static cufftResult execute(const char* name, cufftHandle handle, void* input, void* output, int direction,
                           std::optional<std::array<std::size_t, 3>> types) {
  return entry(cufft, name, Kind::work, [&] {
    const auto plan = find<Plan>(handle);
    require_current(*plan);
    if (!plan->made) return CUFFT_INVALID_PLAN;
    if (types &&
        *types != std::array<std::size_t, 3>{plan->in.type.parts, plan->out.type.parts, plan->in.type.part_bytes})
      return CUFFT_INVALID_VALUE;
    if (!plan->allocates && plan->work == nullptr && plan->work_bytes != 0) return CUFFT_NO_WORKSPACE;
    if ((detail::id_of(input) | detail::id_of(output)) % (2 * plan->in.type.part_bytes) != 0) {
      return CUFFT_INVALID_VALUE;
    }
    const bool real = plan->in.type.parts != plan->out.type.parts;
    if (real && input == output && plan->basic_layout) {
      refuse(cudaErrorNotSupported, "a real transform in place is simulated only with explicit embeddings");
    }
    const int sign = !real ? direction : plan->in.type.parts == 1 ? CUFFT_FORWARD : CUFFT_INVERSE;
    enqueue(plan->stream, [=, work = static_cast<std::byte*>(plan->work)] {
      if (plan->destroyed) violation("use after free: the plan");
      if (plan->work_bytes != 0 && work == nullptr) uses(*plan);
      if (plan->work_bytes != 0 && work != nullptr) std::ranges::fill(writes(work, plan->work_bytes), std::byte{0xff});
      transform(*plan, input, output, sign);
    });
    return CUFFT_SUCCESS;
  });
}

cufftResult cufftXtExec(cufftHandle handle, void* input, void* output, int direction) {
  return execute(__func__, handle, input, output, direction, {});
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* idata, cufftComplex* odata, int direction) {
  return execute(__func__, plan, idata, odata, direction, {{2, 2, 4}});
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal* idata, cufftComplex* odata) {
  return execute(__func__, plan, idata, odata, 0, {{1, 2, 4}});
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* idata, cufftReal* odata) {
  return execute(__func__, plan, idata, odata, 0, {{2, 1, 4}});
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* idata, cufftDoubleComplex* odata, int direction) {
  return execute(__func__, plan, idata, odata, direction, {{2, 2, 8}});
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* idata, cufftDoubleComplex* odata) {
  return execute(__func__, plan, idata, odata, 0, {{1, 2, 8}});
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* idata, cufftDoubleReal* odata) {
  return execute(__func__, plan, idata, odata, 0, {{2, 1, 8}});
}
