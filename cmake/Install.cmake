# The programs. An installed tree runs with `ctest --test-dir` on any node, wherever it is moved.
#
# It carries the host libraries. It does not carry CUDA's: those are what a node is tested for. They come from
# LD_LIBRARY_PATH, else from where this build found them, else from the system.
set(assay_programs assay assay-cluster assay-health assay-report assay-launch)
add_dependencies(assay-product ${assay_programs})
set(assay_runpath "$ORIGIN/../lib/assay")
if(ASSAY_HAS_CUDA)
  list(APPEND assay_runpath "${CUDAToolkit_LIBRARY_DIR}")
endif()
set_target_properties(${assay_programs} PROPERTIES INSTALL_RPATH "${assay_runpath}")

if(NOT ASSAY_BUNDLE_LIBRARIES)
  install(TARGETS ${assay_programs} RUNTIME DESTINATION bin)
  return()
endif()

# A run path serves only a program's direct dependencies, so OpenBLAS's own are made direct ones.
foreach(name IN ITEMS libgfortran.so.5 libquadmath.so.0)
  unset(library)
  find_library(library "${name}" NO_CACHE)
  if(library)
    target_link_libraries(assay PRIVATE "-Wl,--push-state,--no-as-needed,${library},--pop-state")
  endif()
endforeach()

set(assay_bundled "^lib(openblas|lapacke|gfortran|quadmath|gomp|omp|fmt|pugixml|gtest)")
install(TARGETS ${assay_programs} RUNTIME_DEPENDENCY_SET assay_libraries RUNTIME DESTINATION bin)
install(RUNTIME_DEPENDENCY_SET assay_libraries
  PRE_INCLUDE_REGEXES "${assay_bundled}"
  PRE_EXCLUDE_REGEXES "."
  LIBRARY DESTINATION lib/assay)
