#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <new>
#include <utility>

namespace gpuok::core {
namespace map_parts {

/// A tree's node is its value, three links and a colour.
template <class Value>
inline constexpr std::size_t node_bytes = sizeof(Value) + 4 * sizeof(void*);

/// Gives the tree the node that has been allocated for it already.
template <class T, class Value>
struct Ready {
  using value_type = T;

  explicit Ready(void** its_node) noexcept : node(its_node) {}
  template <class Other>
  Ready(const Ready<Other, Value>& other) noexcept : node(other.node) {}

  T* allocate(std::size_t /*one*/) noexcept {
    static_assert(sizeof(T) <= node_bytes<Value>);
    return static_cast<T*>(std::exchange(*node, nullptr));
  }
  void deallocate(T* used, std::size_t /*one*/) noexcept { ::operator delete(used); }
  bool operator==(const Ready&) const = default;

  void** node;
};

template <class Key, class Value, class Pair = std::pair<const Key, Value>>
using Tree = std::map<Key, Value, std::less<>, Ready<Pair, Pair>>;

}  // namespace map_parts

/// An ordered map that reports a failed allocation instead of throwing.
template <class Key, class Value>
class Map : map_parts::Tree<Key, Value> {
  using Tree = map_parts::Tree<Key, Value>;

 public:
  Map() noexcept : Tree(typename Tree::allocator_type(&node_)) {}
  Map(const Map&) = delete;
  Map& operator=(const Map&) = delete;
  ~Map() = default;

  using Tree::begin, Tree::end, Tree::size, Tree::lower_bound, Tree::upper_bound, Tree::erase, Tree::clear;
  using typename Tree::iterator;

  /// Adds a key that is not there, quickest if it belongs just before `next`. Gives `end()` if the host has no memory.
  [[nodiscard]] iterator insert(iterator next, Key key, const Value& value) noexcept {
    node_ = ::operator new(map_parts::node_bytes<typename Tree::value_type>, std::nothrow);
    return node_ != nullptr ? Tree::emplace_hint(next, key, value) : end();
  }

 private:
  void* node_ = nullptr;
};

}  // namespace gpuok::core
