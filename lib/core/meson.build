sources += {'runtime': sources['runtime'] + files('arithmetic.cpp', 'error.cpp', 'text.cpp')}
