#include <gtest/gtest.h>

#include "common/openblas.hpp"

int main(int argc, char** argv) {
  assay::confine_openblas_to_caller();
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  return testing::UnitTest::GetInstance()->successful_test_count() == 0 ? 1 : status;
}
