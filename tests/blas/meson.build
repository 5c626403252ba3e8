suites += {
  'blas': {
    'sources': files('gemm.cpp', 'level1.cpp', 'reference.cpp', 'sample.cpp', 'trial.cpp'),
  },
}
