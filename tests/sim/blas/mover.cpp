// The twin of the kernel with which gpuok copies the views of a list to and from its own layout.
#include <cstring>
#include <gpuok/sim.hpp>

namespace gpuok::sim {
namespace {

using Word = std::uint64_t;

struct Move {
  Word directions, element, sign, width, lines;
  std::byte* view;
  Word view_line_step;
  std::byte* copy;
  Word copy_element_step, copy_line_step;
};

void declare(const Move& move, std::byte* first, Word element_step, Word line_step, bool written) {
  const Rectangle bytes = element_step == move.element ? Rectangle{move.width * move.element, move.lines, line_step}
                                                       : Rectangle{move.lines * move.element, move.width, element_step};
  written ? static_cast<void>(writes(first, bytes)) : static_cast<void>(reads(first, bytes));
}

void carry_out(const Move& move, bool loading) {
  declare(move, move.view, move.element, move.view_line_step, !loading);
  declare(move, move.copy, move.copy_element_step, move.copy_line_step, loading);
  for (Word line = 0; line < move.lines; ++line) {
    for (Word i = 0; i < move.width; ++i) {
      std::byte* const in_view = move.view + line * move.view_line_step + i * move.element;
      std::byte* const in_copy = move.copy + line * move.copy_line_step + i * move.copy_element_step;
      std::byte* const to = loading ? in_copy : in_view;
      std::memcpy(to, loading ? in_view : in_copy, move.element);
      to[move.element - 1] ^= static_cast<std::byte>(move.sign >> 56U);
    }
  }
}

void move_all(const Launch& launch, const Move* moves, Word direction) {
  for (const Move& move : reads(moves, launch.grid.x)) {
    if ((move.directions & direction) != 0) carry_out(move, direction == 1);
  }
}

const bool registered = twin("gpuok_move", move_all);

}  // namespace
}  // namespace gpuok::sim
