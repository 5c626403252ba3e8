// Whole programs that start and end in ordinary memory, each also in raw CUDA with pooled memory and reused plans.
#include "blas_bench.hpp"
#include "kernels.hpp"
#include "raw_plan.hpp"

namespace bench {
namespace {

using namespace gpuok;
using Complex = std::complex<float>;

/// Bound by transfers: the spectra of a long recording, frame by frame.
void spectrogram(const Stream& stream, int frames) {
  constexpr int length = 1000;
  const std::vector<float> samples = random_floats(std::size_t{length} * frames);
  const auto plan = must(FftPlan<float>::create(stream, {length}, {.batch = frames}));
  std::vector<Complex> ours(plan.spectrum_size());
  std::vector<Complex> theirs(ours.size());
  auto* const raw = native(stream);
  const RawPlan raw_plan(raw, {length}, frames, CUFFT_R2C);
  keeping_pool();

  const auto by_hand = [&] {
    void* in = nullptr;
    void* out = nullptr;
    ok(cudaMallocAsync(&in, samples.size() * sizeof(float), raw));
    ok(cudaMallocAsync(&out, theirs.size() * sizeof(Complex), raw));
    ok(cudaMemcpyAsync(in, samples.data(), samples.size() * sizeof(float), cudaMemcpyHostToDevice, raw));
    ok(cufftExecR2C(raw_plan, static_cast<float*>(in), static_cast<cufftComplex*>(out)));
    ok(cudaMemcpyAsync(theirs.data(), out, theirs.size() * sizeof(Complex), cudaMemcpyDeviceToHost, raw));
    ok(cudaFreeAsync(in, raw));
    ok(cudaFreeAsync(out, raw));
    ok(cudaStreamSynchronize(raw));
  };
  compare({"program: spectrogram of " + std::to_string(samples.size() * sizeof(float) / 1'000'000) + " MB",
           "careful raw CUDA", 0.5},
          by_hand, [&] { must(stream.copy(plan.forward(stream.upload(samples)), ours)); });
  verify(nearly_equal<Complex>(ours, theirs), "a spectrogram");
}

/// Bound by launches: independent small states, each stepped by a GEMM, an FFT and a kernel.
class Ensemble {
 public:
  static constexpr int side = 32;
  static constexpr std::size_t size = std::size_t{side} * side;

  Ensemble(const Stream& stream, std::size_t members, int steps)
      : stream_(stream),
        raw_(native(stream)),
        members_(members),
        steps_(steps),
        blas_(must(Blas::create(stream))),
        plan_(must(FftPlan<Complex>::create(stream, {size / 2}))),
        raw_plan_(raw_, {size / 2}, 1, CUFFT_C2C),
        weights_(must(stream.upload(random_floats(size, 2)))),
        states_(must(stream.zeros<float>(members * size))),
        scratch_(must(stream.zeros<float>(2 * members * size))) {
    ok(cublasSetWorkspace(raw_blas_.get(), pointer(workspace_), workspace_.size()));
  }

  DeviceBuffer<float>& states() { return states_; }

  Result<> step_all() {
    for (std::size_t member = 0; member < members_; ++member) {
      GPUOK_LET(state, states_.slice(member * size, size));
      GPUOK_LET(mixed, scratch_.slice(2 * member * size, size));
      GPUOK_LET(bins, scratch_.slice((2 * member + 1) * size, size));
      for (int step = 0; step < steps_; ++step) {
        GPUOK_TRY(blas_.gemm(col_major(weights_, side, side), col_major(state, side, side),
                             col_major(mixed, side, side), {.alpha = damping}));
        GPUOK_TRY(plan_.forward(mixed.as<Complex>(), bins.as<Complex>()));
        GPUOK_TRY(stream_.launch(add, {4, 256}, bins, weights_, state, size));
      }
    }
    return {};
  }

  void step_all_by_hand() {
    const float zero = 0;
    const float* const weights = pointer(weights_);
    for (std::size_t member = 0; member < members_; ++member) {
      float* const state = pointer(states_) + member * size;
      float* const mixed = pointer(scratch_) + 2 * member * size;
      for (int step = 0; step < steps_; ++step) {
        ok(cublasSgemm(raw_blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &damping, weights, side, state,
                       side, &zero, mixed, side));
        ok(cufftExecC2C(raw_plan_, reinterpret_cast<cufftComplex*>(mixed),
                        reinterpret_cast<cufftComplex*>(mixed + size), CUFFT_FORWARD));
        raw_add(raw_, 4, 256, mixed + size, weights, state, size);
      }
    }
  }

 private:
  static constexpr float damping = 0.005F;

  const Stream& stream_;
  cudaStream_t raw_;
  std::size_t members_;
  int steps_;
  Blas blas_;
  FftPlan<Complex> plan_;
  RawBlas raw_blas_ = raw_blas(stream_);
  RawPlan raw_plan_;
  DeviceBuffer<float> weights_;
  DeviceBuffer<float> states_;
  DeviceBuffer<float> scratch_;
  DeviceBuffer<char> workspace_ = must(stream_.uninit<char>(32 << 20));
};

void ensemble(const Stream& stream, std::size_t members, int steps) {
  Ensemble work(stream, members, steps);
  const std::vector<float> start = random_floats(work.states().size());
  const auto run = [&](std::vector<float>& result, const auto& middle) {
    must(stream.copy(start, work.states()));
    must(middle());
    must(stream.copy(work.states(), result));
  };
  auto* const raw = native(stream);
  std::vector<float> theirs(start.size());
  const auto by_hand = [&, states = pointer(work.states())](const auto& middle) {
    ok(cudaMemcpyAsync(states, start.data(), start.size() * sizeof(float), cudaMemcpyHostToDevice, raw));
    middle();
    ok(cudaMemcpyAsync(theirs.data(), states, start.size() * sizeof(float), cudaMemcpyDeviceToHost, raw));
    ok(cudaStreamSynchronize(raw));
  };
  const Graph graph =
      must(Graph::record(stream, [&] { return work.step_all(); }, {.kernels_touch_only_arguments = true}));
  std::vector<float> direct(start.size());
  std::vector<float> replayed(start.size());
  const auto raw_calls = [&] { by_hand([&] { work.step_all_by_hand(); }); };
  const std::string name = std::to_string(members) + " chains of " + std::to_string(3 * steps) + " calls";
  compare({"program: " + name + ", direct", "careful raw CUDA"}, raw_calls,
          [&] { run(direct, [&] { return work.step_all(); }); });
  compare({"program: " + name + ", recorded", "careful raw CUDA", 0.5}, raw_calls,
          [&] { run(replayed, [&] { return graph.launch(stream); }); });
  verify(direct == replayed && nearly_equal<float>(direct, theirs), "an ensemble");

  const RawGraph captured = capture(raw, [&] { work.step_all_by_hand(); });
  compare(
      {"graph of " + name, "stream capture", members >= 16 ? 0.2 : 0},
      [&] { ok(cudaGraphLaunch(captured.get(), raw)); }, [&] { must(graph.launch(stream)); });
}

void run(const Stream& stream) {
  spectrogram(stream, 5003);
  spectrogram(stream, 60'007);
  ensemble(stream, 16, 4);
  ensemble(stream, 3, 37);
}

const Group group("programs", run, Group::Turn::last);

}  // namespace
}  // namespace bench
