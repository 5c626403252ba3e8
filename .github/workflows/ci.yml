name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  stage:
    # A machine for each, since the toolkits and the builds together outgrow one runner's disk.
    strategy:
      fail-fast: false
      matrix:
        stages: [reference lint, test, address, thread, packages]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Let the sanitizers map their shadow memory
        run: sudo sysctl vm.mmap_rnd_bits=28
      - run: .ci/run ${{ matrix.stages }}
      - name: Check that the API reference is current
        run: git diff --exit-code docs/api
