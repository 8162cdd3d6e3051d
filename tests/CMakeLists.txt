# Every file in routines/ and checks/ registers itself, so adding one needs no line here.
file(GLOB asked CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" routines/*.cpp checks/*.cpp)
assay_layer(assay_routines OBJECT tests ${asked} known_issues.cpp support/batched.cpp support/mixed.cpp
  support/orthogonal.cpp)
target_link_libraries(assay_routines PUBLIC assay_fixtures assay_reference)
target_compile_definitions(assay_routines PRIVATE ASSAY_BUILT_IN=true)
# Each of these files is compiled alone, so that a change to one routine is built in seconds.
set_target_properties(assay_routines PROPERTIES UNITY_BUILD OFF)
target_precompile_headers(assay_routines PRIVATE <fixtures/suite/suite.hpp> <tests/support/edges.hpp>)
assay_optimise_lightly(assay_routines)

add_executable(assay ../fixtures/suite/main.cpp)
assay_compile_options(assay)
target_link_libraries(assay PRIVATE assay_routines assay_host)
if(ASSAY_HAS_CUDA)
  target_sources(assay PRIVATE ../fixtures/suite/huge_pages.cpp)
  target_link_libraries(assay PRIVATE assay_gpu assay_vendor assay_native)
else()
  target_link_libraries(assay PRIVATE assay_no_gpu)
endif()

if(ASSAY_SELF_TESTS)
  add_subdirectory(self)
endif()
