// Results, owners and views.
#include <gpuok/gpuok.hpp>
#include <string>
#include <utility>
#include <vector>

using namespace gpuok;

Result<> ignored_result(const Stream& stream) {
#ifdef WRONG_ignored_result  // ignoring return.*nodiscard
  stream.synchronize();
#else
  GPUOK_TRY(stream.synchronize());
#endif
  return {};
}
