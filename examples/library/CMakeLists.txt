# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.18)
project(stacks C)

find_package(pyunwind 0.1 REQUIRED)
add_executable(stacks stacks.c)
target_link_libraries(stacks PRIVATE pyunwind::pyunwind)
