# Read by CTest. From ASSAY_ROOT, the folder that CTest runs in, and the environment, sets `assay_results`.
set(assay_results "$ENV{ASSAY_RESULTS}")
if(assay_results STREQUAL "")
  set(assay_results "${ASSAY_ROOT}/results")
endif()
# CTest has changed directory by now; PWD is still where the user was.
get_filename_component(assay_results "${assay_results}" ABSOLUTE BASE_DIR "$ENV{PWD}")
