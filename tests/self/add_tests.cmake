# Read by CTest each time it runs. It finds the self-tests by itself, so that none can be left out: it asks the
# GoogleTest programs for theirs, and reads the files of pytest's scenarios.
cmake_policy(VERSION 3.25)

# The run under the sanitizers leaves out the tests with the label `slow`. A scenario gets it from pytest's mark `slow`.
# A GoogleTest test gets it if its Suite.Name matches one of these patterns, unless it is a sample of its suite.
set(assay_slow_tests "^(Kinds|Largest|MixedFormats|OrthogonalPrecision/.|Reach|ScanRounds)\\."
  AFaultOfOneRoute BeyondAGridsLimit EachFaultFailsItsCheck EveryVariantMeets OnlyWithWhatItDeclares)
set(assay_samples_of_slow_suites "^MixedFormats\\..*/i8_|^Kinds\\.AnOffset")
list(JOIN assay_slow_tests "|" assay_slow_tests)

# assay_add_self_test(<suite> <test> <is slow> <command>...) adds self.<suite in lower case>.<test>.
function(assay_add_self_test suite test slow)
  string(TOLOWER "self.${suite}" name)
  string(APPEND name ".${test}")
  add_test("${name}" ${ARGN})
  # Two threads are enough to show a race. Idle ones that spin would take the cores from the other tests.
  set(environment OMP_NUM_THREADS=set:2 OMP_WAIT_POLICY=set:passive OMP_PROC_BIND=set:false
                  GTEST_TOTAL_SHARDS=unset: GTEST_SHARD_INDEX=unset:)
  set_tests_properties("${name}" PROPERTIES
    LABELS self TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION "${environment}")
  if(slow)
    set_tests_properties("${name}" PROPERTIES LABELS "self;slow")
  endif()

  # The longest start first. A test says in its name that it uses a real GPU, and those wait for each other.
  if(name MATCHES "RealGpu|real_gpu")
    set_tests_properties("${name}" PROPERTIES RESOURCE_LOCK gpu0 COST 400)
  elseif(name MATCHES "^self\\.(slurm|manual|fabric\\.slurm)")
    # A Prolog finds its node's jobs on the host, where the private clusters' nodes have the same names.
    set_tests_properties("${name}" PROPERTIES RESOURCE_LOCK slurm COST 300)
  elseif(name MATCHES "^self\\.(package|ctest\\..*installed)")
    set_tests_properties("${name}" PROPERTIES COST 300)
  elseif(name MATCHES "burn_in")
    # A burn-in keeps a thread busy for each made-up card, and has little time for each load.
    set_tests_properties("${name}" PROPERTIES PROCESSORS 2 COST 200)
  elseif(name MATCHES "^self\\.(largest|survival|ownership|stored_results)\\.")
    set_tests_properties("${name}" PROPERTIES COST 100)
  endif()
endfunction()

# Adds a test that fails and says why. An error here would also stop the runs that want no self-test.
function(assay_add_failed_listing path cause)
  get_filename_component(name "${path}" NAME)
  add_test("self.listing.${name}" /bin/sh -c [[printf '%s\n' "$0" && exit 1]] "${path} listed no tests ${cause}")
  set_tests_properties("self.listing.${name}" PROPERTIES LABELS self)
endfunction()

# Adds every test of a GoogleTest program.
function(assay_add_tests_of program)
  # The filter overrides a GTEST_FILTER that is meant for the cases.
  execute_process(COMMAND "${program}" --gtest_list_tests --gtest_filter=* TIMEOUT 300
                  OUTPUT_VARIABLE listing ERROR_VARIABLE error RESULT_VARIABLE status)
  string(REGEX REPLACE "  # [^\n]*" "" listing "${listing}")  # a parameter's value, which may hold ; or [
  if(NOT status EQUAL 0 OR NOT listing MATCHES "\\.\n  [^ \n]")
    assay_add_failed_listing("${program}" "(result: ${status}) ${error}")
    return()
  endif()

  string(REPLACE "\n" ";" lines "${listing}")
  foreach(line IN LISTS lines)
    if(line MATCHES "^([^ ]+)\\.$")
      set(suite "${CMAKE_MATCH_1}")
    elseif(line MATCHES "^  ([^ ]+)$")
      set(test "${CMAKE_MATCH_1}")
      set(slow FALSE)
      if("${suite}.${test}" MATCHES "${assay_slow_tests}" AND NOT "${suite}.${test}" MATCHES "${assay_samples_of_slow_suites}")
        set(slow TRUE)
      endif()
      assay_add_self_test("${suite}" "${test}" ${slow} "${program}" "--gtest_filter=${suite}.${test}")
    endif()
  endforeach()
endfunction()

# Adds each function test_<test> of each file test_<suite>.py, with all its parameters. Asking pytest for them would make
# every start of CTest slow, and need Python. scenarios/test_listing.py checks that pytest finds no others.
function(assay_add_scenarios build folder)
  string(REGEX REPLACE "[][*?]" "[\\0]" literal "${folder}")
  file(GLOB files RELATIVE "${folder}" "${literal}/test_*.py")
  if(NOT files)
    assay_add_failed_listing("${folder}" "(it has no test_*.py)")
  endif()
  foreach(file IN LISTS files)
    string(REGEX REPLACE "^test_|\\.py$" "" suite "${file}")
    file(READ "${folder}/${file}" code)
    string(REGEX MATCHALL "\n(@pytest\\.mark\\.slow|def test_[A-Za-z0-9_]+)" lines "${code}")
    string(REGEX MATCH "\npytestmark = [^\n]*mark\\.slow" all_slow "${code}")
    set(slow "${all_slow}")
    foreach(line IN LISTS lines)
      if(line MATCHES "def test_(.*)")
        assay_add_self_test("${suite}" "${CMAKE_MATCH_1}" "${slow}"
                            /usr/bin/env "BUILD=${build}" bash "${folder}/run" "${file}::test_${CMAKE_MATCH_1}")
        set(slow "${all_slow}")
      else()
        set(slow TRUE)
      endif()
    endforeach()
  endforeach()
endfunction()

# Adds all self-tests, unless neither of their programs is built: ci/validate does not build them.
function(assay_add_self_tests build scenarios)
  if(EXISTS "${build}/assay-self" OR EXISTS "${build}/assay-self-device")
    assay_add_tests_of("${build}/assay-self")
    assay_add_tests_of("${build}/assay-self-device")
    assay_add_scenarios("${build}" "${scenarios}")
  endif()
endfunction()
