#include "graph/hazards.hpp"

#include <algorithm>
#include <ranges>

namespace gpuok::graph {

using detail::Call;

Result<> Hazards::conflicts(const Call& call, std::span<const Touch> touches, Steps& found, Join join) noexcept {
  ++search_;
  for (const Touch& touch : touches) {
    for (auto at = segments_.upper_bound(touch.begin); at != segments_.end() && at->second.begin < touch.end; ++at) {
      const Segment& segment = at->second;
      if (touch.write && segment.readers != none) {  // They all follow the writer.
        GPUOK_TRY(find_readers(call, segment.readers, found, join));
      } else if (segment.writer != none && !found.push(segment.writer)) {
        return call.no_host_memory();
      }
    }
  }
  return {};
}

Result<> Hazards::find_readers(const Call& call, std::uint32_t latest, Steps& found, Join join) noexcept {
  bool shared = false;
  for (std::uint32_t at = latest; at != none && readers_[at].search != search_; at = readers_[at].earlier) {
    if (readers_[at].search != 0 && !std::exchange(shared, true)) GPUOK_TRY(join_readers(call, at, join));
    readers_[at].search = search_;
    if (!found.push(readers_[at].step)) return call.no_host_memory();
  }
  return {};
}

// Other segments' lists may run into this one anywhere, so it is cut short at intervals, from its far end on.
Result<> Hazards::join_readers(const Call& call, std::uint32_t latest, Join join) noexcept {
  core::List<std::uint32_t, many> list;
  for (std::uint32_t at = latest; at != none; at = readers_[at].earlier) {
    if (!list.push(at)) return call.no_host_memory();
  }
  if (list.size() <= many) return {};
  Steps steps;
  for (const std::uint32_t at : std::views::reverse(list)) {
    if (!steps.push(readers_[at].step)) return call.no_host_memory();
    if (steps.size() <= many && at != latest) continue;
    GPUOK_LET(joined, join(steps));
    readers_[at].step = joined;
    readers_[at].earlier = none;
    steps.truncate(0);
    steps.push_reserved(joined);
  }
  return {};
}

bool Hazards::fragmented(const Touch& touch) const noexcept {
  std::size_t count = 0;
  for (auto at = segments_.upper_bound(touch.begin); at != segments_.end() && at->first <= touch.end; ++at) {
    if (++count > many) return true;
  }
  return false;
}

bool Hazards::split_at(std::uintptr_t address) noexcept {
  const auto at = segments_.upper_bound(address);
  if (at == segments_.end() || at->second.begin >= address) return true;
  if (segments_.insert(at, address, at->second) == segments_.end()) return false;
  at->second.begin = address;
  return true;
}

bool Hazards::note(const Touch& touch, Step step) noexcept {
  if (!split_at(touch.begin) || !split_at(touch.end)) return false;
  auto at = segments_.upper_bound(touch.begin);
  if (touch.write) {
    while (at != segments_.end() && at->first < touch.end) at = segments_.erase(at);
    if (at == segments_.end() || at->first != touch.end)
      return segments_.insert(at, touch.end, {touch.begin, step}) != segments_.end();
    at->second = {touch.begin, step};
    return true;
  }
  for (std::uintptr_t done = touch.begin; done < touch.end; done = (at++)->first) {
    const std::uintptr_t next = at != segments_.end() ? std::min(at->second.begin, touch.end) : touch.end;
    if (done < next) at = segments_.insert(at, next, {done});
    if (at == segments_.end() || !readers_.push({step, at->second.readers})) return false;
    at->second.readers = static_cast<std::uint32_t>(readers_.size() - 1);
  }
  return true;
}

}  // namespace gpuok::graph
