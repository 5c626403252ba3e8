suites += {
  'memory': {
    'sources': files('copy.cpp', 'guards.cpp', 'pool.cpp', 'views.cpp'),
    'sim_sources': files('bounds.cpp'),
  },
}
