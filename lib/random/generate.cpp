#include <array>
#include <bit>
#include <cfloat>
#include <cmath>

#include "device/process.hpp"
#include "engine/door.hpp"
#include "gpuok/memory/buffer.hpp"
#include "gpuok/memory/copy.hpp"
#include "memory/plane.hpp"
#include "random/sequence.hpp"

namespace gpuok::detail {
namespace {

using memory::Plane;

Result<> check_parameters(const Call& call, const Draw& draw) noexcept {
  const bool poisson = draw.distribution == Distribution::poisson;
  const double largest = draw.value_bytes == sizeof(double) || poisson ? DBL_MAX : FLT_MAX;
  if (!(std::abs(draw.mean) <= largest) || (poisson && draw.mean < 0)) {
    return call.fail(ErrorKind::invalid_argument, "a mean of %g is %s", draw.mean,
                     poisson ? "negative or not finite" : "not finite in the output's type");
  }
  if (!(draw.stddev >= 0 && draw.stddev <= largest)) {
    return call.fail(ErrorKind::invalid_argument,
                     "a standard deviation of %g is negative, or not finite in the output's type", draw.stddev);
  }
  if (constexpr double most = 400'000; poisson && draw.mean > most) {
    return call.fail(ErrorKind::unsupported, "cuRAND's Poisson means end at %g, not %.9g", most, draw.mean);
  }
  return {};
}

Result<> check_points(const Call& call, const Layout& output, std::size_t dimensions) noexcept {
  if (dimensions == 1 || output.empty()) [[likely]]
    return {};
  if (output.rows == 1 || output.cols == 1) {
    if (output.size() % dimensions == 0) return {};
    return call.fail(ErrorKind::shape_mismatch, "%zu values are no whole number of points in %zu dimensions",
                     output.size(), dimensions);
  }
  if ((output.by_rows() ? output.rows : output.cols) == dimensions) return {};
  return call.fail(ErrorKind::shape_mismatch, "the output is %zux%zu, but needs a %s for each of %zu dimensions",
                   output.rows, output.cols, output.by_rows() ? "row" : "column", dimensions);
}

}  // namespace

[[gnu::flatten, gnu::hot]] int Generator::directly(const Call& call, const Draw& draw, const Place& output,
                                                   std::size_t bytes) const noexcept {
  const bool sound = draw.stddev >= 0 && std::abs(draw.mean) + draw.stddev <= FLT_MAX;
  if (stream_.get() == nullptr || bytes == 0 || !sound) [[unlikely]]
    return engine::declined;
  sampling::Sequence& sequence = sampling::Sequence::of(state_);
  const std::size_t count = bytes >> std::countr_zero(draw.value_bytes);
  const int status = engine::run_with_handle(
      call, *stream_.get(), state_.place().slot->ledger, std::array{Access{output, bytes, Mode::write}},
      [&] { return sequence.can_go_on(draw, output.address, count); },
      [&] { return sequence.go_on(draw, output.address, count); });
  return status == CURAND_STATUS_ALLOCATION_FAILED ? engine::declined : status;  // The full way can make room.
}

Result<> Generator::after(int status, const Call& call, const Draw& draw, const Layout& output) const noexcept {
  if (status == engine::declined) return generate(call, draw, output);
  return sampling::check(call, static_cast<curandStatus_t>(status));
}

Result<> Generator::generate(const Call& call, const Draw& draw, const Layout& output) const noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  if (stream_.get() == nullptr) [[unlikely]]
    return call.moved_from("the generator");
  GPUOK_TRY(check_parameters(call, draw));
  GPUOK_TRY(check_points(call, output, dimensions_));
  if (output.conjugated) [[unlikely]]
    return call.fail(ErrorKind::unsupported, "the output is a conjugated view");
  // cuRAND refuses this mean, whose every count is 0.
  if (output.empty() || (draw.distribution == Distribution::poisson && draw.mean == 0)) [[unlikely]]
    return fill(call, stream_, output, nullptr);

  const Plane to = Plane::rows_of(output.by_rows() ? output : output.transposed());
  const bool pairs = sampling::traits_of(algorithm_).pairs(draw);
  const std::size_t unit = draw.value_bytes * (pairs ? 2 : 1);
  const bool direct = to.dense() && (reinterpret_cast<std::uintptr_t>(to.place.address) & (unit - 1)) == 0;
  const std::size_t count = to.bytes() >> std::countr_zero(draw.value_bytes);
  const std::size_t odd = pairs ? count % 2 : 0;

  // What cuRAND cannot write in place goes through other memory: all of it, or the last of an odd count.
  Lease staging;
  if (!direct) [[unlikely]] {
    GPUOK_LET(block, allocate(call, stream_, count + odd, draw.value_bytes));
    staging = std::move(block);
  }
  const std::array operands{to.access(Mode::write, "the output"), engine::handle_access(state_),
                            Access{staging.place(), (count + odd) * draw.value_bytes, Mode::write, "scratch"}};
  const auto work = [&](cudaStream_t native) -> Result<> {
    sampling::Sequence& sequence = sampling::Sequence::of(state_);
    const auto through = [&](std::byte* other, std::size_t values, const Plane& part) -> Result<> {
      GPUOK_TRY(sequence.draw(call, draw, other, values));
      const Plane staged{{.address = other}, part.width, part.height, part.width};
      return copy_plane(call, stream_.get()->device(), staged, part, native);
    };
    if (!direct) return through(staging.place().address, count + odd, to);
    if (count != odd) GPUOK_TRY(sequence.draw(call, draw, to.place.address, count - odd));
    if (odd == 0) return {};
    return through(sequence.sink(), 2, to.part(0, 1, to.bytes() - draw.value_bytes, draw.value_bytes));
  };
  return engine::submit({call, stream_, std::span(operands).first(direct ? 2 : 3), {.may_alias = true}}, work);
}

}  // namespace gpuok::detail
