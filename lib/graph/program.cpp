#include "graph/program.hpp"

#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/door.hpp"
#include "engine/reclaim.hpp"
#include "engine/turn.hpp"
#include "gpuok/graph/graph.hpp"

namespace gpuok {
namespace graph {

using device::check;

Result<detail::Lease> Program::instantiate(const Call& call, std::unique_ptr<Program> program,
                                           cudaGraph_t nodes) noexcept {
  const auto held = program->holdings.operands();
  if (!program->operands_.reserve(held.size() + 1)) return call.no_host_memory();
  for (const Access& access : held) {
    if (access.place.generation != engine::Slot::held && !engine::alive(access.place))
      return engine::expired(call, access.place, access.name);
    program->operands_.push_reserved(access);
  }
  GPUOK_LET(slot, engine::Slot::create(call, engine::Space::handle, program->device_.index, nullptr));
  const Result<> made = engine::with_reclaim(call, [&] {
    return device::on_device(call, program->device_,
                             [&] { return check(call, cudaGraphInstantiate(&program->executable_, nodes, 0)); });
  });
  if (!made) {
    slot->recycle();
    return detail::Failure(made.error());
  }
  slot->address = reinterpret_cast<std::byte*>(program.get());
  detail::Lease lease = slot->lease();
  // CUDA lets only one thread at a time launch a graph.
  static_cast<void>(program->operands_.insert(0, {lease.place(), 1, detail::Mode::handle, "the graph"}));
  slot->keeper = program.release();
  return lease;
}

Result<> Program::launch(const Call& call, const detail::StreamRef& stream) const noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  if (&timeline->device() != &device_) {
    return call.fail(ErrorKind::wrong_device, "the graph is of GPU %d but the stream is on GPU %d", device_.index,
                     timeline->device().index);
  }
  // The recording has checked the reach of each operand.
  return engine::submit({call, stream, operands_, {.may_alias = true, .any_device = true}}, [&](cudaStream_t native) {
    const engine::Turn turn(device_, native);
    return check(call, cudaGraphLaunch(executable_, native));
  });
}

// CUDA keeps a graph that is in flight, and the ledgers keep what it uses.
Result<> Program::take_back(const Call& call, engine::Slot& slot) noexcept {
  const std::unique_ptr<Program> self(this);
  slot.recycle();
  const Result<> destroyed =
      device::finally_on_device(call, device_, [&] { return check(call, cudaGraphExecDestroy(executable_)); });
  GPUOK_TRY(holdings.release(call));
  return destroyed;
}

}  // namespace graph

namespace {

Result<const graph::Program*> program_of(const detail::Call& call, const detail::Lease& lease) noexcept {
  if (lease.place().slot == nullptr) return call.moved_from("the graph");
  return reinterpret_cast<const graph::Program*>(lease.place().address);
}

}  // namespace

Result<> Graph::launch(const Stream& stream, Where where) const noexcept {
  const detail::Call call{"launch a graph", where};
  GPUOK_LET(program, program_of(call, lease_));
  return program->launch(call, stream.ref());
}

Result<HostBuffer<char>> Graph::graphviz(Where where) const noexcept {
  const detail::Call call{"graphviz", where};
  GPUOK_LET(program, program_of(call, lease_));
  core::Text text;
  program->outline.write_graphviz(text);
  if (!text.complete()) return call.no_host_memory();
  GPUOK_LET(characters, HostBuffer<char>::uninit(text.view().size(), where));
  std::ranges::copy(text.view(), characters.begin());
  return characters;
}

}  // namespace gpuok
