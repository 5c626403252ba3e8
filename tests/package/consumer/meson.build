project('consumer', 'cpp', default_options: ['cpp_std=c++23', 'warning_level=3', 'werror=true'])

gpuok = dependency('gpuok')
foreach name : ['readme', 'runtime_only', 'four_libraries']
  executable(name, name + '.cpp', dependencies: gpuok)
endforeach
executable('ignored', 'ignored.cpp', dependencies: gpuok, override_options: 'werror=false', build_by_default: false)

if get_option('kernels')
  add_languages('cuda', native: false)
  # nvcc's generated code is not pedantic.
  nvcc = {'override_options': ['cuda_std=c++20', 'warning_level=2', 'werror=false'], 'link_language': 'cpp'}
  executable('kernel', 'kernel.cu', dependencies: gpuok, kwargs: nvcc)
  executable('kernel-sim', 'kernel.cu', 'twin.cpp', dependencies: dependency('gpuok-sim'), kwargs: nvcc)
  executable('ignored-in-cuda', 'ignored.cu', dependencies: gpuok, build_by_default: false, kwargs: nvcc)
endif
