suites += {'device': {'sources': files('device.cpp', 'statuses.cpp'), 'sim_sources': files('machines.cpp')}}
