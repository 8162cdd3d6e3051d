# Read by CTest as its CTestCustom.cmake: prints the verdict after the last test.
include("${CMAKE_CURRENT_LIST_DIR}/settings.cmake")
set(CTEST_CUSTOM_POST_TEST "\"${ASSAY_PROGRAMS}/assay-launch\" announce \"${assay_verdicts}\"")
