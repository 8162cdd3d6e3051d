# The real program, on a made-up machine.
assay_glob(fake_sources fake_*.cpp "nvml|nccl")
add_executable(assay-fake ${fake_sources})
target_link_libraries(assay-fake PRIVATE assay_routines assay_host assay::openblas ${CMAKE_DL_LIBS})
# It finds the made-up NVML and NCCL first, whatever LD_LIBRARY_PATH says. A copy of it can be given another NCCL.
set_target_properties(assay-fake PROPERTIES
  BUILD_RPATH "$ORIGIN/fake-nccl;${PROJECT_BINARY_DIR}/fake-nccl;${PROJECT_BINARY_DIR}/fake-nvml")
target_link_options(assay-fake PRIVATE LINKER:--disable-new-dtags)

add_library(assay_fake_nvml SHARED fake_nvml.cpp)
set_target_properties(assay_fake_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fake-nvml")
add_library(assay_fake_nccl SHARED fake_nccl.cpp)
set_target_properties(assay_fake_nccl PROPERTIES
  OUTPUT_NAME nccl SOVERSION 2 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fake-nccl")
add_dependencies(assay-fake assay_fake_nvml assay_fake_nccl)

add_library(assay_self_main OBJECT main.cpp)
target_link_libraries(assay_self_main PUBLIC assay_common GTest::gmock)
# The tests spend their time in the libraries, so optimising them would only slow the build.
target_compile_options(assay_self_main PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O0>)
if(ASSAY_SANITIZE)
  target_compile_options(assay_self_main PUBLIC -fno-sanitize=alignment,nonnull-attribute)
endif()

assay_glob(sources *_test.cpp)
add_executable(assay-self catalogue.cpp scene.cpp ${sources})
target_link_libraries(assay-self PRIVATE assay_self_main assay_routines assay_host assay_no_gpu assay_launcher Eigen3::Eigen)
target_compile_definitions(assay-self PRIVATE ASSAY_BUILD_DIR="${PROJECT_BINARY_DIR}" ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_precompile_headers(assay-self PRIVATE <filesystem> <fstream> <gmock/gmock.h>)
assay_unite(assay-self)
add_dependencies(assay-self assay assay-fake assay_own_main assay-cluster assay-health assay-launch assay-report)

# Where each layer of fixtures/ looks for headers, for layers_test.cpp.
foreach(layer IN ITEMS cases inputs device run record checks links stress fabric hunt operation suite)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/layers/${layer}.paths"
       CONTENT "$<JOIN:$<TARGET_PROPERTY:assay_${layer},INCLUDE_DIRECTORIES>,\n>")
endforeach()

# The tests in device/ open this machine's devices in their own process, which assay-self never does.
assay_glob(device_sources device/*_test.cpp)
if(NOT ASSAY_HAS_CUDA)
  list(FILTER device_sources EXCLUDE REGEX "/kernels_test\\.cpp$")
endif()
add_executable(assay-self-device ${device_sources})
target_link_libraries(assay-self-device PRIVATE assay_self_main assay_fixtures)
add_dependencies(assay-self assay-self-device)

if(ASSAY_HAS_CUDA)
  target_sources(assay-self-device PRIVATE device/narrow_kernels.cu device/wrong_kernels.cu)
  target_link_libraries(assay-self-device PRIVATE assay_routines assay_cuda assay_gpu assay_kernels assay_native assay_vendor)
  add_executable(assay-illegal illegal_address.cu ../../fixtures/suite/main.cpp)
  target_link_libraries(assay-illegal PRIVATE assay_routines assay_gpu)

  # The native kernels, on a card that only notes which of them are launched.
  add_executable(assay-launching noted_launches.cpp)
  target_link_libraries(assay-launching PRIVATE assay_kernels)
  target_link_options(assay-launching PRIVATE
    LINKER:--wrap=cudaGetDevice,--wrap=cudaDeviceGetAttribute,--wrap=cudaLaunchKernelExC,--wrap=__cudaRegisterFunction)
  add_dependencies(assay-self assay-illegal assay-launching)
else()
  target_link_libraries(assay-self-device PRIVATE assay_no_gpu)
endif()

file(CONFIGURE OUTPUT self_tests.cmake @ONLY CONTENT [[
include([==[@CMAKE_CURRENT_SOURCE_DIR@/add_tests.cmake]==])
assay_add_self_tests([==[@PROJECT_BINARY_DIR@]==] [==[@CMAKE_CURRENT_SOURCE_DIR@/scenarios]==])
]])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/self_tests.cmake")
