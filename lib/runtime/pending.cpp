#include "gpuok/runtime/pending.hpp"

#include <cstring>

#include "core/size.hpp"
#include "device/process.hpp"
#include "engine/slot.hpp"
#include "gpuok/memory/shared_buffers.hpp"

namespace gpuok::detail {

Result<Arrival> Arrival::start(const Call& call, const StreamRef& stream, const Layout& source) noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(pinned, allocate_pinned(call, source.cols, source.element));
  const Layout landing = Layout::dense(pinned.place(), source.element, source.cols);
  GPUOK_TRY(copy(call, stream, source, landing));
  GPUOK_TRY(stream.get()->mark(call));  // So that waiting for it does not wait for later work.
  return Arrival(stream, std::move(pinned), landing);
}

Result<bool> Arrival::is_ready(const Call& call) const noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  if (stream_.get() == nullptr) return call.moved_from("the pending result");
  return pinned_.place().slot->ledger.poll(call);
}

Result<> Arrival::collect(const Call& call, void* into) const noexcept {
  if (stream_.get() == nullptr) return call.moved_from("the pending result");
  const std::size_t bytes = landing_.cols * landing_.element;
  if (bytes == 0 || bytes > 64 * core::kib) return download(call, stream_, landing_, into);
  // Nothing else can use the block, so a short copy needs neither the door nor a plan.
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_TRY(pinned_.place().slot->ledger.wait(call, Mode::read));
  std::memcpy(into, landing_.place.address, bytes);
  return {};
}

Result<> Arrival::close(const Call& call) noexcept {
  const Result<> pinned = pinned_.close(call);
  const Result<> stream = stream_.close(call);
  return pinned ? stream : pinned;
}

}  // namespace gpuok::detail
