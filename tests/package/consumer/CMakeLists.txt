cmake_minimum_required(VERSION 4.4)
project(consumer CXX)

find_package(gpuok REQUIRED)
foreach(name readme runtime_only four_libraries ignored)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} gpuok::gpuok)
endforeach()
set_target_properties(ignored PROPERTIES EXCLUDE_FROM_ALL TRUE)
