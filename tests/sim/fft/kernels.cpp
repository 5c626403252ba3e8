// Host twins of the kernels that gpuok runs around a transform.
#include "numbers.hpp"

namespace gpuok::sim {
namespace {

struct Move {
  std::byte* from;
  std::byte* to;
  std::size_t count, width, from_pitch, from_step, to_pitch, to_step;
  double scale;
  std::size_t first_edge, last_edge, outer, inner;

  [[nodiscard]] std::size_t mirror_of(std::size_t line) const {
    const std::size_t j = line % inner;
    const std::size_t i = line / inner % outer;
    return line - i * inner - j + (outer - i) % outer * inner + (inner - j) % inner;
  }
};

/// An element is `numbers` adjacent numbers of the type.
void run(const Launch& launch, const Move& move, const NumberType& type, std::size_t numbers) {
  const std::size_t element = numbers * type.bytes();
  const Lattice from{move.from, element, move.count, move.width, move.from_pitch, move.from_step};
  const Lattice to{move.to, element, move.count, move.width, move.to_pitch, move.to_step};
  const std::size_t offsets =
      detail::id_of(from.first) | detail::id_of(to.first) | from.pitch | from.step | to.pitch | to.step;
  if (offsets % (numbers * type.part_bytes) != 0) fault(cudaErrorMisalignedAddress);
  if (std::size_t{launch.grid.x} * launch.block.x < move.width) violation("the grid does not cover the columns");
  from.declare(false);
  to.declare(true);
  for (std::size_t line = 0; line < move.count; ++line) {
    for (std::size_t column = 0; column < move.width; ++column) {
      if (column != move.first_edge && column != move.last_edge) {
        for (std::size_t offset = 0; offset < element; offset += type.bytes()) {
          type.store(to.at(line, column) + offset, move.scale * type.load(from.at(line, column) + offset));
        }
      } else if (const std::size_t mirror = move.mirror_of(line); mirror >= line) {
        auto mean = move.scale / 2 * (type.load(from.at(line, column)) + conj(type.load(from.at(mirror, column))));
        if (mirror == line) mean.imag(0);
        type.store(to.at(mirror, column), conj(mean));
        type.store(to.at(line, column), mean);
      }
    }
  }
}

template <class Real, std::size_t Parts, std::size_t Numbers>
void kernel(const Launch& launch, Move move) {
  run(launch, move, NumberType::of<Real>(Parts), Numbers);
}

template <class Real>
bool add_twins(const std::string& precision) {
  const std::string prefix = "gpuok_fft_" + precision;
  return twin(prefix + "_real", kernel<Real, 1, 1>) && twin(prefix + "_complex", kernel<Real, 2, 1>) &&
         twin(prefix + "_packet", kernel < Real, 1, sizeof(Real) == 8 ? 2 : 4 >);
}

}  // namespace

void add_fft_twins() {
  [[maybe_unused]] static const bool added = add_twins<__half>("f16") && add_twins<__nv_bfloat16>("bf16") &&
                                             add_twins<float>("f32") && add_twins<double>("f64");
}

}  // namespace gpuok::sim
