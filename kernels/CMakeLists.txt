# Implementations register themselves, so they are object libraries: a static one would drop them.
assay_layer(assay_api STATIC kernels/api api/registry.cpp)
target_compile_features(assay_api PUBLIC cxx_std_20)

if(ASSAY_HAS_CUDA)
  assay_layer(assay_cuda STATIC kernels/cuda cuda/libraries.cpp)
  target_link_libraries(assay_cuda PUBLIC assay_api CUDA::cudart_static PRIVATE CUDA::cublas CUDA::cublasLt CUDA::cusolver CUDA::cufft)

  # Of assay_cuda it takes only headers, so it links nothing but CUDA's runtime.
  assay_glob(sources native/*.cu matmul_hopper)
  assay_layer(assay_kernels STATIC kernels/native ${sources})
  target_include_directories(assay_kernels PRIVATE "${PROJECT_BINARY_DIR}/layers/assay_cuda")
  target_link_libraries(assay_kernels PUBLIC assay_api CUDA::cudart_static)

  # Hopper's own instructions need the target 90a, whose code runs on the same cards as that of 90.
  set(architectures "${CMAKE_CUDA_ARCHITECTURES}")
  if(architectures STREQUAL "native")
    set(architectures "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
  endif()
  list(TRANSFORM architectures REPLACE "^90-real$" 90a-real)
  list(TRANSFORM architectures REPLACE "^90$" "90a-real;90-virtual")

  assay_library(assay_hopper OBJECT native/matmul_hopper.cu)
  target_include_directories(assay_hopper PRIVATE "$<TARGET_PROPERTY:assay_kernels,INCLUDE_DIRECTORIES>")
  set_target_properties(assay_hopper PROPERTIES CUDA_ARCHITECTURES "${architectures}")
  target_sources(assay_kernels PRIVATE $<TARGET_OBJECTS:assay_hopper>)
endif()
if(NOT ASSAY_WITH_SUITE)
  return()
endif()

assay_glob(sources host/*.cpp)
assay_layer(assay_host OBJECT kernels/host ${sources})
target_link_libraries(assay_host PRIVATE assay_common assay::lapacke assay::openblas $<BUILD_INTERFACE:Eigen3::Eigen>)

assay_layer(assay_scan STATIC kernels/scan scan/units.cpp)
target_link_libraries(assay_scan PUBLIC assay_common)

if(ASSAY_HAS_CUDA)
  assay_library(assay_gpu_scan STATIC scan/gpu_scanner.cu)
  target_link_libraries(assay_gpu_scan PRIVATE assay_scan assay_cuda)
  set_target_properties(assay_gpu_scan PROPERTIES CUDA_ARCHITECTURES "${architectures}")

  assay_glob(sources vendor/*.cpp)
  assay_glob(kernels vendor/*.cu)
  assay_layer(assay_vendor OBJECT kernels/vendor ${sources} ${kernels})
  target_link_libraries(assay_vendor PRIVATE assay_common assay_cuda assay_kernels)

  assay_glob(sources native/*.cpp)
  assay_library(assay_native OBJECT ${sources})
  target_link_libraries(assay_native PRIVATE assay_kernels assay_cuda)
endif()
