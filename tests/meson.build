add_languages('cuda', native: false)

# For any target with .cu files: `cuda_args: kernel_args, override_options: kernel_options, link_language: 'cpp'`.
kernel_args = ['-arch=' + get_option('gpu_arch'), '--extended-lambda']
kernel_args += '-Xcompiler=-fno-sanitize=vptr'  # nvcc's host compiler is GCC, and Clang's runtime lacks this one.
kernel_options = ['cuda_std=c++20']

test_headers = declare_dependency(
  include_directories: [include_directories('.'), gpuok_private],
  compile_args: [
    '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
    '-DDOCTEST_CONFIG_USE_STD_HEADERS',
    '-DDOCTEST_COUNTER=__COUNTER__',  # Under Clang it would name cases by line, and some macros make several.
  ],
  dependencies: [gpuok_headers, threads, dependency('doctest', include_type: 'system')],
)
subdir('support')

# Each folder adds {NAME: {...}}, with any of 'sources', 'sim_sources', 'dependencies', 'depends' and 'timeout'.
# `sources` are compiled once and linked into both test-NAME and test-NAME-sim, `sim_sources` only into the latter.
# A suite with 'simulated': false has no test-NAME-sim.
suites = {'simulator': {'sim_sources': files('sim/self_test.cpp', 'sim/self_test_launch.cu')}}
foreach folder : ['core', 'device', 'engine', 'memory', 'runtime', 'blas', 'fft', 'random', 'graph', 'programs']
  subdir(folder)
endforeach

# One target holds the objects of all suites, so that they share a precompiled header.
case_sources = []
case_dependencies = [test_headers]
foreach name, suite : suites
  case_sources += [suite.get('sources', []), suite.get('sim_sources', [])]
  case_dependencies += suite.get('dependencies', [])
endforeach
cases = static_library(
  'cases',
  case_sources,
  include_directories: 'sim/include',
  cpp_pch: 'pch/cases.hpp',
  cuda_args: kernel_args,
  dependencies: case_dependencies,
  override_options: kernel_options + 'optimization=0',  # They take longer to optimise than to run.
  build_by_default: false,
)

foreach name, suite : suites
  running = {'protocol': 'tap', 'timeout': suite.get('timeout', 300), 'depends': suite.get('depends', [])}
  needs = [test_headers, suite.get('dependencies', [])]
  if suite.get('sources', []).length() > 0
    program = executable(
      'test-' + name,
      objects: cases.extract_objects(suite['sources']),
      link_whole: [support, support_gpu],
      dependencies: [needs, gpuok_dep, vendor['runtime']],
      link_language: 'cpp',
    )
    test(name, program, suite: 'gpu', is_parallel: false, kwargs: running)  # Some fill the device.
  endif
  if not suite.get('simulated', true)
    continue
  endif
  program = executable(
    'test-' + name + '-sim',
    objects: cases.extract_objects(suite.get('sources', []), suite.get('sim_sources', [])),
    link_whole: [support, support_sim],
    dependencies: [needs, gpuok_sim_dep],
    link_language: 'cpp',
  )
  test(name + '-sim', program, suite: 'sim', kwargs: running)
endforeach

test('harness', find_program('support/harness_test.py'), args: [harness_probe, files('../.ci/count.py')], suite: 'sim')

symbols = find_program('core/symbols.py')
test('symbols', symbols, args: [harness_probe, linked], protocol: 'tap', suite: 'compile')

subdir('sources')
subdir('compile_fail')
subdir('bench')
if not is_disabler(gpuok_sim_dep)
  subdir('package')
endif
