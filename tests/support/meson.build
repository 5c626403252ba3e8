# Linked into every test program.
support = static_library('support', 'doctest.cpp', 'harness.cpp', 'testing.cpp', dependencies: test_headers)

support_gpu = static_library('support-gpu', 'backend_gpu.cpp', dependencies: test_headers)
support_sim = static_library(
  'support-sim',
  'backend_sim.cpp',
  'failures.cpp',
  dependencies: [test_headers, gpuok_sim_dep.partial_dependency(includes: true)],
)

harness_probe = executable(
  'harness-probe',
  'harness_probe.cpp',
  link_whole: [support, support_sim],
  dependencies: [test_headers, gpuok_sim_dep],
)

if_gpu = find_program('if_gpu')
