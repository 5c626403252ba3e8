suites += {'programs': {'sources': files('generate.cpp', 'model.cpp', 'run.cpp', 'world.cpp')}}
