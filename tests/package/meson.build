# Each way of getting gpuok, from a project outside the checkout. `./dev packages` runs these.
# With no GPU, the consumers' own binaries run with the simulator's fakes preloaded in front of CUDA.
fakes = shared_module(
  'fake-cuda',
  objects: sim_library.extract_objects(sim_sources),
  dependencies: [threads, sim_dependencies],
  build_by_default: false,
)

foreach way : ['subproject', 'archive', 'conan_static', 'conan_shared', 'refusals']
  test(way, find_program('run.py'), args: [way, fakes], protocol: 'tap', suite: 'package', timeout: 1800)
endforeach
