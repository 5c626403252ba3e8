# Everything that ./dev needs to build, test and lint gpuok.
name: gpuok
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=14.3.0
  - cuda-version=13.0
  - cuda-nvcc=13.0.88
  - cuda-cudart-dev=13.0.96
  - cuda-nvrtc-dev=13.0.88
  - cuda-nvtx-dev=13.0.85
  - libcublas-dev=13.1.0.3
  - libcufft-dev=12.0.0.61
  - libcurand-dev=10.4.0.35
  - meson=1.10.2
  - ninja=1.13.2
  - cmake=4.1.2
  - pkg-config=0.29.2
  - cpp-expected=1.3.1
  # Tests and lint only.
  - doctest=2.4.12
  - openblas=0.3.30
  - fftw=3.3.10
  - clang-tools=22.1.0
  - clang-22=22.1.5
  - dlpack=1.3
