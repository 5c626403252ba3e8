#pragma once

// Checking shapes and mapping views takes longer than a small routine can hide, yet depends on no address and on no
// factor's value. So a call that comes down to one vendor call leaves that call behind, and the next of the same shape
// only puts its own addresses in and goes through the door.

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "blas/call.hpp"
#include "core/hash.hpp"
#include "core/list.hpp"
#include "gpuok/blas/handle.hpp"

namespace gpuok::detail::blas {

/// A call's views, with those in its options last. Their positions are the first values of `Source`. Its shape is all
/// of it but the addresses and the values of the factors.
class Arguments {
 public:
  static constexpr std::size_t most = static_cast<std::size_t>(Source::alpha);

  Arguments(const Signature& its_signature, const Given& given, std::size_t count, std::uint64_t its_choices) noexcept
      : signature(its_signature), choices(its_choices), views_(given.views.data(), count) {}

  [[nodiscard]] std::size_t size() const noexcept { return views_.size(); }
  [[nodiscard]] const Place& place(std::size_t index) const noexcept {
    return *static_cast<const Place*>(views_[index]);
  }
  [[nodiscard]] std::size_t shape_words(std::size_t index) const noexcept;
  /// Of the whole shape. Never 0.
  [[nodiscard]] std::uint64_t hash() const noexcept;
  /// `fleeting` if it is none of them.
  [[nodiscard]] Source source_of(const Place& place) const noexcept;

  const Signature& signature;
  const std::uint64_t choices;

 private:
  std::span<const void* const> views_;
};

struct Workspace {
  void* data = nullptr;  ///< Null for cuBLAS's own.
  std::size_t bytes = 0;
  bool operator==(const Workspace&) const = default;
};

/// How a handle is set up, apart from its stream, and whether its call needs the stream's turn.
struct Settings {
  Workspace workspace;
  cublasPointerMode_t pointers;
  Precision precision;
  bool takes_turn = false;
};

/// What a routine has done with its arguments.
struct Trail {
  /// Positions in `accesses`, or one of these.
  static constexpr std::size_t undeclared = SIZE_MAX;
  static constexpr std::size_t untracked = SIZE_MAX - 1;  ///< On the host, or a list whose views never change.
  static constexpr std::size_t repeated = SIZE_MAX - 2;

  struct Use {
    std::size_t access = undeclared;
    std::uintptr_t bits = 0;  ///< Those of its address that were looked at.
  };
  std::array<Use, Arguments::most> uses;
  std::uintptr_t bits = 0;  ///< The same for all arguments.
};

class Shortcut {
 public:
  /// Copies what a routine has just done, and says whether that can be done again. It spoils `accesses`, and skips
  /// those with no slot.
  bool follow(const Arguments& arguments, const Trail& trail, const VendorCall& call,
              std::span<Access> accesses) noexcept;
  /// Puts in the addresses of a call, and says whether it has this shape and they suit.
  bool aim(const Signature& signature, const Given& given, std::uint64_t choices) noexcept;

  [[nodiscard]] std::span<const Access> operands() const noexcept { return accesses_; }
  /// Whether the operands are known not to overlap, because their addresses cannot differ from those checked.
  [[nodiscard]] bool disjoint() const noexcept { return disjoint_; }
  [[nodiscard]] const Packed& call() const noexcept { return call_; }

  std::optional<Settings> settings;  ///< cuBLASLt has none.
  std::uint64_t handle_version = 0;  ///< When the handle was last known to have them.

 private:
  struct Target {
    std::size_t shape_words;
    std::uintptr_t mask;
    std::uintptr_t address;
    Place* place;
    std::uintptr_t* word;
  };

  void (*routine_)() = nullptr;
  std::uint64_t code_ = 0;
  std::uint64_t choices_ = 0;
  std::size_t count_ = 0;
  bool disjoint_ = false;
  // What has no place in the call is written to these two.
  Place no_place_;
  std::uintptr_t no_word_ = 0;
  std::array<std::uintptr_t*, 2> factors_{};
  Packed call_{};
  std::array<Target, Arguments::most> targets_{};
  std::array<std::uint64_t, 60> shapes_{};
  core::List<Access, 8> accesses_;
};

/// The latest shortcuts of one `Blas`. Each names among its operands any table that it relies on, so the door turns it
/// away once that is gone.
class Shortcuts {
 public:
  /// Both give a shortcut that may be for another shape, or null: the one that this line of the program took last, and
  /// the one with that hash, which becomes the line's.
  [[nodiscard]] Shortcut* last_at(Where where) const noexcept { return by_line_[index_of(where)]; }
  [[nodiscard]] Shortcut* find(std::uint64_t hash, Where where) noexcept;
  /// Keeps what `Shortcut::follow` makes of these, unless the shape is new: many come only once.
  void keep(const Arguments& arguments, const Trail& trail, const VendorCall& call, std::span<Access> accesses,
            const std::optional<Settings>& settings) noexcept;
  void clear() noexcept;

 private:
  struct Way {
    std::uint64_t hash = 0;  ///< 0 while empty, which no shape's is.
    std::unique_ptr<Shortcut> shortcut;
  };
  static constexpr unsigned set_bits = 5;
  static constexpr unsigned seen_bits = 9;
  static constexpr unsigned line_bits = 6;
  static std::size_t index_of(Where where) noexcept {
    return core::spread(std::bit_cast<std::uintptr_t>(where)) >> (64 - line_bits);
  }

  std::array<Shortcut*, 1U << line_bits> by_line_{};
  std::array<std::array<Way, 4>, 1U << set_bits> sets_;
  std::size_t evictions_ = 0;
  std::array<std::uint64_t, 1U << seen_bits> seen_{};
};

}  // namespace gpuok::detail::blas
