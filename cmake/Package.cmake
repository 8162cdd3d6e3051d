# What an outside project needs of an installed assay, and the archives that cpack makes of the whole tree.
include(CMakePackageConfigHelpers)
set(assay_package_dir lib/cmake/assay)

# All that is installed, and so all but the self-tests.
add_custom_target(assay-product)

# assay_export(<name> <targets>...): a part of the package, which is loaded only when it is needed.
function(assay_export name)
  install(TARGETS ${ARGN} EXPORT assay_${name} ARCHIVE DESTINATION lib/assay OBJECTS DESTINATION lib/assay)
  add_dependencies(assay-product ${ARGN})
  install(EXPORT assay_${name} NAMESPACE assay:: FILE ${name}.cmake DESTINATION ${assay_package_dir})
endfunction()

# assay_install_headers(<patterns>...): public headers, which docs/operations.md lists, and those that they include.
function(assay_install_headers)
  install(CODE "include([==[${PROJECT_SOURCE_DIR}/cmake/install_headers.cmake]==])
                assay_install_with_includes([==[${PROJECT_SOURCE_DIR}]==] ${ARGN})")
endfunction()

assay_export(api assay_api)
assay_install_headers(kernels/api/*.hpp)
if(ASSAY_HAS_CUDA)
  assay_export(kernels assay_kernels)
  assay_install_headers(kernels/native/native.hpp)
endif()
if(ASSAY_WITH_SUITE)
  include(cmake/Install.cmake)
  assay_export(suite assay_common assay_files assay_journal assay_settings assay_scan assay_reference assay_cases assay_inputs assay_device assay_run assay_record
               assay_checks assay_links assay_stress assay_fabric assay_hunt assay_operation assay_suite assay_fixtures assay_routines assay_host assay_no_gpu
               assay_own_main)
  assay_install_headers(
    fixtures/suite/suite.hpp fixtures/run/problem.hpp fixtures/cases/point.hpp fixtures/cases/shape.hpp fixtures/inputs/*.hpp
    fixtures/operation/operation.hpp fixtures/operation/eigen.hpp
    common/finding.hpp common/region.hpp common/scalar.hpp
    reference/product.hpp reference/mixed_product.hpp reference/residual.hpp reference/orthogonal.hpp
    reference/spectrum.hpp reference/elementwise.hpp reference/elements.hpp reference/stored.hpp tests/support/*.hpp)
  install(FILES cmake/AddSuite.cmake cmake/Dependencies.cmake DESTINATION ${assay_package_dir})
  if(ASSAY_HAS_CUDA)
    assay_export(suite_cuda assay_cuda assay_gpu assay_gpu_product assay_gpu_scan assay_vendor)
  endif()
endif()

configure_file(cmake/assayConfig.cmake.in package/assayConfig.cmake @ONLY)
write_basic_package_version_file(package/assayConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION ${assay_package_dir})
install(DIRECTORY docs examples DESTINATION share/assay)
install(FILES README.md CHANGELOG.md DESTINATION share/assay)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_VENDOR "The assay project")
set(CPACK_PACKAGE_CONTACT "The assay project")
set(CPACK_PACKAGE_DESCRIPTION "Run /opt/assay/bin/assay-validate. NVIDIA's driver and libraries are not included.")
set(CPACK_PACKAGE_FILE_NAME "assay-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "cmake (>= 3.25), libc6, libstdc++6")
file(CONFIGURE OUTPUT cpack_options.cmake @ONLY CONTENT [[
if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_PACKAGING_INSTALL_PREFIX /opt/assay)
endif()
]])
set(CPACK_PROJECT_CONFIG_FILE "${PROJECT_BINARY_DIR}/cpack_options.cmake")
include(CPack)
