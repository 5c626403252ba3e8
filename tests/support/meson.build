# Linked into every test program.
nvcc = {'cuda_args': kernel_args, 'override_options': kernel_options}
support = static_library(
  'support',
  'doctest.cpp',
  'harness.cpp',
  'kernels.cu',
  'testing.cpp',
  dependencies: test_headers,
  kwargs: nvcc,
)

support_gpu = static_library('support-gpu', 'backend_gpu.cpp', 'gate.cu', dependencies: test_headers, kwargs: nvcc)
support_sim = static_library(
  'support-sim',
  'backend_sim.cpp',
  'failures.cpp',
  'twins.cpp',
  dependencies: [test_headers, gpuok_sim_dep.partial_dependency(includes: true)],
)

harness_probe = executable(
  'harness-probe',
  'harness_probe.cpp',
  link_whole: [support, support_sim],
  dependencies: [test_headers, gpuok_sim_dep],
  link_language: 'cpp',
)

if_gpu = find_program('if_gpu')
