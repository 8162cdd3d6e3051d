# Read by CTest each time it runs: finds this machine's devices, and adds a test per device and routine.
# Needs ASSAY_ROOT and ASSAY_PROGRAMS, the folder that holds assay and assay-launch. An outside project's suite also
# sets ASSAY_SUITE and ASSAY_SUITE_PROGRAM, and its tests' names start with its own.
#
# Nothing here stops CTest. A problem is handed to the `begin` test, and fails the verdict and the JUnit report.
cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/settings.cmake")

set(assay_program "${ASSAY_PROGRAMS}/assay")
set(assay_prefix "")
if(ASSAY_SUITE)
  set(assay_program "${ASSAY_SUITE_PROGRAM}")
  set(assay_prefix "${ASSAY_SUITE}.")
endif()

set(assay_problems "")
macro(assay_problem text)
  string(REPLACE ";" "," assay_text "${text}")
  list(APPEND assay_problems "${assay_text}")
endmacro()

# Sets `out` to the first field of each line that `assay <arguments>` prints. If it fails, that is a problem.
function(assay_ask out)
  execute_process(COMMAND "${assay_program}" ${ARGN} TIMEOUT 300
                  OUTPUT_VARIABLE output ERROR_VARIABLE error RESULT_VARIABLE status
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    if(error STREQUAL "")
      set(error "${assay_program}: ${status}")
    endif()
    string(REPLACE ";" "," error "${error}")
    set(assay_problems ${assay_problems} "${error}" PARENT_SCOPE)
    set(output "")
  endif()
  string(REGEX REPLACE "\t[^\n]*" "" output "${output}")
  string(REPLACE "\n" ";" output "${output}")
  set(${out} "${output}" PARENT_SCOPE)
endfunction()

function(assay_add_device_tests)
  # A GPU that cannot run this build gets one message, and none of its other tests start.
  foreach(device IN LISTS assay_gpus)
    add_test("${assay_prefix}${device}.open" "${assay_launch}" run ${assay_folder} --probe "${device}" open --
             "${assay_program}" --dev "${device}" --probe ${assay_options})
    set_tests_properties("${assay_prefix}${device}.open" PROPERTIES
      RUN_SERIAL ON FIXTURES_REQUIRED ${assay_prefix}assay_results FIXTURES_SETUP "${assay_prefix}${device}")
  endforeach()

  set(assay_turn 0)
  foreach(routine IN LISTS assay_routines)
    set(takers "${assay_devices}")
    if("$ENV{ASSAY_SPREAD}" STREQUAL "1" AND assay_gpu_count GREATER 0)
      list(GET assay_gpus ${assay_turn} gpu)
      list(FILTER takers INCLUDE REGEX "^(cpu|${gpu})$")
      math(EXPR assay_turn "(${assay_turn} + 1) % ${assay_gpu_count}")
    endif()
    foreach(device IN LISTS takers)
      string(REGEX MATCH "^[a-z]+" kind "${device}")
      string(REGEX REPLACE "^gpu" "" index "${device}")
      set(labels ${kind} ${device} ${routine} ${ASSAY_SUITE})
      add_test("${assay_prefix}${device}.${routine}" "${assay_launch}" run ${assay_folder} "${device}" "${routine}" --
               "${assay_program}" --dev "${index}" --routine "${routine}" ${assay_options})
      set_tests_properties("${assay_prefix}${device}.${routine}" PROPERTIES
        LABELS "${labels}" RESOURCE_LOCK "${device}"
        FIXTURES_REQUIRED "${assay_prefix}assay_results;${assay_prefix}${device}" SKIP_RETURN_CODE 77 ENVIRONMENT "${assay_environment}")
    endforeach()
  endforeach()
endfunction()

# One test that holds every device.
function(assay_add_burn_in)
  string(REPLACE ";" "," devices "${assay_devices}")
  add_test(stress "${assay_launch}" run ${assay_folder} run stress --
           "${assay_program}" --dev "${devices}" ${assay_options})
  set(held ${assay_gpus} cpu)
  set(labels stress ${held})
  if(assay_gpus)
    list(APPEND labels gpu)
  endif()
  set_tests_properties(stress PROPERTIES LABELS "${labels}" RESOURCE_LOCK "${held}" FIXTURES_REQUIRED ${assay_prefix}assay_results
                                         SKIP_RETURN_CODE 77)
endfunction()

# The options that every test gets, and the routines of the tier.
set(assay_options "")
set(assay_settings TIER SEED TIMEOUT)
if("$ENV{ASSAY_TIER}" STREQUAL "stress")
  list(APPEND assay_settings DURATION WORKERS)
endif()
foreach(name IN LISTS assay_settings)
  if(NOT "$ENV{ASSAY_${name}}" STREQUAL "")
    string(TOLOWER "--${name}" option)
    list(APPEND assay_options "${option}" "$ENV{ASSAY_${name}}")
  endif()
endforeach()
foreach(name IN ITEMS KNOWN_ISSUES SAVE)
  assay_path(path ${name})
  if(path)
    string(TOLOWER "--${name}" option)
    string(REPLACE "_" "-" option "${option}")
    list(APPEND assay_options "${option}" "${path}")
  endif()
endforeach()
assay_ask(assay_routines --list-routines ${assay_options})

# The devices.
string(REGEX MATCHALL "[^,; ]+" assay_wanted "$ENV{ASSAY_DEV}")
set(assay_devices "")
if(assay_wanted STREQUAL "")
  assay_ask(assay_devices --list-devices)
endif()
foreach(wanted IN LISTS assay_wanted)
  assay_ask(found --list-devices --dev "${wanted}")
  list(APPEND assay_devices ${found})
endforeach()
list(REMOVE_DUPLICATES assay_devices)
set(assay_gpus "${assay_devices}")
list(REMOVE_ITEM assay_gpus cpu)
list(LENGTH assay_gpus assay_gpu_count)

set(assay_required "$ENV{ASSAY_REQUIRE_GPUS}")
if(NOT assay_required MATCHES "^[0-9]*$")
  assay_problem("ASSAY_REQUIRE_GPUS must be a number")
elseif(assay_required GREATER assay_gpu_count)
  assay_problem("ASSAY_REQUIRE_GPUS is ${assay_required}, but the run has ${assay_gpu_count}")
endif()
if(NOT "$ENV{ASSAY_SPREAD}" MATCHES "^[01]?$")
  assay_problem("ASSAY_SPREAD must be 0 or 1")
endif()

# Idle OpenMP threads spin, and would take the cores from the other devices' judges.
set(assay_environment "")
list(LENGTH assay_devices assay_device_count)
if(assay_device_count GREATER 1 AND NOT DEFINED ENV{OMP_WAIT_POLICY})
  set(assay_environment OMP_WAIT_POLICY=passive)
endif()

if(assay_device_count GREATER 1)
  list(APPEND assay_options "--host-share=${assay_device_count}")
endif()

file(REMOVE "${assay_verdict}")
string(RANDOM LENGTH 16 assay_run)
set(assay_launch "${ASSAY_PROGRAMS}/assay-launch")
set(assay_folder "${assay_results}" --run "${assay_run}" --verdict "${assay_verdict}")
assay_path(assay_baseline BASELINE)
if(assay_baseline AND ASSAY_SUITE AND IS_DIRECTORY "${assay_baseline}/${ASSAY_SUITE}")
  string(APPEND assay_baseline "/${ASSAY_SUITE}")
endif()
if(EXISTS "${assay_baseline}")
  list(APPEND assay_folder --baseline "${assay_baseline}")
elseif(assay_baseline)
  assay_problem("ASSAY_BASELINE: ${assay_baseline} does not exist")
endif()
if("$ENV{ASSAY_THRESHOLD}" MATCHES "^[0-9]+(\\.[0-9]+)?$")
  list(APPEND assay_folder --threshold "$ENV{ASSAY_THRESHOLD}")
elseif(NOT "$ENV{ASSAY_THRESHOLD}" STREQUAL "")
  assay_problem("ASSAY_THRESHOLD must be a number of percent")
endif()
list(REMOVE_DUPLICATES assay_problems)
add_test(${assay_prefix}begin "${assay_launch}" begin ${assay_folder} -- ${assay_problems})
set_tests_properties(${assay_prefix}begin PROPERTIES FIXTURES_SETUP ${assay_prefix}assay_results)

if(assay_routines STREQUAL "stress")
  assay_add_burn_in()
else()
  assay_add_device_tests()
endif()

add_test(${assay_prefix}verdict "${assay_launch}" finish ${assay_folder})
set_tests_properties(${assay_prefix}verdict PROPERTIES FIXTURES_CLEANUP ${assay_prefix}assay_results)

if(NOT assay_problems STREQUAL "")
  # The tests that a label would have selected may be missing. Whatever is selected, the problem must show.
  set(labels gpu gpu0 cpu ${assay_devices} ${assay_routines} ${ASSAY_SUITE})
  set_tests_properties(${assay_prefix}begin ${assay_prefix}verdict PROPERTIES LABELS "${labels}")
  foreach(problem IN LISTS assay_problems)
    message("${problem}")
  endforeach()
endif()
