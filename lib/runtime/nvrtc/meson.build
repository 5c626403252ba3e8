fs = import('fs')
texts = {}
foreach name : ['kernel_views', 'parameter_code']
  texts += {name: fs.read('../../../include/gpuok/runtime' / name + '.hpp')}
endforeach
configure_file(input: 'headers.hpp.in', output: 'headers.hpp', configuration: texts)
sources += {'nvrtc': files('compile.cpp', 'signature.cpp')}
