#include "runtime/nvrtc/signature.hpp"

#include <array>
#include <charconv>

#include "core/text.hpp"

namespace gpuok::runtime {
namespace {

using detail::Code;
using detail::Sort;

void describe(core::Text& text, Code code) noexcept {
  constexpr std::array opening{"", "", "KernelSpan<", "KernelMatrix<"};
  constexpr std::array closing{"", "*", ">", ">"};
  constexpr std::array sorts{"void", "bool", "int", "uint", "float", "__half", "__nv_bfloat16", "pointer"};
  const Code form = code % detail::const_unit;
  const auto sort = static_cast<Sort>(code % detail::alignment_unit / detail::sort_unit);
  const Code size = code / detail::size_unit;
  text.add("%s%s", opening[form], (code & detail::const_unit) != 0 ? "const " : "");
  if (sort == Sort::other) {
    text.add("(%llu bytes aligned to %llu)", size, code % detail::size_unit / detail::alignment_unit);
  } else {
    text.add("%s", sorts[static_cast<Code>(sort)]);
    if (sort >= Sort::signed_integer && sort <= Sort::real) text.add("%llu_t", 8 * size);
  }
  text.add("%s", closing[form]);
}

}  // namespace

Result<> check_signature(const detail::Call& call, std::span<const Code> declared, std::string_view probe) noexcept {
  constexpr std::string_view literal = "Ly";  // How an unsigned long long template argument begins.
  std::size_t count = 0;
  for (std::size_t at = probe.find(literal); at != std::string_view::npos; at = probe.find(literal, at + 1), ++count) {
    Code real = 0;
    std::from_chars(probe.begin() + at + literal.size(), probe.end(), real);
    if (count >= declared.size() || declared[count] == real) continue;
    core::Text text;
    describe(text.add("parameter %zu is declared as ", count + 1), declared[count]);
    describe(text.add(" but the kernel takes "), real);
    return call.fail(ErrorKind::invalid_argument, "%s", text.c_str());
  }
  if (count == declared.size()) return {};
  return call.fail(ErrorKind::invalid_argument, "%zu parameters are declared but the kernel takes %zu", declared.size(),
                   count);
}

}  // namespace gpuok::runtime
