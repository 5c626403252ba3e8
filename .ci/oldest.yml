# The oldest compiler and toolkit that gpuok supports. For GPUOK_ENV_FILE.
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
  - meson=1.10.2
  - ninja=1.13.2
  - cmake=4.1.2
  - pkg-config=0.29.2
  - cpp-expected=1.3.1
  - doctest=2.4.12
  - openblas=0.3.30
  - fftw=3.3.10
  - dlpack=1.3
