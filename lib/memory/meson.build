sources += {
  'runtime': sources['runtime'] + files(
    'block_cache.cpp',
    'copy.cpp',
    'device_pool.cpp',
    'disown.cpp',
    'fill.cpp',
    'guard.cpp',
    'host_buffer.cpp',
    'host_side.cpp',
    'layout.cpp',
    'pool.cpp',
    'shared_buffers.cpp',
    'staging.cpp',
    'transfer.cpp',
    'variable.cpp',
    'workers.cpp',
  ),
}
