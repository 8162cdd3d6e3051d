assay_layer(assay_reference STATIC reference dense.cpp elementwise.cpp orthogonal.cpp product.cpp residual.cpp spectrum.cpp)
target_link_libraries(assay_reference PUBLIC assay_common PRIVATE assay::openblas $<BUILD_INTERFACE:Eigen3::Eigen>)
