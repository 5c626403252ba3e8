#pragma once

// All that routines share: checking operands, mapping views onto cuBLAS's column-major arguments, staging those that
// have no such form, factors, and the pass through the door.

#include <algorithm>
#include <climits>

#include "blas/state.hpp"
#include "gpuok/blas/handle.hpp"
#include "gpuok/core/function_ref.hpp"

namespace gpuok::detail::blas {

/// An operand as cuBLAS takes it: `op` of a column-major matrix. A vector is a row, so `ld` is its increment.
struct Stored {
  Address data;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t ld = 1;
  std::int64_t step = 0;
  cublasOperation_t op = CUBLAS_OP_N;
  cublasFillMode_t fill = CUBLAS_FILL_MODE_UPPER;
  cublasDiagType_t diagonal = CUBLAS_DIAG_NON_UNIT;
  Number type = Number::other;
  const std::byte* items = nullptr;  ///< If it is a list, as in `Operand`.
  std::size_t item_bytes = 0;

  [[nodiscard]] bool is_list() const noexcept { return item_bytes != 0; }
  [[nodiscard]] std::int64_t address(std::size_t index) const noexcept;
};

constexpr std::int64_t signed_size(std::size_t size) noexcept { return static_cast<std::int64_t>(size); }

/// Whether the elements lie as those of a column-major matrix do. A single row or column may do so both ways.
bool fits_columns(const Layout& layout) noexcept;
/// The leading dimension of a layout that `fits_columns`.
inline std::int64_t leading(const Layout& layout) noexcept {
  return signed_size(std::max<std::size_t>(layout.cols > 1 && layout.rows > 0 ? layout.col_stride : layout.rows, 1));
}
/// Whether cuBLAS would see the transpose.
inline bool by_rows(const Operand& a) noexcept { return a.is_compact() ? a.flipped : a.layout.by_rows(); }
/// Whether it is the conjugate of what is stored but not its transpose, for which cuBLAS has no `op`.
bool only_conjugated(const Operand& a) noexcept;
/// Whether an input is exactly the output, as routines that work in place allow.
bool same_view(const Operand& a, const Operand& b) noexcept;

[[nodiscard]] inline Operand transposed(Operand a) noexcept {
  a.transpose();
  return a;
}

/// Whether it is symmetric or Hermitian.
inline bool is_mirrored(const Operand& a) noexcept { return a.structure >= Structure::symmetric; }
/// Rereads such a matrix, if it is stored by rows, as the same matrix stored by columns.
void mirror_into_columns(Operand& a) noexcept;
/// The rows of a matrix as a batch of vectors. A list stays as it is.
Operand vectors_of(Operand rows) noexcept;

/// For batches by address, whose faster kernels would assume an alignment that nobody has checked.
inline Site in_full_precision(Site site) noexcept {
  site.options.precision = Precision::full;
  return site;
}

/// What becomes of an output's old elements.
enum class Old : bool { needed, ignored };

/// One call of a routine. Declare the operands, check their shapes, ask for their stored forms, then `run`. The first
/// failure is kept: it turns all later steps into nothing and is what `run` returns.
class Routine {
 public:
  /// How much workspace to give cuBLAS in a recording, where each call has its own for as long as the graph lives.
  /// Routines that need `much` also take the stream's turn: cuBLAS may spread them over streams of its own, as it does
  /// `trmm` and `hemm`, and then wait for those. cuBLASLt stays on one.
  enum class Needs : std::size_t { little = 64 << 10, much = 4 << 20 };

  explicit Routine(const Site& site, Needs needs = Needs::little) noexcept;
  Routine(const Routine&) = delete;
  Routine& operator=(const Routine&) = delete;
  ~Routine();

  [[nodiscard]] const Call& call() const noexcept { return site_.call; }
  [[nodiscard]] const Options& options() const noexcept { return site_.options; }
  /// Whether there is anything left to do: nothing has failed, and no output is empty.
  [[nodiscard]] bool live() const noexcept { return status_ && !idle_; }

  // Declaring.

  Routine& reads(Operand& operand, const char* name) noexcept { return declare(operand, name, Mode::read); }
  Routine& writes(Operand& operand, const char* name) noexcept { return declare(operand, name, Mode::write); }
  /// For a list whose items are declared and mapped one by one. `move_items` must follow the mapping.
  void itemises(const Operand& list) noexcept;
  /// Declares a view from the options.
  Operand held(const Held& view, Number type, const char* name, Mode mode) noexcept;

  // Checking.

  void keep(Result<> result) noexcept {
    if (status_ && !result) [[unlikely]]
      status_ = std::move(result);
  }
  template <class... Values>
  void require(bool condition, ErrorKind kind, const char* format, Values... values) noexcept {
    if (!condition && status_) [[unlikely]]
      fail(kind, format, values...);
  }
  /// `shape_mismatch`, with the shapes of the two, unless the condition holds.
  void match(bool condition, const Operand& a, const Operand& b) noexcept {
    if (!condition) [[unlikely]]
      mismatch(a, b);
  }
  void match_shapes(const Operand& a, const Operand& b) noexcept { match(a.rows == b.rows && a.cols == b.cols, a, b); }
  /// The shapes of C = A × B.
  void match_product(const Operand& a, const Operand& b, const Operand& c) noexcept;
  /// A batch needs as many matrices as the output; a single matrix serves them all.
  void match_count(const Operand& a, const Operand& output) noexcept;
  void require_length(const Operand& vector, std::size_t length) noexcept;
  /// For the routines that have no 64-bit form.
  int narrow(std::int64_t value, const char* what) noexcept;

  // Mapping.

  /// Conjugates the whole equation: these operands, and the factors.
  template <class... Operands>
  void conjugate(Operands&... operands) noexcept {
    conjugating_ = !conjugating_;
    (operands.conjugate(), ...);
  }
  /// With whichever `op` needs no staging.
  Stored any(const Operand& operand) noexcept;
  /// With no `op`: staged unless it is column-major and not conjugated.
  Stored plain(const Operand& operand, Old old = Old::needed) noexcept;
  /// A column-major copy, padded with zeros to that size, whose columns start on 16-byte boundaries. An output is
  /// copied back.
  Stored stage(const Operand& operand, std::size_t rows, std::size_t cols, Old old = Old::needed) noexcept;
  /// Ends the mapping of items. The small ones that were staged take one launch each way.
  void move_items() noexcept;
  /// `Old::ignored` if beta is known to be 0.
  [[nodiscard]] Old old_output() const noexcept { return options().beta->is(0) ? Old::ignored : Old::needed; }
  /// Gives A × B with an inner extent of 0 one of `inner` and all zeros, since cuBLAS would skip scaling the output.
  void fill_empty_product(Operand& a, Operand& b, std::size_t inner = 1) noexcept;

  struct Factors {
    Address alpha;
    Address beta;
  };
  /// Both in host memory, or both on the device.
  Factors factors() noexcept;
  [[nodiscard]] cublasPointerMode_t pointers() const noexcept { return pointers_; }
  void point_to_device() noexcept { pointers_ = CUBLAS_POINTER_MODE_DEVICE; }

  /// Device memory until the routine has run.
  std::byte* scratch(std::size_t count, std::size_t element = 1) noexcept;
  void before(const Step& step) noexcept { add(&State::before, step); }
  void after(const Step& step) noexcept { never_repeat(), add(&State::after, step); }
  /// For work that may run out of memory when it has already changed an output.
  void never_repeat() noexcept { once_ = true; }
  /// The addresses of `count` matrices, in device memory.
  Address table(const Stored& matrices, std::size_t count) noexcept;
  /// Any `count` words that follow from the shapes and addresses of the operands.
  struct Words {
    Address on_device;
    Address on_host;
  };
  Words table(std::size_t count, FunctionRef<std::int64_t(std::size_t)> word) noexcept {
    return table(count, count, word);
  }
  /// For the routines that name a bad argument in host memory, perhaps while they report success.
  [[nodiscard]] Address verdict() const noexcept { return {&state_->verdict, Source::lasting}; }

  /// Null unless `live`.
  Plan* plan(const Problem& problem, const void* bias) noexcept;

  // Running.

  /// Makes the vendor call on a handle that is ready for it. If there is just one, and nothing is staged, it becomes
  /// the shortcut for this shape, so a routine that hands cuBLAS its own operands does nothing else.
  Result<> run(FunctionRef<cublasStatus_t(Cublas&)> vendor) noexcept;
  /// The same for cuBLASLt, which is told its stream and workspace.
  using Work = FunctionRef<cublasStatus_t(Cublas&, cudaStream_t, const Workspace&)>;
  Result<> run_light(std::size_t workspace, Work work) noexcept { return submit(workspace, false, work); }
  /// For between two vendor calls.
  cublasStatus_t point_to_host() noexcept { return Context::of(state_->context).set(CUBLAS_POINTER_MODE_HOST); }

 private:
  Routine& declare(Operand& operand, const char* name, Mode mode) noexcept;
  void note_use(const Operand& operand, std::size_t access) noexcept;
  void declare_list(Operand& list, Mode mode) noexcept;
  void declare(const Operand& operand, const Access& access) noexcept;
  template <class List, class T>
  void add(List State::* list, const T& value) noexcept {
    if (status_ && !(state_->*list).push(value)) [[unlikely]]
      status_ = call().no_host_memory();
  }
  [[gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const char* format, ...) noexcept;
  [[gnu::cold]] void mismatch(const Operand& a, const Operand& b) noexcept;

  Place allocate(std::size_t count, std::size_t element) noexcept;
  void transfer(const Operand& operand, const Step::Side& copy, std::size_t count, bool load) noexcept;
  void transfer_item(const Operand& item, const Step::Side& copy, bool load) noexcept;
  Address factor(const Factor& factor, Source source) noexcept;
  Words table(std::size_t count, std::size_t key_length, FunctionRef<std::int64_t(std::size_t)> word) noexcept;
  Workspace workspace(std::size_t bytes) noexcept;
  Result<> submit(std::size_t workspace_bytes, bool needs_settings, Work work) noexcept;

  const Site& site_;
  State* state_ = nullptr;  // Not null while it is locked.
  Needs needs_;
  Result<> status_;
  bool idle_ = false;
  bool once_ = false;
  bool itemised_ = false;
  bool conjugating_ = false;
  cublasPointerMode_t pointers_ = CUBLAS_POINTER_MODE_HOST;
  alignas(16) std::array<Constant, 2> factors_{};
  Trail trail_;
};

/// Conjugates and transposes the equation until its output is plain. Says whether it was transposed.
template <class... Inputs>
bool straighten(Routine& routine, Operand& output, Inputs&... inputs) noexcept {
  if (output.layout.conjugated) routine.conjugate(output, inputs...);
  if (fits_columns(output.layout)) return false;
  output.transpose();
  (inputs.transpose(), ...);
  return true;
}

}  // namespace gpuok::detail::blas
