// A routine's operands, checks and pass through the door. mapping.cpp and transfers.cpp have the rest.
#include "blas/routine.hpp"

#include <cstdarg>
#include <cstring>

#include "core/text.hpp"
#include "device/process.hpp"
#include "engine/door.hpp"
#include "gpuok/memory/buffer.hpp"

namespace gpuok::detail::blas {
namespace {

/// The bytes of a strided batch, or rather more if its matrices are blocks that leave gaps in two directions.
[[gnu::noinline]] Access batch_access(const Operand& batch, Mode mode) noexcept {
  const Layout& first = batch.layout;
  Access access = first.access(mode, batch.name);
  if (batch.count == 0) access.bytes = 0;
  if (batch.count <= 1 || access.bytes == 0) return access;
  const std::size_t step = batch.step * first.element;
  if (step < access.bytes) {  // Interleaved vectors: the rows of a column-major matrix.
    const std::size_t stride = first.rows == 1 ? first.col_stride : first.row_stride;
    return Layout{first.place, first.element, batch.count, first.size(), batch.step, stride}.access(mode, batch.name);
  }
  if (access.pitch == 0 || step % access.pitch != 0) {
    access.pitch = step != access.bytes ? step : 0;
    access.width = access.bytes;
  }
  access.bytes += (batch.count - 1) * step;
  return access;
}

/// Operands in lower case are vectors.
void describe(core::Text& text, const Operand& operand) noexcept {
  if (*operand.name >= 'a') {
    text.add("%s has %zu elements", operand.name, operand.rows * operand.cols);
  } else {
    text.add("%s is %zux%zu", operand.name, operand.rows, operand.cols);
  }
}

}  // namespace

Operand Operand::item(std::size_t index) const noexcept {
  Operand one = is_list() ? read_item(items, index) : *this;
  if (is_list()) {
    if (flipped) one.transpose();
    if (mirrored) one.conjugate();
  } else if (!empty()) {
    one.layout.place = layout.place + index * step * layout.element;
  }
  if (one.storage == Storage::batched) one.storage = Storage::dense;
  one.count = 1;
  one.step = 0;
  one.written = written;
  one.name = name;
  return one;
}

Routine::Routine(const Site& site, Needs needs) noexcept
    : site_(site), needs_(needs), status_(device::admit_outside_foreign(site.call)) {
  if (site.state == nullptr) [[unlikely]]
    keep(call().moved_from("the Blas"));
  if (!status_) [[unlikely]]
    return;
  state_ = site.state;
  state_->lock.lock();
  state_->verdict = 0;
  state_->accesses.push_reserved(engine::handle_access(state_->context));
}

Routine::~Routine() {
  if (state_ == nullptr) return;
  for (const Place& place : state_->scratch) const Lease ending(place);
  state_->scratch.truncate(0);
  state_->accesses.truncate(0);
  state_->before.truncate(0);
  state_->after.truncate(0);
  state_->moves.truncate(0);
  state_->lock.unlock();
}

void Routine::declare(const Operand& operand, const Access& access) noexcept {
  if (access.place.slot == nullptr) [[unlikely]]
    return keep(call().moved_from(operand.name));
  // std::complex needs only the alignment of its parts, but cuBLAS loads whole elements.
  const std::size_t element = operand.layout.element;
  const std::size_t excess = reinterpret_cast<std::uintptr_t>(access.place.address) & (element - 1);
  require(excess == 0, ErrorKind::misaligned, "%s starts %zu bytes past a multiple of %zu", operand.name, excess,
          element);
  add(&State::accesses, access);
}

[[gnu::noinline]] void Routine::declare_list(Operand& list, Mode mode) noexcept {
  const Layout& first = list.layout;
  if (!state_->accesses.reserve(state_->accesses.size() + list.count)) return keep(call().no_host_memory());
  const std::size_t shape_bytes = std::min(list.item_bytes, offsetof(Operand, items)) - sizeof(Place);
  for (std::size_t i = 0; i < list.count && status_; ++i) {
    // A view that differs from the one before only in its place needs no other check.
    const Place& place = list.item_place(i);
    if (i != 0 && place.slot != nullptr &&
        (reinterpret_cast<std::uintptr_t>(place.address) & (first.element - 1)) == 0 &&
        std::memcmp(&place + 1, &list.item_place(i - 1) + 1, shape_bytes) == 0) [[likely]] {
      state_->accesses.push_reserved(state_->accesses.back());
      state_->accesses.back().place = place;
      continue;
    }
    const Operand item = list.item(i);
    declare(item, item.layout.access(mode, list.name));
    require(item.rows == list.rows && item.cols == list.cols, ErrorKind::shape_mismatch,
            "%s[%zu] is %zux%zu but %s[0] is %zux%zu", list.name, i, item.rows, item.cols, list.name, list.rows,
            list.cols);
    require(list.structure == Structure::general || (item.triangle == list.triangle && item.diagonal == list.diagonal),
            ErrorKind::invalid_argument, "%s[%zu] and %s[0] differ in their triangle or diagonal", list.name, i,
            list.name);
    if ((item.rows > 1 && item.layout.row_stride != first.row_stride) ||
        (item.cols > 1 && item.layout.col_stride != first.col_stride) || item.layout.conjugated != first.conjugated) {
      list.irregular = true;
    }
  }
}

[[gnu::flatten]] Routine& Routine::declare(Operand& operand, const char* name, Mode mode) noexcept {
  operand.name = name;
  operand.written = mode == Mode::write;
  if (operand.written && operand.empty()) idle_ = true;
  if (!status_) [[unlikely]]
    return *this;
  note_use(operand, operand.is_list() || operand.layout.on_host ? Trail::untracked : state_->accesses.size());
  if (operand.is_list()) {
    declare_list(operand, mode);
  } else if (operand.storage == Storage::batched) {
    declare(operand, batch_access(operand, mode));
  } else if (!operand.layout.on_host) {
    declare(operand, operand.layout.access(mode, name));
  }
  return *this;
}

void Routine::note_use(const Operand& operand, std::size_t access) noexcept {
  if (operand.source >= Source::alpha) return;
  Trail::Use& use = trail_.uses[static_cast<std::size_t>(operand.source)];
  use = {use.access == Trail::undeclared ? access : Trail::repeated, operand.layout.element - 1};
}

void Routine::itemises(const Operand& list) noexcept {
  itemised_ = true;
  if (list.is_list()) {
    note_use(list, Trail::untracked);
  } else if (list.layout.place.slot == nullptr) {
    keep(call().moved_from(list.name));
  }
}

Operand Routine::held(const Held& view, Number type, const char* name, Mode mode) noexcept {
  if (!view.layout()) {
    keep(Failure(view.layout().error()));
    return {};
  }
  Operand operand{.layout = *view.layout(), .type = type};
  if (site_.arguments != nullptr) operand.source = site_.arguments->source_of(view.layout()->place);
  declare(operand, name, mode);
  return operand;
}

void Routine::fail(ErrorKind kind, const char* format, ...) noexcept {
  core::Text text;
  std::va_list values;
  va_start(values, format);
  text.add_list(format, values);
  va_end(values);
  keep(call().fail(kind, "%s", text.c_str()));
}

void Routine::mismatch(const Operand& a, const Operand& b) noexcept {
  core::Text text;
  describe(text, a);
  describe(text.add(" but "), b);
  fail(ErrorKind::shape_mismatch, "%s", text.c_str());
}

void Routine::match_product(const Operand& a, const Operand& b, const Operand& c) noexcept {
  match_count(a, c);
  match_count(b, c);
  if (c.count == 0) return;
  match(a.cols == b.rows, a, b);
  match(a.rows == c.rows, a, c);
  match(b.cols == c.cols, b, c);
}

void Routine::match_count(const Operand& a, const Operand& output) noexcept {
  require(a.storage != Storage::batched || a.count == output.count, ErrorKind::shape_mismatch,
          "%s is a batch of %zu but %s is a batch of %zu", a.name, a.count, output.name, output.count);
}

void Routine::require_length(const Operand& vector, std::size_t length) noexcept {
  require(vector.rows * vector.cols == length, ErrorKind::shape_mismatch, "%s has %zu elements but must have %zu",
          vector.name, vector.rows * vector.cols, length);
}

int Routine::narrow(std::int64_t value, const char* what) noexcept {
  require(value <= INT_MAX, ErrorKind::overflow, "%s is %lld, but cuBLAS takes at most %d here", what,
          static_cast<long long>(value), INT_MAX);
  return static_cast<int>(value);
}

[[gnu::noinline]] Place Routine::allocate(std::size_t count, std::size_t element) noexcept {
  if (!live()) return {};
  Result<Lease> lease = detail::allocate(call(), state_->stream, count, element);
  if (!lease) {
    keep(Failure(std::move(lease).error()));
    return {};
  }
  const Place place = lease->place();
  add(&State::scratch, place);
  if (status_) lease->forget();
  add(&State::accesses, Access{place, count * element, Mode::write, "scratch"});
  return place;
}

std::byte* Routine::scratch(std::size_t count, std::size_t element) noexcept {
  return allocate(count, element).address;
}

Plan* Routine::plan(const Problem& problem, const void* bias) noexcept {
  if (!live()) return nullptr;
  Context& context = Context::of(state_->context);
  trail_.bits |= 255;  // The plan depends on alignment.
  const std::uint64_t evictions = context.plans.evictions();
  Result<Plan*> found =
      context.plans.find(call(), state_->stream.get()->device(), light(context.handle()), problem, bias);
  if (context.plans.evictions() != evictions) context.shortcuts.clear();
  if (found) [[likely]]
    return *found;
  keep(Failure(std::move(found).error()));
  return nullptr;
}

// Recorded calls share no workspace, or the graph would have to run them one after another.
Workspace Routine::workspace(std::size_t bytes) noexcept {
  if (bytes == 0 || !live()) return {};
  if (device::activity.recording) return {scratch(bytes), bytes};
  const std::size_t limit = workspace_limit(state_->stream.get()->device());
  Lease& lease = state_->workspace;
  if (lease.place().slot == nullptr) [[unlikely]] {
    keep(detail::allocate(call(), state_->stream, limit, 1).map([&](Lease made) { lease = std::move(made); }));
  }
  add(&State::accesses, Access{lease.place(), limit, Mode::write, "the workspace"});
  return {lease.place().address, limit};
}

[[gnu::flatten]] Result<> Routine::submit(std::size_t workspace_bytes, bool needs_settings, Work work) noexcept {
  if (!status_) [[unlikely]]
    return status_;
  const bool staged = !state_->before.empty() || !state_->after.empty();
  needs_settings = needs_settings || staged;
  const Settings settings{workspace(needs_settings ? std::max(workspace_bytes, std::size_t{256}) : workspace_bytes),
                          pointers_, options().precision, needs_settings && needs_ == Needs::much};
  if (!status_) [[unlikely]]
    return status_;
  const engine::Operation operation{call(), state_->stream, state_->accesses, {.once = once_}};
  if (idle_) [[unlikely]]
    return engine::submit_nothing(operation);

  Context& context = Context::of(state_->context);
  const bool unsettled = state_->exposed || device::activity.recording;
  Cublas cublas(context.handle());
  GPUOK_TRY(engine::submit(operation, [&](cudaStream_t stream) -> Result<> {
    const device::State& device = state_->stream.get()->device();
    std::optional<engine::Turn> turn;
    if (settings.takes_turn) turn.emplace(device, stream);
    if (unsettled) [[unlikely]]
      context.forget();
    if (needs_settings) GPUOK_TRY(check(call(), context.apply(stream, settings)));
    if (!staged) [[likely]]
      return check(call(), work(cublas, stream, settings.workspace));
    GPUOK_TRY(perform(call(), device, context, state_->before, stream));
    GPUOK_TRY(check(call(), context.set(pointers_)));
    GPUOK_TRY(check(call(), work(cublas, stream, settings.workspace)));
    return perform(call(), device, context, state_->after, stream);
  }));
  const VendorCall* const only = cublas.only_call();
  if (site_.arguments != nullptr && only != nullptr && !staged && !unsettled && !once_ && state_->scratch.empty()) {
    state_->accesses[0] = {};  // The handle.
    if (settings.workspace.data != nullptr) state_->accesses.back() = {};
    context.shortcuts.keep(*site_.arguments, trail_, *only, state_->accesses,
                           needs_settings ? std::optional(settings) : std::nullopt);
  }
  return {};
}

Result<> Routine::run(FunctionRef<cublasStatus_t(Cublas&)> vendor) noexcept {
  return submit(static_cast<std::size_t>(needs_), true,
                [&](Cublas& cublas, cudaStream_t, const Workspace&) { return vendor(cublas); });
}

}  // namespace gpuok::detail::blas
