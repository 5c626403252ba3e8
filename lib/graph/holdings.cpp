#include "graph/holdings.hpp"

#include <algorithm>

namespace gpuok::graph {

using engine::Slot;

Result<> Holdings::add(const Call& call, const Access& access) noexcept {
  if (access.bytes == 0) return {};
  Slot& slot = *access.place.slot;
  // Holding a loan would not keep its lender from freeing it, so each launch checks that it lasts.
  const bool on_loan = slot.tenure == engine::Tenure::loaned;
  const std::uint64_t generation = on_loan ? access.place.generation : Slot::held;
  const char* const name = on_loan ? "foreign memory in the graph" : "memory in the graph";

  const auto next = operands_.lower_bound(&slot);
  if (next != operands_.end() && next->first == &slot) {
    Access& known = next->second;
    if (known.place.generation != generation) return engine::expired(call, known.place, known.name);
    const std::byte* const end = std::max(known.place.address + known.bytes, access.place.address + access.bytes);
    known.place.address = std::min(known.place.address, access.place.address);
    known.bytes = static_cast<std::size_t>(end - known.place.address);
    known.mode = std::max(known.mode, access.mode);
    return {};
  }
  const auto added =
      operands_.insert(next, &slot, {{&slot, generation, access.place.address}, access.bytes, access.mode, name});
  if (added == operands_.end()) return call.no_host_memory();
  if (on_loan || slot.hold(access.place.generation)) return {};
  operands_.erase(added);
  return engine::expired(call, access.place, "an operand");
}

Result<> Holdings::release(const Call& call) noexcept {
  Result<> result;
  for (const Access& access : operands()) {
    if (access.place.generation != Slot::held) continue;
    if (Result<> released = access.place.slot->unhold(call); !released) result = std::move(released);
  }
  operands_.clear();
  return result;
}

}  // namespace gpuok::graph
