#include "blas/shortcuts.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "blas/state.hpp"
#include "engine/entrance.hpp"

namespace gpuok::detail::blas {
namespace {

constexpr std::size_t layout_words = shape_words_of<VectorView<float>>();

// No padding may get into a shape.
static_assert(std::has_unique_object_representations_v<Layout> && offsetof(Operand, rows) == sizeof(Layout) + 8);

std::uint64_t shape_word(const Place& view, std::size_t index) noexcept {
  std::uint64_t word = 0;
  std::memcpy(&word, reinterpret_cast<const std::byte*>(&view + 1) + index * sizeof word, sizeof word);
  return word;
}

/// Appends the views that are among the options, and gives how many there are in all, or 0 if one holds an error.
std::size_t add_options(Given& given, std::size_t count) noexcept {
  const auto device = [](const Factor* factor) { return factor != nullptr ? &factor->device : nullptr; };
  for (const Held* const held : {device(given.alpha), device(given.beta), given.vector}) {
    if (held == nullptr || !held->given()) continue;
    if (!held->layout()) return 0;
    given.views[count++] = &*held->layout();
  }
  return count;
}

[[gnu::noinline]] Shortcut* search(Shortcuts& shortcuts, const Arguments& arguments, const Given& given,
                                   Where where) noexcept {
  Shortcut* const found = shortcuts.find(arguments.hash(), where);
  return found != nullptr && found->aim(arguments.signature, given, arguments.choices) ? found : nullptr;
}

[[gnu::noinline]] void take_turn(State& state) noexcept {
  state.turn.emplace(state.stream.get()->device(), state.stream.get()->native());
}

/// Sets the handle up again. If that fails, the call only gives the status.
[[gnu::noinline]] const Packed* prepare(State& state, Shortcut& shortcut) noexcept {
  Context& context = Context::of(state.context);
  const cublasStatus_t status =
      shortcut.settings ? context.apply(state.stream.get()->native(), *shortcut.settings) : CUBLAS_STATUS_SUCCESS;
  if (status != CUBLAS_STATUS_SUCCESS) {
    state.refusal = {[](const std::uintptr_t* words) noexcept { return static_cast<int>(words[0]); }, {status}};
    return &state.refusal;
  }
  shortcut.handle_version = context.version();
  return &shortcut.call();
}

}  // namespace

std::size_t Arguments::shape_words(std::size_t index) const noexcept {
  return index < signature.count ? signature.shape_words[index] : layout_words;
}

std::uint64_t Arguments::hash() const noexcept {
  std::uint64_t hash = reinterpret_cast<std::uintptr_t>(signature.routine) + signature.code + choices;
  for (std::size_t i = 0; i < size(); ++i) {
    for (std::size_t word = 0; word < shape_words(i); ++word) hash = std::rotl(hash, 11) + shape_word(place(i), word);
  }
  return core::spread(hash) | 1U;
}

Source Arguments::source_of(const Place& place) const noexcept {
  const auto found = std::ranges::find(views_, &place);
  return found != views_.end() ? static_cast<Source>(found - views_.begin()) : Source::fleeting;
}

bool Shortcut::follow(const Arguments& arguments, const Trail& trail, const VendorCall& call,
                      std::span<Access> accesses) noexcept {
  routine_ = nullptr;  // No call has this shape until all has gone well.
  std::array<std::uintptr_t*, static_cast<std::size_t>(Source::lasting)> word_of{};
  word_of.fill(&no_word_);
  for (std::size_t i = 0; i < call.count; ++i) {
    call_.words[i] = call.words[i];
    if (call.sources[i] == Source::lasting) continue;
    if (call.sources[i] == Source::fleeting) return false;
    if (std::exchange(word_of[static_cast<std::size_t>(call.sources[i])], &call_.words[i]) != &no_word_) return false;
  }
  call_.function = call.function;
  factors_ = {word_of[static_cast<std::size_t>(Source::alpha)], word_of[static_cast<std::size_t>(Source::beta)]};
  disjoint_ = trail.bits == UINTPTR_MAX;

  // The arguments' accesses come last, once the list has stopped moving.
  const std::size_t count = arguments.size();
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
  std::size_t length = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto address = reinterpret_cast<std::uintptr_t>(arguments.place(i).address);
    const std::size_t words = arguments.shape_words(i);
    if ((word_of[i] != &no_word_ && *word_of[i] != address) || length + words > shapes_.size()) return false;
    for (std::size_t word = 0; word < words; ++word) shapes_[length++] = shape_word(arguments.place(i), word);
    const bool tracked = own[i].place.slot != nullptr;
    if (tracked) accesses_.push_reserved(own[i]);
    targets_[i] = {words, trail.bits | trail.uses[i].bits, address, tracked ? &accesses_.back().place : &no_place_,
                   word_of[i]};
  }
  routine_ = arguments.signature.routine;
  code_ = arguments.signature.code;
  choices_ = arguments.choices;
  count_ = count;
  return true;
}

bool Shortcut::aim(const Signature& signature, const Given& given, std::uint64_t choices) noexcept {
  // With these three alike, so are the number of views and their lengths.
  if (routine_ != signature.routine || code_ != signature.code || choices_ != choices) [[unlikely]]
    return false;
  *factors_[0] = reinterpret_cast<std::uintptr_t>(given.alpha);
  *factors_[1] = reinterpret_cast<std::uintptr_t>(given.beta);
  std::uint64_t difference = 0;
  const std::uint64_t* shape = shapes_.data();
  const void* const* view = given.views.data();
  for (const Target& target : std::span(targets_.data(), count_)) {
    const Place& place = *static_cast<const Place*>(*view++);
    const auto address = reinterpret_cast<std::uintptr_t>(place.address);
    difference |= (address ^ target.address) & target.mask;
    for (std::size_t word = 0; word < target.shape_words; ++word) difference |= shape[word] ^ shape_word(place, word);
    shape += target.shape_words;
    *target.place = place;
    *target.word = address;
  }
  return difference == 0;
}

Shortcut* Shortcuts::find(std::uint64_t hash, Where where) noexcept {
  const auto& set = sets_[hash >> (64 - set_bits)];
  const Way* const way = std::ranges::find(set, hash, &Way::hash);
  return by_line_[index_of(where)] = way != set.end() ? way->shortcut.get() : nullptr;
}

void Shortcuts::keep(const Arguments& arguments, const Trail& trail, const VendorCall& call, std::span<Access> accesses,
                     const std::optional<Settings>& settings) noexcept {
  const std::uint64_t hash = arguments.hash();
  if (std::exchange(seen_[hash >> (64 - seen_bits)], hash) != hash) return;
  auto& set = sets_[hash >> (64 - set_bits)];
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
  by_line_ = {};
  for (auto& set : sets_) {
    for (Way& way : set) way.hash = 0;
  }
}

// Waiting for the lock, like all that may go wrong, is left to the routine.
[[gnu::flatten, gnu::hot]] const Packed* begin_shortcut(State* state, const Signature& signature, Given& given,
                                                        std::uint64_t choices, Call call) noexcept {
  std::size_t count = signature.count;
  if ((choices & Choices::views) != 0) [[unlikely]]
    count = add_options(given, count);
  if (count == 0 || state == nullptr || !state->lock.try_lock()) [[unlikely]]
    return nullptr;
  state->call = call;
  Context& context = Context::of(state->context);
  Shortcut* shortcut = context.shortcuts.last_at(call.where);
  if (shortcut == nullptr || !shortcut->aim(signature, given, choices)) [[unlikely]]
    shortcut = search(context.shortcuts, {signature, given, count, choices}, given, call.where);
  if (shortcut != nullptr) state->entered = shortcut->operands();
  if (shortcut == nullptr || !engine::enter(*state->stream.get(), state->entered, shortcut->disjoint())) [[unlikely]] {
    state->lock.unlock();
    return nullptr;
  }
  if (shortcut->settings && shortcut->settings->takes_turn) take_turn(*state);
  if (shortcut->handle_version != context.version()) [[unlikely]]
    return prepare(*state, *shortcut);
  return &shortcut->call();
}

[[gnu::flatten, gnu::hot]] void end_shortcut(State& state, int status) noexcept {
  state.turn.reset();
  state.last_shortcut = engine::leave(*state.stream.get(), state.entered, status == 0 ? &state.call : nullptr);
  state.lock.unlock();
}

Result<> run_in_full(Site site, const Signature& signature, Given& given, int status) noexcept {
  if (Result<> tried = check(site.call, static_cast<cublasStatus_t>(status));
      !tried && tried.error().kind() != ErrorKind::out_of_memory) {
    return tried;
  }
  const Arguments arguments(signature, given, add_options(given, signature.count), site.options.word());
  if (arguments.size() != 0) site.arguments = &arguments;
  return signature.erase_and_run(site, given.views.data());
}

}  // namespace gpuok::detail::blas
