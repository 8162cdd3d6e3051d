assay_layer(assay_routines OBJECT tests
  add.cpp fft2.cpp matmul.cpp pow.cpp
  gemm.cpp syrk.cpp trmm.cpp trsm.cpp
  lauum.cpp posv.cpp poti.cpp potrf.cpp potri.cpp potrs.cpp trtri.cpp
  ara.cpp geqp2.cpp geqrf.cpp gesvj.cpp tsqrt.cpp
  known_issues.cpp stress.cpp support/batched.cpp support/orthogonal.cpp)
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
