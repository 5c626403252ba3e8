suites += {'core': {'sources': files('result.cpp')}}
