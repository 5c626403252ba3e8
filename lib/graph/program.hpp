#pragma once

#include <memory>

#include "graph/holdings.hpp"
#include "graph/outline.hpp"

namespace gpuok::graph {

/// What a `Graph` owns. It is the address of the graph's lease.
class Program final : public engine::Keeper {
 public:
  explicit Program(device::State& device) noexcept : device_(device) {}

  /// Makes the recorded nodes launchable.
  static Result<detail::Lease> instantiate(const Call& call, std::unique_ptr<Program> program,
                                           cudaGraph_t nodes) noexcept;
  Result<> launch(const Call& call, const detail::StreamRef& stream) const noexcept;
  Result<> take_back(const Call& call, engine::Slot& slot) noexcept override;

  Holdings holdings;
  Outline outline;

 private:
  device::State& device_;
  cudaGraphExec_t executable_ = nullptr;
  core::List<Access, 8> operands_;
};

}  // namespace gpuok::graph
