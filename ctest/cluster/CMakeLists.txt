# assay-cluster, which the scripts assay-drain and assay-slurm start.
assay_glob(sources *.cpp)
assay_layer(assay_cluster OBJECT ctest/cluster ${sources})
target_link_libraries(assay_cluster PUBLIC assay_launcher)
assay_optimise_lightly(assay_cluster)

add_executable(assay-cluster)
target_link_libraries(assay-cluster PRIVATE assay_cluster)
