profiler_tool = shared_module('profiler-tool', 'profiler_tool.cpp', dependencies: cuda_headers)

suites += {
  'engine': {
    'sources': files('faults.cpp', 'lifetime.cpp', 'ordering.cpp', 'overlap.cpp'),
    'sim_sources': files('cost.cpp', 'failures.cpp', 'profiler.cpp', 'traps.cpp'),
    'dependencies': declare_dependency(compile_args: '-DPROFILER_TOOL="@0@"'.format(profiler_tool.full_path())),
    'depends': profiler_tool,
  },
}
