# Each file is built as it stands, which proves the twins, and then once for each case, which must fail.
foreach name : [
  'core',
]
  source = files(name + '.cpp')
  twins = static_library('twins-' + name, source, dependencies: gpuok_headers)
  test(
    'compile-fail-' + name,
    find_program('run.py'),
    args: [meson.global_build_root() / 'compile_commands.json', source],
    depends: twins,
    protocol: 'tap',
    suite: 'compile',
    timeout: 600,
  )
endforeach
