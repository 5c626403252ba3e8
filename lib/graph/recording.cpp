#include <algorithm>
#include <new>
#include <optional>

#include "core/size.hpp"
#include "device/process.hpp"
#include "engine/door.hpp"
#include "gpuok/graph/graph.hpp"
#include "graph/capture.hpp"
#include "graph/program.hpp"
#include "graph/tips.hpp"

namespace gpuok {
namespace graph {

using detail::Lease;
using engine::Slot;

class Recording final : public engine::Recorder {
 public:
  Recording(const Call& call, device::State& device, const GraphOptions& options) noexcept
      : call_(call), device_(device), options_(options), capture_(device) {}

  Result<> open() noexcept {
    program_.reset(new (std::nothrow) Program(device_));
    if (program_ == nullptr) return call_.no_host_memory();
    return capture_.start(call_);
  }

  Result<> record(const engine::Operation& operation, engine::Work work) noexcept override {
    const Call& call = operation.call;
    if (const device::State& device = operation.stream.get()->device(); &device != &device_) {
      return call.fail(ErrorKind::wrong_device, "the recording is for GPU %d but the stream is on GPU %d",
                       device_.index, device.index);
    }
    if (spoilt_) return detail::Failure(*spoilt_);
    Result<> outcome;
    if (const Result<> added = add(operation, [&](cudaStream_t stream) { outcome = work(stream); }); !added) {
      // The work's own error, if it has one, is the cause.
      spoilt_ = outcome ? added.error() : outcome.error();
      return detail::Failure(*spoilt_);
    }
    return outcome;
  }

  // The graph holds what is dropped in it, so a loop would take new memory for each turn's temporaries. Sharing blocks
  // adds edges, so that begins only once they have grown large.
  Result<Lease> allocate(const Call& call, const engine::Timeline& stream, std::size_t bytes,
                         detail::FunctionRef<Result<Lease>()> fresh) noexcept override {
    if (&stream.device() != &device_ || bytes < 64 * core::kib) return fresh();
    if (temporary_bytes_ > device_.properties.total_bytes / 32) {
      if (Slot* const slot = dropped_temporary(bytes)) return slot->lease_again();
    }
    Result<Lease> lease = fresh();
    if (!lease) {
      Slot* const slot = lease.error().kind() == ErrorKind::out_of_memory ? dropped_temporary(bytes) : nullptr;
      return slot != nullptr ? slot->lease_again() : std::move(lease);
    }
    if (!temporaries_.reserve(temporaries_.size() + 1)) return call.no_host_memory();
    GPUOK_TRY(program_->holdings.add(call, {lease->place(), bytes, detail::Mode::read}));
    temporaries_.push_reserved(lease->place().slot);
    temporary_bytes_ += bytes;
    return lease;
  }

  Result<Lease> finish() noexcept {
    if (spoilt_) return detail::Failure(spoilt_->with_context("the recording is incomplete"));
    GPUOK_TRY(device::admit(call_));
    GPUOK_LET(nodes, capture_.finish(call_));
    return Program::instantiate(call_, std::move(program_), nodes);
  }

 private:
  /// Whatever a kernel may touch unseen, as an address that no allocation has.
  static constexpr Touch globals{0, 1, true};

  struct Ends {
    std::size_t first;
    std::size_t count;
  };

  Result<> add(const engine::Operation& operation, detail::FunctionRef<void(cudaStream_t)> work) noexcept {
    const Call& call = operation.call;
    core::List<Touch, 8> touches;
    if (!touches.reserve(operation.operands.size() + 1)) return call.no_host_memory();
    bool unseen = operation.rules.user_code;
    for (const Access& access : operation.operands) {
      GPUOK_TRY(program_->holdings.add(call, access));
      if (access.bytes == 0 || access.mode == detail::Mode::handle) continue;
      unseen = unseen || access.place.slot->tenure == engine::Tenure::global;
      const auto begin = reinterpret_cast<std::uintptr_t>(access.place.address);
      const Touch touch{begin, begin + access.bytes, access.mode == detail::Mode::write};
      touches.push_reserved(touch);
      // One node that follows all the parts spares each later reader an edge from every one.
      if (!touch.write && hazards_.fragmented(touch)) {
        const Touch all{touch.begin, touch.end, true};
        GPUOK_TRY(add_step({"join", call.where}, {&all, 1}, [&](Nodes& nodes) { return capture_.join(call, nodes); }));
      }
    }
    if (unseen && !options_.kernels_touch_only_arguments) touches.push_reserved(globals);
    return add_step(call, touches, [&](Nodes& nodes) { return capture_.add(call, nodes, work); });
  }

  /// Adds nodes behind those that it is given, and replaces them with its own last ones.
  using Extend = detail::FunctionRef<Result<>(Nodes&)>;

  Result<> add_step(const Call& call, std::span<const Touch> touches, Extend extend) noexcept {
    Steps earlier;
    GPUOK_TRY(hazards_.conflicts(call, touches, earlier, [&](Steps& readers) { return join(call, readers); }));
    GPUOK_LET(direct, program_->outline.reduce(call, earlier));
    GPUOK_LET(step, append(call, earlier, direct, extend));
    const auto note = [&](const Touch& touch) { return hazards_.note(touch, *step); };
    if (step && !std::ranges::all_of(touches, note)) return call.no_host_memory();
    return {};
  }

  Result<Step> join(const Call& call, Steps& steps) noexcept {
    GPUOK_LET(direct, program_->outline.reduce(call, steps));
    if (direct == 1) return steps[0];
    GPUOK_LET(step,
              append({"join", call.where}, steps, direct, [&](Nodes& nodes) { return capture_.join(call, nodes); }));
    return *step;
  }

  /// Takes what `Outline::reduce` has arranged. There is no step if `extend` had nothing to do.
  Result<std::optional<Step>> append(const Call& call, std::span<const Step> earlier, std::size_t direct,
                                     Extend extend) noexcept {
    Outline& outline = program_->outline;
    const std::span<const Step> parents = earlier.first(direct);
    Nodes before;
    const auto follow = [&](Step step) {
      return before.append(std::span(nodes_).subspan(ends_[step].first, ends_[step].count));
    };
    const std::optional<Step> queue = tips_.queue_for(parents);
    if (!std::ranges::all_of(parents, follow) || (queue && !follow(*queue))) return call.no_host_memory();
    Nodes after;
    if (!after.append(before)) return call.no_host_memory();
    GPUOK_TRY(extend(after));
    std::ranges::sort(before);
    const auto is_old = [&](cudaGraphNode_t node) { return std::ranges::binary_search(before, node); };
    after.truncate(static_cast<std::size_t>(std::ranges::remove_if(after, is_old).begin() - after.begin()));
    if (after.empty()) return std::nullopt;

    const Step step = outline.size();
    tips_.add(step, parents);
    if (!outline.add(call, earlier, direct) || !ends_.push({nodes_.size(), after.size()}) || !nodes_.append(after))
      return call.no_host_memory();
    return step;
  }

  /// The longest unused of the blocks that only the graph still holds.
  Slot* dropped_temporary(std::size_t bytes) noexcept {
    const auto fits = [bytes](const Slot* slot) {
      return slot->bytes >= bytes && slot->bytes / 2 <= bytes && slot->holders.load() == 1;
    };
    Slot** const found = std::ranges::find_if(temporaries_, fits);
    if (found == temporaries_.end()) return nullptr;
    std::rotate(found, found + 1, temporaries_.end());
    return temporaries_.back();
  }

  const Call call_;
  device::State& device_;
  const GraphOptions options_;
  std::unique_ptr<Program> program_;
  Capture capture_;
  Hazards hazards_;
  Tips tips_;
  core::List<Ends> ends_;  // By step: its last nodes, in `nodes_`.
  Nodes nodes_;
  core::List<Slot*> temporaries_;
  std::size_t temporary_bytes_ = 0;
  std::optional<GpuError> spoilt_;
};

}  // namespace graph

namespace detail {

Result<ActiveRecording> ActiveRecording::begin(const Call& call, const StreamRef& stream,
                                               const GraphOptions& options) noexcept {
  GPUOK_TRY(device::admit_unrecordable(call));
  GPUOK_LET(timeline, engine::timeline_of(call, stream));
  std::unique_ptr<graph::Recording> recording(new (std::nothrow) graph::Recording(call, timeline->device(), options));
  if (recording == nullptr) return call.no_host_memory();
  GPUOK_TRY(recording->open());
  engine::Recorder::install(recording.get());
  return ActiveRecording(recording.release());
}

ActiveRecording::~ActiveRecording() {
  if (recording_ == nullptr) return;
  engine::Recorder::install(nullptr);
  delete recording_;
}

Result<Lease> ActiveRecording::finish() noexcept { return recording_->finish(); }

}  // namespace detail
}  // namespace gpuok
