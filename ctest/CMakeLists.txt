assay_glob(sources report/*.cpp "main\\.cpp$")
assay_layer(assay_report STATIC ctest/report ${sources})
target_link_libraries(assay_report PUBLIC assay_common_headers assay_files fmt::fmt
                      PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads)

# report.html's parts become one string literal.
foreach(part IN ITEMS report.css charts.js data.js fleet.js sheet.js routines.js main.js report.html)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "report/page/${part}")
  string(REPLACE "." "_" variable "${part}")
  file(READ "report/page/${part}" ${variable})
endforeach()
string(CONFIGURE "${report_html}" page @ONLY)
file(CONFIGURE OUTPUT page/report_page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
target_include_directories(assay_report SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/page")

assay_glob(sources launcher/*.cpp "(main|health)\\.cpp$")
assay_layer(assay_launcher STATIC ctest/launcher ${sources})
target_link_libraries(assay_launcher PUBLIC assay_report assay_journal assay_settings)

add_executable(assay-report report/main.cpp)
target_link_libraries(assay-report PRIVATE assay_report CLI11::CLI11)
assay_compile_options(assay-report)

add_executable(assay-launch launcher/main.cpp)
target_link_libraries(assay-launch PRIVATE assay_launcher)
assay_compile_options(assay-launch)

assay_library(assay_health STATIC launcher/health.cpp)
target_link_libraries(assay_health PUBLIC assay_launcher)
target_compile_definitions(assay_health PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
add_executable(assay-health launcher/health_main.cpp)
target_link_libraries(assay-health PRIVATE assay_health)
assay_compile_options(assay-health)

add_subdirectory(cluster)

assay_optimise_lightly(assay_report assay_launcher assay-launch assay_health)
# CLI11 takes long to optimise, and runs once.
set_source_files_properties(report/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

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
install(FILES announce.cmake discover.cmake DESTINATION share/assay)

configure_file(assay-validate "${PROJECT_BINARY_DIR}/assay-validate" COPYONLY)
install(PROGRAMS assay-validate DESTINATION bin)
install(PROGRAMS ../ci/slurm DESTINATION bin RENAME assay-slurm)
install(PROGRAMS ../ci/drain DESTINATION bin RENAME assay-drain)
install(DIRECTORY ../ci/templates DESTINATION share/assay USE_SOURCE_PERMISSIONS)
