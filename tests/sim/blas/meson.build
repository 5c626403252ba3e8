sim_sources += files(
  'factor.cpp',
  'handle.cpp',
  'level1.cpp',
  'level2.cpp',
  'level3.cpp',
  'light.cpp',
  'matrix.cpp',
  'mover.cpp',
)
