// Fourier transforms.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <numeric>

#include "fft_kernels.hpp"
#include "raw.hpp"
#include "raw_plan.hpp"

namespace bench {
namespace {

using namespace gpuok;
using Complex = std::complex<float>;

struct Size {
  std::vector<int> extents;
  int batch = 1;

  [[nodiscard]] FftShape shape() const {
    FftShape all(0);
    all.rank = extents.size();
    std::ranges::copy(extents, all.extents.begin());
    return all;
  }
  [[nodiscard]] int points() const { return std::reduce(extents.begin(), extents.end(), 1, std::multiplies()); }
  [[nodiscard]] std::string text() const {
    std::string joined;
    for (const int extent : extents) joined += (joined.empty() ? "" : "x") + std::to_string(extent);
    return batch == 1 ? joined : joined + ", batch " + std::to_string(batch);
  }
};

/// An input and an output of `count` floats each. Both sides use both, so their place in memory favours neither.
struct Arrays {
  Arrays(const Stream& on, std::size_t count)
      : stream(on), in(must(on.upload(random_floats(count)))), out(must(on.zeros<float>(count))) {}

  void agree(const std::string& name, const std::function<void()>& baseline, const std::function<void()>& ours) {
    const auto outcome = [&](const std::function<void()>& work) {
      must(stream.fill(out, 0.F));
      work();
      return must(stream.download(out));
    };
    const auto a = outcome(baseline);
    const auto b = outcome(ours);
    const float bound = 1e-4F * std::abs(*std::ranges::max_element(a));
    verify(bound > 0 && std::ranges::equal(a, b, [=](float x, float y) { return std::abs(x - y) < bound; }), name);
  }

  void race(const Row& row, const std::function<void()>& baseline, const std::function<void()>& ours) {
    agree(row.name, baseline, ours);
    compare(row, baseline, ours);
  }

  const Stream& stream;
  DeviceBuffer<float> in;
  DeviceBuffer<float> out;
  DeviceSpan<const Complex> z = must(in.view().as<Complex>());
  DeviceSpan<Complex> z_out = must(out.view().as<Complex>());
  float* x = pointer(in);
  float* y = pointer(out);
  float2* raw_z = reinterpret_cast<float2*>(x);
  float2* raw_z_out = reinterpret_cast<float2*>(y);
};

void complex_transforms(const Stream& stream, const Size& size) {
  auto* const on = native(stream);
  const auto plan = must(FftPlan<Complex>::create(stream, size.shape(), {.batch = size.batch}));
  const RawPlan raw(on, size.extents, size.batch, CUFFT_C2C);
  Arrays a(stream, 2 * plan.signal_size());
  a.race(
      {"FFT " + size.text(), "cufftExecC2C"}, [&] { ok(cufftExecC2C(raw, a.raw_z, a.raw_z_out, CUFFT_FORWARD)); },
      [&] { must(plan.forward(a.z, a.z_out)); });
  a.race(
      {"inverse FFT " + size.text(), "cufftExecC2C, scale"},
      [&] {
        ok(cufftExecC2C(raw, a.raw_z, a.raw_z_out, CUFFT_INVERSE));
        raw_scale(on, a.y, a.out.size(), 1 / static_cast<float>(size.points()));
      },
      [&] { must(plan.inverse(a.z, a.z_out)); });
}

void real_transforms(const Stream& stream, const Size& size) {
  auto* const on = native(stream);
  const auto plan = must(FftPlan<float>::create(stream, size.shape(), {.batch = size.batch}));
  const RawPlan forward(on, size.extents, size.batch, CUFFT_R2C);
  const RawPlan inverse(on, size.extents, size.batch, CUFFT_C2R);
  Arrays a(stream, plan.padded_size());
  const auto signal = must(a.in.slice(0, plan.signal_size()));
  a.race(
      {"real FFT " + size.text(), "cufftExecR2C"}, [&] { ok(cufftExecR2C(forward, a.x, a.raw_z_out)); },
      [&] { must(plan.forward(signal, a.z_out)); });

  must(stream.copy(a.out, a.in));  // A true spectrum, on which both sides must agree.
  auto copy = must(stream.uninit<float2>(plan.spectrum_size()));
  float2* const raw_copy = pointer(copy);
  const auto back = must(a.out.slice(0, plan.signal_size()));
  a.race(
      {"inverse real FFT " + size.text(), "copy, cufftExecC2R, scale"},
      [&] {
        ok(cudaMemcpyAsync(raw_copy, a.x, copy.size_bytes(), cudaMemcpyDeviceToDevice, on));
        ok(cufftExecC2R(inverse, raw_copy, a.y));
        raw_scale(on, a.y, back.size(), 1 / static_cast<float>(size.points()));
      },
      [&] { must(plan.inverse(a.z, back)); });
}

/// Each outcome starts from the input. Later calls overflow, which takes a GPU no longer.
void in_place(const Stream& stream, const Size& size) {
  const auto race = [&](Arrays& a, const Row& row, const auto& raw, const auto& ours) {
    a.agree(row.name, [&] { must(stream.copy(a.in, a.out)), raw(); }, [&] { must(stream.copy(a.in, a.out)), ours(); });
    compare(row, raw, ours);
  };
  const auto complex = must(FftPlan<Complex>::create(stream, size.shape(), {.batch = size.batch}));
  const RawPlan raw_complex(native(stream), size.extents, size.batch, CUFFT_C2C);
  Arrays a(stream, 2 * complex.signal_size());
  race(
      a, {"FFT in place " + size.text(), "cufftExecC2C"},
      [&] { ok(cufftExecC2C(raw_complex, a.raw_z_out, a.raw_z_out, CUFFT_FORWARD)); },
      [&] { must(complex.forward_in_place(a.z_out)); });
  const auto raw_inverse = [&, on = native(stream)] {
    ok(cufftExecC2C(raw_complex, a.raw_z_out, a.raw_z_out, CUFFT_INVERSE));
    raw_scale(on, a.y, a.out.size(), 1 / static_cast<float>(size.points()));
  };
  race(a, {"inverse FFT in place " + size.text(), "cufftExecC2C, scale"}, raw_inverse,
       [&] { must(complex.inverse_in_place(a.z_out)); });

  const auto real = must(FftPlan<float>::create(stream, size.shape(), {.batch = size.batch}));
  const RawPlan raw_real(native(stream), size.extents, size.batch, CUFFT_R2C);
  Arrays b(stream, real.padded_size());
  race(
      b, {"real FFT in place " + size.text(), "cufftExecR2C"}, [&] { ok(cufftExecR2C(raw_real, b.y, b.raw_z_out)); },
      [&] { must(real.forward_in_place(b.out)); });
}

/// Complex signals of `T`s, whose parts are `Real`s. Both sides run one kernel, so they must give the same bits.
template <class T, class Real, class Execute>
void precision(const Stream& stream, const std::string& name, cudaDataType type, const Size& size, Execute execute) {
  const auto plan = must(FftPlan<T>::create(stream, size.shape(), {.batch = size.batch}));
  const RawPlan raw(native(stream), size.extents[0], size.batch, type);
  const std::vector<float> floats = random_floats(2 * plan.signal_size());
  auto parts = must(stream.upload(std::vector<Real>(floats.begin(), floats.end())));
  const auto in = must(parts.view().template as<T>());
  auto out = must(stream.zeros<T>(in.size()));
  const auto baseline = [&, from = must(in.data(unsafe)), to = pointer(out)] {
    ok(execute(raw, from, to, CUFFT_FORWARD));
  };
  baseline();
  const auto expected = must(stream.download(out));
  const auto got = must(stream.download(plan.forward(in)));
  verify(std::ranges::equal(std::as_bytes(std::span(got)), std::as_bytes(std::span(expected))), name);
  compare({name + " FFT " + size.text(), "cuFFT"}, baseline, [&] { must(plan.forward(in, out)); });
}

void matrices(const Stream& stream, int rows, int cols) {
  Arrays a(stream, 2 * static_cast<std::size_t>(rows) * cols);
  const auto lines = [&](const std::string& which, const auto& from, const auto& to, int stride) {
    const auto plan = must(FftPlan<Complex>::create(stream, {from.cols()}, {.batch = from.rows()}));
    const RawPlan raw(native(stream), {static_cast<int>(from.cols())}, static_cast<int>(from.rows()), CUFFT_C2C,
                      stride);
    a.race(
        {"FFT of the " + which + " of " + shape_text(rows, cols), "cufftExecC2C"},
        [&] { ok(cufftExecC2C(raw, a.raw_z, a.raw_z_out, CUFFT_FORWARD)); }, [&] { must(plan.forward(from, to)); });
  };
  lines("rows", must(row_major(a.z, rows, cols)), must(row_major(a.z_out, rows, cols)), 0);
  lines("columns", must(col_major(a.z, cols, rows)), must(col_major(a.z_out, cols, rows)), cols);
}

void one_line(const Stream& stream, int length) {
  auto* const on = native(stream);
  Arrays a(stream, 2 * static_cast<std::size_t>(length));
  const Row row{"one-line FFT " + std::to_string(length), "plan, execute, destroy", 0.1};
  const auto raw = [&] { ok(cufftExecC2C(RawPlan(on, {length}, 1, CUFFT_C2C), a.raw_z, a.raw_z_out, CUFFT_FORWARD)); };
  a.agree(row.name, raw, [&] { must(stream.copy(fft(stream, a.z), a.z_out)); });
  compare(row, raw, [&] { must(fft(stream, a.z)); });
  compare({"plan, transform and drop " + std::to_string(length), row.baseline, row.target}, raw,
          [&] { must(must(FftPlan<Complex>::create(stream, {length})).forward(a.z, a.z_out)); });
  const Row back{"one-line inverse FFT " + std::to_string(length), row.baseline, row.target};
  const auto raw_back = [&] {
    ok(cufftExecC2C(RawPlan(on, {length}, 1, CUFFT_C2C), a.raw_z, a.raw_z_out, CUFFT_INVERSE));
    raw_scale(on, a.y, a.out.size(), 1 / static_cast<float>(length));
  };
  a.agree(back.name, raw_back, [&] { must(stream.copy(ifft(stream, a.z), a.z_out)); });
  compare(back, raw_back, [&] { must(ifft(stream, a.z)); });

  const auto signal = must(a.in.slice(0, length));
  const Row round_trip{"one-line rfft and irfft " + std::to_string(length), "plan, execute, destroy", 0.1};
  auto bins = must(stream.uninit<float2>(length / 2 + 1));
  const auto raw_round_trip = [&, raw_bins = pointer(bins)] {
    ok(cufftExecR2C(RawPlan(on, {length}, 1, CUFFT_R2C), a.x, raw_bins));
    ok(cufftExecC2R(RawPlan(on, {length}, 1, CUFFT_C2R), raw_bins, a.y));
    raw_scale(on, a.y, length, 1 / static_cast<float>(length));
  };
  const auto chain = [&] { return irfft(stream, rfft(stream, signal)); };
  a.agree(round_trip.name, raw_round_trip, [&] { must(stream.copy(chain(), a.out.slice(0, length))); });
  compare(round_trip, raw_round_trip, [&] { must(chain()); });
}

const Group group("fft", [](const Stream& stream) {
  for (const Size& size :
       {Size{{256}}, Size{{4099}, 7}, Size{{1 << 20}}, Size{{1024}, 8192}, Size{{1000, 1500}}, Size{{60, 70, 90}}}) {
    complex_transforms(stream, size);
    real_transforms(stream, size);
  }
  for (const Size& size : {Size{{360}}, Size{{3000}, 1001}}) in_place(stream, size);
  for (const Size& size : {Size{{128}, 3}, Size{{2048}, 3001}}) {
    precision<double2, double>(stream, "double", CUDA_C_64F, size, cufftExecZ2Z);
    precision<__half2, __half>(stream, "half", CUDA_C_16F, size, cufftXtExec);
    if (must(stream.device()).properties().capability >= Capability{8, 0})
      precision<__nv_bfloat162, __nv_bfloat16>(stream, "bfloat16", CUDA_C_16BF, size, cufftXtExec);
  }
  matrices(stream, 24, 40);
  matrices(stream, 1024, 4096);
  for (const int length : {1024, 1 << 20}) one_line(stream, length);
});

}  // namespace
}  // namespace bench
