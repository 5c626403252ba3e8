suites += {
  'engine': {
    'sources': files('faults.cpp', 'lifetime.cpp', 'ordering.cpp', 'overlap.cpp'),
    'sim_sources': files('cost.cpp', 'failures.cpp', 'traps.cpp'),
  },
}
