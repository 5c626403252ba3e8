sources += {
  'blas': files(
    'blas.cpp',
    'context.cpp',
    'factor.cpp',
    'gemm.cpp',
    'grouped.cpp',
    'level1.cpp',
    'level2.cpp',
    'level3.cpp',
    'mapping.cpp',
    'plans.cpp',
    'routine.cpp',
    'shortcuts.cpp',
    'staging.cpp',
    'vendor.cpp',
    'views.cpp',
  ),
}
