sources += {
  'runtime': sources['runtime'] + files(
    'enqueue.cpp',
    'event.cpp',
    'kernel_facts.cpp',
    'launch.cpp',
    'notifier.cpp',
    'pending.cpp',
    'stream.cpp',
  ),
}
