#include "gpuok/runtime/foreign.hpp"

#include <memory>
#include <new>

#include "core/hash.hpp"
#include "core/size.hpp"
#include "device/current.hpp"
#include "device/process.hpp"
#include "engine/slot.hpp"
#include "engine/turn.hpp"
#include "runtime/notifier.hpp"

namespace gpuok::detail {
namespace {

using device::check;
using engine::Ledger;
using engine::Slot;
using engine::Space;
using engine::Timeline;

struct Loan;

/// Tracks all allocations whose addresses hash to it. Uses are ranges of addresses, so strangers never conflict, and
/// two borrows of one allocation always meet. Never freed.
struct Bucket {
  Ledger ledger;
  core::Lock lock;
  Loan* idle = nullptr;
};

constexpr std::size_t buckets_each = 64;
constinit std::array<std::atomic<Bucket*>, (device::max_devices + 1) * buckets_each> buckets{};

struct Loan final : engine::Keeper {
  explicit Loan(Bucket& home) noexcept : slot(&home.ledger), bucket(home) { slot.keeper = this; }

  Result<> take_back(const Call& call, Slot& /*slot*/) noexcept override {
    const StreamRef lender = std::move(stream);
    const Result<> shared = share_with_foreign_work(call, lender, {{&slot, 0, slot.address}, slot.bytes, Mode::write});
    std::unique_ptr<Callback> callback = std::move(release);
    {
      const core::Locked locked(bucket.lock);
      next = std::exchange(bucket.idle, this);
    }
    // Memory that may still be in use is better leaked.
    if (callback == nullptr || !shared) return shared;
    // Not on the lender's stream, whose `synchronize` would wait for the release, which may need a lock of the
    // caller's.
    Timeline& janitor = Timeline::janitor(lender.get()->device());
    return device::on_device(call, janitor.device(), [&]() -> Result<> {
      GPUOK_TRY(janitor.follow(call, *lender.get(), lender.get()->issued()).map([](bool) {}));
      GPUOK_TRY(runtime::notify(call, janitor, *callback));
      static_cast<void>(callback.release());  // NOLINT(bugprone-unused-return-value): the notifier has it.
      return {};
    });
  }

  Slot slot;
  Bucket& bucket;
  StreamRef stream;
  std::unique_ptr<Callback> release;
  Loan* next = nullptr;
};

struct Origin {
  Space space = Space::device;
  int device = Ledger::any_device;
  std::uintptr_t start = 0;
};

Result<Origin> origin_of(const Call& call, const std::byte* address, std::size_t bytes) noexcept {
  if (bytes == 0) return Origin{};
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0;
  unsigned managed = 0;
  int index = 0;
  CUdeviceptr mapped = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  std::array<void*, 6> values{&type, &managed, &index, &mapped, &start, &size};
  const auto pointer = reinterpret_cast<CUdeviceptr>(address);
  GPUOK_TRY(check(call, device::driver.describe_pointer(names.size(), names.data(), values.data(), pointer)));
  if (type == 0)
    return call.fail(ErrorKind::invalid_argument, "the pointer is not to device, pinned or managed memory");
  if (const std::size_t left = start + size - pointer; bytes > left) {
    return call.fail(ErrorKind::out_of_range, "%zu bytes, but the allocation ends after %zu", bytes, left);
  }
  if (managed != 0) return Origin{Space::managed, Ledger::any_device, start};
  if (type != CU_MEMORYTYPE_HOST) return Origin{Space::device, index, start};
  if (mapped != pointer) return call.fail(ErrorKind::unsupported, "the GPU sees that host memory at another address");
  return Origin{Space::pinned, Ledger::any_device, start};
}

Loan* idle_loan(const Origin& origin) noexcept {
  const std::size_t hash = core::spread(origin.start) >> 58U;
  std::atomic<Bucket*>& entry = buckets[static_cast<std::size_t>(origin.device + 1) * buckets_each + hash];
  Bucket* bucket = entry.load(std::memory_order_acquire);
  if (bucket == nullptr) {
    std::unique_ptr<Bucket> fresh(new (std::nothrow) Bucket);
    if (fresh == nullptr) return nullptr;
    fresh->ledger.reset(origin.device, nullptr);
    if (entry.compare_exchange_strong(bucket, fresh.get())) bucket = fresh.release();
  }
  const core::Locked locked(bucket->lock);
  return bucket->idle != nullptr ? std::exchange(bucket->idle, bucket->idle->next) : new (std::nothrow) Loan(*bucket);
}

Result<> check_device(const Call& call, int home, const Timeline& stream) noexcept {
  if (home == Ledger::any_device || home == stream.device().index) return {};
  return call.fail(ErrorKind::wrong_device, "the memory is on GPU %d but the stream is on GPU %d", home,
                   stream.device().index);
}

/// From the first byte to the last.
Result<std::size_t> extent_of(const Call& call, const Layout& layout) noexcept {
  if (layout.empty()) return 0;
  std::size_t down = 0;
  std::size_t across = 0;
  if (__builtin_mul_overflow(layout.rows - 1, layout.row_stride, &down) ||
      __builtin_mul_overflow(layout.cols - 1, layout.col_stride, &across) || std::max(down, across) > SIZE_MAX / 4) {
    return call.fail(ErrorKind::overflow, "%zux%zu elements exceed the address space", layout.rows, layout.cols);
  }
  return core::byte_count(call, down + across + 1, layout.element);
}

}  // namespace

Result<> share_with_foreign_work(const Call& call, const StreamRef& stream, const Access& memory) noexcept {
  GPUOK_TRY(device::admit(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  if (memory.bytes == 0) return {};
  device::Current current;
  GPUOK_TRY(current.select(call, timeline->device()));
  Ledger& ledger = memory.place.slot->ledger;
  const engine::Relocked locked(ledger.lock);
  GPUOK_TRY(ledger.order(call, *timeline, memory));
  ledger.note(*timeline, timeline->advance(), memory);
  return {};
}

Result<> prepare_export(const Call& call, const StreamRef& stream, const Access& memory) noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  if (memory.place.slot == nullptr) return call.moved_from(memory.name);
  GPUOK_TRY(check_device(call, memory.place.slot->ledger.device, *timeline));
  return share_with_foreign_work(call, stream, memory);
}

Result<Lease> borrow(const Call& call, const StreamRef& stream, const Layout& layout, std::size_t alignment,
                     void (*release)(void*), void* argument) noexcept {
  GPUOK_TRY(device::admit_outside_foreign(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  GPUOK_LET(bytes, extent_of(call, layout));
  std::byte* const address = layout.place.address;
  if (reinterpret_cast<std::uintptr_t>(address) % alignment != 0)
    return call.fail(ErrorKind::misaligned, "the pointer is no multiple of %zu, as its type needs", alignment);
  GPUOK_LET(origin, device::on_device(call, timeline->device(), [&] { return origin_of(call, address, bytes); }));
  GPUOK_TRY(check_device(call, origin.device, *timeline));
  std::unique_ptr<Callback> callback(release != nullptr ? new_callback([=](const Result<>&) { release(argument); })
                                                        : nullptr);
  Loan* const loan = release == nullptr || callback != nullptr ? idle_loan(origin) : nullptr;
  if (loan == nullptr) return call.no_host_memory();
  loan->stream = stream;
  Slot& slot = loan->slot;
  slot.space.store(origin.space, std::memory_order_relaxed);
  slot.tenure = release != nullptr ? engine::Tenure::owned : engine::Tenure::loaned;
  slot.address = address;
  slot.bytes = 0;
  Lease lease = slot.lease();
  GPUOK_TRY(share_with_foreign_work(call, stream, {lease.place(), bytes, Mode::write}));
  slot.bytes = bytes;
  loan->release = std::move(callback);
  return lease;
}

}  // namespace gpuok::detail
