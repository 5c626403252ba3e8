// Every type, shape, norm and layout against the reference.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>
#include <functional>
#include <random>

#include "reference.hpp"
#include "support/testing.hpp"

using namespace gpuok;
using namespace test;
using detail::Layout;
using enum FftDirection;

namespace {

struct Job {
  FftShape shape;
  std::size_t batch = 1;
  FftNorm norm = FftNorm::backward;
};

/// A plan, which transforms in place if it is given no output.
using Transform = std::move_only_function<Result<>(FftDirection, const Layout&, const Layout*) const>;

/// A signal's type as a value.
struct Type {
  const char* name;
  bool real;
  std::size_t part;
  double tolerance;
  double (*read)(const char*);
  void (*write)(char*, double);
  Transform (*plan)(const Stream&, const Job&);
};

template <class T, class Real>
Type type_of(const char* name, double tolerance) {
  const auto read = [](const char* at) { return static_cast<double>(*reinterpret_cast<const Real*>(at)); };
  const auto write = [](char* at, double value) { *reinterpret_cast<Real*>(at) = static_cast<Real>(value); };
  const auto make = [](const Stream& stream, const Job& job) -> Transform {
    using Signal = MatrixView<T>;
    using Spectrum = MatrixView<SpectrumOf<T>>;
    return [plan = must(FftPlan<T>::create(stream, job.shape, {job.batch, job.norm}))](
               FftDirection direction, const Layout& from, const Layout* to) {
      if (to == nullptr) {
        return direction == forward ? plan.forward_in_place(Signal(from)) : plan.inverse_in_place(Signal(from));
      }
      return direction == forward ? plan.forward(Signal(from), Spectrum(*to))
                                  : plan.inverse(Spectrum(from), Signal(*to));
    };
  };
  return {name, std::is_same_v<T, Real>, sizeof(Real), tolerance, read, write, make};
}

const std::array wide_types{type_of<float, float>("float", 2e-5), type_of<std::complex<float>, float>("complex", 2e-5),
                            type_of<double, double>("double", 1e-12),
                            type_of<std::complex<double>, double>("complex double", 1e-12)};
const std::array narrow_types{type_of<__half, __half>("half", 0.02), type_of<__half2, __half>("complex half", 0.02),
                              type_of<__nv_bfloat16, __nv_bfloat16>("bfloat16", 0.12),
                              type_of<__nv_bfloat162, __nv_bfloat16>("complex bfloat16", 0.12)};

enum class Form : std::uint8_t { packed, padded_rows, columns, strided_vector };
constexpr std::array forms{Form::packed, Form::padded_rows, Form::columns, Form::strided_vector};

struct Placement {
  Form form = Form::packed;
  std::size_t offset = 0;  ///< In real numbers, so that 1 misaligns everything.
};

/// Lines of numbers in a buffer whose other bytes must not change.
class Array {
 public:
  Array(const Type& type, bool real, std::size_t lines, std::size_t width, Placement at)
      : type_(type), element_(type.part * (real ? 1 : 2)), lines_(lines), width_(width), at_(at) {
    step_ = at.form == Form::columns ? lines + 1 : at.form == Form::strided_vector ? 3 : 1;
    pitch_ = at.form == Form::columns ? 1 : at.form == Form::padded_rows ? width + 3 : width * step_;
    bytes_.assign(position(lines - 1, width - 1) + element_ + 32, 0x11);
  }

  /// Each line takes `used` of the numbers, with their imaginary parts if `pairs`.
  Layout upload(const Stream& stream, const Numbers& numbers, std::size_t used, bool pairs) {
    each(numbers.size(), used, pairs, [&](std::size_t i, char* at) {
      type_.write(at, numbers[i].real());
      if (pairs) type_.write(at + type_.part, numbers[i].imag());
    });
    buffer_ = stream.upload(bytes_);
    const detail::Place place = buffer_->view().place() + position(0, 0);
    if (at_.form == Form::packed || at_.form == Form::strided_vector) {
      return {place, element_, 1, lines_ * width_, lines_ * pitch_, step_};
    }
    return {place, element_, lines_, width_, pitch_, step_};
  }

  [[nodiscard]] bool unchanged(const Stream& stream) const { return contents(stream, buffer_) == bytes_; }

  /// Reads `used` numbers of each line, and checks that nothing outside the lines was written.
  Numbers download(const Stream& stream, std::size_t used, bool pairs) {
    const std::vector<char> before = std::exchange(bytes_, contents(stream, buffer_));
    Numbers numbers(lines_ * used);
    each(numbers.size(), used, pairs, [&](std::size_t i, const char* at) {
      numbers[i] = {type_.read(at), pairs ? type_.read(at + type_.part) : 0};
    });
    for (std::size_t i = 0; i < lines_ * width_; ++i) {
      const std::size_t at = position(i / width_, i % width_);
      std::memcpy(&bytes_[at], &before[at], element_);
    }
    CHECK_MESSAGE((bytes_ == before), "memory beside the output changed");
    return numbers;
  }

 private:
  [[nodiscard]] std::size_t position(std::size_t line, std::size_t column) const {
    return at_.offset * type_.part + (line * pitch_ + column * step_) * element_;
  }
  template <class Visit>
  void each(std::size_t count, std::size_t used, bool pairs, const Visit& visit) {
    const std::size_t spread = pairs ? 2 * type_.part / element_ : 1;
    for (std::size_t i = 0; i < count; ++i) visit(i, &bytes_[position(i / used, i % used * spread)]);
  }

  const Type& type_;
  std::size_t element_, lines_, width_, pitch_, step_;
  Placement at_;
  std::vector<char> bytes_;
  Result<DeviceBuffer<char>> buffer_ = detail::Failure(GpuError(ErrorKind::expired, "not uploaded"));
};

/// Checks both directions, on spectra that are not Hermitian. Without `to` it works in place.
void check(const Stream& stream, const Type& type, const Job& job, Placement from = {},
           std::optional<Placement> to = Placement{}) {
  const auto [rank, extents] = job.shape;
  const std::size_t n = extents[rank - 1];
  const std::size_t bins = type.real ? n / 2 + 1 : n;
  const std::size_t lines = job.batch * (rank > 1 ? extents[0] : 1) * (rank > 2 ? extents[1] : 1);
  const Transform transform = type.plan(stream, job);
  // A layout's second turn may take the short way.
  constexpr std::array turns{forward, inverse, forward, inverse};
  for (const FftDirection direction : std::span(turns).first(lines * n <= 4096 ? 4 : 2)) {
    INFO(std::string(type.name), " ", extents[0], ",", extents[1], ",", extents[2], " x ", job.batch, ", norm ",
         job.norm, ", direction ", direction, ", from ", from.form, "+", from.offset, ", to ",
         to ? std::to_string(static_cast<int>(to->form)) + "+" + std::to_string(to->offset) : "itself");
    const bool real_in = type.real && direction == forward;
    const bool real_out = type.real && direction == inverse;
    const auto [in_width, out_width] = direction == forward ? std::pair(n, bins) : std::pair(bins, n);
    const Numbers input = random_numbers(lines * in_width, real_in, n + lines);
    Array source = to ? Array(type, real_in, lines, in_width, from)
                      : Array(type, type.real, lines, type.real ? 2 * bins : n, from);
    Array target(type, real_out, lines, out_width, to.value_or(from));
    const Layout in = source.upload(stream, input, in_width, !real_in);
    const Layout out = target.upload(stream, {}, out_width, !real_out);
    const Result<> done = transform(direction, in, to ? &out : nullptr);
    CHECK_MESSAGE(done.has_value(), done.error());
    if (to) CHECK(source.unchanged(stream));
    const Numbers output = (to ? target : source).download(stream, out_width, !real_out);
    CHECK(relative_error(output, reference(input, job.shape, type.real, direction, job.norm)) < type.tolerance);
  }
}

const std::vector<FftShape> small_shapes{1,      2,      3,      16,      30,        97,        131,      {1, 6},
                                         {6, 1}, {4, 6}, {5, 7}, {12, 2}, {4, 6, 8}, {3, 1, 5}, {3, 5, 2}};

}  // namespace

TEST_CASE("transforms match the reference at lengths that include 1, primes and odd sizes") {
  const Stream stream = new_stream();
  for (const Type& type : wide_types) {
    for (const FftShape& shape : small_shapes) check(stream, type, {shape, shape.extents[0] % 3 + 1});
  }
}

TEST_CASE("long transforms, for which cuFFT takes other paths, match too") {
  const Stream stream = new_stream();
  for (const Type& type : wide_types) {
    for (const FftShape& shape : {FftShape(1031), FftShape(16384), FftShape(3, 16384)}) check(stream, type, {shape});
  }
  check(stream, wide_types[0], {100'000, 2}, {Form::columns}, Placement{Form::strided_vector});
  check(stream, wide_types[0], {4, 70'000}, {Form::padded_rows});  // More lines than a grid is high.
  check(stream, wide_types[0], {65'536}, {}, std::nullopt);
}

TEST_CASE("each norm scales as NumPy's does") {
  const Stream stream = new_stream();
  for (const FftNorm norm : {FftNorm::backward, FftNorm::orthonormal, FftNorm::forward, FftNorm::none}) {
    for (const Type& type : wide_types) {
      check(stream, type, {{4, 6}, 2, norm});
      check(stream, type, {{3, 4, 5}, 2, norm}, {}, std::nullopt);
      check(stream, type, {{3, 4, 6}, 2, norm}, {}, std::nullopt);
    }
  }
}

TEST_CASE("any two layouts, at any offsets, transform into one another") {
  const Stream stream = new_stream();
  std::mt19937 source(1);
  for (const Type& type : wide_types) {
    for (std::size_t pair = 0; pair < 32; ++pair) {
      const FftShape& shape = small_shapes[source() % small_shapes.size()];
      const Job job{shape, 1 + source() % 4, static_cast<FftNorm>(source() % 4)};
      const std::size_t grain = pair < 16 ? 2 : 1;
      check(stream, type, job, {forms[pair % 4], source() % 3 * grain},
            Placement{forms[pair / 4 % 4], source() % 3 * grain});
    }
  }
}

TEST_CASE("transforms work in place, with padded lines for real signals") {
  const Stream stream = new_stream();
  std::size_t turn = 0;
  for (const Type& type : wide_types) {
    for (const FftShape& shape : small_shapes) {
      ++turn;
      check(stream, type, {shape, turn % 3 + 1}, {forms[turn % (type.real ? 2 : 4)], turn % 5}, std::nullopt);
    }
  }
}

TEST_CASE("half and bfloat16 transforms match the reference") {
  const Stream stream = new_stream();
  std::size_t turn = 0;
  for (const Type& type : narrow_types) {
    for (const FftShape& shape : {FftShape(2), FftShape(4), FftShape(256), FftShape(8, 2), FftShape(4, 8, 16)}) {
      ++turn;
      const Job job{shape, turn % 3 + 1, static_cast<FftNorm>(turn % 4)};
      check(stream, type, job);
      check(stream, type, job, {forms[turn % 4], turn % 3}, Placement{forms[turn / 2 % 4], turn % 2});
      check(stream, type, job, {}, std::nullopt);
    }
  }
  fails(FftPlan<__half>::create(stream, {6}), ErrorKind::unsupported, "powers of two from 2 on, not 6");
  fails(FftPlan<__half2>::create(stream, {4, 1}), ErrorKind::unsupported, "not 1");
}

TEST_CASE("a half-precision result that fits does not overflow on the way") {
  const Stream stream = new_stream();
  const auto mean = rfft(stream, stream.filled(4096, __half(100)), {.norm = FftNorm::forward});
  CHECK(static_cast<float>(must(stream.download_value(mean)).x) == doctest::Approx(100).epsilon(0.01));
}
