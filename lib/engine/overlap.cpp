#include "engine/overlap.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>

namespace gpuok::engine {

using detail::Access;
using detail::Call;

namespace {

bool touches(const Access& access, std::uintptr_t begin, std::uintptr_t end) noexcept {
  begin = std::max(begin, begin_of(access));
  end = std::min(end, end_of(access));
  if (begin >= end) return false;
  if (access.pitch == 0) return true;
  const std::size_t into_line = (begin - begin_of(access)) % access.pitch;
  return into_line < access.width || end - begin > access.pitch - into_line;
}

[[gnu::cold]] detail::Failure overlap_failure(const Call& call, std::span<const Access> operands, const Access& a,
                                              const Access& b) noexcept {
  const Access& output = written(a) ? a : b;
  const Access& other = written(a) ? b : a;
  const auto distance = static_cast<std::ptrdiff_t>(begin_of(other) - begin_of(output));
  return call.fail(ErrorKind::overlap, "%s (%zu bytes) shares memory with %s (%zu bytes, starting %td bytes %s it)",
                   OperandName(operands, output).text, output.bytes, OperandName(operands, other).text, other.bytes,
                   distance < 0 ? -distance : distance, distance < 0 ? "before" : "after");
}

/// For batches: only operands whose covering ranges meet are compared, and never two that are only read.
[[gnu::noinline]] Result<> check_sorted(const Call& call, std::span<const Access> operands) noexcept {
  core::List<const Access*> all;
  core::List<const Access*> outputs;
  if (!all.reserve(operands.size()) || !outputs.reserve(operands.size())) return call.no_host_memory();
  for (const Access& access : operands) all.push_reserved(&access);
  std::ranges::sort(all, {}, [](const Access* access) { return begin_of(*access); });
  for (const Access* access : all) {
    if (written(*access)) outputs.push_reserved(access);
  }
  std::size_t outputs_passed = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Access& access = *all[i];
    if (written(access)) ++outputs_passed;
    const std::span<const Access* const> later =
        written(access) ? std::span(all).subspan(i + 1) : std::span(outputs).subspan(outputs_passed);
    for (const Access* other : later) {
      if (begin_of(*other) >= end_of(access)) break;
      if (overlaps(access, *other)) return overlap_failure(call, operands, access, *other);
    }
  }
  return {};
}

}  // namespace

bool overlaps(const Access& a, const Access& b) noexcept {
  if (!meet(a, b)) return false;
  if (a.pitch == 0) return touches(b, begin_of(a), end_of(a));
  if (b.pitch == 0 || b.pitch > a.pitch) return overlaps(b, a);
  // Walk the lines of the sparser one. With equal pitches the pattern repeats after the first whole line.
  const std::uintptr_t skipped = begin_of(b) > begin_of(a) ? (begin_of(b) - begin_of(a)) / a.pitch * a.pitch : 0;
  const std::uintptr_t first = begin_of(a) + skipped;
  std::uintptr_t end = std::min(end_of(a), end_of(b));
  if (a.pitch == b.pitch) end = std::min(end, first + 3 * a.pitch);
  for (std::uintptr_t line = first; line < end; line += a.pitch) {
    if (touches(b, line, line + a.width)) return true;
  }
  return false;
}

bool Runs::gather(std::span<const Access> operands) noexcept {
  for (auto next = operands.begin(); next != operands.end();) {
    Access run = *next;
    std::uintptr_t end = end_of(run);
    const auto joins = [&run](const Access& other) {
      return other.place.slot == run.place.slot && other.place.generation == run.place.generation &&
             other.mode == run.mode;
    };
    for (++next; next != operands.end() && joins(*next); ++next) {
      if (begin_of(*next) < end && written(run)) outputs_rise_ = false;
      end = std::max(end, end_of(*next));
      run.place.address = std::min(run.place.address, next->place.address);
    }
    run.bytes = end - begin_of(run);
    run.pitch = 0;
    if (!runs_.push(run)) return false;
  }
  return true;
}

bool Runs::plainly_disjoint() const noexcept {
  const auto meets_earlier = [this](const Access& run) { return may_overlap(run, {runs_.data(), &run}); };
  return outputs_rise_ && runs_.size() <= few_operands && std::ranges::none_of(runs_, meets_earlier);
}

Result<> check_disjoint(const Call& call, std::span<const Access> operands) noexcept {
  if (operands.size() > few_operands) return check_sorted(call, operands);
  for (const Access& output : operands) {
    if (!written(output)) continue;
    for (const Access& other : operands) {
      if (&other != &output && meet(output, other) && overlaps(output, other))
        return overlap_failure(call, operands, output, other);
    }
  }
  return {};
}

OperandName::OperandName(std::span<const Access> operands, const Access& operand) noexcept {
  if (operand.name != nullptr) {
    std::snprintf(text, sizeof text, "%s", operand.name);
  } else {
    std::snprintf(text, sizeof text, "operand %td", &operand - operands.data() + 1);
  }
}

}  // namespace gpuok::engine
