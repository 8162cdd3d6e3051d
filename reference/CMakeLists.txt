assay_layer(assay_reference STATIC reference dense.cpp elementwise.cpp orthogonal.cpp product.cpp residual.cpp spectrum.cpp)
target_link_libraries(assay_reference PUBLIC assay_common PRIVATE assay::lapacke assay::openblas $<BUILD_INTERFACE:Eigen3::Eigen>)
# These let the judges' loops vectorise. None changes a result, or hides a NaN.
target_compile_options(assay_reference PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math)
