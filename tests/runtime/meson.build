suites += {'runtime': {'sources': files('launch.cpp', 'stream.cpp')}}
