assay_layer(assay_common STATIC common control_groups.cpp openblas.cpp pages.cpp parallel.cpp)
set_source_files_properties(openblas.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # so that a program can leave it out
target_link_libraries(assay_common PUBLIC assay_api PRIVATE assay::openblas OpenMP::OpenMP_CXX)

# For the tools, which share the exit statuses, the properties, the settings and the journal but must not need OpenBLAS.
add_library(assay_common_headers INTERFACE)
target_include_directories(assay_common_headers INTERFACE "${PROJECT_BINARY_DIR}/layers/assay_common")

assay_library(assay_settings STATIC parse.cpp settings.cpp)
target_link_libraries(assay_settings PRIVATE $<BUILD_INTERFACE:assay_common_headers> fmt::fmt)

assay_library(assay_files STATIC card_locks.cpp files.cpp)
target_link_libraries(assay_files PRIVATE $<BUILD_INTERFACE:assay_common_headers> fmt::fmt)

# What is stored as JSON.
assay_library(assay_journal STATIC card_history.cpp hunt_notes.cpp journal.cpp)
assay_optimise_lightly(assay_files assay_journal assay_settings)
target_link_libraries(assay_journal PRIVATE assay_files assay_settings fmt::fmt
                      $<BUILD_INTERFACE:assay_common_headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
