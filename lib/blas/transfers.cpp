// The steps that take a staged operand to its copy and back.
#include <algorithm>
#include <cstring>

#include "blas/routine.hpp"
#include "engine/timeline.hpp"

namespace gpuok::detail::blas {

void Routine::transfer(const Operand& operand, const Step::Side& copy, std::size_t count, bool load) noexcept {
  const Layout& layout = operand.layout;
  const bool turned = !fits_columns(layout);
  const Layout stored = turned ? layout.transposed() : layout;
  const Step::Side home{layout.place.address, leading(stored), signed_size(operand.step)};
  const Step::Kind kind = turned ? Step::Kind::transpose : Step::Kind::copy;
  const Step conjugation{Step::Kind::conjugate, copy, count * static_cast<std::size_t>(copy.step), operand.type};
  if (load) {
    before({kind, copy, count, operand.type, home, signed_size(layout.rows), signed_size(layout.cols)});
    if (layout.conjugated) before(conjugation);
  }
  if (operand.written) {
    if (layout.conjugated) after(conjugation);
    after({kind, home, count, operand.type, copy, signed_size(stored.rows), signed_size(stored.cols)});
  }
}

void Routine::transfer_item(const Operand& item, const Step::Side& copy, bool load) noexcept {
  const Layout& layout = item.layout;
  if (layout.size() > Move::most_elements) return transfer(item, copy, 1, load);
  const bool turned = !fits_columns(layout);
  const Layout stored = turned ? layout.transposed() : layout;
  const std::int64_t element = signed_size(layout.element);
  add(&State::moves, Move{.directions = (load ? Move::load : 0) | (item.written ? Move::store : 0),
                          .element = element,
                          .sign = layout.conjugated ? INT64_MIN : 0,
                          .width = signed_size(stored.rows),
                          .lines = signed_size(stored.cols),
                          .view = reinterpret_cast<std::int64_t>(layout.place.address),
                          .view_line_step = leading(stored) * element,
                          .copy = reinterpret_cast<std::int64_t>(copy.data),
                          .copy_element_step = (turned ? copy.ld : 1) * element,
                          .copy_line_step = (turned ? 1 : copy.ld) * element});
}

void Routine::move_items() noexcept {
  itemised_ = false;
  if (!live() || state_->moves.empty()) return;
  auto& moves = state_->moves;
  const Result<cudaKernel_t> mover = load_mover(call(), state_->stream.get()->device());
  if (!mover) return keep(Failure(mover.error()));
  const std::span bytes = std::as_bytes(std::span(moves));
  const auto word_at = [&](std::size_t index) {
    std::int64_t word = 0;
    std::memcpy(&word, &bytes[index * sizeof word], sizeof word);
    return word;
  };
  std::byte* const listed = table(bytes.size() / sizeof(std::int64_t), word_at).on_device;
  const auto any_is = [&](std::int64_t direction) {
    return std::ranges::any_of(moves, [=](const Move& move) { return (move.directions & direction) != 0; });
  };
  if (any_is(Move::load)) before({.kind = Step::Kind::move_in, .to = {listed}, .count = moves.size(), .mover = *mover});
  if (any_is(Move::store))
    after({.kind = Step::Kind::move_out, .to = {listed}, .count = moves.size(), .mover = *mover});
  moves.truncate(0);
}

}  // namespace gpuok::detail::blas
