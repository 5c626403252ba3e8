bench_sources = files('bench.cpp')

bench = executable(
  'bench',
  bench_sources,
  dependencies: gpuok_dep,
  cuda_args: kernel_args,
  override_options: kernel_options,
  link_language: 'cpp',
)
