sources += {'random': files('generate.cpp', 'generator.cpp', 'sequence.cpp', 'status.cpp')}
