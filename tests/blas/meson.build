suites += {
  'blas': {
    'sources': files(
      'batched.cpp',
      'checks.cpp',
      'gemm.cpp',
      'level1.cpp',
      'level2.cpp',
      'level3.cpp',
      'reference.cpp',
      'sample.cpp',
      'shortcuts.cpp',
      'trial.cpp',
    ),
    'sim_sources': files('simulated.cpp'),
  },
}
