// How other libraries' shapes and strides become layouts.

#include <algorithm>
#include <cinttypes>

#include "core/size.hpp"
#include "gpuok/runtime/foreign.hpp"

namespace gpuok::detail {
namespace {

Result<> check_extents(const Call& call, std::span<const std::int64_t> shape) noexcept {
  if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 0; }))
    return call.fail(ErrorKind::invalid_argument, "an extent is %" PRId64, std::ranges::min(shape));
  return {};
}

}  // namespace

Result<Layout> foreign_tensor(const Call& call, const void* data, std::size_t element, int rank,
                              const std::int64_t* shape, const std::int64_t* strides) noexcept {
  if (rank < 0) return call.fail(ErrorKind::invalid_argument, "the rank is %d", rank);
  const std::span extents(shape, static_cast<std::size_t>(rank));
  GPUOK_TRY(check_extents(call, extents));
  std::size_t count = std::ranges::count(extents, 0) == 0 ? 1 : 0;
  for (std::size_t axis = extents.size(); count != 0 && axis-- > 0;) {
    if (strides != nullptr && extents[axis] > 1 && std::cmp_not_equal(strides[axis], count)) {
      return call.fail(ErrorKind::unsupported, "the tensor is not contiguous: axis %zu has stride %" PRId64 ", not %zu",
                       axis, strides[axis], count);
    }
    GPUOK_LET(product, core::product(call, count, static_cast<std::size_t>(extents[axis])));
    count = product;
  }
  return Layout::dense(Layout::host(data, 1, 0).place, element, count);
}

Result<Layout> foreign_matrix(const Call& call, const void* data, std::size_t element,
                              std::array<std::int64_t, 2> shape, std::array<std::int64_t, 2> strides) noexcept {
  GPUOK_TRY(check_extents(call, shape));
  const auto size = [](std::int64_t number) { return static_cast<std::size_t>(number); };
  // The stride along an extent of 1 or 0 means nothing, and may be anything.
  for (const std::size_t major : {0U, 1U}) {
    const std::int64_t lines = shape[major];
    const std::int64_t length = shape[1 - major];
    const std::int64_t pitch = lines > 1 && length > 0 ? strides[major] : std::max<std::int64_t>(length, 1);
    if ((length > 1 && lines > 0 && strides[1 - major] != 1) || pitch < length) continue;
    const Layout layout{Layout::host(data, 1, 0).place, element, size(lines), size(length), size(pitch), 1};
    return major == 0 ? layout : layout.transposed();
  }
  return call.fail(ErrorKind::unsupported,
                   "with strides %" PRId64 " and %" PRId64 ", neither the rows nor the columns of the %" PRId64
                   "x%" PRId64 " matrix are contiguous and apart",
                   strides[0], strides[1], shape[0], shape[1]);
}

}  // namespace gpuok::detail
