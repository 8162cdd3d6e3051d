# Every file in routines/ and checks/ registers itself, so adding one needs no line here.
file(GLOB asked CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" routines/*.cpp checks/*.cpp)
assay_layer(assay_routines OBJECT tests ${asked} known_issues.cpp support/batched.cpp
  support/load_recipes.cpp support/mixed.cpp support/orthogonal.cpp)
target_link_libraries(assay_routines PUBLIC assay_fixtures assay_reference)
target_compile_definitions(assay_routines PRIVATE ASSAY_BUILT_IN=true)
assay_precompile(assay_routines <gtest/gtest.h>)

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
