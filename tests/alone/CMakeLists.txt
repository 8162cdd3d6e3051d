# assay-health as one file that needs no CUDA library but the driver's, in alone/ of the build. Only ci/release also
# links fmt and pugixml into it, and builds it for an old C library.
add_executable(assay-health-alone EXCLUDE_FROM_ALL main.cpp without_libraries.cpp
  "$<FILTER:$<TARGET_OBJECTS:assay_routines>,INCLUDE,checks/(floors|links|memory|silicon|state)\\.>")
assay_compile_options(assay-health-alone)
assay_optimise_lightly(assay-health-alone)
target_link_libraries(assay-health-alone PRIVATE assay_health assay_fixtures assay_reference assay_gpu)
target_link_options(assay-health-alone PRIVATE -no-pie -static-libstdc++ -static-libgcc
  LINKER:--as-needed,--whole-archive,-l:libgomp.a,--no-whole-archive)
set_target_properties(assay-health-alone PROPERTIES
  OUTPUT_NAME assay-health RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/alone" SKIP_BUILD_RPATH ON)
