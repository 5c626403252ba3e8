#include <format>
#include <memory>
#include <sstream>

#include "core/list.hpp"
#include "core/text.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;

namespace {

Result<int> failing(std::string_view text) { return tl::unexpected(GpuError(ErrorKind::overlap, text)); }

Result<int> sum(Result<> check, Result<std::unique_ptr<int>> first, Result<int> second) {
  GPUOK_TRY(std::move(check));
  GPUOK_LET(a, std::move(first));
  GPUOK_LET(b, std::move(second));
  return *a + b;
}

}  // namespace

TEST_CASE("an error reads as context, cause, kind and the caller's line") {
  const unsigned line = __LINE__ + 1;
  const Result<> result = ensure(false, ErrorKind::shape_mismatch, "100% wrong %s").map_error(context("scoring"));
  const GpuError& error = result.error();
  CHECK(error.message() == "scoring: 100% wrong %s (shape_mismatch)\n  at " __FILE__ ":" + std::to_string(line));
  CHECK(error.where().line() == line);
  CHECK(error.library() == Library::gpuok);
  CHECK(error.native_code() == 0);
  CHECK(!error.is_fatal());
  std::ostringstream out;
  out << error;
  CHECK(out.str() == error.message());
  CHECK(std::format("{}", error) == error.message());
  must(ensure(true, ErrorKind::internal, ""));
}

TEST_CASE("copies of an error outlive the original, and context leaves it as it was") {
  auto original = std::make_unique<GpuError>(ErrorKind::overlap, std::string(5000, 'x'));
  const std::string text(original->message());
  GpuError copy(ErrorKind::internal, "other");
  copy = *original;
  const GpuError longer = original->with_context("outer");
  original.reset();
  CHECK(copy.message() == text);
  CHECK(longer.message() == "outer: " + text);
  CHECK(longer.kind() == ErrorKind::overlap);
}

TEST_CASE("zip joins move-only values, skips void, and gives the leftmost error") {
  const auto add = unpack([](std::unique_ptr<int> a, int b) -> Result<int> { return *a + b; });
  CHECK(must(zip(Result<std::unique_ptr<int>>(std::make_unique<int>(2)), Result<>(), Result<int>(3)).and_then(add)) ==
        5);
  fails(zip(Result<int>(1), failing("left"), failing("right")), ErrorKind::overlap, "left");
  const Result<std::string> named("kept");
  CHECK(must(zip(named)) == std::tuple("kept"));
  CHECK(*named == "kept");
  CHECK(must(zip()) == std::tuple());
}

TEST_CASE("the macros return the first error") {
  CHECK(must(sum({}, std::make_unique<int>(1), 2)) == 3);
  fails(sum(ensure(false, ErrorKind::overflow, "first"), nullptr, failing("second")), ErrorKind::overflow, "first");
  fails(sum({}, nullptr, failing("second")), ErrorKind::overlap, "second");
}

TEST_CASE("rounding never wraps") {
  CHECK(must(ceil_div(SIZE_MAX, 2)) == SIZE_MAX / 2 + 1);
  CHECK(must(ceil_div(0, 7)) == 0);
  CHECK(must(round_up(257, 256)) == 512);
  CHECK(must(round_up(256, 256)) == 256);
  CHECK(must(checked_product(1U << 31U, 1U << 31U)) == std::size_t{1} << 62U);
  fails(round_up(SIZE_MAX, 2), ErrorKind::overflow);
  fails(ceil_div(1, 0), ErrorKind::invalid_argument);
  fails(checked_product(SIZE_MAX, 3), ErrorKind::overflow, "18446744073709551615 x 3");
}

TEST_CASE("a list keeps its order as it grows, and refuses an impossible size") {
  core::List<int, 2> list;
  for (int i = 0; i < 100; ++i) CHECK(list.push(i));
  CHECK(list.insert(1, -1));
  CHECK(list.take(0) == 0);
  CHECK(!list.reserve(SIZE_MAX / 2));
  CHECK(std::vector(list.begin(), list.begin() + 3) == std::vector{-1, 1, 2});
  CHECK(list.back() == 99);
  const std::string wide(2000, 'w');
  CHECK(core::Text().add("%d", 1).add("%s", wide.c_str()).view() == "1" + wide);
}
