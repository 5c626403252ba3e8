#pragma once

// Checking shapes and mapping views takes longer than a small routine can hide, yet depends on no address and on no
// factor's value. So a call that comes down to one vendor call leaves that call behind, and the next of the same shape
// only puts its own addresses in and goes through the door.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>

#include "blas/call.hpp"
#include "core/list.hpp"
#include "gpuok/blas/handle.hpp"

namespace gpuok::detail::blas {

/// All of a call but its addresses and the values of its factors.
struct Shape {
  std::uint64_t hash;
  std::size_t length;
  std::array<std::uint64_t, 64> words;

  [[nodiscard]] bool operator==(const Shape& other) const noexcept {
    std::uint64_t difference = length ^ other.length;
    for (std::size_t i = 0; i < length && difference == 0; ++i) difference = words[i] ^ other.words[i];
    return difference == 0;
  }
};

/// The views of a call, with those in its options last. Their positions are the first values of `Source`.
class Arguments {
 public:
  static constexpr std::size_t most = static_cast<std::size_t>(Source::alpha);

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing the arrays would take as long as all the rest.
  Arguments(const Options& options, const Signature& signature, const void* const* views) noexcept;

  [[nodiscard]] const Shape& shape() const noexcept { return shape_; }
  [[nodiscard]] std::span<const Place* const> places() const noexcept { return {places_.data(), count_}; }
  /// `fleeting` if it is none of them.
  [[nodiscard]] Source source_of(const Place& place) const noexcept;

 private:
  void add(const void* view, std::size_t shape_words) noexcept;
  void add_options(const Options& options) noexcept;

  std::size_t count_ = 0;
  std::array<const Place*, most> places_;
  Shape shape_;
};

struct Workspace {
  void* data = nullptr;  ///< Null for cuBLAS's own.
  std::size_t bytes = 0;
  bool operator==(const Workspace&) const = default;
};

/// How a handle is set up, apart from its stream.
struct Settings {
  Workspace workspace;
  cublasPointerMode_t pointers;
  Precision precision;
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
  /// Copies what a routine has just done, and says whether that can be done again. It spoils `accesses`.
  bool follow(const Arguments& arguments, const Trail& trail, const VendorCall& call,
              std::span<Access> accesses) noexcept;
  /// Puts in the addresses of a call of the same shape, and says whether they suit.
  bool aim(const Arguments& arguments, const Options& options) noexcept;

  [[nodiscard]] std::span<const Access> operands() const noexcept { return accesses_; }
  /// Whether the operands are known not to overlap, because their addresses cannot differ from those checked.
  [[nodiscard]] bool disjoint() const noexcept { return disjoint_; }
  cublasStatus_t call(cublasHandle_t handle) const noexcept { return function_(handle, words_.data()); }

  std::optional<Settings> settings;  ///< cuBLASLt has none.
  std::uint64_t handle_version = 0;  ///< When the handle was last known to have them.
  Shape shape{};

 private:
  struct Target {
    std::uintptr_t mask;
    std::uintptr_t address;
    Place* place;
    std::uintptr_t* word;
  };

  Function function_ = nullptr;
  bool disjoint_ = false;
  // What has no place in the call is written to these two.
  Place no_place_;
  std::uintptr_t no_word_ = 0;
  std::array<std::uintptr_t*, 2> factors_{};
  std::array<std::uintptr_t, VendorCall::most_words> words_{};
  std::array<Target, Arguments::most> targets_{};
  core::List<Access, 8> accesses_;
};

/// The latest shortcuts of one handle. Each names the handle's lease and the memory that it relies on among its
/// operands, so the door turns it away once those are gone.
class Shortcuts {
 public:
  [[nodiscard]] Shortcut* find(const Shape& shape) const noexcept {
    for (const Way& way : sets_[set_of(shape)]) {
      if (way.hash == shape.hash) [[likely]]
        return way.shortcut->shape == shape ? way.shortcut.get() : nullptr;
    }
    return nullptr;
  }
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
  static std::size_t set_of(const Shape& shape) noexcept { return shape.hash >> (64 - set_bits); }

  std::array<std::array<Way, 4>, 1U << set_bits> sets_;
  std::size_t evictions_ = 0;
  std::array<std::uint64_t, 1U << seen_bits> seen_{};
};

}  // namespace gpuok::detail::blas
