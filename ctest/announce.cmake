# Read by CTest as its CTestCustom.cmake: prints the verdict after the last test.
set(CTEST_CUSTOM_POST_TEST "\"${ASSAY_PROGRAMS}/assay-launch\" announce")
