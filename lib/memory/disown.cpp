#include "device/process.hpp"
#include "engine/door.hpp"
#include "gpuok/memory/buffer.hpp"
#include "memory/device_pool.hpp"

namespace gpuok::detail {
namespace {

class Forgetter final : public engine::Keeper {
 public:
  Result<> take_back(const Call& /*call*/, engine::Slot& slot) noexcept override {
    {
      const core::Locked until_out_of_the_door(slot.ledger.lock);
    }
    memory::DevicePool::of(slot.ledger.device).forget(slot);
    return {};
  }
};

constinit Forgetter forgetter;

}  // namespace

Result<> disown(const Call& call, const StreamRef& stream, const Access& block) noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_TRY(engine::submit_nothing({call, stream, {&block, 1}}));
  if (block.place.slot->holders.load() != 1) return call.fail(ErrorKind::borrowed, "a graph still uses the buffer");
  block.place.slot->keeper = &forgetter;
  return {};
}

}  // namespace gpuok::detail
