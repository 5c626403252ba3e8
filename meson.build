project(
  'gpuok',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.3.0',
  default_options: ['cpp_std=c++23', 'buildtype=debugoptimized', 'default_library=static', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
threads = dependency('threads')
expected = dependency(
  'tl-expected',
  version: '>=1.2.0',
  modules: ['tl::expected'],
  include_type: 'system',
  fallback: ['tl-expected', 'tl_expected_dep'],
)

# The vendor libraries that each part of gpuok links. Naming cudart keeps Meson from linking it statically.
vendor = {}
foreach part, modules : {'runtime': [], 'blas': ['cublas', 'cublasLt'], 'fft': ['cufft'], 'random': ['curand']}
  vendor += {
    part: dependency('cuda', version: '>=12.9', modules: ['cudart'] + modules, static: false, include_type: 'system'),
  }
endforeach
cuda_headers = vendor['runtime'].partial_dependency(compile_args: true, includes: true)

# What any code that includes gpuok needs, whichever implementation of CUDA it links.
gpuok_headers = declare_dependency(
  include_directories: 'include',
  # -Werror=unused-result, spelled so that Meson hands it to nvcc's host compiler and not to nvcc.
  compile_args: '--warn-error=unused-result',
  dependencies: [expected, cuda_headers],
)

subdir('lib')
subdir('tests/sim')
if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir('tests')
  subdir('docs/examples')
endif
