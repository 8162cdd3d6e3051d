# Finds the CUDA toolkit and chooses the architectures. Sets ASSAY_HAS_CUDA.
set(ASSAY_HAS_CUDA OFF)
if(ASSAY_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    # Searched at every configure, so that a toolkit installed later is picked up.
    find_program(assay_nvcc nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda NO_CACHE)
    if(assay_nvcc)
      set(CMAKE_CUDA_COMPILER "${assay_nvcc}" CACHE FILEPATH "CUDA compiler" FORCE)
    endif()
  endif()
  if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
    set(ASSAY_HAS_CUDA ON)
  elseif(NOT ASSAY_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "ASSAY_CUDA is on, but nvcc was not found. Put it on PATH, or set CUDACXX.")
  endif()
endif()

if(NOT ASSAY_HAS_CUDA)
  message(STATUS "assay: building without CUDA, with `host` alone. This build cannot validate a GPU.")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # CMake's own `native` is an error on a machine without a GPU.
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE assay_capabilities RESULT_VARIABLE assay_status ERROR_QUIET TIMEOUT 60)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" assay_capabilities "${assay_capabilities}")
  if(NOT assay_status EQUAL 0 OR NOT assay_capabilities)
    set(assay_capabilities 9.0)
  endif()
  list(REMOVE_DUPLICATES assay_capabilities)
  string(REPLACE "." "" assay_capabilities "${assay_capabilities}")
  # A bare number means machine code and PTX.
  set(CMAKE_CUDA_ARCHITECTURES "${assay_capabilities}" CACHE STRING "CUDA architectures")
endif()

enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # it does not know nvcc's flag
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
find_package(CUDAToolkit 12 REQUIRED)
message(STATUS "assay: CUDA ${CUDAToolkit_VERSION}, architectures ${CMAKE_CUDA_ARCHITECTURES}")
