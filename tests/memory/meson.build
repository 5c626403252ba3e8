suites += {'memory': {'sources': files('copy.cpp')}}
