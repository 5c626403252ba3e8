runtime_sources = files('device_code.cu', 'launch.cpp', 'stream.cpp')
runtime_sim_sources = files('twins.cu', 'device_code_failures.cpp')
if vendor['nvrtc'].found()
  runtime_sources += files('compile.cpp', 'early_start.cpp')
  runtime_sim_sources += files('compile_failures.cpp')
endif
if cpp.has_header('dlpack/dlpack.h', dependencies: test_headers)
  runtime_sources += files('foreign.cpp')
  runtime_sim_sources += files('foreign_failures.cpp')
  bridge = shared_library('pytorch-bridge', 'pytorch.cpp', dependencies: [test_headers, gpuok_dep])
  test('pytorch', find_program('pytorch.py'), args: bridge, suite: 'gpu', timeout: 120)
endif

nccl = cpp.find_library('nccl', has_headers: 'nccl.h', required: false)
suites += {
  'runtime': {'sources': runtime_sources, 'sim_sources': runtime_sim_sources},
  'libraries': {
    'sources': files('libraries.cu', 'nccl.cpp'),
    'dependencies': nccl.found() ? declare_dependency(compile_args: '-DWITH_NCCL', dependencies: nccl) : [],
    'simulated': false,
  },
}
