cmake_minimum_required(VERSION 3.25)
project(operation LANGUAGES CXX)

find_package(assay REQUIRED)
find_package(Eigen3 REQUIRED)
assay_add_suite(rmsnorm_tests rmsnorm.cpp)
target_link_libraries(rmsnorm_tests PRIVATE Eigen3::Eigen)
