suites += {
  'random': {
    'sources': files('sequences.cpp', 'statistics.cpp'),
    'sim_sources': files('simulated.cpp'),
  },
}
