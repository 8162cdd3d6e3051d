assay_layer(assay_reference STATIC reference dense.cpp elementwise.cpp orthogonal.cpp product.cpp residual.cpp spectrum.cpp)
target_link_libraries(assay_reference PUBLIC assay_common PRIVATE assay_openblas Eigen3::Eigen)
