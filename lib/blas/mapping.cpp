// From views to the arguments that cuBLAS takes.
#include <algorithm>

#include "blas/routine.hpp"
#include "core/size.hpp"
#include "device/process.hpp"
#include "gpuok/memory/buffer.hpp"
#include "gpuok/memory/copy.hpp"

namespace gpuok::detail::blas {
namespace {

/// The operand where it is, or its transpose with an `op` that undoes that.
Stored in_place(const Operand& operand, bool turned) noexcept {
  const Layout layout = turned && !operand.is_compact() ? operand.layout.transposed() : operand.layout;
  return {address_of(operand),
          signed_size(layout.rows),
          signed_size(layout.cols),
          leading(layout),
          signed_size(operand.step),
          !turned             ? CUBLAS_OP_N
          : layout.conjugated ? CUBLAS_OP_C
                              : CUBLAS_OP_T,
          (operand.triangle == Triangle::upper) != turned ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
          operand.diagonal == Diagonal::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT,
          operand.type,
          static_cast<const std::byte*>(operand.items),
          operand.item_bytes};
}

bool may_turn(const Operand& a) noexcept { return a.is_compact() ? a.flipped : fits_columns(a.layout.transposed()); }

}  // namespace

std::int64_t Stored::address(std::size_t index) const noexcept {
  if (is_list())
    return reinterpret_cast<std::int64_t>(reinterpret_cast<const Place*>(items + index * item_bytes)->address);
  return reinterpret_cast<std::int64_t>(data.value) + signed_size(index * facts(type).size) * step;
}

bool fits_columns(const Layout& layout) noexcept {
  return layout.empty() ||
         ((layout.rows == 1 || layout.row_stride == 1) && (layout.cols == 1 || layout.col_stride >= layout.rows));
}

bool only_conjugated(const Operand& a) noexcept { return a.layout.conjugated && !may_turn(a); }

void mirror_into_columns(Operand& a) noexcept {
  if (a.is_compact() ? !a.flipped : fits_columns(a.layout)) return;
  a.transpose();
  if (a.structure == Structure::hermitian) a.conjugate();
}

Operand vectors_of(Operand rows) noexcept {
  if (rows.is_list()) return rows;
  rows.storage = Storage::batched;
  rows.count = rows.rows;
  rows.step = rows.layout.row_stride;
  rows.rows = rows.layout.rows = 1;
  return rows;
}

bool same_view(const Operand& a, const Operand& b) noexcept {
  const auto key = [](const Layout& l) {
    return std::tuple(l.place.slot, l.place.generation, l.place.address, l.rows, l.cols, l.row_stride, l.col_stride,
                      l.conjugated);
  };
  return key(a.layout) == key(b.layout);
}

[[gnu::flatten]] Stored Routine::any(const Operand& operand) noexcept {
  if (!operand.irregular && (operand.layout.conjugated ? may_turn(operand) : by_rows(operand))) {
    return in_place(operand, true);
  }
  return plain(operand);
}

[[gnu::flatten]] Stored Routine::plain(const Operand& operand, Old old) noexcept {
  if (fits_columns(operand.layout) && !operand.layout.conjugated && !operand.irregular) [[likely]]
    return in_place(operand, false);
  return stage(operand, operand.layout.rows, operand.layout.cols, old);
}

[[gnu::noinline]] Stored Routine::stage(const Operand& operand, std::size_t rows, std::size_t cols, Old old) noexcept {
  Stored copy = in_place(operand, false);
  if (!live() || operand.empty()) return copy;
  const std::size_t element = operand.layout.element;
  const std::size_t ld = rows == 1 ? 1 : core::round_up(rows, 16 / element);
  std::size_t step = core::round_up(ld * cols, 16 / element);
  // Between two batches of one layout, cublasLtMatrixTransform copies only the first matrix.
  if (operand.count > 1 && step == operand.step) step += 16 / element;
  std::byte* const data = scratch(operand.count, step * element);
  if (!live()) return copy;

  if (rows != operand.layout.rows || cols != operand.layout.cols) {
    before({Step::Kind::zero, {data}, operand.count * step * element});
  }
  const bool load = old == Old::needed;
  const auto side = [&](std::size_t i) {
    return Step::Side{data + i * step * element, signed_size(ld), signed_size(step)};
  };
  if (operand.is_list()) {
    for (std::size_t i = 0; i < operand.count; ++i) {
      transfer_item(operand.item(i), side(i), load);
    }
    move_items();
  } else if (itemised_) {
    transfer_item(operand, side(0), load);
  } else {
    transfer(operand, side(0), operand.count, load);
  }
  return {{data},      signed_size(rows), signed_size(cols), signed_size(ld), operand.count > 1 ? signed_size(step) : 0,
          CUBLAS_OP_N, copy.fill,         copy.diagonal,     operand.type};
}

void Routine::fill_empty_product(Operand& a, Operand& b, std::size_t inner) noexcept {
  if (a.cols != 0 || !live()) [[likely]]
    return;
  const std::size_t element = facts(a.type).size;
  const std::size_t count = std::max(a.rows, b.cols);
  const Place zeros = allocate(count, inner * element);
  before({Step::Kind::zero, {zeros.address}, count * inner * element});
  a = {.layout = {zeros, element, a.rows, inner, inner, 1}, .type = a.type};
  b = {.layout = {zeros, element, inner, b.cols, 1, inner}, .type = b.type};
}

Address Routine::factor(const Factor& factor, Source source) noexcept {
  if (factor.device.given()) {
    Operand element = held(factor.device, factor.type, source == Source::alpha ? "alpha" : "beta", Mode::read);
    require_length(element, 1);
    if (conjugating_) element.conjugate();
    return plain(element).data;
  }
  static_assert(offsetof(Factor, parts) == 0);
  if (pointers_ == CUBLAS_POINTER_MODE_HOST && !is_half(factor.type) && !(conjugating_ && is_complex(factor.type)))
    return {const_cast<Factor*>(&factor), source};
  Constant& home = factors_[source == Source::alpha ? 0 : 1];
  home = encode(factor.type, factor.real(), Factor::plain(conjugating_ ? -factor.imag() : factor.imag()));
  if (pointers_ == CUBLAS_POINTER_MODE_HOST) return {&home};
  // One pointer mode governs both factors, so this one must join the other on the device.
  std::byte* const copy = scratch(sizeof home);
  before({.kind = Step::Kind::store, .to = {copy}, .count = core::ceil_div(facts(factor.type).size, 4), .words = home});
  return {copy};
}

Routine::Factors Routine::factors() noexcept {
  const Options& given = options();
  if (given.alpha_on_device || given.beta_on_device) point_to_device();
  return {factor(*given.alpha, Source::alpha), given.beta != nullptr ? factor(*given.beta, Source::beta) : Address()};
}

Address Routine::table(const Stored& matrices, std::size_t count) noexcept {
  const std::size_t key_length = matrices.is_list() ? count : std::min<std::size_t>(count, 2);
  return table(count, key_length, [&](std::size_t index) { return matrices.address(index); }).on_device;
}

Routine::Words Routine::table(std::size_t count, std::size_t key_length,
                              FunctionRef<std::int64_t(std::size_t)> word) noexcept {
  if (!live()) return {};
  trail_.bits = UINTPTR_MAX;
  auto& addresses = state_->addresses;
  const auto list = [&](std::size_t length) {
    if (!addresses.reserve(length)) return keep(call().no_host_memory());
    for (std::size_t i = addresses.size(); i < length; ++i) addresses.push_reserved(word(i));
  };
  const auto upload = [&](const Place& to) {
    list(count);
    if (!status_) return;
    keep(detail::copy(call(), state_->stream, Layout::host(addresses.data(), sizeof(void*), count),
                      Layout::dense(to, sizeof(void*), count)));
  };
  addresses.truncate(0);
  if (device::activity.recording) {  // The upload is only recorded, so no later call could rely on it.
    const Place own = allocate(count, sizeof(void*));
    upload(own);
    return {{own.address}, {addresses.data()}};
  }

  list(key_length);
  auto& tables = state_->tables;
  Table* table = std::ranges::find_if(
      tables, [&](const Table& kept) { return kept.count == count && std::ranges::equal(kept.key, addresses); });
  if (table == tables.end()) {
    table = std::ranges::min_element(tables, {}, &Table::used);
    table->count = 0;
    table->memory = {};
    if (!table->key.resize(key_length)) keep(call().no_host_memory());
    if (!status_) return {};
    std::ranges::copy(addresses, table->key.begin());
    keep(detail::allocate(call(), state_->stream, count, sizeof(void*)).map([&](Lease made) {
      table->memory = std::move(made);
    }));
    upload(table->memory.place());
    if (!status_) return {};
    table->count = count;
  }
  table->used = ++state_->clock;
  add(&State::accesses, Access{table->memory.place(), count * sizeof(void*), Mode::read, "the batch's addresses"});
  return {{table->memory.place().address, Source::lasting}, {table->key.data(), Source::lasting}};
}

}  // namespace gpuok::detail::blas
