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

/// An operand, and a range on some axis outside which it touches nothing.
struct Shadow {
  std::uintptr_t begin;
  std::uintptr_t end;
  const Access* access;
};
using Shadows = std::span<Shadow>;

Shadow by_address(const Access& access) noexcept { return {begin_of(access), end_of(access), &access}; }

/// The columns that it takes if memory is cut into rows of `pitch` bytes from `origin` on.
Shadow by_column(const Access& access, std::uintptr_t origin, std::size_t pitch) noexcept {
  const std::uintptr_t begin = (begin_of(access) - origin) % pitch;
  const std::uintptr_t end = begin + (access.pitch == pitch ? access.width : access.bytes);
  return end <= pitch ? Shadow{begin, end, &access} : Shadow{0, pitch, &access};
}

/// Compares the operands of a batch, of which most are far from one another.
class BatchCheck {
 public:
  [[gnu::noinline]] static Result<> run(const Call& call, std::span<const Access> operands) noexcept {
    BatchCheck check(call, operands);
    core::List<Shadow> all;
    if (!all.reserve(operands.size()) || !check.outputs_.reserve(operands.size())) return call.no_host_memory();
    for (const Access& access : operands) all.push_reserved(by_address(access));
    return check.in_clusters(all, &BatchCheck::in_columns);
  }

 private:
  BatchCheck(const Call& call, std::span<const Access> operands) noexcept : call_(call), operands_(operands) {}

  /// Hands on each set of shadows that hang together, unless it is a single one or has no output.
  Result<> in_clusters(Shadows all, Result<> (BatchCheck::*next)(Shadows) noexcept) noexcept {
    std::ranges::sort(all, {}, &Shadow::begin);
    while (!all.empty()) {
      std::size_t count = 1;
      for (std::uintptr_t end = all[0].end; count < all.size() && all[count].begin < end; ++count)
        end = std::max(end, all[count].end);
      const Shadows cluster = all.first(count);
      if (count > 1 && std::ranges::any_of(cluster, [](const Shadow& shadow) { return written(*shadow.access); }))
        GPUOK_TRY((this->*next)(cluster));
      all = all.subspan(count);
    }
    return {};
  }

  /// Blocks that lie side by side in a matrix all meet by address.
  Result<> in_columns(Shadows cluster) noexcept {
    const std::uintptr_t origin = cluster[0].begin;
    const std::size_t pitch =
        std::ranges::max(cluster, {}, [](const Shadow& s) { return s.access->pitch; }).access->pitch;
    if (pitch == 0) return in_pairs(cluster);
    for (Shadow& shadow : cluster) shadow = by_column(*shadow.access, origin, pitch);
    return in_clusters(cluster, &BatchCheck::in_pairs);
  }

  /// Only operands that meet by address are compared, and never two that are only read.
  Result<> in_pairs(Shadows cluster) noexcept {
    for (Shadow& shadow : cluster) shadow = by_address(*shadow.access);
    std::ranges::sort(cluster, {}, &Shadow::begin);
    outputs_.truncate(0);
    for (const Shadow& shadow : cluster) {
      if (written(*shadow.access)) outputs_.push_reserved(shadow);
    }
    Shadows outputs = outputs_;
    for (Shadows rest = cluster; !rest.empty();) {
      const Access& access = *rest[0].access;
      rest = rest.subspan(1);
      if (written(access)) outputs = outputs.subspan(1);
      for (const Shadow& other : written(access) ? rest : outputs) {
        if (other.begin >= end_of(access)) break;
        if (overlaps(access, *other.access)) return overlap_failure(call_, operands_, access, *other.access);
      }
    }
    return {};
  }

  const Call& call_;
  std::span<const Access> operands_;
  core::List<Shadow> outputs_;
};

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
  if (operands.size() > few_operands) return BatchCheck::run(call, operands);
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
