sim_sources += files('curand.cpp')
