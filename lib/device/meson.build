sources += {
  'runtime': sources['runtime'] + files(
    'catalogue.cpp',
    'cuda_statuses.cpp',
    'current.cpp',
    'describe.cpp',
    'device.cpp',
    'process.cpp',
    'quiet.cpp',
    'status.cpp',
  ),
}
