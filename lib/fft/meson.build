sources += {
  'fft': files(
    'kernels.cpp',
    'lengths.cpp',
    'lines.cpp',
    'pass.cpp',
    'plan.cpp',
    'plans.cpp',
    'problem.cpp',
    'status.cpp',
    'transform.cpp',
  ),
}
