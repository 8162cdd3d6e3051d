// Arguments that do not fit together are refused before any kernel sees them.
#include <gmock/gmock.h>

#include <array>

#include "kernels/api/validate.hpp"

namespace assay {
namespace {

using testing::HasSubstr;
using Z = std::complex<double>;

class Validate : public testing::Test {
 protected:
  Batch<Z> batch(Index rows, Index cols, Index count = 2) {
    return {rows, cols, rows, count, memory.data(), rows * cols};
  }

  template <class Args>
  static std::string complaint(const Args& args) {
    try {
      validate(args);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "";
  }

  alignas(16) std::array<Z, 64> memory{};
  std::array<int, 2> info{};
};

TEST_F(Validate, SizesMustAgree) {
  EXPECT_EQ(complaint(GemmArgs<Z>{Op::adjoint, Op::none, 1, batch(4, 2), batch(4, 3), 0, batch(2, 3)}), "");
  EXPECT_THAT(complaint(GemmArgs<Z>{Op::none, Op::none, 1, batch(4, 2), batch(4, 3), 0, batch(2, 3)}),
              HasSubstr("A does not have the size"));
  EXPECT_EQ(complaint(PotrsArgs<Z>{Side::right, Uplo::lower, batch(3, 3), batch(2, 3)}), "");
  EXPECT_THAT(complaint(PotrsArgs<Z>{Side::left, Uplo::lower, batch(3, 3), batch(2, 3)}),
              HasSubstr("A does not have the size"));
  EXPECT_THAT(complaint(PotrsArgs<Z>{Side::right, Uplo::lower, batch(3, 3, 1), batch(2, 3)}),
              HasSubstr("as many matrices"));
  EXPECT_THAT(complaint(LauumArgs<Z>{Uplo::lower, batch(-1, -1)}), HasSubstr("negative"));
  EXPECT_THAT(complaint(SyrkArgs<Z>{Uplo::lower, Op::adjoint, 1, batch(3, 3), 0, batch(3, 3)}),
              HasSubstr("symmetric"));
}

TEST_F(Validate, MemoryMustBeUsable) {
  Batch<Z> a = batch(3, 3);
  EXPECT_EQ(complaint(PotrfArgs<Z>{Uplo::lower, a, info.data()}), "");
  EXPECT_EQ(complaint(PotrfArgs<Z>{Uplo::lower, a, nullptr}), "info is null");
  a.ld = 2;
  EXPECT_THAT(complaint(PotrfArgs<Z>{Uplo::lower, a, info.data()}), HasSubstr("leading dimension"));
  a = batch(3, 3);
  a.base = reinterpret_cast<Z*>(reinterpret_cast<double*>(a.base) + 1);
  EXPECT_THAT(complaint(PotrfArgs<Z>{Uplo::lower, a, info.data()}), HasSubstr("not aligned"));
}

}  // namespace
}  // namespace assay
