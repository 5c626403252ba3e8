static_library(
  'model',
  'model.cpp',
  'model.cu',
  include_directories: '../sim/include',
  dependencies: gpuok_headers,
  cuda_args: kernel_args,
  override_options: kernel_options,
  build_by_default: false,
)

compile_commands = meson.global_build_root() / 'compile_commands.json'
foreach name : ['headers', 'cuda_headers', 'manual', 'layers', 'statuses']
  test(
    name,
    find_program('check.py'),
    args: [name, compile_commands],
    protocol: 'tap',
    suite: 'compile',
    priority: name == 'cuda_headers' ? 2 : 1,  # The longest first.
    timeout: 1800,
  )
endforeach
