# The optional peers of the allocation benchmark, which `./dev bench --peers` installs.
name: gpuok-peers
channels:
  - conda-forge
dependencies:
  - cccl=3.2.0
  - python=3.12
  - pip
  - pip:
      - librmm-cu13==26.2.0
