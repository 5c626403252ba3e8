suites += {
  'fft': {
    'sources': files('numerics.cpp', 'plan.cpp', 'reference.cpp'),
    'sim_sources': files('simulated.cpp'),
  },
}
