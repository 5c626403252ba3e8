sim_sources += files('cufft.cpp', 'kernels.cpp')
