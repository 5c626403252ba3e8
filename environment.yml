# Everything that ./dev needs to build, test and lint gpuok.
name: gpuok
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=16.2.0
  - ninja=1.13.2
  - cmake=4.4.4
  - pkg-config=0.29.2
  - cpp-expected=1.3.1
  # Tests and lint only.
  - doctest=2.5.2
  - openblas=0.3.34
  - fftw=3.3.11
  - clang-tools=22.1.0
  - clang-22=22.1.5
  - dlpack=1.3
  - python=3.14
  - pip
  - pip:
      - meson==1.13.1
      # NVIDIA's own wheels: conda-forge has no nvcc that takes GCC 16.
      - cuda-toolkit[nvcc,cudart,cccl,nvrtc,nvtx,cublas,cufft,curand]==13.5.1
