project(
  'gpuok',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.3.0',
  # The second standard only lets an old compiler get as far as the error below.
  default_options: ['cpp_std=c++23,c++14', 'buildtype=debugoptimized', 'default_library=static', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
if not cpp.version().version_compare({'gcc': '>=16', 'clang': '>=22'}.get(cpp.get_id(), '<0'))
  error(
    'gpuok needs GCC 16, Clang 22 or a newer one, not @0@ @1@: install one and name it in CXX.'.format(
      cpp.get_id(),
      cpp.version(),
    ),
  )
endif

# The vendor libraries that each part of gpuok links.
vendor = {}
foreach part, modules : {'runtime': [], 'blas': ['cublas', 'cublasLt'], 'fft': ['cufft'], 'random': ['curand']}
  # Naming cudart keeps Meson from linking it statically. Asking for a version would let it pass over CUDA_PATH.
  found = dependency('cuda', modules: ['cudart'] + modules, static: false, include_type: 'system', required: false)
  if not found.found() or found.version().version_compare('<12.9')
    error('gpuok needs the CUDA toolkit 12.9 or newer, with its libraries: install it and name its folder in CUDA_PATH.')
  endif
  vendor += {part: found}
endforeach
vendor += {
  'nvrtc': dependency(
    'cuda',
    modules: ['cudart', 'nvrtc'],
    static: false,
    include_type: 'system',
    required: get_option('nvrtc'),
  ),
}

threads = dependency('threads')
expected = dependency(
  'tl-expected',
  version: '>=1.2.0',
  modules: ['tl::expected'],
  include_type: 'system',
  fallback: ['tl-expected', 'tl_expected_dep'],
  required: false,
)
if not expected.found()
  error('gpuok needs tl::expected 1.2.0 or newer: install it, or let Meson download subprojects/tl-expected.wrap.')
endif

cuda_headers = vendor['runtime'].partial_dependency(compile_args: true, includes: true)

# What any code that includes gpuok needs, whichever implementation of CUDA it links.
gpuok_headers = declare_dependency(
  include_directories: 'include',
  # -Werror=unused-result, spelled so that Meson hands it to nvcc's host compiler and not to nvcc.
  compile_args: '--warn-error=unused-result',
  dependencies: [expected, cuda_headers],
)

subdir('lib')

install_subdir('include/gpuok', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'gpuok',
  description: 'A safe C++ library over the CUDA runtime, cuBLAS, cuFFT and cuRAND',
  libraries: ['-Wl,--as-needed', gpuok_dep],
)

subdir('tests/sim')
if get_option('tests').disable_auto_if(meson.is_subproject()).allowed()
  subdir('tests')
  subdir('docs/examples')
endif
