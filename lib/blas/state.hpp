#pragma once

#include <array>
#include <optional>
#include <span>

#include "blas/context.hpp"
#include "blas/mover.hpp"
#include "blas/staging.hpp"
#include "core/list.hpp"
#include "core/lock.hpp"
#include "engine/turn.hpp"

namespace gpuok::detail::blas {

/// The addresses of a batch's matrices in device memory, kept so that a repeated call uploads nothing. The key stays as
/// it is for as long as the memory lives.
struct Table {
  Lease memory;
  /// The addresses; for a strided batch, only the first two.
  core::List<std::int64_t, 2> key;
  std::size_t count = 0;
  std::uint64_t used = 0;
};

/// What a `Blas` owns.
struct State {
  StreamRef stream;
  Lease context;

  /// Held for the whole of a routine, but never while waiting for a result. It guards the context and all below.
  core::Lock lock;
  Lease workspace;  ///< Made when first needed, and never used in a recording.
  bool exposed = false;
  /// The shortcut that is under way: its call, its operands and any turn.
  Call call{};
  std::span<const Access> entered;
  std::optional<engine::Turn> turn;
  /// Shortcuts leave the handle and the workspace out of their operands, since no other stream can get those before
  /// this object ends.
  std::uint64_t last_shortcut = 0;
  Packed refusal{};
  std::array<Table, 16> tables;
  std::uint64_t clock = 0;
  int verdict = 0;  ///< Where some routines name a bad argument.

  // The running routine's lists, which are here so that they keep their capacity.
  core::List<Access, 8> accesses;
  core::List<Place, 8> scratch;
  core::List<Step, 8> before;
  core::List<Step, 4> after;
  core::List<Move> moves;
  core::List<std::int64_t, 2> addresses;
};

}  // namespace gpuok::detail::blas
