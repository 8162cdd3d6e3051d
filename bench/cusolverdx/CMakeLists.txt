# NVIDIA's cuSOLVERDx as the implementation `cusolverdx`, which assay judges and times like any other. This project needs
# CUDA 13 and an installed assay, and only running it needs a GPU:
#
#   pip install nvidia-libmathdx-cu13
#   cmake -S bench/cusolverdx -B out -DCMAKE_PREFIX_PATH=~/assay -DARCHITECTURE=90 && cmake --build out -j
#   out/cusolverdx --tier perf --gtest_output=xml:cusolverdx.xml
cmake_minimum_required(VERSION 3.25)
project(cusolverdx LANGUAGES CXX CUDA)

set(ARCHITECTURE 90 CACHE STRING "The compute capability of the card, without its dot")
set(ORDERS 8 16 32 33 64 CACHE STRING "The orders to build. Each routine takes a few seconds for each")

find_package(assay REQUIRED)
find_package(CUDAToolkit 13 REQUIRED)
find_library(JIT_LINK_LIBRARY nvJitLink HINTS "${CUDAToolkit_LIBRARY_DIR}" REQUIRED)  # CMake 3.25 has no target for it
find_package(Python3 REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND "${Python3_EXECUTABLE}" -c "import sys; print(*sys.path, sep=';', end='')" OUTPUT_VARIABLE packages)
find_path(MATHDX_ROOT include/libcusolverdx.h HINTS ${packages} PATH_SUFFIXES nvidia/cu13)
if(NOT MATHDX_ROOT)
  message(FATAL_ERROR "${Python3_EXECUTABLE} lacks the package nvidia-libmathdx-cu13. Install it there, or set MATHDX_ROOT.")
endif()

add_executable(generate generate.cpp)
target_compile_features(generate PRIVATE cxx_std_20)
target_compile_definitions(generate PRIVATE "KERNEL_SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
target_include_directories(generate SYSTEM PRIVATE "${MATHDX_ROOT}/include")
target_link_libraries(generate PRIVATE "${MATHDX_ROOT}/lib/libmathdx.so.0" CUDA::nvrtc "${JIT_LINK_LIBRARY}")

set(stamps "")
foreach(routine potrf posv getrf geqrf syev gesvj)
  foreach(precision s d)
    foreach(order IN LISTS ORDERS)
      set(stamp ${routine}_${precision}_${order}.stamp)
      add_custom_command(OUTPUT ${stamp} DEPENDS generate kernel.cu interface.hpp VERBATIM
        COMMAND generate ${routine} ${precision} ${order} ${ARCHITECTURE} cusolverdx-kernels
        COMMAND "${CMAKE_COMMAND}" -E touch ${stamp})
      list(APPEND stamps ${stamp})
    endforeach()
  endforeach()
endforeach()
add_custom_target(kernels DEPENDS ${stamps})

assay_add_suite(cusolverdx implementation.cpp)
target_link_libraries(cusolverdx PRIVATE CUDA::cudart_static)
add_dependencies(cusolverdx kernels)
