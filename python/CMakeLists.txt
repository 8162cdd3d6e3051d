# The compiled part of the Python package: the target assay-python and the install component `python`. Neither is part
# of a plain build, and neither needs Python.
assay_layer(assay_python OBJECT python/native native/interface.cpp native/operations.cpp)
target_link_libraries(assay_python PUBLIC assay_fixtures PRIVATE fmt::fmt)
set_target_properties(assay_python PROPERTIES EXCLUDE_FROM_ALL ON)

add_custom_target(assay-python)
add_dependencies(assay-python assay-launch assay-report)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map")

# Where NVIDIA's wheels put CUDA 13's and CUDA 12's libraries. This is an RPATH, as PyTorch's is, so that both take them
# before any in LD_LIBRARY_PATH, and the process does not mix two releases.
set(search_path "$ORIGIN")
foreach(wheel IN ITEMS "cu${CUDAToolkit_VERSION_MAJOR}" cublas cusolver cufft cusparse nvjitlink cuda_cupti)
  list(APPEND search_path "$ORIGIN/../../../nvidia/${wheel}/lib")
endforeach()

function(assay_python_module name)
  add_library(assay_python_${name} MODULE EXCLUDE_FROM_ALL native/${name}.cpp)
  assay_compile_options(assay_python_${name})
  target_link_libraries(assay_python_${name} PRIVATE assay_python assay_routines assay_host ${ARGN})
  target_link_options(assay_python_${name} PRIVATE "LINKER:--version-script=${exports}" LINKER:--no-undefined,--disable-new-dtags)
  set_target_properties(assay_python_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LINK_DEPENDS "${exports}" INSTALL_RPATH "${search_path}")
  add_dependencies(assay-python assay_python_${name})
  install(TARGETS assay_python_${name} LIBRARY DESTINATION assay/lib/assay COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

assay_python_module(without_cuda assay_no_gpu)
if(ASSAY_HAS_CUDA)
  assay_python_module(with_cuda assay_cuda assay_gpu assay_vendor)
  # cuSOLVER would look for these two in LD_LIBRARY_PATH first. As direct dependencies they come from the same wheels.
  foreach(name IN ITEMS cusparse nvJitLink)
    find_library(${name}_file ${name} HINTS "${CUDAToolkit_LIBRARY_DIR}" NO_CACHE)
    if(${name}_file)
      target_link_libraries(assay_python_with_cuda PRIVATE "-Wl,--push-state,--no-as-needed,${${name}_file},--pop-state")
    endif()
  endforeach()
endif()

install(TARGETS assay-launch assay-report RUNTIME DESTINATION assay/bin COMPONENT python EXCLUDE_FROM_ALL)
if(ASSAY_BUNDLE_LIBRARIES)
  install(CODE "set(assay_bundled [==[${assay_bundled}]==])
                set(assay_report [==[$<TARGET_FILE:assay-report>]==])
                set(assay_runner [==[$<TARGET_FILE:assay_python_without_cuda>]==])"
          SCRIPT bundle.cmake COMPONENT python EXCLUDE_FROM_ALL)
endif()
