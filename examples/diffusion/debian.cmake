# A toolchain file for Debian 12, whose ROCm is older than its clang, and is not laid out as CMake expects.
# ROCm from AMD needs none of this.
#   cmake -B build --toolchain debian.cmake -DCMAKE_HIP_COMPILER=clang++-22
set(libraries /usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu)
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/rocm/lib")
file(CREATE_LINK ${libraries}/cmake "${CMAKE_BINARY_DIR}/rocm/lib/cmake" SYMBOLIC)
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_BINARY_DIR}/rocm")
set(CMAKE_PREFIX_PATH "${CMAKE_BINARY_DIR}/rocm")
set(CLANGRT_BUILTINS gcc)
set(CMAKE_HIP_FLAGS_INIT "-mcode-object-version=5 -D__AMDGCN_WAVEFRONT_SIZE=64")
if(NOT DEFINED ENV{HIP_DEVICE_LIB_PATH})
  string(APPEND CMAKE_HIP_FLAGS_INIT " --rocm-device-lib-path=${libraries}/amdgcn/bitcode")
endif()

# CMake puts HIP's folder, /usr/include, before the C++ library's, which looks for these two behind itself.
foreach(header math.h stdlib.h)
  file(CREATE_LINK /usr/include/${header} "${CMAKE_BINARY_DIR}/rocm/${header}" SYMBOLIC)
endforeach()
string(APPEND CMAKE_HIP_FLAGS_INIT " -idirafter \"${CMAKE_BINARY_DIR}/rocm\"")
