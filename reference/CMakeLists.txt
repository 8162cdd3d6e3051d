assay_glob(sources *.cpp)
assay_layer(assay_reference STATIC reference ${sources})
target_link_libraries(assay_reference PUBLIC assay_common assay_scan PRIVATE assay::lapacke assay::openblas $<BUILD_INTERFACE:Eigen3::Eigen>)
# These let the judges' loops vectorise. None changes a result, or hides a NaN.
target_compile_options(assay_reference PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math)
# Optimising takes most of their time, so groups would save little, and GCC 12 then warns falsely inside Eigen.
# The linter asks for them.
if(NOT (PROJECT_IS_TOP_LEVEL AND CMAKE_UNITY_BUILD))
  set_target_properties(assay_reference PROPERTIES UNITY_BUILD OFF)
endif()
