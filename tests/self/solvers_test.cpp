// The judges of LU, syev, orgqr and fft take every right answer, and catch the mistakes that only these
// invite.
#include <gmock/gmock.h>

#include <numbers>

#include "kernels/api/fft.hpp"
#include "reference/residual.hpp"
#include "reference/spectrum.hpp"
#include "tests/self/spoil.hpp"

namespace assay {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using DoubleComplex = std::complex<double>;

template <class Judge>
std::vector<std::string> failed_findings(const Judge& judge) {
  Judgement judgement;
  judge(judgement);
  std::vector<std::string> checks;
  for (const Finding& finding : judgement.findings) {
    if (!finding.passed()) checks.emplace_back(finding.check);
  }
  return checks;
}

/// The checks that fail if `launch(args)` stands in for the routine.
template <class Args, class Run>
std::vector<std::string> failed_by(const char* name, const Shape& shape, Run launch) {
  return failed(run_prepared<Args>(name, shape, [&](const Args& args, Context& context, const Launch&) {
    return [&, args] {
      launch(args,
             [&](const Args& own) { implementations_of(typeid(Args)).front()->prepare(own, context)(); });
    };
  }));
}

/// LU by its definition. The pivot is the last element of its column for which `size` is largest.
template <class Size>
std::vector<std::string> lu_failures(const Shape& shape, Size size) {
  return failed_by<GetrfArgs<DoubleComplex>>("getrf", shape, [&](const auto& args, const auto& /*right*/) {
    const Matrix<DoubleComplex> a = args.a[0];
    for (Index step = 0; step < a.rows; ++step) {
      Index pivot = step;
      for (Index row = step; row < a.rows; ++row) {
        if (size(a(row, step), row - step) >= size(a(pivot, step), pivot - step)) pivot = row;
      }
      args.pivots[0](step, 0) = static_cast<int>(pivot + 1);
      for (Index col = 0; col < a.cols; ++col) std::swap(a(step, col), a(pivot, col));
      for (Index row = step + 1; row < a.rows; ++row) {
        a(row, step) /= a(step, step);
        for (Index col = step + 1; col < a.cols; ++col) a(row, col) -= a(row, step) * a(step, col);
      }
    }
    args.info[0] = 0;
  });
}

TEST(Lu, APivotMayGoByEitherSizeAndATieEitherWay) {
  for (const Shape& shape :
       Shapes{{.n = 40}, {.n = 40, .inputs = {"ties"}}, {.n = 40, .inputs = {"nearties"}}}) {
    EXPECT_THAT(lu_failures(shape, [](DoubleComplex x, Index) { return std::abs(x); }), IsEmpty());
    EXPECT_THAT(
        lu_failures(shape, [](DoubleComplex x, Index) { return std::abs(x.real()) + std::abs(x.imag()); }),
        IsEmpty());
  }
}

TEST(Lu, APivotThatIsNotTheLargestFails) {
  const Shape shape{.n = 40};
  EXPECT_THAT(lu_failures(shape, [](DoubleComplex, Index below) { return -below; }), Contains("multipliers"));
  EXPECT_THAT(lu_failures(shape, [](DoubleComplex x, Index below) { return below < 24 ? std::abs(x) : 0; }),
              ElementsAre("multipliers"));
  EXPECT_THAT(lu_failures(shape, [](DoubleComplex x, Index) { return std::abs(x.real()); }),
              ElementsAre("multipliers"));
}

TEST(Lu, ASearchThatDropsLowBitsFails) {
  const auto in_single = [](DoubleComplex x, Index) { return static_cast<float>(std::abs(x)); };
  EXPECT_THAT(lu_failures({.n = 40, .inputs = {"nearties"}}, in_single), ElementsAre("multipliers"));
}

TEST(Lu, PivotsThatCountFromZeroFail) {
  const auto from_zero = [](const GetrfArgs<float>& args) {
    for (Index step = 0; step < args.a.rows; ++step) --args.pivots[0](step, 0);
  };
  EXPECT_THAT(failed(run_spoiled<GetrfArgs<float>>("getrf", {.n = 9}, from_zero)), ElementsAre("pivots"));
}

TEST(Lu, ASolveMustFollowItsPivotsAndItsTransposition) {
  using Getrs = GetrsArgs<DoubleComplex>;
  const Shape shape{.n = 4, .k = 2, .variant = {.op = Op::adjoint}, .inputs = {"lastrow"}};
  const auto without_exchanges = [](Getrs args, const auto& right) {
    const std::vector<int> in_order{1, 2, 3, 4};
    args.pivots.base = in_order.data();
    right(args);
  };
  EXPECT_THAT(failed_by<Getrs>("getrs", shape, without_exchanges), Contains("residual"));
  for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
    const auto with_op = [op](Getrs args, const auto& right) {
      args.op = op;
      right(args);
    };
    EXPECT_EQ(failed_by<Getrs>("getrs", shape, with_op).empty(), op == Op::adjoint);
  }
}

TEST(Lu, AnInverseMayBeGoodFromEitherSide) {
  // A is diag(1, 1e-8), so an error off the diagonal of X shows from only one side.
  const std::vector<double> factors{1, 0, 0, 1e-8};
  const std::vector<int> pivots{1, 2};
  const auto failures = [&](double below, double above) {
    const std::vector<double> x{1, below, above, 1e8};
    return failed_findings([&](Judgement& judgement) {
      reference::check_either_inverse<double>(
          reference::lu_factored<double>({factors.data(), 2, 2, 2}, {pivots.data(), 2, 1, 2}),
          {x.data(), 2, 2, 2}, reference::Conditioning::ill, judgement);
    });
  };
  EXPECT_THAT(failures(1, 0), IsEmpty());
  EXPECT_THAT(failures(0, 1), IsEmpty());
  EXPECT_THAT(failures(1, 1), ElementsAre("residual"));
}

TEST(Syev, TheValuesMustRiseAndTheVectorsBeOrthonormal) {
  using Syev = SyevArgs<float>;
  const auto spoiled = [](Inputs inputs, const std::function<void(const Syev&)>& spoil) {
    return failed(run_spoiled<Syev>("syev", {.n = 200, .inputs = inputs}, spoil));
  };
  const auto reorder = [](const Syev& args) {
    std::swap_ranges(&args.v[0](0, 0), &args.v[0](200, 0), &args.v[0](0, 1));
    std::swap(args.w[0](0, 0), args.w[0](1, 0));
  };
  EXPECT_THAT(spoiled({}, reorder), ElementsAre("eigenvalues", "order"));
  const auto one_twice = [](const Syev& args) { std::copy_n(&args.v[0](0, 0), 200, &args.v[0](0, 1)); };
  EXPECT_THAT(spoiled({"repeated"}, one_twice), ElementsAre("orthogonality"));
  const auto too_long = [](const Syev& args) {
    for (Index row = 0; row < 200; ++row) args.v[0](row, 7) *= 1.001F;
  };
  EXPECT_THAT(spoiled({}, too_long), ElementsAre("orthogonality"));
  EXPECT_THAT(spoiled({"nov"}, [](const Syev& args) { nudge(args.w[0]); }), ElementsAre("eigenvalues"));
}

// Jacobi's rotations leave each eigenvalue off by a few times n u.
TEST(Syev, ValuesWithinTheirLimitDoNotFailTheVectors) {
  const auto drift = [](const SyevArgs<float>& args) {
    for (Index i = 0; i < 64; ++i) args.w[0](i, 0) *= 1 + 0x1p-15F;
  };
  EXPECT_THAT(failed(run_spoiled<SyevArgs<float>>("syev", {.n = 64}, drift)), IsEmpty());
  const auto one_element = [](const SyevArgs<float>& args) { args.v[0](9, 7) += 0x1p-14F; };
  EXPECT_THAT(failed(run_spoiled<SyevArgs<float>>("syev", {.n = 64}, one_element)), Contains("element"));
}

// A reflector that cancels leaves such elements where they are, and the next step takes them for 0.
TEST(Syev, SmallElementsBeyondTheBandCount) {
  const auto tridiagonal_part = [](SyevArgs<double> args, const auto& right) {
    std::vector<double> band(81);
    for (Index i = 0; i < 9; ++i) {
      for (Index row = i; row < std::min<Index>(i + 2, 9); ++row) band[row + i * 9] = args.a[0](row, i);
    }
    args.a.base = band.data();
    right(args);
  };
  EXPECT_THAT(failed_by<SyevArgs<double>>("syev", {.n = 9, .inputs = {"glued"}}, tridiagonal_part),
              Contains("residual"));
}

TEST(Orgqr, EveryReflectorCountsAndNothingElse) {
  using Orgqr = OrgqrArgs<double>;
  const auto one_short = [](Orgqr args, const auto& right) {
    --args.tau.rows;
    right(args);
  };
  const auto only_k_columns = [](Orgqr args, const auto& right) {
    args.a.cols = args.tau.rows;
    right(args);
  };
  // The length of a vector fixes its tau, unless that is 0.
  const auto never_zero = [](Orgqr args, const auto& right) {
    std::vector<double> tau(args.tau.base, args.tau.base + args.tau.rows);
    std::ranges::replace(tau, 0, 1);
    args.tau.base = tau.data();
    right(args);
  };
  EXPECT_THAT(failed_by<Orgqr>("orgqr", {9, 9, 9}, one_short), ElementsAre("element"));
  EXPECT_THAT(failed_by<Orgqr>("orgqr", {9, 7, 0}, only_k_columns), ElementsAre("element"));
  EXPECT_THAT(failed_by<Orgqr>("orgqr", {.m = 9, .n = 7, .k = 5, .inputs = {"zerotau"}}, never_zero),
              ElementsAre("element"));
}

TEST(Fft, AWaveKnownByHandHasOneBin) {
  // cos(2 pi (i / 5 + j / 3 + 3 l / 4)) is two waves, of which the half spectrum holds one.
  std::vector<double> wave(60);
  std::vector<DoubleComplex> bins(36);
  for (int i = 0; i < 60; ++i)
    wave[i] = std::cos(2 * std::numbers::pi * ((i % 5 * 12 + i / 5 % 3 * 20 + i / 15 * 45) % 60) / 60);
  const auto failures = [&](Direction direction, double size, int bin) {
    std::ranges::fill(bins, 0);
    bins[bin] = size;
    return failed_findings([&](Judgement& judgement) {
      const std::vector<float> signal(wave.begin(), wave.end());
      const std::vector<std::complex<float>> spectrum(bins.begin(), bins.end());
      reference::check_fft<float>(direction, {signal.data(), {1, 4, 3, 5}, {60, 15, 5, 1}},
                                  {spectrum.data(), {1, 4, 3, 3}, {36, 9, 3, 1}}, 0, judgement);
    });
  };
  constexpr int own_bin = 1 + 1 * 3 + 3 * 9;
  EXPECT_THAT(failures(Direction::forward, 30, own_bin), IsEmpty());
  EXPECT_THAT(failures(Direction::inverse, 0.5, own_bin), IsEmpty());
  EXPECT_THAT(failures(Direction::inverse, 30, own_bin), Contains("bin"));
  EXPECT_THAT(failures(Direction::forward, 30, own_bin - 18), Contains("bin"));
}

TEST(Fft, TheInputAndTheGapsMustStay) {
  using Fft = FftArgs<float>;
  const Shape strided{
      .m = 6, .n = 5, .k = 3, .variant = {.direction = Direction::inverse}, .inputs = {"strided"}};
  const auto spoiled = [&](const std::function<void(const Fft&)>& spoil) {
    return failed(run_spoiled<Fft>("fft", strided, spoil));
  };
  EXPECT_THAT(spoiled([](const Fft&) {}), IsEmpty());
  EXPECT_THAT(spoiled([](const Fft& args) { (&args.signal(0, 1, 2, 3))[1] = 0; }), ElementsAre("padding"));
  EXPECT_THAT(spoiled([](const Fft& args) { args.spectrum(0, 1, 2, 3) = 0; }), ElementsAre("input"));
  EXPECT_THAT(spoiled([](const Fft& args) { args.signal(0, 2, 4, 5) += 0.01F; }), Contains("bin"));
}

}  // namespace
}  // namespace assay
