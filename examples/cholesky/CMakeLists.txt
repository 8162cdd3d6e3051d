cmake_minimum_required(VERSION 3.25)
project(cholesky LANGUAGES CXX)

option(WITH_CUDA "Also run the kernel on GPUs" OFF)
if(WITH_CUDA)
  enable_language(CUDA)
  set(on_device on_device.cu)
endif()

find_package(assay REQUIRED)
assay_add_suite(my_tests on_host.cpp ${on_device})
