# Read by CTest each time it runs. It asks the self-test programs for their tests, so that none can be left out.
cmake_policy(VERSION 3.25)

# Adds the GoogleTest test Suite.Name as self.suite.Name.
function(assay_add_self_test program suite test)
  string(TOLOWER "self.${suite}" name)
  string(APPEND name ".${test}")
  add_test("${name}" "${program}" "--gtest_filter=${suite}.${test}")
  # Two threads are enough to show a race. Idle ones that spin would take the cores from the other tests.
  set(environment OMP_NUM_THREADS=set:2 OMP_WAIT_POLICY=set:passive OMP_PROC_BIND=set:false
                  GTEST_TOTAL_SHARDS=unset: GTEST_SHARD_INDEX=unset:)
  set_tests_properties("${name}" PROPERTIES
    LABELS self TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT_MODIFICATION "${environment}")

  # The longest start first. A test says in its name that it uses a real GPU, and those wait for each other.
  if("${suite}.${test}" MATCHES "RealGpu")
    set_tests_properties("${name}" PROPERTIES RESOURCE_LOCK gpu0 COST 400)
  elseif(suite MATCHES "Package|Slurm|Installed")
    set_tests_properties("${name}" PROPERTIES COST 300)
  elseif(suite STREQUAL "Stress" OR test MATCHES "BurnIn")
    # A burn-in keeps a thread busy for each made-up card, and has little time for each load.
    set_tests_properties("${name}" PROPERTIES PROCESSORS 2 COST 200)
  elseif(suite MATCHES "^(Largest|Survival|RunHistory)$")
    set_tests_properties("${name}" PROPERTIES COST 100)
  endif()
endfunction()

# Adds every test of the program. If it lists none, adds one that fails and says why: an error here would also stop
# the runs that want no self-test.
function(assay_add_tests_of program)
  # The filter overrides a GTEST_FILTER that is meant for the cases.
  execute_process(COMMAND "${program}" --gtest_list_tests --gtest_filter=* TIMEOUT 300
                  OUTPUT_VARIABLE listing ERROR_VARIABLE error RESULT_VARIABLE status)
  string(REGEX REPLACE "  # [^\n]*" "" listing "${listing}")  # a parameter's value, which may hold ; or [
  if(NOT status EQUAL 0 OR NOT listing MATCHES "\\.\n  [^ \n]")
    get_filename_component(name "${program}" NAME)
    add_test("self.listing.${name}" /bin/sh -c [[printf '%s\n' "$0" && exit 1]]
             "${program} listed no tests (result: ${status}) ${error}")
    set_tests_properties("self.listing.${name}" PROPERTIES LABELS self)
    return()
  endif()

  string(REPLACE "\n" ";" lines "${listing}")
  foreach(line IN LISTS lines)
    if(line MATCHES "^([^ ]+)\\.$")
      set(suite "${CMAKE_MATCH_1}")
    elseif(line MATCHES "^  ([^ ]+)$")
      assay_add_self_test("${program}" "${suite}" "${CMAKE_MATCH_1}")
    endif()
  endforeach()
endfunction()

# Adds the tests of the programs, unless none of them is there: ci/validate does not build them.
function(assay_add_self_tests first second)
  if(EXISTS "${first}" OR EXISTS "${second}")
    assay_add_tests_of("${first}")
    assay_add_tests_of("${second}")
  endif()
endfunction()
