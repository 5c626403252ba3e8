# The optional peers of the allocation benchmark, which `./dev bench --peers` installs.
name: gpuok-peers
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - nvidia-cuda-cccl==13.3.5.0.6  # CCCL 3.5
      - librmm-cu13==26.12.0
