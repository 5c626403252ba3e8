#pragma once

// Every kind of view that BLAS takes, with its type erased, and what the compiler checks before that.

#include <cstddef>
#include <cstdint>

#include "gpuok/blas/number.hpp"
#include "gpuok/memory/matrix_view.hpp"

namespace gpuok {

/// What a matrix is beyond its elements.
enum class Structure : std::uint8_t { general, triangular, symmetric, hermitian };
/// How the elements of a matrix are kept.
enum class Storage : std::uint8_t { dense, banded, packed, batched };
/// The half of a square matrix that is stored, diagonal included. The other is neither used nor changed.
enum class Triangle : bool { upper, lower };
/// Whether the diagonal of a triangular matrix is read, or taken to be all ones.
enum class Diagonal : bool { stored, unit };

namespace detail::blas {

/// What an address in a vendor call is, for making that call again. Lesser values are the positions of views.
enum class Source : std::uint8_t {
  alpha = 8,
  beta,
  lasting,   ///< The same in each call of that shape.
  fleeting,  ///< Of this call alone.
};

/// The members before `items` make up its shape.
struct Operand {
  /// The matrix, or the first of a batch; a vector is a row. Banded and packed storage is given as cuBLAS sees it.
  Layout layout;
  Number type = Number::other;
  Structure structure = Structure::general;
  Storage storage = Storage::dense;
  Triangle triangle = Triangle::upper;
  Diagonal diagonal = Diagonal::stored;
  bool flipped = false;    ///< Banded or packed storage, or a list's items, hold the transpose.
  bool mirrored = false;   ///< A list's items hold the conjugate.
  bool irregular = false;  ///< A list's items differ in their strides or conjugation.

  std::size_t rows = layout.rows;
  std::size_t cols = layout.cols;
  std::size_t below = 0;  ///< Diagonals in a band.
  std::size_t above = 0;

  std::size_t count = 1;
  std::size_t step = 0;        ///< Elements from one matrix of a strided batch to the next.
  std::uint64_t identity = 0;  ///< Of a `ViewList`.

  const void* items = nullptr;  ///< A batch that is a list of views.
  std::size_t item_bytes = 0;
  Operand (*read_item)(const void* items, std::size_t index) noexcept = nullptr;
  const char* name = "";
  bool written = false;
  Source source = Source::fleeting;

  [[nodiscard]] bool empty() const noexcept { return rows == 0 || cols == 0 || count == 0; }
  [[nodiscard]] bool is_list() const noexcept { return read_item != nullptr; }
  [[nodiscard]] bool is_compact() const noexcept { return storage == Storage::banded || storage == Storage::packed; }

  void transpose() noexcept {
    if (!is_compact()) layout = layout.transposed();
    triangle = triangle == Triangle::upper ? Triangle::lower : Triangle::upper;
    flipped = !flipped;
    std::swap(rows, cols);
    std::swap(below, above);
  }
  void conjugate() noexcept {
    if (!is_complex(type)) return;
    layout.conjugated = !layout.conjugated;
    mirrored = !mirrored;
  }
  /// Each view of a list begins with its place.
  [[nodiscard]] const Place& item_place(std::size_t index) const noexcept {
    return *reinterpret_cast<const Place*>(static_cast<const std::byte*>(items) + index * item_bytes);
  }
  /// One matrix of a batch. A single matrix stands for each.
  [[nodiscard]] Operand item(std::size_t index) const noexcept;
};

template <class View>
Operand erase(const View& view) noexcept {
  if constexpr (requires { view.operand(); }) {
    return view.operand();
  } else if constexpr (HostRange<const View>) {
    const auto read = [](const void* items, std::size_t index) noexcept {
      return erase(static_cast<const ValueOf<const View>*>(items)[index]);
    };
    Operand list = std::size(view) != 0 ? read(std::data(view), 0) : Operand();
    list.storage = Storage::batched;
    list.flipped = list.mirrored = false;
    list.count = std::size(view);
    list.items = std::data(view);
    list.item_bytes = sizeof(*std::data(view));
    list.read_item = read;
    return list;
  } else {
    return {.layout = view.layout(), .type = number_of<std::remove_const_t<typename View::element_type>>};
  }
}

/// The same for the view at that position in a call.
template <class View>
Operand erase(const View& view, std::size_t position) noexcept {
  Operand operand = erase(view);
  operand.source = static_cast<Source>(position);
  return operand;
}

/// What the compiler knows of a view.
template <class View>
struct Facts {
  using Element = void;
  static constexpr bool is_matrix = false;
  static constexpr bool is_vector = false;
  static constexpr Structure structure = Structure::general;
  static constexpr Storage storage = Storage::dense;
  static constexpr std::size_t rows = dynamic;
  static constexpr std::size_t cols = dynamic;
};
template <class View>
  requires detail::is_vector<View>
struct Facts<View> : Facts<void> {
  using Element = typename View::element_type;
  static constexpr bool is_vector = true;
};
template <class T, Structure S, Storage K, std::size_t Rows, std::size_t Cols>
struct MatrixFacts : Facts<void> {
  using Element = T;
  static constexpr bool is_matrix = true;
  static constexpr Structure structure = S;
  static constexpr Storage storage = K;
  static constexpr std::size_t rows = Rows;
  static constexpr std::size_t cols = Cols;
};
template <class T, std::size_t Rows, std::size_t Cols>
struct Facts<MatrixView<T, Rows, Cols>> : MatrixFacts<T, Structure::general, Storage::dense, Rows, Cols> {};
template <class List>
  requires HostRange<List> && (Facts<ValueOf<List>>::storage == Storage::dense)
struct Facts<List> : Facts<ValueOf<List>> {
  static constexpr Storage storage = Storage::batched;
};

template <class X>
using Of = Facts<ViewOf<X>>;
template <class X>
using Value = std::remove_const_t<typename Of<X>::Element>;
template <class X>
inline constexpr Number type_of = number_of<Value<X>>;

template <class X, Structure S = Structure::general, Storage K = Storage::dense>
inline constexpr bool is = Of<X>::is_matrix && Of<X>::structure == S && Of<X>::storage == K;

template <class X, Structure S, Storage K = Storage::dense>
constexpr bool check_kind() {
  static_assert(Of<X>::is_matrix && Of<X>::structure == S,
                "the matrix is not triangular(), symmetric(), hermitian() or general, as the routine's name says");
  static_assert(Of<X>::storage == K, "the matrix is not dense, banded, packed or a batch, as the routine's name says");
  return true;
}

/// The element types that a routine has.
enum class Types : std::uint8_t { standard, real, complex, with_halves };

/// The rules that nearly all routines share: one element type, which the routine has, and a writable output.
template <Types Known, class Output, class... Inputs>
constexpr bool check_types() {
  constexpr Number type = type_of<Output>;
  constexpr bool known = is_standard(type) || (Known == Types::with_halves && is_half(type));
  static_assert(!std::is_const_v<typename Of<Output>::Element>, "the output of a BLAS routine is const");
  static_assert(((type_of<Inputs> == type) && ...), "the operands have different element types");
  static_assert(known, "cuBLAS does not have this routine for this element type");
  static_assert(!is_complex(type) || Known != Types::real, "this routine is for real elements");
  static_assert(!known || is_complex(type) || Known != Types::complex, "this routine is for complex elements");
  return true;
}

constexpr bool agree(std::size_t a, std::size_t b) noexcept { return a == dynamic || b == dynamic || a == b; }

template <class A, class B, class C>
constexpr bool check_product() {
  static_assert(agree(Of<A>::cols, Of<B>::rows), "the columns of A are not as many as the rows of B");
  static_assert(agree(Of<A>::rows, Of<C>::rows) && agree(Of<B>::cols, Of<C>::cols), "C is not the shape of A times B");
  return true;
}

template <class A, class B>
constexpr bool check_same_shape() {
  static_assert(agree(Of<A>::rows, Of<B>::rows) && agree(Of<A>::cols, Of<B>::cols), "the matrices differ in shape");
  return true;
}

}  // namespace detail::blas
}  // namespace gpuok
