# The simulator: gpuok's own objects, linked against host fakes of the vendor libraries.
gpuok_sim_dep = disabler()
sim_dependencies = []
foreach name : ['openblas', 'fftw3', 'fftw3f', 'dl']
  sim_dependencies += dependency(name, required: get_option('simulator'), include_type: 'system')
  if not sim_dependencies[-1].found()
    subdir_done()
  endif
endforeach

sim_dependencies += vendor['nvrtc']  # The real one, which needs no GPU.

sim_sources = []
foreach folder : ['runtime', 'blas', 'fft', 'random']
  subdir(folder)
endforeach

sim_include = include_directories('include')
sim_library = static_library(
  'gpuok-sim',
  sim_sources,
  objects: gpuok_objects,
  include_directories: sim_include,
  dependencies: [cuda_headers, threads, sim_dependencies],
  cpp_pch: '../pch/standard.hpp',
  override_options: ['cpp_std=c++23', 'cpp_eh=default'],
  build_by_default: false,
)

# Whole, because the linker would take from a plain archive only what no earlier library defines.
gpuok_sim_dep = declare_dependency(
  link_whole: sim_library,
  include_directories: sim_include,
  dependencies: [gpuok_headers, threads, sim_dependencies],
)
meson.override_dependency('gpuok-sim', gpuok_sim_dep)
