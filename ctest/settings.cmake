# Read by CTest. From ASSAY_ROOT, the folder that CTest runs in, and the environment, sets `assay_results` and
# `assay_verdict`. An outside project's suite also sets ASSAY_SUITE, its name.

# Sets `out` to the path in the variable ASSAY_<name>, or to nothing.
function(assay_path out name)
  set(path "$ENV{ASSAY_${name}}")
  if(NOT path STREQUAL "")
    # CTest has changed directory by now; PWD is still where the user was.
    get_filename_component(path "${path}" ABSOLUTE BASE_DIR "$ENV{PWD}")
  endif()
  set(${out} "${path}" PARENT_SCOPE)
endfunction()

assay_path(assay_results RESULTS)
if(NOT assay_results)
  set(assay_results "${ASSAY_ROOT}/results")
endif()
if(ASSAY_SUITE)
  string(APPEND assay_results "/${ASSAY_SUITE}")
endif()

# Not in the results folder, so that it can say that the folder could not be written.
set(assay_verdicts "${ASSAY_ROOT}")
if(DEFINED ENV{ASSAY_CTEST_DIR})  # assay-validate runs CTest outside an installed tree
  set(assay_verdicts "$ENV{ASSAY_CTEST_DIR}")
endif()
set(assay_verdict "${assay_verdicts}/assay${ASSAY_SUITE}.verdict")
