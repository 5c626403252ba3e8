sources += {
  'runtime': sources['runtime'] + files(
    'builtin.cpp',
    'claim.cpp',
    'door.cpp',
    'ledger.cpp',
    'overlap.cpp',
    'reclaim.cpp',
    'shelf.cpp',
    'slot.cpp',
    'spare_streams.cpp',
    'timeline.cpp',
    'timeline_life.cpp',
    'trace.cpp',
    'turn.cpp',
  ),
}
