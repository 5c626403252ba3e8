# Each example is built against the real libraries, and as NAME-sim against the simulator, with the host twins of its
# kernels. Both run as tests: an example exits with 1 if its answer is wrong.
examples = {
  'conjugate-gradient': {'sources': files('conjugate_gradient.cpp')},
  'gpuok-info': {'sources': files('info.cpp')},
  'inference': {'sources': files('inference.cpp')},
  'option-price': {'sources': files('option_price.cu'), 'twins': files('../../tests/sim/twins/option_price.cpp')},
  'radar': {'sources': files('radar.cu'), 'twins': files('../../tests/sim/twins/radar.cpp')},
  'streaming-filter': {
    'sources': files('streaming_filter.cu'),
    'twins': files('../../tests/sim/twins/streaming_filter.cpp'),
  },
}

foreach name, example : examples
  objects = static_library(
    'example-' + name,
    example['sources'],
    dependencies: gpuok_headers,
    cuda_args: kernel_args,
    override_options: kernel_options,
  )
  program = executable(name, link_whole: objects, dependencies: gpuok_dep, link_language: 'cpp')
  test(name, if_gpu, args: program, suite: 'gpu', timeout: 120)
  program = executable(
    name + '-sim',
    example.get('twins', []),
    include_directories: include_directories('.'),
    link_whole: objects,
    dependencies: gpuok_sim_dep,
    link_language: 'cpp',
  )
  # The sanitizer builds run the suite 'sim', and one example is enough for them.
  test(name + '-sim', program, suite: name == 'radar' ? 'sim' : 'examples', timeout: 120)
endforeach
