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
  std::size_t clean = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const auto random = test::random_words(4 * 14, seed);
    std::vector<Access> operands;
    for (std::size_t i = 0; i < 14; ++i) operands.push_back(sample(&random[4 * i], i <= seed % 2).access);
    bool expected = false;
    for (std::size_t i = 0; i <= seed % 2; ++i) {
      for (std::size_t j = i + 1; j < 14; ++j) expected = expected || engine::overlaps(operands[i], operands[j]);
    }
    clean += expected ? 0 : 1;
    REQUIRE(engine::check_disjoint({"test", {}}, operands).has_value() == !expected);
  }
  CHECK(clean > 20);
}
