sim_sources += files(
  'allocate.cpp',
  'calls.cpp',
  'copy.cpp',
  'device.cpp',
  'errors.cpp',
  'graph.cpp',
  'launch.cpp',
  'library.cpp',
  'memory.cpp',
  'object.cpp',
  'schedule.cpp',
  'stream.cpp',
)
