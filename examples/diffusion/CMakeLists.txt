# An ordinary CMake project in HIP, with kernels in a static library: nothing in it knows of offlink.
#   cmake -B build
#   offlink run -- cmake --build build
# On Debian, see debian.cmake.
cmake_minimum_required(VERSION 3.21)
set(CMAKE_HIP_ARCHITECTURES gfx908 gfx90a CACHE STRING "The GPUs to build for")
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
project(diffusion HIP)

add_library(grid STATIC material.hip stencil.hip)
target_compile_options(grid PUBLIC -fgpu-rdc -Wall -Werror)
target_link_options(grid PUBLIC -fgpu-rdc)

add_executable(diffuse diffuse.hip)
target_link_libraries(diffuse PRIVATE grid)
