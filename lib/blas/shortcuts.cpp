#include "blas/shortcuts.hpp"

#include <algorithm>
#include <new>

#include "blas/state.hpp"
#include "engine/door.hpp"

namespace gpuok::detail::blas {
namespace {

constexpr std::size_t layout_words = shape_words_of<VectorView<float>>();

// No padding may get into a shape, and the largest call must fit in one.
static_assert(std::has_unique_object_representations_v<Layout> && offsetof(Operand, rows) == sizeof(Layout) + 8);
static_assert(3 + 3 * (offsetof(Operand, items) - sizeof(Place)) / 8 + 3 * layout_words <= Shape().words.size());

/// Sets the handle up again, for a shortcut that has entered the door.
[[gnu::noinline]] cublasStatus_t prepare(const State& state, Shortcut& shortcut) noexcept {
  Context& context = Context::of(state.context);
  const cublasStatus_t status =
      shortcut.settings ? context.apply(state.stream.get()->native(), *shortcut.settings) : CUBLAS_STATUS_SUCCESS;
  if (status == CUBLAS_STATUS_SUCCESS) shortcut.handle_version = context.version();
  return status;
}

/// Says whether there was a shortcut. Waiting for the lock, like all that may go wrong, is left to the routine.
bool take_shortcut(const Site& site, const Arguments& arguments, cublasStatus_t& status) noexcept {
  State* const state = site.state;
  if (state == nullptr || !state->lock.try_lock()) [[unlikely]]
    return false;
  const Context& context = Context::of(state->context);
  Shortcut* const shortcut = context.shortcuts.find(arguments.shape());
  engine::Timeline& stream = *state->stream.get();
  const bool entered = shortcut != nullptr && shortcut->aim(arguments, site.options) &&
                       engine::enter(stream, shortcut->operands(), shortcut->disjoint());
  if (entered) [[likely]] {
    if (shortcut->handle_version != context.version()) [[unlikely]]
      status = prepare(*state, *shortcut);
    if (status == CUBLAS_STATUS_SUCCESS) [[likely]]
      status = shortcut->call(context.handle());
    engine::leave(stream, shortcut->operands(), status == CUBLAS_STATUS_SUCCESS ? &site.call : nullptr);
  }
  state->lock.unlock();
  return entered;
}

}  // namespace

Arguments::Arguments(const Options& options, const Signature& signature, const void* const* views) noexcept {
  shape_.words[0] = reinterpret_cast<std::uintptr_t>(signature.routine);
  shape_.words[1] = signature.code;
  shape_.words[2] = std::bit_cast<std::uint64_t>(static_cast<const Choices&>(options));
  shape_.hash = shape_.words[0] + shape_.words[1] + shape_.words[2];
  shape_.length = 3;
  for (std::size_t i = 0; i < signature.count; ++i) add(views[i], signature.shape_words[i]);
  if (options.has_views()) [[unlikely]]
    add_options(options);
  shape_.hash = shape_.hash * 0x9E3779B97F4A7C15U | 1U;
}

void Arguments::add(const void* view, std::size_t shape_words) noexcept {
  places_[count_++] = static_cast<const Place*>(view);
  std::uint64_t* const words = &shape_.words[std::exchange(shape_.length, shape_.length + shape_words)];
  std::uint64_t hash = shape_.hash;
  for (std::size_t i = 0; i < shape_words; ++i) {
    std::memcpy(&words[i], static_cast<const std::byte*>(view) + sizeof(Place) + i * sizeof hash, sizeof hash);
    hash = std::rotl(hash, 11) + words[i];
  }
  shape_.hash = hash;
}

[[gnu::noinline]] void Arguments::add_options(const Options& options) noexcept {
  for (const Held* const held : {options.alpha_on_device ? &options.alpha->device : nullptr,
                                 options.beta_on_device ? &options.beta->device : nullptr, options.vector}) {
    // One that holds an error makes the shape too short to have a shortcut.
    if (held != nullptr && held->layout()) add(&*held->layout(), layout_words);
  }
}

Source Arguments::source_of(const Place& place) const noexcept {
  const auto found = std::ranges::find(places(), &place);
  return found != places().end() ? static_cast<Source>(found - places().begin()) : Source::fleeting;
}

bool Shortcut::follow(const Arguments& arguments, const Trail& trail, const VendorCall& call,
                      std::span<Access> accesses) noexcept {
  std::array<std::uintptr_t*, static_cast<std::size_t>(Source::lasting)> word_of{};
  word_of.fill(&no_word_);
  for (std::size_t i = 0; i < call.count; ++i) {
    words_[i] = call.words[i];
    if (call.sources[i] == Source::lasting) continue;
    if (call.sources[i] == Source::fleeting) return false;
    if (std::exchange(word_of[static_cast<std::size_t>(call.sources[i])], &words_[i]) != &no_word_) return false;
  }
  function_ = call.function;
  factors_ = {word_of[static_cast<std::size_t>(Source::alpha)], word_of[static_cast<std::size_t>(Source::beta)]};
  disjoint_ = trail.bits == UINTPTR_MAX;

  // The arguments' accesses come last, once the list has stopped moving.
  const std::size_t count = arguments.places().size();
  std::array<Access, Arguments::most> own;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t position = trail.uses[i].access;
    if (position == Trail::undeclared || position == Trail::repeated) return false;
    if (position != Trail::untracked) own[i] = std::exchange(accesses[position], {});
  }
  accesses_.truncate(0);
  engine::Runs runs;
  if (!runs.gather(accesses) || !accesses_.reserve(runs.all().size() + count)) return false;
  for (const Access& run : runs.all()) {
    if (run.place.slot != nullptr) accesses_.push_reserved(run);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const auto address = reinterpret_cast<std::uintptr_t>(arguments.places()[i]->address);
    if (word_of[i] != &no_word_ && *word_of[i] != address) return false;
    const bool tracked = own[i].place.slot != nullptr;
    if (tracked) accesses_.push_reserved(own[i]);
    targets_[i] = {trail.bits | trail.uses[i].bits, address, tracked ? &accesses_.back().place : &no_place_,
                   word_of[i]};
  }
  shape.hash = arguments.shape().hash;
  shape.length = arguments.shape().length;
  std::copy_n(arguments.shape().words.begin(), shape.length, shape.words.begin());
  return true;
}

bool Shortcut::aim(const Arguments& arguments, const Options& options) noexcept {
  const Target* target = targets_.data();
  for (const Place* const place : arguments.places()) {
    const auto address = reinterpret_cast<std::uintptr_t>(place->address);
    if (((address ^ target->address) & target->mask) != 0) [[unlikely]]
      return false;
    *target->place = *place;
    *(target++)->word = address;
  }
  *factors_[0] = reinterpret_cast<std::uintptr_t>(options.alpha);
  *factors_[1] = reinterpret_cast<std::uintptr_t>(options.beta);
  return true;
}

void Shortcuts::keep(const Arguments& arguments, const Trail& trail, const VendorCall& call, std::span<Access> accesses,
                     const std::optional<Settings>& settings) noexcept {
  const std::uint64_t hash = arguments.shape().hash;
  if (std::exchange(seen_[hash >> (64 - seen_bits)], hash) != hash) return;
  auto& set = sets_[set_of(arguments.shape())];
  Way* way = std::ranges::find(set, hash, &Way::hash);
  if (way == set.end()) way = std::ranges::find(set, 0U, &Way::hash);
  if (way == set.end()) way = &set[evictions_++ % set.size()];
  way->hash = 0;
  if (way->shortcut == nullptr) way->shortcut.reset(new (std::nothrow) Shortcut);
  if (way->shortcut == nullptr || !way->shortcut->follow(arguments, trail, call, accesses)) return;
  way->shortcut->settings = settings;
  way->shortcut->handle_version = 0;
  way->hash = hash;
}

void Shortcuts::clear() noexcept {
  for (auto& set : sets_) {
    for (Way& way : set) way.hash = 0;
  }
}

[[gnu::flatten]] Result<> dispatch(Site& site, const Signature& signature, const void* const* views) noexcept {
  const Arguments arguments(site.options, signature, views);
  if (cublasStatus_t status = CUBLAS_STATUS_SUCCESS; take_shortcut(site, arguments, status)) [[likely]] {
    // The routine knows how to overcome a lack of memory.
    if (Result<> result = check(site.call, status); result || result.error().kind() != ErrorKind::out_of_memory)
        [[likely]] {
      return result;
    }
  }
  site.arguments = &arguments;
  Result<> result = signature.erase_and_run(site, views);
  site.arguments = nullptr;
  return result;
}

}  // namespace gpuok::detail::blas
