#include "gpuok/runtime/enqueue.hpp"

#include "core/list.hpp"
#include "device/process.hpp"
#include "device/status.hpp"
#include "engine/door.hpp"
#include "engine/turn.hpp"
#include "gpuok/runtime/stream.hpp"

namespace gpuok {
namespace {

using detail::Access;
using detail::Call;

/// The scratch memory of the `enqueue` that this thread is in.
struct Frame {
  const detail::StreamRef& stream;
  core::List<Access> scratch = {};
};
constinit thread_local Frame* frame = nullptr;

}  // namespace

Result<> detail::foreign_status(const Call& call, cudaError_t status) noexcept { return device::check(call, status); }

Result<> detail::enqueue(const Call& call, const StreamRef& stream, const Binding& binding,
                         FunctionRef<Result<>(cudaStream_t)> function) noexcept {
  if (binding.flaw != Flaw::none) return binding.failure(call);
  Frame mine{stream};
  const engine::Rules rules{.may_alias = true, .once = true, .user_code = true};
  const Result<> queued =
      engine::submit({call, stream, {binding.operands, binding.count}, rules}, [&](cudaStream_t native) {
        // A <<<>>> launch reports only through the last error, which must not hold an older one.
        static_cast<void>(cudaGetLastError());
        stream.get()->forbid_reuse();
        // The function may launch a graph, or make the stream wait as NCCL does.
        const engine::Turn turn(stream.get()->device(), native);
        frame = &mine;
        device::activity.foreign = true;
        const Result<> result = function(native);
        device::activity.foreign = false;
        frame = nullptr;
        const cudaError_t last = cudaGetLastError();
        return result ? device::check(call, last) : result;
      });
  if (mine.scratch.empty()) return queued;

  // The door did not know of the scratch. If it cannot be told now, the memory is never safe to reuse.
  Result<> noted = engine::submit_nothing({call, stream, mine.scratch, {.may_alias = true, .quiet = true}});
  if (noted || stream.get()->synchronize(call)) {
    for (const Access& block : mine.scratch) const Lease ending(block.place);
  }
  return queued ? noted : queued;
}

Result<void*> Stream::scratch(Unsafe /*tag*/, std::size_t bytes, Where where) const noexcept {
  const Call call{"scratch", where};
  if (frame == nullptr || frame->stream.get() != ref_.get()) {
    return call.fail(ErrorKind::invalid_argument, "scratch memory exists only inside this stream's enqueue");
  }
  auto& blocks = frame->scratch;
  if (!blocks.reserve(blocks.size() + 1)) return call.no_host_memory();
  GPUOK_LET(lease, detail::allocate(call, ref_, bytes, 1));
  const Access block{lease.place(), bytes, detail::Mode::write, "scratch"};
  engine::Ledger& ledger = block.place.slot->ledger;
  const engine::Relocked locked(ledger.lock);
  GPUOK_TRY(ledger.order(call, *ref_.get(), block));
  blocks.push_reserved(block);
  lease.forget();
  return block.place.address;
}

}  // namespace gpuok
