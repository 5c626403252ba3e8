#include "graph/hazards.hpp"

#include <algorithm>

namespace gpuok::graph {

std::size_t Hazards::find(std::uintptr_t address) const noexcept {
  return static_cast<std::size_t>(std::ranges::upper_bound(segments_, address, {}, &Segment::end) - segments_.begin());
}

bool Hazards::conflicts(const Touch& touch, Steps& found) const noexcept {
  for (std::size_t i = find(touch.begin); i < segments_.size() && segments_[i].begin < touch.end; ++i) {
    const Segment& segment = segments_[i];
    if (touch.write && segment.readers != none) {  // They all follow the writer.
      for (std::uint32_t at = segment.readers; at != none; at = readers_[at].earlier) {
        if (!found.push(readers_[at].step)) return false;
      }
    } else if (segment.writer != none && !found.push(segment.writer)) {
      return false;
    }
  }
  return true;
}

bool Hazards::fragmented(const Touch& touch) const noexcept {
  constexpr std::size_t many = 64;
  return find(touch.end) - find(touch.begin) > many;
}

bool Hazards::split_at(std::uintptr_t address) noexcept {
  const std::size_t i = find(address);
  if (i == segments_.size() || segments_[i].begin >= address) return true;
  if (!segments_.insert(i, segments_[i])) return false;
  segments_[i].end = segments_[i + 1].begin = address;
  return true;
}

bool Hazards::note(const Touch& touch, Step step) noexcept {
  if (!split_at(touch.begin) || !split_at(touch.end)) return false;
  std::size_t i = find(touch.begin);
  if (touch.write) {
    const std::size_t last = find(touch.end);
    const Segment whole{touch.begin, touch.end, step, none};
    if (i == last) return segments_.insert(i, whole);
    segments_[i] = whole;
    segments_.erase(i + 1, last);
    return true;
  }
  for (std::uintptr_t at = touch.begin; at < touch.end; at = segments_[i++].end) {
    const std::uintptr_t next = i < segments_.size() ? std::min(segments_[i].begin, touch.end) : touch.end;
    if (at < next && !segments_.insert(i, {at, next, none, none})) return false;
    if (!readers_.push({step, segments_[i].readers})) return false;
    segments_[i].readers = static_cast<std::uint32_t>(readers_.size() - 1);
  }
  return true;
}

}  // namespace gpuok::graph
