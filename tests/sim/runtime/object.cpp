// The vendor libraries' handles, and the census of everything that lives.
#include <map>

#include "memory.hpp"

namespace gpuok::sim {
namespace {

struct Objects {
  std::uintptr_t next_id = 1;
  std::map<std::uintptr_t, std::shared_ptr<Object>> by_id;
};

Objects& objects() { return forever<Objects>(); }

}  // namespace

std::uintptr_t detail::adopt(const std::shared_ptr<Object>& object, std::size_t device_bytes) {
  object->device = current_device();
  object->made_at = call_count();
  object->made_by = running_call();
  hold_memory(*object, device_bytes);
  objects().by_id.emplace(objects().next_id, object);
  return objects().next_id++;
}

std::shared_ptr<Object> detail::find(std::uintptr_t id) {
  const auto found = objects().by_id.find(id);
  if (found == objects().by_id.end()) refuse(cudaErrorInvalidResourceHandle, "use of a destroyed or unknown handle");
  return found->second;
}

void detail::destroy(std::uintptr_t id) {
  const auto object = find(id);
  hold_memory(*object, 0);
  object->destroyed = true;
  objects().by_id.erase(id);
}

void hold_memory(Object& object, std::size_t device_bytes) {
  if (device_bytes > object.device_bytes) {
    take_memory(object.device, device_bytes - object.device_bytes);
  } else {
    return_memory(object.device, object.device_bytes - device_bytes);
  }
  object.device_bytes = device_bytes;
}

void require_current(const Object& object) { require_same_device("the handle", object.device, current_device()); }

void uses(Object& object) {
  const OperationPtr by = actor();
  if (object.destroyed) violation(std::string("use after free: the handle from ") + object.made_by);
  if (object.last_use && !happens_before(*object.last_use, *by)) {
    violation(std::string("race: its use of the handle from ") + object.made_by + " is not ordered with " +
              describe(*object.last_use));
  }
  object.last_use = by;
}

Resources live() {
  const Lock lock;
  Resources resources;
  for (const auto& [id, object] : objects().by_id) resources.vendor_objects += object->resident ? 0 : 1;
  count_allocations(resources);
  count_pools(resources);
  count_streams(resources);
  return resources;
}

std::vector<std::string> leaks(std::size_t since) {
  const Lock lock;
  std::vector<std::string> descriptions;
  list_allocations(since, descriptions);
  for (const auto& [id, object] : objects().by_id) {
    if (object->made_at <= since || object->resident) continue;
    descriptions.push_back(std::string("the handle from ") + object->made_by + " (call " +
                           std::to_string(object->made_at) + ")");
  }
  return descriptions;
}

}  // namespace gpuok::sim
