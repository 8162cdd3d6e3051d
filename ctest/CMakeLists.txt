assay_layer(assay_report STATIC ctest/report files.cpp junit.cpp results.cpp speed.cpp summary.cpp)
target_link_libraries(assay_report PUBLIC assay_common_headers fmt::fmt PRIVATE pugixml::pugixml)

assay_layer(assay_launcher STATIC ctest/launcher account.cpp child.cpp closing.cpp device_test.cpp folder.cpp progress.cpp)
target_link_libraries(assay_launcher PUBLIC assay_report)

add_executable(assay-report report/main.cpp)
target_link_libraries(assay-report PRIVATE assay_report CLI11::CLI11)
assay_compile_options(assay-report)

add_executable(assay-launch launcher/main.cpp)
target_link_libraries(assay-launch PRIVATE assay_launcher CLI11::CLI11)
assay_compile_options(assay-launch)

# Writes the two files through which CTest finds discover.cmake and announce.cmake.
function(assay_ctest_entries folder discover_name programs scripts)
  set(script discover.cmake)
  configure_file(entry.cmake.in "${folder}/${discover_name}" @ONLY)
  set(script announce.cmake)
  configure_file(entry.cmake.in "${folder}/CTestCustom.cmake" @ONLY)
endfunction()

assay_ctest_entries("${PROJECT_BINARY_DIR}" device_tests.cmake "" "${CMAKE_CURRENT_SOURCE_DIR}")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${PROJECT_BINARY_DIR}/device_tests.cmake")

assay_ctest_entries("${CMAKE_CURRENT_BINARY_DIR}/install" CTestTestfile.cmake /bin "\${ASSAY_ROOT}/share/assay")
install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/install/" DESTINATION .)
install(FILES announce.cmake discover.cmake settings.cmake DESTINATION share/assay)

configure_file(assay-validate "${PROJECT_BINARY_DIR}/assay-validate" COPYONLY)
install(PROGRAMS assay-validate DESTINATION bin)
