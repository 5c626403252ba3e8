#include "gpuok/memory/host_buffer.hpp"

#include <sys/mman.h>

#include <new>

#include "core/size.hpp"

namespace gpuok::detail {
namespace {

constexpr std::size_t huge_page = 2 * core::mib;

bool is_large(std::size_t bytes) noexcept { return bytes >= 2 * huge_page; }

std::align_val_t alignment_for(std::size_t bytes) noexcept {
  return std::align_val_t{is_large(bytes) ? huge_page : 256};
}

}  // namespace

Result<void*> allocate_host(const Call& call, std::size_t count, std::size_t element) noexcept {
  GPUOK_LET(bytes, core::byte_count(call, count, element));
  if (bytes == 0) return nullptr;
  void* const data = bytes > core::host_memory() ? nullptr : ::operator new(bytes, alignment_for(bytes), std::nothrow);
  if (data == nullptr) return call.fail(ErrorKind::out_of_memory, "the host cannot provide %zu bytes", bytes);
  // Faulting in small pages takes several times as long as the copy that fills them.
  if (is_large(bytes)) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

void free_host(void* data, std::size_t bytes) noexcept { ::operator delete(data, alignment_for(bytes)); }

}  // namespace gpuok::detail
