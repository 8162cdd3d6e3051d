// Arguments that do not fit together are refused before any kernel sees them.
#include <gmock/gmock.h>

#include <array>

#include "kernels/api/fft.hpp"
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

TEST_F(Validate, LuEigenvaluesAndQNeedTheirOwnSizes) {
  const Batch<int> pivots{1, 1, 1, 2, info.data(), 1};
  EXPECT_EQ(complaint(GetrsArgs<Z>{Op::none, batch(1, 1), pivots, batch(1, 3)}), "");
  EXPECT_THAT(complaint(GetrsArgs<Z>{Op::none, batch(1, 1), pivots, batch(3, 1)}), HasSubstr("B does not"));
  EXPECT_THAT(complaint(GetrfArgs<Z>{batch(2, 2), pivots, info.data()}), HasSubstr("pivots does not"));
  EXPECT_THAT(complaint(GetriArgs<Z>{batch(1, 1), pivots, batch(2, 2), info.data()}),
              HasSubstr("the inverse"));
  EXPECT_THAT(complaint(OrgqrArgs<Z>{batch(2, 3), batch(2, 1)}), HasSubstr("more columns"));
  EXPECT_THAT(complaint(OrgqrArgs<Z>{batch(3, 2), batch(3, 1)}), HasSubstr("more reflectors"));
  EXPECT_THAT(complaint(SyevArgs<Z>{.a = batch(2, 2), .w = {}, .v = {}, .info = info.data()}),
              HasSubstr("w does not"));
}

TEST_F(Validate, ARealSignalHasHalfASpectrumAndStridesThatNest) {
  FftArgs<double> args{Direction::forward,
                       {reinterpret_cast<double*>(memory.data()), {1, 1, 2, 5}, {10, 10, 5, 1}},
                       {&memory[8], {1, 1, 2, 3}, {12, 12, 6, 2}}};
  EXPECT_EQ(complaint(args), "");
  args.spectrum.strides[2] = 7;
  EXPECT_THAT(complaint(args), HasSubstr("the spectrum has a stride"));
  args.spectrum.extents[3] = 5;
  EXPECT_THAT(complaint(args), HasSubstr("the spectrum does not have the size"));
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
