suites += {
  'fft': {
    'sources': files('numerics.cpp', 'plan.cpp', 'reference.cpp', 'warm.cpp'),
    'sim_sources': files('simulated.cpp'),
  },
}
