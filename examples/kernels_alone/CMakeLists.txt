cmake_minimum_required(VERSION 3.25)
project(kernels_alone LANGUAGES CXX)

find_package(assay REQUIRED COMPONENTS kernels)
add_executable(factor factor.cpp)
target_link_libraries(factor PRIVATE assay::kernels)
