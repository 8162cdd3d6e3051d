// R of the QR factorisation, for a batch whose matrices each have their own size.
#include "fixtures/suite/suite.hpp"
#include "kernels/api/routines.hpp"
#include "reference/orthogonal.hpp"
#include "tests/support/flops.hpp"
#include "tests/support/orthogonal.hpp"

namespace assay {
namespace {

struct Definition {
  template <class T>
  using Args = TsqrtArgs<T>;
  static constexpr auto precisions = real_precisions;
  static constexpr Signature signature = orthogonal_signature;

  static Shapes shapes(Tier tier) {
    return orthogonal_shapes(tier, {.edges = {edge::ill, edge::very_ill, edge::with_nan}});
  }

  template <class T>
  static void define(Problem& problem, const Shape& shape) {
    const OwnSizes sizes(problem, shape);
    const auto a = problem.in_out<T>("A", {shape.m, shape.n}, [&](Index i, Matrix<T> whole) {
      const Matrix<T> own = sizes.corner(whole, i);
      const Spectra spectra =
          edge::spectra<T>(problem, shape, geometric_spectrum(std::min(own.rows, own.cols), 2));
      plant_spectrum(problem.random("A").fork(i), spectra.of(i), own, spectra.structure);
      edge::spoil(shape, i, own);
    });
    const bool ill = shape.inputs == edge::rank_deficient || shape.inputs == edge::parallel ||
                     shape.inputs == edge::constant;
    const auto conditioning = ill ? reference::Conditioning::ill : edge::conditioning(shape);

    problem.arguments = [=](const Placed& placed) {
      return Args<T>{placed.batch(a), placed.data(sizes.rows), placed.data(sizes.cols)};
    };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      const Matrix<const T> own = sizes.corner(result.before(a), result.index());
      if (edge::is_spoilt(shape, result.index())) {
        reference::check_shows_nan<T>({{sizes.corner(result.after(a), result.index()), {Uplo::upper}}},
                                      judgement);
      } else {
        reference::check_r_factor(own, result.after(a), conditioning, judgement);
      }
      reference::check_outside_corner("A", result.before(a), result.after(a), own.rows, own.cols, judgement);
    };
    problem.add_line_symmetry({each_column(a)});
    // The judge forms A^T A, which for a wide matrix is far larger than A.
    problem.judge_bytes = 10.0 * sizeof(double) * static_cast<double>(shape.n) *
                          static_cast<double>(std::max(shape.m, shape.n));
    problem.flops_per_matrix = sizes.mean([](Index m, Index n) { return flops::qr(m, n, std::min(m, n)); });
  }
};

ASSAY_ROUTINE(Tsqrt, Definition);

}  // namespace
}  // namespace assay
