# An ordinary CMake project with kernels in a static library: nothing in it knows of offlink.
#   offlink run -- cmake -B build -DCMAKE_CXX_COMPILER=clang++-22 -DOFFLOAD=--offload-arch=sm_80
#   offlink run -- cmake --build build
cmake_minimum_required(VERSION 3.18)
project(statistics CXX)

set(OFFLOAD "-fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu" CACHE STRING "The flags that choose the device")
separate_arguments(openmp UNIX_COMMAND "-fopenmp ${OFFLOAD}")
add_compile_options(${openmp} -O2 -Wall -Werror)
add_link_options(${openmp} -O2)

add_library(statistics STATIC histogram.cpp moments.cpp)
add_executable(summarize summarize.cpp)
target_link_libraries(summarize PRIVATE statistics)
