sources += {
  'runtime': sources['runtime'] + files(
    'capture.cpp',
    'hazards.cpp',
    'holdings.cpp',
    'outline.cpp',
    'program.cpp',
    'recording.cpp',
  ),
}
