# Conan, for `./dev packages`.
name: gpuok-conan
channels:
  - conda-forge
dependencies:
  - conan=2.26.2
