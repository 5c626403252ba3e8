// Each step as calls of the library. Nothing here orders one stream after another.
#include "world.hpp"

#include <algorithm>
#include <complex>

#include "support/kernels.hpp"

using namespace gpuok;

namespace test::programs {
namespace {

Result<> compare(std::span<const float> received, const Step& step) {
  const auto [got, wanted] = std::ranges::mismatch(received, step.values);
  if (got == received.end() && wanted == step.values.end()) return {};
  return ensure(false, ErrorKind::foreign, "element " + std::to_string(got - received.begin()) + " is wrong");
}

}  // namespace

Result<World::Span> World::span(const Block& block) const {
  GPUOK_LET(all, buffers_[block.buffer].view);
  return all.slice(block.offset, block.extent());
}

Result<MatrixView<float>> World::matrix(const Block& block) const {
  return row_major(span(block), block.rows, block.cols, block.stride);
}

template <class T>
Result<> World::adopt(const Step& step, Result<T> made) {
  GPUOK_LET(owner, std::move(made));
  Buffer& buffer = buffers_[step.operands.back().buffer];
  buffer.view = owner.view();
  buffer.owner = std::make_unique<Owner>(std::move(owner));
  return {};
}

Result<> World::change_owner(const Step& step) {
  buffers_[step.operands[0].buffer].graph.reset();
  std::unique_ptr<Owner>& place = buffers_[step.operands[0].buffer].owner;
  const std::unique_ptr<Owner> owner = std::move(place);
  if (step.op == Op::move) {
    place = std::make_unique<Owner>(std::move(*owner));
  } else if (step.op == Op::resize) {
    auto& buffer = std::get<DeviceBuffer<float>>(*owner);
    GPUOK_TRY(lanes_[step.stream]->stream.resize(buffer, step.operands[1].cols));
    return adopt<DeviceBuffer<float>>(step, std::move(buffer));
  } else if (step.number != 0) {
    return std::visit([](auto& buffer) { return buffer.close(); }, *owner);
  }
  return {};
}

Result<> World::use_guard(const Step& step) {
  const auto use = [&](detail::GuardedBuffer<float>& buffer) -> Result<> {
    if (step.op == Op::host_read) return buffer.read().and_then([&](const auto& seen) { return compare(seen, step); });
    return buffer.write().map([&](const auto& guard) { std::ranges::copy(step.values, guard.begin()); });
  };
  Owner& owner = *buffers_[step.operands[0].buffer].owner;
  return owner.index() == 1 ? use(std::get<1>(owner)) : use(std::get<2>(owner));
}

Result<> World::transform(const Step& step) const {
  using Complex = std::complex<float>;
  const auto pairs = [&](const Block& block) {
    return span(block).and_then([](Span all) { return all.as<Complex>(); });
  };
  GPUOK_LET(plan, FftPlan<Complex>::create(lanes_[step.stream]->stream, {4}, {.batch = step.operands[0].cols / 8}));
  const auto from = pairs(step.operands[0]);
  const auto to = pairs(step.operands[1]);
  return step.number != 0 ? plan.inverse(from, to) : plan.forward(from, to);
}

Result<> World::record(const Step& step) {
  const auto body = [&]() -> Result<> {
    for (const Step& inner : step.body) GPUOK_TRY(perform(inner));
    return {};
  };
  GPUOK_LET(graph, Graph::record(lanes_[step.stream]->stream, body, {.kernels_touch_only_arguments = true}));
  buffers_[step.operands.back().buffer].graph = std::make_unique<Graph>(std::move(graph));
  return {};
}

Result<> World::perform(const Step& step) {
  const Result<> result = call(step);
  if (result) return ensure(step.refusals.empty(), ErrorKind::foreign, "a wrong call was not refused");
  return std::ranges::count(step.refusals, result.error().kind()) != 0 ? Result<>() : result;
}

Result<> World::call(const Step& step) {
  if (step.op == Op::open_stream) {
    GPUOK_LET(opened, Stream::create(Device::get(static_cast<int>(step.number))));
    GPUOK_LET(blas, Blas::create(opened));
    lanes_[step.stream] = std::make_unique<Lane>(std::move(opened), std::move(blas));
    return {};
  }
  const auto& [stream, blas] = *lanes_[step.stream];
  const auto& operands = step.operands;
  const auto check_values = [&](const HostBuffer<float>& received) { return compare(received, step); };
  switch (step.op) {
    case Op::allocate:
      return adopt(step, stream.uninit<float>(operands[0].cols));
    case Op::allocate_pinned:
      return adopt(step, PinnedBuffer<float>::create(operands[0].cols));
    case Op::allocate_managed:
      return adopt(step, ManagedBuffer<float>::create(operands[0].cols));
    case Op::clone:
      return adopt(step, stream.clone(span(operands[0])));
    case Op::resize:
    case Op::move:
    case Op::drop:
      return change_owner(step);
    case Op::upload: {
      std::vector<float> source = step.values;
      GPUOK_TRY(stream.copy(row_major(source, operands[0].rows, operands[0].cols), matrix(operands[0])));
      std::ranges::fill(source, -1.0F);
      return {};
    }
    case Op::fill:
      return stream.fill(matrix(operands[0]), static_cast<float>(step.number));
    case Op::copy:
      if (operands[0].rows == 1) return stream.copy(span(operands[0]), span(operands[1]));
      return stream.copy(matrix(operands[0]), matrix(operands[1]));
    case Op::blend:
      return stream.launch(blend, cover(operands[0].cols), span(operands[0]), span(operands[1]), span(operands[2]),
                           step.number);
    case Op::gemm:
      return blas.gemm(matrix(operands[0]), matrix(operands[1]), matrix(operands[2]), {.beta = step.number});
    case Op::fft:
      return transform(step);
    case Op::record_and_launch:
      GPUOK_TRY(record(step));
      [[fallthrough]];
    case Op::launch_graph:
      return buffers_[operands.back().buffer].graph->launch(stream);
    case Op::download:
      return stream.download(matrix(operands[0])).and_then(check_values);
    case Op::start_download: {
      GPUOK_LET(pending, stream.download_async(span(operands[0])));
      buffers_[operands[1].buffer].pending = std::make_unique<Pending<float>>(std::move(pending));
      return {};
    }
    case Op::finish_download:
      return std::move(*buffers_[operands[0].buffer].pending).wait().and_then(check_values);
    case Op::host_read:
    case Op::host_write:
      return use_guard(step);
    case Op::poll:
      return stream.is_ready().map([](bool) {});
    case Op::wait_stream:
      return stream.wait(lanes_[step.number]->stream);
    case Op::wait_event:
      return lanes_[step.number]->stream.record().and_then([&](const Event& event) { return stream.wait(event); });
    case Op::trim:
      return trim();
    default:
      return stream.synchronize();
  }
}

}  // namespace test::programs
