# Each file is built as it stands, which proves the twins, and then once for each case, which must fail.
misuses = []
foreach name : [
  'blas',
  'core',
  'fft',
  'interop',
  'memory',
  'random',
  'runtime',
]
  misuses += files(name + '.cpp')
endforeach

test(
  'compile-fail',
  find_program('run.py'),
  args: [compile_commands, misuses],
  env: {'PYTHONPATH': meson.current_source_dir() / '../sources'},
  depends: static_library('twins', misuses, dependencies: gpuok_headers, cpp_args: '-O0'),
  protocol: 'tap',
  suite: 'compile',
  priority: 1,
  timeout: 900,
)
