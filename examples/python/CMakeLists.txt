# Runs a Python file's kernels under CTest. The Python that CMake finds must have the package `assay`.
cmake_minimum_required(VERSION 3.25)
project(python_kernels LANGUAGES NONE)

find_package(assay REQUIRED)
assay_add_suite(numpy_tests numpy_add.py)
