# Implementations register themselves, so they are object libraries: a static one would drop them.
assay_layer(assay_api STATIC kernels/api registry.cpp)

assay_layer(assay_host OBJECT kernels/host cholesky.cpp elementwise.cpp fft2.cpp low_rank.cpp orthogonal.cpp products.cpp)
target_link_libraries(assay_host PRIVATE assay_common assay_lapacke assay_openblas Eigen3::Eigen)

if(NOT ASSAY_HAS_CUDA)
  return()
endif()

assay_layer(assay_cuda STATIC kernels/cuda batched.cpp libraries.cpp)
target_link_libraries(assay_cuda PUBLIC assay_api CUDA::cudart_static PRIVATE CUDA::cublas CUDA::cusolver CUDA::cufft)

assay_layer(assay_vendor OBJECT kernels/vendor arrays.cpp cholesky.cpp moves.cu orthogonal.cpp products.cpp transforms.cu)
target_link_libraries(assay_vendor PRIVATE assay_cuda)

assay_layer(assay_kernels STATIC kernels/native ara.cu blas.cu blocked.cu cholesky.cu elementwise.cu products.cu qr.cu small.cu svd.cu)
target_link_libraries(assay_kernels PUBLIC assay_api PRIVATE assay_cuda)

assay_objects(assay_native native/implementations.cpp)
target_link_libraries(assay_native PRIVATE assay_kernels assay_cuda)
