cmake_minimum_required(VERSION 3.25)
project(new_routine LANGUAGES CXX)

find_package(assay REQUIRED)
assay_add_suite(cumsum_tests cumsum.cpp)
