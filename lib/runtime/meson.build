sources += {
  'runtime': sources['runtime'] + files(
    'enqueue.cpp',
    'event.cpp',
    'foreign.cpp',
    'foreign_layout.cpp',
    'kernel_facts.cpp',
    'launch.cpp',
    'notifier.cpp',
    'pending.cpp',
    'stream.cpp',
  ),
}
if vendor['nvrtc'].found()
  subdir('nvrtc')
endif
