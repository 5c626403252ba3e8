#include "graph/hazards.hpp"

#include <bitset>
#include <random>

#include "support/testing.hpp"

using gpuok::Result;
using gpuok::graph::Step;
using gpuok::graph::Steps;
using gpuok::graph::Touch;

namespace {

/// Steps with one touch each, and all that each comes after, directly or not.
class Order {
 public:
  void add(const Touch& touch) {
    Steps found;
    const auto join = [this](Steps& steps) -> Result<Step> {
      ++joins;
      return append({}, steps);
    };
    test::must(hazards_.conflicts({"test", {}}, {&touch, 1}, found, join));
    const Step step = append(touch, found);
    REQUIRE(hazards_.note(touch, step));
  }

  /// Whether each step follows those that it conflicts with and what they follow, and no other.
  [[nodiscard]] bool is_exact() const {
    Set real;
    for (Step step = 0; step < touches_.size(); ++step) {
      const Touch& touch = touches_[step];
      if (touch.end == 0) continue;
      Set needed;
      for (Step earlier = 0; earlier < step; ++earlier) {
        const Touch& other = touches_[earlier];
        if (touch.begin < other.end && other.begin < touch.end && (touch.write || other.write))
          (needed |= before_[earlier]).set(earlier);
      }
      if ((before_[step] & real) != (needed & real)) return false;
      real.set(step);
    }
    return true;
  }

  std::size_t edges = 0;
  std::size_t joins = 0;

 private:
  using Set = std::bitset<1024>;

  Step append(const Touch& touch, std::span<const Step> parents) {
    Set before;
    for (const Step parent : parents) (before |= before_[parent]).set(parent);
    edges += parents.size();
    before_.push_back(before);
    touches_.push_back(touch);
    return static_cast<Step>(touches_.size() - 1);
  }

  gpuok::graph::Hazards hazards_;
  std::vector<Touch> touches_;  // Empty for a join.
  std::vector<Set> before_;
};

}  // namespace

TEST_CASE("joining readers neither loses an order nor adds one") {
  std::size_t joins = 0;
  for (unsigned seed = 1; seed <= 30; ++seed) {
    std::minstd_rand random(seed);
    Order order;
    for (unsigned step = 0; step < 600; ++step) {
      const bool write = random() % 100 < (step % 300 < 240 ? seed % 3 : 70);
      const std::uintptr_t begin = random() % (write ? 100 : 40);
      order.add({begin, begin + 1 + random() % (write ? 2 + seed % 8 : 100), write});
    }
    REQUIRE(order.is_exact());
    joins += order.joins;
  }
  CHECK(joins > 30);
}

TEST_CASE("writers get few edges wherever they meet a list of readers") {
  constexpr std::uintptr_t count = 480;
  for (const bool rising : {false, true}) {
    Order order;
    for (std::uintptr_t i = 0; i < count; ++i) order.add({i, count, false});
    for (std::uintptr_t i = 0; i < count; ++i) {
      const std::uintptr_t at = rising ? i : count - 1 - i;
      order.add({at, at + 1, true});
    }
    CHECK(order.is_exact());
    CHECK(order.edges < 64 * count);
  }
}
