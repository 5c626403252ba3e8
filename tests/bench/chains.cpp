// What the host does alone: views, chains of results, and errors. These have no target.
#include <mdspan>
#include <ranges>
#include <stdexcept>

#include "raw.hpp"

namespace bench {
namespace {

using namespace gpuok;

/// Hides a number from the optimiser.
std::size_t opaque(std::size_t value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// Makes it compute a value.
void keep(const auto& value) { asm volatile("" : : "m"(value)); }

/// The baselines make the same checks on a bare pointer.
void views(const Stream& stream) {
  constexpr std::size_t rows = 61, cols = 37;
  auto buffer = must(stream.uninit<float>(rows * cols));
  const std::span<float> bare(pointer(buffer), buffer.size());
  const auto expect = [](bool holds) { ok(holds ? 0 : 1); };
  compare(
      {"slice a buffer", "std::span", 0},
      [&] {
        const std::size_t offset = opaque(cols), count = opaque(rows);
        expect(offset <= bare.size() && count <= bare.size() - offset);
        keep(bare.subspan(offset, count));
      },
      [&] { keep(must(buffer.slice(opaque(cols), opaque(rows)))); });
  compare(
      {"walk 61 chunks", "std::views::chunk", 0},
      [&] {
        for (const auto chunk : std::views::chunk(bare, static_cast<std::ptrdiff_t>(opaque(cols)))) keep(chunk.data());
      },
      [&] {
        for (const auto chunk : must(buffer.chunks(opaque(cols)))) keep(chunk);
      });
  compare(
      {"a column of a block of a transposed matrix", "std::mdspan", 0},
      [&] {
        const std::size_t m = opaque(rows), n = opaque(cols), corner = opaque(3UL), side = opaque(20UL);
        expect(m * n == bare.size() && corner + side <= std::min(m, n));
        using Line = std::layout_stride::mapping<std::dextents<std::size_t, 1>>;
        keep(std::mdspan(&bare[(corner + 1) * n + corner], Line(std::dextents<std::size_t, 1>(side), std::array{1})));
      },
      [&] {
        const std::size_t corner = opaque(3UL), side = opaque(20UL);
        keep(must(transposed(row_major(buffer, opaque(rows), opaque(cols)))
                      .and_then([&](auto matrix) { return matrix.block(corner, corner, side, side); })
                      .and_then([](auto block) { return block.col(1); })));
      });
}

void results(const Stream& stream) {
  constexpr std::size_t count = 1000;
  const auto step = [&] { return stream.uninit<float>(count); };
  compare(
      {"zip and unpack three allocations", "gpuok, one by one", 0},
      [&] { const std::array three{must(step()), must(step()), must(step())}; },
      [&] { must(zip(step(), step(), step()).map(unpack([](auto&&... /*three*/) {}))); });

  const auto buffer = must(step());
  const auto by_exception = [&] {
    try {
      throw std::out_of_range(std::to_string(count) + " lies past " + std::to_string(buffer.size()));
    } catch (const std::out_of_range& error) {
      keep(("reading: " + std::string(error.what())).size());
    }
  };
  compare({"an error, with context and its message", "throw and catch", 0}, by_exception, [&] {
    const auto failed = buffer.slice(count, count).map_error(context("reading"));
    verify(!failed && failed.error().message().starts_with("reading"), "an error");
  });
}

void lengths() {
  constexpr std::size_t length = 1'000'003;
  const auto count_up = [] {
    for (std::size_t candidate = opaque(length);; ++candidate) {
      std::size_t rest = candidate;
      for (const std::size_t prime : {2, 3, 5, 7}) {
        while (rest % prime == 0) rest /= prime;
      }
      if (rest == 1) return opaque(candidate);
    }
  };
  verify(must(next_fast_length(length)) == count_up(), "a fast length");
  compare({"next_fast_length of 1000003", "counting up", 0}, count_up, [] { must(next_fast_length(length)); });
}

const Group group("chains", [](const Stream& stream) {
  views(stream);
  results(stream);
  lengths();
});

}  // namespace
}  // namespace bench
