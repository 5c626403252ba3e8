#include "gpuok/runtime/launch.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "core/size.hpp"
#include "core/text.hpp"
#include "device/status.hpp"
#include "engine/door.hpp"
#include "runtime/kernel_facts.hpp"

namespace gpuok::detail {
namespace {

using device::check;
using Extents = std::array<std::size_t, 3>;

Extents extents_of(const Dim& dim) noexcept { return {dim.x, dim.y, dim.z}; }
std::size_t volume(const Dim& dim) noexcept { return dim.x * dim.y * dim.z; }
bool is_empty(const Dim& dim) noexcept { return dim.x == 0 || dim.y == 0 || dim.z == 0; }
bool is_one(const Dim& dim) noexcept { return dim.x == 1 && dim.y == 1 && dim.z == 1; }
dim3 narrow(const Dim& dim) noexcept {
  return {static_cast<unsigned>(dim.x), static_cast<unsigned>(dim.y), static_cast<unsigned>(dim.z)};
}

[[gnu::cold, gnu::noinline]] Failure extent_failure(const Call& call, const Dim& dim, const Extents& limits,
                                                    const char* what) noexcept {
  const std::size_t axis = dim.x - 1 >= limits[0] ? 0 : dim.y - 1 >= limits[1] ? 1 : 2;
  return call.fail(ErrorKind::invalid_launch, "%td %s in %c, but the limits are 1 and %zu",
                   static_cast<std::ptrdiff_t>(extents_of(dim)[axis]), what, "xyz"[axis], limits[axis]);
}

inline Result<> check_extents(const Call& call, const Dim& dim, const Extents& limits, const char* what) noexcept {
  if (dim.x - 1 < limits[0] && dim.y - 1 < limits[1] && dim.z - 1 < limits[2]) [[likely]]  // Zero wraps.
    return {};
  return extent_failure(call, dim, limits, what);
}

/// A launch inside the door.
class Launcher {
 public:
  Launcher(const Call& call, const device::State& device, const Launch& launch) noexcept
      : call_(call),
        device_(device),
        launch_(launch),
        options_(launch.grid.options),
        blocks_(launch.grid.extent),
        threads_(launch.grid.threads) {}

  Result<> run(cudaStream_t stream) noexcept {
    if (options_.shared_bytes != 0)
      GPUOK_TRY(runtime::allow_shared_bytes(call_, device_, launch_.kernel, options_.shared_bytes));
    GPUOK_TRY(shape());
    if (options_.cooperative || options_.early_start || !is_one(options_.cluster)) [[unlikely]]
      return run_with_attributes(stream);
    if (launch_.handle != nullptr) return outcome(run_by_handle(stream));
    return outcome(cudaLaunchKernel(launch_.kernel, narrow(blocks_), narrow(threads_), launch_.parameters,
                                    options_.shared_bytes, stream));
  }

 private:
  Result<> shape() noexcept {
    const LaunchLimits& limits = device_.properties.limits;
    const Grid::Kind kind = launch_.grid.kind;
    if (kind == Grid::Kind::cover) {
      GPUOK_LET(size, runtime::best_block_size(call_, device_, launch_.kernel, options_.shared_bytes));
      // Rows of a warp's width keep loads coalesced.
      const std::size_t width =
          blocks_.y == 1 ? size : std::min({size, limits.warp_size, std::bit_ceil(std::min(blocks_.x, size))});
      threads_ = {width, size / width};
    }
    GPUOK_TRY(check_extents(call_, threads_, limits.block, "threads a block"));
    if (volume(threads_) > limits.threads_per_block) [[unlikely]] {
      return call_.fail(ErrorKind::invalid_launch, "%zu threads a block, but the limit is %zu", volume(threads_),
                        limits.threads_per_block);
    }
    if (kind != Grid::Kind::blocks) {
      blocks_ = {core::ceil_div(blocks_.x, threads_.x), core::ceil_div(blocks_.y, threads_.y),
                 core::ceil_div(blocks_.z, threads_.z)};
    }
    return check_extents(call_, blocks_, limits.grid, "blocks");
  }

  /// A handle serves every device.
  cudaError_t run_by_handle(cudaStream_t stream) const noexcept {
    const std::atomic_ref kept(*launch_.handle);
    cudaKernel_t handle = kept.load(std::memory_order_acquire);
    if (handle == nullptr) [[unlikely]] {
      if (const cudaError_t status = cudaGetKernel(&handle, launch_.kernel); status != cudaSuccess) return status;
      kept.store(handle, std::memory_order_release);
    }
    return device::launch(handle, narrow(blocks_), narrow(threads_), launch_.parameters, stream, options_.shared_bytes);
  }

  Result<> prepare_cluster() noexcept {
    const Dim& cluster = options_.cluster;
    if (device_.properties.capability < Capability{9, 0}) {
      return call_.fail(ErrorKind::unsupported, "clusters need compute capability 9.0, which GPU %d lacks",
                        device_.index);
    }
    constexpr std::size_t portable = 8;
    constexpr std::size_t largest = 16;
    GPUOK_TRY(check_extents(call_, cluster, {largest, largest, largest}, "blocks a cluster"));
    if (volume(cluster) > largest) {
      return call_.fail(ErrorKind::invalid_launch, "%zu blocks a cluster, but the limit is %zu", volume(cluster),
                        largest);
    }
    const Dim whole{core::round_up(blocks_.x, cluster.x), core::round_up(blocks_.y, cluster.y),
                    core::round_up(blocks_.z, cluster.z)};
    if (launch_.grid.kind == Grid::Kind::blocks && extents_of(whole) != extents_of(blocks_)) {
      return call_.fail(ErrorKind::invalid_launch, "clusters of %zux%zux%zu do not divide a grid of %zux%zux%zu",
                        cluster.x, cluster.y, cluster.z, blocks_.x, blocks_.y, blocks_.z);
    }
    blocks_ = whole;
    if (volume(cluster) <= portable) return {};
    return check(call_, cudaFuncSetAttribute(launch_.kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  }

  [[gnu::noinline]] Result<> run_with_attributes(cudaStream_t stream) noexcept {
    std::array<cudaLaunchAttribute, 3> attributes{};
    unsigned count = 0;
    if (options_.cooperative) {
      attributes[count].id = cudaLaunchAttributeCooperative;
      attributes[count++].val.cooperative = 1;
    }
    if (!is_one(options_.cluster)) {
      GPUOK_TRY(prepare_cluster());
      const dim3 cluster = narrow(options_.cluster);
      attributes[count].id = cudaLaunchAttributeClusterDimension;
      attributes[count++].val.clusterDim = {cluster.x, cluster.y, cluster.z};
    }
    if (options_.early_start) {
      GPUOK_LET(can_wait, runtime::can_await_earlier_work(call_, device_, launch_.kernel));
      if (can_wait) {
        attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[count++].val.programmaticStreamSerializationAllowed = 1;
      }
    }
    const cudaLaunchConfig_t config{narrow(blocks_), narrow(threads_),  options_.shared_bytes,
                                    stream,          attributes.data(), count};
    return outcome(cudaLaunchKernelExC(&config, launch_.kernel, launch_.parameters));
  }

  Result<> outcome(cudaError_t status) const noexcept {
    if (status == cudaSuccess) [[likely]]
      return {};
    return explain(status);
  }

  /// Finds which of the kernel's own limits a refused launch broke.
  [[nodiscard, gnu::cold, gnu::noinline]] Failure explain(cudaError_t status) const noexcept {
    cudaFuncAttributes kernel{};
    int resident = 0;
    core::Text text;
    if (status == cudaErrorCooperativeLaunchTooLarge &&
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, launch_.kernel, static_cast<int>(volume(threads_)),
                                                      options_.shared_bytes) == cudaSuccess) {
      text.add("%zu blocks, but the limit for a cooperative launch of this kernel is %d", volume(blocks_),
               resident * device_.properties.multiprocessors);
      return device::cuda_failure(call_, status, text.c_str());
    }
    if ((status == cudaErrorLaunchOutOfResources || status == cudaErrorInvalidValue ||
         status == cudaErrorInvalidConfiguration) &&
        cudaFuncGetAttributes(&kernel, launch_.kernel) == cudaSuccess &&
        std::cmp_greater(volume(threads_), kernel.maxThreadsPerBlock)) {
      text.add("%zu threads a block, but the limit for this kernel, from its launch bounds and its %d registers, is %d",
               volume(threads_), kernel.numRegs, kernel.maxThreadsPerBlock);
      return device::cuda_failure(call_, status, text.c_str(), ErrorKind::invalid_launch);
    }
    return runtime::kernel_failure(call_, device_, status);
  }

  const Call& call_;
  const device::State& device_;
  const Launch& launch_;
  const LaunchOptions& options_;
  Dim blocks_;
  Dim threads_;
};

}  // namespace

Failure Binding::failure(const Call& call) const noexcept {
  if (flaw == Flaw::overflow)
    return call.fail(ErrorKind::overflow, "argument %zu does not fit its parameter's type", flawed);
  if (flaw == Flaw::conjugated) return call.fail(ErrorKind::unsupported, "argument %zu is a conjugated view", flawed);
  if (flaw == Flaw::shape) {
    return call.fail(ErrorKind::shape_mismatch, "argument %zu lacks the extents or the layout of its parameter's type",
                     flawed);
  }
  return call.fail(ErrorKind::misaligned, "argument %zu is not aligned for its parameter's type", flawed);
}

[[gnu::flatten]] Result<> launch(const StreamRef& stream, const Launch& launch) noexcept {
  const Call call{"launch", launch.grid.where};
  if (launch.binding.flaw != Flaw::none) [[unlikely]]
    return launch.binding.failure(call);
  const engine::Operation operation{
      call, stream, {launch.binding.operands, launch.binding.count}, {.may_alias = true, .user_code = true}};
  if (is_empty(launch.grid.extent)) [[unlikely]]
    return engine::submit_nothing(operation);
  return engine::submit(
      operation, [&](cudaStream_t native) { return Launcher(call, stream.get()->device(), launch).run(native); });
}

}  // namespace gpuok::detail
