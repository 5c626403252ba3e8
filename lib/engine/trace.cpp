#include "engine/trace.hpp"

#include <nvtx3/nvToolsExt.h>

#include "core/text.hpp"
#include "device/process.hpp"
#include "engine/overlap.hpp"

namespace gpuok::engine {
namespace {

/// Null if no profiler is attached.
nvtxDomainHandle_t domain() noexcept {
  static auto* const handle = nvtxDomainCreateA("gpuok");
  return handle;
}

}  // namespace

void trace(const Call& call, const Timeline& stream, std::span<const detail::Access> operands) noexcept {
  const debug::TraceHandler handler = device::trace_handler.load();
  if (handler == nullptr) return;
  constexpr std::size_t most_operands = 16;
  core::Text line;
  line.add("stream %zu: %s", stream.index(), call.name);
  for (const detail::Access& access : operands.first(std::min(operands.size(), most_operands))) {
    if (access.mode == detail::Mode::handle) continue;
    line.add(", %s %s (%zu bytes)", access.mode == detail::Mode::read ? "reads" : "writes",
             OperandName(operands, access).text, access.bytes);
  }
  if (operands.size() > most_operands) line.add(", and %zu more", operands.size() - most_operands);
  line.add(" at ");
  // #line can put anything in a file name, and a trace keeps to one line an operation.
  for (const char c : std::string_view(call.where.file_name()))
    static_cast<unsigned char>(c) < ' ' ? line.add("\\x%02x", static_cast<unsigned>(c)) : line.put(c);
  handler(line.add(":%u", call.where.line()).view());
}

ProfilerRange::ProfilerRange(const char* name) noexcept {
  if (!device::holds(device::profiled)) [[likely]]
    return;
  if (domain() == nullptr) {
    device::conditions.fetch_and(~device::profiled);
    return;
  }
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &attributes);
  open_ = true;
}

void ProfilerRange::end() noexcept { nvtxDomainRangePop(domain()); }

}  // namespace gpuok::engine
