#include "engine/overlap.hpp"

#include <array>
#include <bitset>

#include "support/testing.hpp"

using namespace gpuok;
using detail::Access;

namespace {

std::array<std::byte, 512> arena;

struct Sample {
  Access access;
  std::bitset<arena.size()> bytes;
};

Sample sample(const std::uint32_t* random, bool write) {
  const std::size_t start = random[0] % 200;
  const std::size_t width = 1 + random[1] % 6;
  const std::size_t pitch = random[2] % 3 == 0 ? 16 : width + random[2] % 20;
  const std::size_t lines = 1 + random[3] % 10;
  Sample made{{{nullptr, 0, &arena[start]},
               (lines - 1) * pitch + width,
               write ? detail::Mode::write : detail::Mode::read,
               nullptr,
               pitch,
               width},
              {}};
  if (lines == 1) made.access.pitch = 0;
  for (std::size_t i = 0; i < lines * width; ++i) made.bytes.set(start + i / width * pitch + i % width);
  return made;
}

/// Whether they are disjoint.
bool check_like_pairs(std::span<const Access> operands) {
  bool disjoint = true;
  for (const Access& a : operands) {
    for (const Access& b : operands) disjoint &= &a == &b || !engine::written(a) || !engine::overlaps(a, b);
  }
  REQUIRE(engine::check_disjoint({"test", {}}, operands).has_value() == disjoint);
  return disjoint;
}

}  // namespace

TEST_CASE("overlap is exact for any two rectangles") {
  const auto random = test::random_words(400'000, 5);
  std::size_t wrong = 0;
  std::size_t found = 0;
  for (std::size_t i = 0; i < random.size(); i += 8) {
    const Sample a = sample(&random[i], true);
    const Sample b = sample(&random[i + 4], true);
    found += (a.bytes & b.bytes).any() ? 1 : 0;
    wrong += engine::overlaps(a.access, b.access) != (a.bytes & b.bytes).any() ? 1 : 0;
  }
  CHECK(wrong == 0);
  CHECK(found > 1000);
}

TEST_CASE("a long list of operands is judged like its pairs") {
  constexpr std::size_t count = engine::few_operands + 1;
  std::size_t clean = 0;
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    const auto random = test::random_words(4 * count, seed);
    std::vector<Access> operands;
    for (std::size_t i = 0; i < count; ++i) operands.push_back(sample(&random[4 * i], i <= seed % 2).access);
    clean += check_like_pairs(operands) ? 1 : 0;
  }
  CHECK(clean > 20);
}

TEST_CASE("the blocks of a matrix are judged like their pairs, with one of them out of place") {
  constexpr std::size_t pitch = 16;
  std::size_t clean = 0;
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    const auto random = test::random_words(40, seed);
    std::vector<Access> operands;
    for (std::size_t i = 0; i < 32; ++i) {
      // Each column of blocks may start at another row.
      const std::size_t row = i / 8 * 3 + (seed % 2 == 0 ? 0 : random[i % 8] / 2 % 3);
      const auto mode = random[i] % 2 == 0 ? detail::Mode::write : detail::Mode::read;
      operands.push_back({{nullptr, 0, &arena[seed % 7 + row * pitch + i % 8 * 2]}, 2 * pitch + 2, mode, "", pitch, 2});
    }
    Access& moved = operands[random[32] % operands.size()];
    moved = sample(&random[33], random[37] % 4 == 0).access;
    clean += check_like_pairs(operands) ? 1 : 0;
  }
  CHECK(clean > 100);
  CHECK(clean < 3900);
}
