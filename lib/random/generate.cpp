#include <array>
#include <cfloat>
#include <cmath>

#include "core/size.hpp"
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
  const std::size_t count = to.bytes() / draw.value_bytes;
  const bool normal = draw.distribution == Distribution::normal || draw.distribution == Distribution::log_normal;
  const std::size_t group = normal && sampling::traits_of(algorithm_).pairs_normals ? 2 : 1;
  const std::size_t group_bytes = group * draw.value_bytes;
  const bool direct = to.dense() && reinterpret_cast<std::uintptr_t>(to.place.address) % group_bytes == 0;

  // What cuRAND cannot write in place goes through other memory: all of it, or the last of an odd count.
  Lease staging;
  if (!direct) {
    GPUOK_LET(block, allocate(call, stream_, core::ceil_div(count, group), group_bytes));
    staging = std::move(block);
  }
  const std::size_t in_place = direct ? count - count % group : 0;
  const std::size_t done = in_place * draw.value_bytes;
  const Plane rest = direct ? to.as_line().part(0, 1, done, to.bytes() - done) : to;
  const Plane staged{(direct ? sink_ : staging).place(), rest.width, rest.height, rest.width};

  const std::array operands{to.access(Mode::write, "the output"), engine::handle_access(state_),
                            Access{sink_.place(), sampling::sink_bytes, Mode::write, "scratch"},
                            Access{staging.place(), core::round_up(to.bytes(), group_bytes), Mode::write, "a copy"}};
  return engine::submit(
      {call, stream_, std::span(operands).first(direct ? 3 : 4)}, [&](cudaStream_t native) -> Result<> {
        sampling::Sequence& sequence = sampling::Sequence::of(state_);
        std::byte* const sink = sink_.place().address;
        if (in_place != 0) GPUOK_TRY(sequence.draw(call, draw, to.place.address, in_place, sink));
        if (in_place == count) return {};
        GPUOK_TRY(sequence.draw(call, draw, staged.place.address, core::round_up(count - in_place, group), sink));
        return copy_plane(call, stream_.get()->device(), staged, rest, native);
      });
}

}  // namespace gpuok::detail
