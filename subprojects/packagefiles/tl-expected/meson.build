project('tl-expected', 'cpp', version: '1.3.1')

tl_expected_dep = declare_dependency(include_directories: include_directories('include', is_system: true))
install_headers('include/tl/expected.hpp', subdir: 'tl')
