#include "graph/outline.hpp"

#include <algorithm>
#include <functional>

namespace gpuok::graph {
namespace {

/// Inside quotes Graphviz acts on backslashes and on HTML entities.
void add_escaped(core::Text& text, std::string_view plain) noexcept {
  for (const char c : plain) {
    if (static_cast<unsigned char>(c) < ' ') {
      text.add("\\\\x%02x", static_cast<unsigned>(c));
    } else if (c == '&') {
      text.add("&amp;");
    } else {
      if (c == '"' || c == '\\') text.put('\\');
      text.put(c);
    }
  }
}

}  // namespace

Result<std::size_t> Outline::reduce(const detail::Call& call, Steps& earlier) noexcept {
  std::ranges::sort(earlier, std::greater());
  earlier.truncate(static_cast<std::size_t>(std::ranges::unique(earlier).begin() - earlier.begin()));
  if (earlier.size() < 2) return earlier.size();

  // Breadth first from the newest, and not far: an edge that survives is only redundant.
  ++search_;
  Steps queue;
  if (!queue.append(earlier)) return call.no_host_memory();
  std::size_t budget = 256 + 8 * earlier.size();
  for (std::size_t next = 0; next < queue.size() && budget > 0; ++next) {
    const Entry& entry = entries_[queue[next]];
    const std::size_t looked_at = std::min(entry.count, budget);
    budget -= looked_at;
    for (const Step before : std::span(earlier_).subspan(entry.first, looked_at)) {
      if (before < earlier.back() || std::exchange(entries_[before].seen, search_) == search_) continue;
      if (!queue.push(before)) return call.no_host_memory();
    }
  }
  const auto implied = std::ranges::partition(earlier, [this](Step step) { return entries_[step].seen != search_; });
  return earlier.size() - implied.size();
}

bool Outline::add(const detail::Call& call, std::span<const Step> earlier, std::size_t direct) noexcept {
  return entries_.push({call, earlier_.size(), direct, earlier.size(), 0}) && earlier_.append(earlier);
}

void Outline::write_graphviz(core::Text& text) const noexcept {
  text.add("digraph gpuok {\n  node [shape=box];\n");
  for (Step step = 0; step < size(); ++step) {
    const Entry& entry = entries_[step];
    text.add("  n%u [label=\"%s\\n", step, entry.call.name);
    add_escaped(text, entry.call.where.file_name());
    text.add(":%u\"];\n", entry.call.where.line());
    for (const Step before : std::span(earlier_).subspan(entry.first, entry.direct))
      text.add("  n%u -> n%u;\n", before, step);
  }
  text.add("}\n");
}

}  // namespace gpuok::graph
