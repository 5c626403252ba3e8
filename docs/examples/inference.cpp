// Runs a three-layer neural network with random weights in bfloat16. Each layer, with its bias and activation, is one
// call. The scores are checked against the same network on the host.
#include <cuda_bf16.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <gpuok/gpuok.hpp>
#include <iostream>
#include <random>
#include <vector>

using namespace gpuok;
using Number = __nv_bfloat16;
using Numbers = std::vector<Number>;

constexpr std::size_t batch = 64;

Numbers random_numbers(std::size_t count, double deviation) {
  static std::mt19937 engine(1);
  std::normal_distribution<double> normal(0, deviation);
  Numbers values(count);
  for (Number& value : values) value = normal(engine);
  return values;
}

struct Layer {
  std::size_t inputs;
  std::size_t outputs;
  Activation activation;
  Numbers weights = random_numbers(outputs * inputs, std::sqrt(2.0 / static_cast<double>(inputs)));  // A row an output.
  Numbers bias = random_numbers(outputs, 0.5);
};

/// Each row of the input is a sample, and each row of the result its scores.
Result<HostBuffer<Number>> infer(const std::vector<Layer>& layers, const Numbers& input) {
  GPUOK_LET(stream, Stream::create());
  GPUOK_LET(blas, Blas::create(stream));
  GPUOK_LET(x, stream.upload(row_major(input, batch, layers.front().inputs)));
  for (const Layer& layer : layers) {
    GPUOK_LET(weights, stream.upload(row_major(layer.weights, layer.outputs, layer.inputs)));
    GPUOK_LET(bias, stream.upload(layer.bias));
    GPUOK_LET(next, blas.gemm(x, transposed(weights), {.bias = bias, .activation = layer.activation}));
    x = std::move(next);  // The GPU may still be reading the old x, the weights and the bias. That is safe.
  }
  return stream.download(x);
}

Numbers infer_on_host(const std::vector<Layer>& layers, Numbers x) {
  for (const Layer& layer : layers) {
    Numbers next(batch * layer.outputs);
    for (std::size_t i = 0; i < next.size(); ++i) {
      const Number* const sample = &x[i / layer.outputs * layer.inputs];
      const Number* const weights = &layer.weights[i % layer.outputs * layer.inputs];
      float sum = layer.bias[i % layer.outputs];
      for (std::size_t k = 0; k < layer.inputs; ++k) sum += float{sample[k]} * float{weights[k]};
      next[i] = layer.activation == Activation::relu ? std::max(sum, 0.F) : sum;
    }
    x = std::move(next);
  }
  return x;
}

int main() {
  const std::vector<Layer> layers{
      {784, 256, Activation::relu}, {256, 64, Activation::relu}, {64, 10, Activation::none}};
  const Numbers input = random_numbers(batch * 784, 1);
  const Numbers expected = infer_on_host(layers, input);
  const Result<> result = infer(layers, input).and_then([&](const HostBuffer<Number>& scores) {
    float worst = 0;
    for (std::size_t i = 0; i < scores.size(); ++i) {
      if (const float error = std::abs(float{scores[i]} - float{expected[i]}); !(error <= worst)) worst = error;
    }
    std::printf("%zu samples: the scores differ from the host's by at most %.3f\n", batch, worst);
    return ensure(worst < 0.1F, ErrorKind::foreign, "the scores are wrong");
  });
  if (!result) std::cerr << result.error() << '\n';
  return result ? 0 : 1;
}
