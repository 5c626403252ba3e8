# The oldest toolkit that gpuok supports, and the oldest host compiler for its nvcc. For GPUOK_TOOLKIT.
name: gpuok-oldest
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=12.4.0
  - cuda-version=12.9
  - cuda-nvcc=12.9.86
  - cuda-cudart-dev=12.9.79
  - cuda-nvrtc-dev=12.9.86
  - cuda-nvtx-dev=12.9.79
  - libcublas-dev=12.9.1.4
  - libcufft-dev=11.4.1.4
  - libcurand-dev=10.3.10.19
