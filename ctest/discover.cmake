# Read by CTest each time it runs: the launcher finds this machine's devices, and writes the code that adds the tests.
# Needs ASSAY_ROOT and ASSAY_PROGRAMS, the folder that holds assay and assay-launch. An outside project's suite also
# sets ASSAY_SUITE and ASSAY_SUITE_PROGRAM.
cmake_policy(VERSION 3.25)

if(NOT ASSAY_SUITE)
  set(ASSAY_SUITE_PROGRAM "${ASSAY_PROGRAMS}/assay")
endif()
set(assay_launch "${ASSAY_PROGRAMS}/assay-launch")
execute_process(COMMAND "${assay_launch}" discover "${ASSAY_SUITE}" "${ASSAY_ROOT}" "${assay_launch}" "${ASSAY_SUITE_PROGRAM}"
                OUTPUT_VARIABLE assay_script ERROR_VARIABLE assay_error RESULT_VARIABLE assay_status ENCODING NONE)
if(assay_status EQUAL 0)
  cmake_language(EVAL CODE "${assay_script}")
else()
  # An error here would also stop the runs that want only other tests.
  message("${assay_launch}: ${assay_status} ${assay_error}")
  add_test("${ASSAY_SUITE}discovery" /bin/false)
  set_tests_properties("${ASSAY_SUITE}discovery" PROPERTIES LABELS "gpu;gpu0;cpu;${ASSAY_SUITE}")
endif()
