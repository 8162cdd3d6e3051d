# assay_add_suite(<name> <sources>...)
#
# Builds a program like `assay` that judges the implementations and routines which the sources register, and gives it
# CTest tests per device. It can use GPUs if the project has enabled the CUDA language.
#
# In place of the sources it takes one Python file, which the package `assay` of Python3_EXECUTABLE then runs.
include_guard(GLOBAL)

macro(assay_add_suite name)
  enable_testing()
  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # it does not know nvcc's flag
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
  if("${ARGN}" MATCHES "\\.py(;|$)")
    _assay_add_script(${name} ${ARGN})
    _assay_add_tests(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.sh")
  else()
    _assay_add_program(${name} ${ARGN})
    _assay_add_tests(${name} "$<TARGET_FILE:${name}>")
  endif()
endmacro()

# <name>.sh stands for the program. A build renews it when the file has changed, which tells --rerun-failed so.
function(_assay_add_script name file)
  if(ARGC GREATER 2)
    message(FATAL_ERROR "assay_add_suite(${name}): a Python file must be the only source. It may import others.")
  endif()
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
  execute_process(COMMAND "${Python3_EXECUTABLE}" -c "from assay import implement" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "assay_add_suite(${name}): ${Python3_EXECUTABLE} lacks the package `assay`. Install it there, "
                        "or set Python3_EXECUTABLE.")
  endif()

  string(REPLACE "'" "'\\''" python_word "${Python3_EXECUTABLE}")
  string(REPLACE "'" "'\\''" file_word "${file}")
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${name}.sh")
  file(CONFIGURE OUTPUT "${script}" @ONLY CONTENT [[
#!/bin/sh
exec '@python_word@' -m assay '@file_word@' "$@"
]])
  file(CHMOD "${script}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  add_custom_command(OUTPUT ${name}.stamp COMMAND "${CMAKE_COMMAND}" -E touch ${name}.sh ${name}.stamp DEPENDS "${file}" VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${name}.stamp)
  if(TARGET assay-launch)
    add_dependencies(${name} assay-launch assay-report)
  endif()
endfunction()

function(_assay_add_program name)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  if(NOT TARGET assay::fixtures)
    include("${here}/Dependencies.cmake")
    include("${here}/suite.cmake")
  endif()
  if("CUDA" IN_LIST languages AND TARGET assay::kernels AND NOT TARGET assay::gpu)
    include("${here}/suite_cuda.cmake")
  endif()

  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE assay::own_main assay::routines assay::host)
  if(NOT "CUDA" IN_LIST languages)
    target_link_libraries(${name} PRIVATE assay::no_gpu)
  elseif(TARGET assay::gpu)
    target_link_libraries(${name} PRIVATE assay::gpu assay::vendor)
    set_target_properties(${name} PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
  else()
    message(FATAL_ERROR "assay_add_suite(${name}): this project uses CUDA, and assay was built without it or with "
                        "another major version. With FetchContent, enable CUDA before assay is made available.")
  endif()
  if(TARGET assay-launch)
    add_dependencies(${name} assay-launch assay-report)
  endif()
endfunction()

function(_assay_add_tests name program)
  get_property(programs GLOBAL PROPERTY ASSAY_PROGRAMS)
  get_property(scripts GLOBAL PROPERTY ASSAY_SCRIPTS)
  set(mark "# Written by assay_add_suite.\n")
  set(settings "${mark}set(ASSAY_ROOT [==[${CMAKE_BINARY_DIR}]==])\nset(ASSAY_PROGRAMS [==[${programs}]==])\n")

  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${name}.assay")
  file(GENERATE OUTPUT "${stem}$<CONFIG>.cmake" CONTENT "${settings}set(ASSAY_SUITE ${name})
set(ASSAY_SUITE_PROGRAM [==[${program}]==])
include([==[${scripts}/discover.cmake]==])
")
  get_property(several GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(configuration "${CMAKE_BUILD_TYPE}")
  if(several)
    set(configuration "\${CTEST_CONFIGURATION_TYPE}")
  endif()
  file(WRITE "${stem}-tests.cmake" "include(\"${stem}${configuration}.cmake\")\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}-tests.cmake")

  # It prints the verdict after CTest's own summary. A project that has such a file keeps it.
  set(custom "${CMAKE_BINARY_DIR}/CTestCustom.cmake")
  set(text "${mark}")
  if(EXISTS "${custom}")
    file(READ "${custom}" text)
  endif()
  if(text MATCHES "^${mark}")
    file(WRITE "${custom}" "${settings}include([==[${scripts}/announce.cmake]==])\n")
  endif()
endfunction()
