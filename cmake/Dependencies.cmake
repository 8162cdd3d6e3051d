# The libraries that a suite links, here and in an outside project. ci/packages names their Debian and Ubuntu packages.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(GTest 1.12 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)

find_library(ASSAY_OPENBLAS_LIBRARY openblas REQUIRED)
find_path(ASSAY_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas REQUIRED)
add_library(assay::openblas INTERFACE IMPORTED)
target_include_directories(assay::openblas INTERFACE "${ASSAY_OPENBLAS_INCLUDE_DIR}")
target_link_libraries(assay::openblas INTERFACE "${ASSAY_OPENBLAS_LIBRARY}")

# The static library by preference: the shared one brings in the system's LAPACK, which may not be OpenBLAS.
find_library(ASSAY_LAPACKE_LIBRARY NAMES liblapacke.a lapacke REQUIRED)
find_path(ASSAY_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas REQUIRED)
add_library(assay::lapacke INTERFACE IMPORTED)
target_include_directories(assay::lapacke INTERFACE "${ASSAY_LAPACKE_INCLUDE_DIR}")
target_link_libraries(assay::lapacke INTERFACE "${ASSAY_LAPACKE_LIBRARY}" "${ASSAY_OPENBLAS_LIBRARY}")
