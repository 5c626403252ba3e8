suites += {
  'graph': {
    'sources': files('edges.cpp', 'hazards.cpp', 'replay.cpp', 'turns.cpp'),
    'sim_sources': files('contention.cpp', 'failures.cpp'),
  },
}
