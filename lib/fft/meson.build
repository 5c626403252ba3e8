sources += {
  'fft': files('kernels.cpp', 'lengths.cpp', 'lines.cpp', 'plan.cpp', 'plans.cpp', 'problem.cpp', 'status.cpp', 'transform.cpp'),
}
