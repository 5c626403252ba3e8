// Fourier transforms.
#include <algorithm>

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
    return extents.size() == 1 ? FftShape(extents[0]) : FftShape(extents[0], extents[1]);
  }
  [[nodiscard]] int points() const { return extents.size() == 1 ? extents[0] : extents[0] * extents[1]; }
  [[nodiscard]] std::string text() const {
    return std::to_string(extents[0]) + (extents.size() == 1 ? "" : "x" + std::to_string(extents[1])) +
           (batch == 1 ? "" : ", batch " + std::to_string(batch));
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

void columns(const Stream& stream, int rows, int cols) {
  const auto plan = must(FftPlan<Complex>::create(stream, {rows}, {.batch = cols}));
  const RawPlan raw(native(stream), {rows}, cols, CUFFT_C2C, cols);
  Arrays a(stream, 2 * plan.signal_size());
  const auto from = must(col_major(a.z, cols, rows));
  const auto to = must(col_major(a.z_out, cols, rows));
  a.race(
      {"FFT of the columns of " + Size{{rows, cols}}.text(), "cufftExecC2C, strided"},
      [&] { ok(cufftExecC2C(raw, a.raw_z, a.raw_z_out, CUFFT_FORWARD)); }, [&] { must(plan.forward(from, to)); });
}

void one_line(const Stream& stream, int length) {
  auto* const on = native(stream);
  Arrays a(stream, 2 * static_cast<std::size_t>(length));
  const Row row{"one-line FFT " + std::to_string(length), "plan, execute, destroy", 0.1};
  const auto raw = [&] { ok(cufftExecC2C(RawPlan(on, {length}, 1, CUFFT_C2C), a.raw_z, a.raw_z_out, CUFFT_FORWARD)); };
  a.agree(row.name, raw, [&] { must(stream.copy(fft(stream, a.z), a.z_out)); });
  compare(row, raw, [&] { must(fft(stream, a.z)); });
}

const Group group("fft", [](const Stream& stream) {
  for (const Size& size : {Size{{256}}, Size{{4099}, 7}, Size{{1 << 20}}, Size{{1024}, 8192}, Size{{1000, 1500}}}) {
    complex_transforms(stream, size);
    real_transforms(stream, size);
  }
  columns(stream, 1024, 4096);
  for (const int length : {1024, 1 << 20}) one_line(stream, length);
});

}  // namespace
}  // namespace bench
