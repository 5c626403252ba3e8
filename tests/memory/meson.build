suites += {
  'memory': {
    'sources': files('copy.cpp', 'guards.cpp', 'layouts.cpp', 'pool.cpp', 'views.cpp', 'whole.cpp'),
    'sim_sources': files('bounds.cpp'),
  },
}
