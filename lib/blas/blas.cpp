#include "gpuok/blas/blas.hpp"

#include <memory>
#include <new>

#include "blas/state.hpp"
#include "device/process.hpp"
#include "engine/door.hpp"
#include "engine/turn.hpp"

namespace gpuok {

using detail::Call;
using detail::blas::Context;
using detail::blas::State;

namespace {

void account_for_shortcuts(const State& state) noexcept {
  if (state.last_shortcut == 0 || device::holds(device::forked)) return;
  for (engine::Slot* const slot : {state.context.place().slot, state.workspace.place().slot}) {
    if (slot == nullptr) continue;
    const engine::Relocked locked(slot->ledger.lock);
    slot->ledger.prolong(*state.stream.get(), state.last_shortcut);
  }
}

}  // namespace

detail::blas::Handle::~Handle() {
  if (state_ != nullptr) account_for_shortcuts(*state_);
  delete state_;
}

Result<const detail::StreamRef*> detail::blas::stream_of(const Call& call, const State* state) noexcept {
  if (state == nullptr) return call.moved_from("the Blas");
  return &state->stream;
}

Result<Blas> Blas::create(const Stream& stream, Where where) noexcept {
  const Call call{"Blas::create", where};
  GPUOK_LET(context, Context::acquire(call, stream.ref()));
  auto* const state = new (std::nothrow) State;
  if (state == nullptr) return call.no_host_memory();
  state->stream = stream.ref();
  state->context = std::move(context);
  return Blas(state);
}

Result<cublasContext*> Blas::native(Unsafe /*tag*/, Where where) const noexcept {
  const Call call{"native", where};
  GPUOK_TRY(device::admit_outside_foreign(call));
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(stream, detail::blas::stream_of(call, state_));
  const core::Locked locked(state_->lock);
  Context& context = Context::of(state_->context);
  const detail::Access handle = engine::handle_access(state_->context);
  state_->exposed = true;
  context.forget();
  context.shortcuts.clear();
  const auto prepare = [&](cudaStream_t native) {
    return detail::blas::check(call, context.apply(native, {{}, CUBLAS_POINTER_MODE_HOST, Precision::full}));
  };
  return engine::submit({call, *stream, {&handle, 1}}, prepare).map([&] { return context.handle(); });
}

Result<> Blas::close(Where where) noexcept {
  const Call call{"close", where};
  if (state_ == nullptr) return call.moved_from("the Blas");
  const std::unique_ptr<State> state(std::exchange(state_, nullptr));
  account_for_shortcuts(*state);
  const auto close = [&](detail::Lease& lease) {
    return lease.place().slot != nullptr ? lease.close(call) : Result<>();
  };
  for (detail::blas::Table& table : state->tables) GPUOK_TRY(close(table.memory));
  GPUOK_TRY(close(state->workspace));
  GPUOK_TRY(close(state->context));
  return state->stream.close(call);
}

}  // namespace gpuok
