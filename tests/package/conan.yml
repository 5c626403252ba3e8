# Conan, for `./dev packages`.
name: gpuok-conan
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - conan==2.36.0
