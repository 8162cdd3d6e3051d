#include "reference/orthogonal.hpp"

#include <lapacke.h>

#include <Eigen/QR>

#include <algorithm>
#include <bit>

#include "kernels/api/narrow.hpp"
#include "reference/product.hpp"
#include "reference/residual_matrix.hpp"

namespace assay::reference {
namespace {

using Full = Dense<double>;

/// LAPACK's threshold for the SVD, whose ratios are in units of 2 u.
constexpr double svd_limit = 50;

/// LAPACK's bidiagonal iteration drops what is below this many u times a singular value, and all of that
/// error can land in one element. The limit is ten times as much.
template <class T>
double svd_element_limit() {
  return 10 * std::clamp(std::pow(unit_roundoff<T>, -1.0 / 8), 10.0, 100.0);
}

/// A column norm that was updated, not summed, may have lost half of its digits.
constexpr double pivoting_slack = 0.01;

/// Ten negligible Gaussian samples bound the error by 8 times their threshold, but for one time in 1e10
/// (Halko, Martinsson and Tropp, Finding Structure with Randomness, lemma 4.1).
constexpr double sampling_multiple = 10;

/// From here on LAPACK forms Q faster than Eigen. It is also the block size that its workspace allows.
constexpr Index order_for_lapack = 32;

template <class T>
Full dense(Matrix<const T> view, Region region = {}) {
  return expand(Stored<T>{view, region}, ReferenceRoute::fastest);
}

/// A power of two near the largest element. The judges divide by it, so that squares stay in range.
double unit_of(const Full& a) {
  const double largest = a.size() == 0 ? 0 : a.cwiseAbs().maxCoeff();
  return largest > 0 ? std::ldexp(1.0, std::ilogb(largest)) : 1;
}

long double norm_of(const Full& a) { return one_norm(a.cwiseAbs()); }

template <class T>
Residual<T> residual_of(std::string_view name, const Full& left, const Full& right, Full target,
                        const Judgement& judgement) {
  return {name, left, right, std::move(target), reference_route_for<T>(judgement), std::nullopt};
}

/// The `element` check of A V = U S, or of its transpose. The reflectors of a tall A leave an error of the
/// size of a whole column's in each of their pivot rows, and a row's own elements are smaller by the root of
/// A's aspect.
template <class T>
void check_vectors(std::string_view name, const Full& a, const Full& v, Full target, Judgement& judgement) {
  Residual<T> residual = residual_of<T>(name, a, v, std::move(target), judgement);
  if (a.rows() > a.cols() && a.cols() > 0)
    residual.discount_top_rows(a.cols(),
                               std::sqrt(static_cast<double>(a.rows()) / static_cast<double>(a.cols())));
  judgement.add(residual.element_check(magnitudes(a), magnitudes(v), svd_element_limit<T>()));
}

/// ||I - Q^T Q|| / (scale u).
template <class T>
void check_orthogonal(std::string_view name, const Full& q, double scale, double limit, Judgement& judgement,
                      std::string_view check = "orthogonality") {
  const Residual<T> residual(name, gram_of(q, reference_route_for<T>(judgement)), q.rows(),
                             Full::Identity(q.cols(), q.cols()));
  judgement.add(residual.norm_check(residual.norm_ratio(one_norm(residual.error()), scale), check, limit));
}

/// Adds a check that has no measure: `got` lies from `least` to `most`.
bool check_between(std::string_view check, std::string_view operand, Index row, double got, double least,
                   double most, Judgement& judgement) {
  const bool inside = least <= got && got <= most;
  judgement.add({check, inside ? 0 : infinite_ratio, 0, operand, row, 0, got, got < least ? least : most});
  return inside;
}

/// The first n columns of Q, from k reflectors.
template <class T>
Full form_q(Matrix<const T> factors, Matrix<const T> tau, Index n, Index k, ReferenceRoute route) {
  Full vectors = dense(factors.corner(factors.rows, n), {Uplo::lower, Diag::unit});
  const Eigen::VectorXd coefficients = dense(tau.corner(k, 1));
  if (takes_openblas(route) && k >= order_for_lapack) {
    Eigen::VectorXd work(n * order_for_lapack);
    const int m = to_int(factors.rows);
    LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, m, to_int(n), to_int(k), vectors.data(), m, coefficients.data(),
                        work.data(), to_int(work.size()));
    return vectors;
  }
  Full q = Full::Identity(factors.rows, n);
  if (k > 0) q.applyOnTheLeft(Eigen::householderSequence(vectors, coefficients).setLength(k));
  return q;
}

/// Checks the first k reflectors and rows of R, and returns A - Q R. Q^T A shows a wrong element of R or of a
/// reflector as it is, where Q R would spread it over a column.
template <class T>
std::optional<Residual<T>> check_factors(const Full& a, Matrix<const T> factors, Matrix<const T> tau, Index k,
                                         Judgement& judgement) {
  const Matrix<const T> top = factors.corner(k, factors.cols);
  if (!check_finite("the reflectors", factors.corner(factors.rows, k), {}, judgement) ||
      !check_finite("R", top, {}, judgement) || !check_finite("tau", tau, {}, judgement)) {
    return std::nullopt;
  }
  const Full q = form_q(factors, tau, k, k, reference_route_for<T>(judgement));
  const Full r = dense(top, {Uplo::upper});
  check_orthogonal<T>("Q^T Q", q, static_cast<double>(a.rows()), lapack_limit, judgement);
  // A diagonal element sums a whole column's squares, and the error of that grows like a random walk.
  const double limit = std::max(lapack_limit, 1.5 * std::sqrt(static_cast<double>(a.rows())));
  const Full adjoint = adjoint_of(q);
  judgement.add(residual_of<T>("Q^T A", adjoint, a, r, judgement)
                    .element_check(magnitudes(adjoint), magnitudes(a), limit));
  return residual_of<T>("Q R", q, r, a, judgement);
}

/// "tolerance": the error's Frobenius norm over the tolerance plus what rounding explains.
template <class T>
void check_tolerance(const Residual<T>& residual, const Full& a, double tolerance, double limit,
                     Judgement& judgement) {
  const double unit = unit_of(a);
  const double rounding = lapack_limit * unit_roundoff<T> * (a / unit).norm();
  judgement.add(residual.norm_check(
      error_ratio((residual.error() / unit).norm(), tolerance / unit + rounding), "tolerance", limit));
}

/// The largest element of `got - wanted` over u times the largest of `wanted`.
template <class T>
Finding largest_difference(std::string_view check, std::string_view name, const Full& got, const Full& wanted,
                           double limit) {
  const double scale = wanted.size() == 0 ? 0 : wanted.cwiseAbs().maxCoeff();
  return worst_element(
      {check, 0, limit, name}, got.rows(), got.cols(), [&](Finding& worst, Index row, Index col) {
        const double ratio =
            error_ratio(std::abs(got(row, col) - wanted(row, col)), scale) / unit_roundoff<T>;
        note_element(worst, ratio, row, col, got(row, col), wanted(row, col));
      });
}

bool check_permutation(Matrix<const int> pivots, Judgement& judgement) {
  std::vector<bool> seen(static_cast<std::size_t>(pivots.rows));
  for (Index i = 0; i < pivots.rows; ++i) {
    const int pivot = pivots(i, 0);
    if (pivot < 0 || pivot >= pivots.rows || seen[pivot]) {
      judgement.add({"pivots", infinite_ratio, 0, "pivots", i, 0, pivot, {}, "each column must appear once"});
      return false;
    }
    seen[pivot] = true;
  }
  return true;
}

template <class T>
void check_singular_values(const Eigen::VectorXd& s, const std::vector<double>& sigma, double size,
                           Judgement& judgement) {
  Finding distance{"singular_values", 0, svd_limit, "S"};
  for (Index i = 0; i < s.size(); ++i) {
    if (s(i) < 0 || (i > 0 && s(i) > s(i - 1)))
      check_between("order", "S", i, s(i), 0, s(std::max<Index>(0, i - 1)), judgement);
    note_element(distance, error_ratio(std::abs(s(i) - sigma[i]), sigma[0]) / (size * unit_roundoff<T>), i, 0,
                 s(i), sigma[i]);
  }
  judgement.add(distance);
}

}  // namespace

void check_convergence(int info, bool converges, Judgement& judgement) {
  check_between(converges ? "convergence" : "divergence", "info", 0, info, converges ? 0 : 1,
                converges ? 0 : infinite_ratio, judgement);
}

Index rank_at(const std::vector<double>& sigma, double threshold) {
  return std::ranges::count_if(sigma, [&](double value) { return value > threshold; });
}

template <class T>
void check_shows_nan(const std::vector<Stored<T>>& parts, Judgement& judgement) {
  const bool shows = std::ranges::any_of(
      parts, [](const Stored<T>& part) { return !dense(part.view, part.region).allFinite(); });
  judgement.add({.check = "hidden_nan",
                 .ratio = shows ? 0 : infinite_ratio,
                 .hint = "the input holds a NaN or an infinity, and the result does not show it"});
}

template <class T>
void check_qr(Matrix<const T> a, Matrix<const T> factors, Matrix<const T> tau, Judgement& judgement) {
  const Full matrix = dense(a);
  if (const auto residual = check_factors(matrix, factors, tau, tau.rows, judgement)) {
    const long double scale = static_cast<long double>(a.rows) * norm_of(matrix);
    judgement.add(residual->norm_check(residual->norm_ratio(one_norm(residual->error()), scale)));
  }
}

// A column has length 1, and its error spreads over its rows. Only the first n rows, where the reflectors
// have their leading ones, may each hold all of it.
template <class T>
void check_q(Matrix<const T> reflectors, Matrix<const T> tau, Matrix<const T> q, Judgement& judgement) {
  if (!check_finite("Q", q, {}, judgement)) return;
  const Full wanted = form_q(reflectors, tau, q.cols, tau.rows, reference_route_for<T>(judgement));
  Finding worst{"element", 0, lapack_limit, "Q"};
  for (Index col = 0; col < q.cols; ++col) {
    const double lower_rows = std::sqrt(static_cast<double>(q.cols) / static_cast<double>(q.rows));
    for (Index row = 0; row < q.rows; ++row) {
      const double size = row < q.cols ? 1 : lower_rows + std::abs(wanted(row, col));
      const double error = std::abs(static_cast<double>(q(row, col)) - wanted(row, col));
      note_element(worst, error_ratio(error, size * unit_roundoff<T>), row, col, q(row, col),
                   wanted(row, col));
    }
  }
  judgement.add(worst);
}

template <class T>
void check_r_factor(Matrix<const T> a, Matrix<const T> r, Conditioning conditioning, Judgement& judgement) {
  const Index k = std::min(a.rows, a.cols);
  if (!check_finite("R", r.corner(k, a.cols), {Uplo::upper}, judgement)) return;
  Full matrix = dense(a);
  const double unit = unit_of(matrix);
  matrix /= unit;
  const Full factor = dense(r.corner(k, a.cols), {Uplo::upper}) / unit;
  const ReferenceRoute route = reference_route_for<T>(judgement);
  const Full gram = gram_of(matrix, route);
  const auto residual = residual_of<T>("R^T R", factor.transpose(), factor, gram, judgement);
  const long double norm = norm_of(matrix);
  // The norm of a wide matrix's A^T A grows with its long rows, which its own 1-norm does not see.
  const long double transposed_norm = a.rows < a.cols ? norm_of(matrix.transpose()) : norm;
  judgement.add(residual.norm_check(residual.norm_ratio(
      one_norm(residual.error()), static_cast<long double>(a.rows) * norm * transposed_norm)));
  if (conditioning == Conditioning::ill || k == 0) return;

  const double limit = std::max(lapack_limit, sum_limit<T>(a.rows));
  if (a.rows < a.cols) {  // then R rests on the leading square, whose condition is anything
    judgement.add(largest_difference<T>("element", "R^T R",
                                        multiply<double>(factor.transpose(), factor, route), gram, limit));
    return;
  }
  Full wanted = Eigen::HouseholderQR<Full>(matrix).matrixQR().topRows(k).triangularView<Eigen::Upper>();
  for (Index i = 0; i < k; ++i) wanted.row(i) *= (wanted(i, i) < 0) == (factor(i, i) < 0) ? 1 : -1;
  judgement.add(largest_difference<T>("element", "R", factor * unit, wanted * unit, limit));
}

template <class T>
void check_pivoted_qr(Matrix<const T> a, const std::vector<double>& sigma, double tolerance,
                      const PivotedQr<T>& got, Judgement& judgement) {
  // The remaining columns are rarely 10 times longer than the next singular value. Too low a rank fails
  // "tolerance".
  const Index most = rank_at(sigma, tolerance / (10 * std::sqrt(static_cast<double>(a.cols))));
  if (!check_between("rank", "the rank", 0, got.rank, 0, static_cast<double>(most), judgement) ||
      !check_permutation(got.pivots, judgement))
    return;
  Full permuted(a.rows, a.cols);
  for (Index col = 0; col < a.cols; ++col) {
    for (Index row = 0; row < a.rows; ++row) permuted(row, col) = a(row, got.pivots(col, 0));
  }
  const auto residual = check_factors(permuted, got.factors, got.tau, got.rank, judgement);
  if (!residual) return;
  check_tolerance(*residual, permuted, tolerance, 1 + pivoting_slack, judgement);

  Finding rise{"diagonal", 0, 1 + pivoting_slack, "R"};
  for (Index i = 1; i < got.rank; ++i) {
    const double here = std::abs(got.factors(i, i));
    const double before = std::abs(got.factors(i - 1, i - 1));
    if (here > before) note_element(rise, error_ratio(here, before), i, i, here, before);
  }
  judgement.add(rise);
  for (Index i = got.rank; i < got.tau.rows; ++i) {
    if (got.tau(i, 0) != 0) check_between("tau", "tau", i, got.tau(i, 0), 0, 0, judgement);
  }
}

template <class T>
void check_svd(Matrix<const T> a, const std::vector<double>& sigma, const Svd<T>& got, Judgement& judgement) {
  if (!check_finite("S", got.s, {}, judgement) || !check_finite("U", got.u, {}, judgement) ||
      (got.v && !check_finite("V", *got.v, {}, judgement)))
    return;
  const double size = 2 * static_cast<double>(std::max(a.rows, a.cols));
  Eigen::VectorXd s = dense(got.s);
  check_singular_values<T>(s, sigma, size, judgement);
  const Index significant = sigma.empty() ? 0 : rank_at(sigma, size * unit_roundoff<T> * sigma[0]);

  Full matrix = dense(a);
  const double unit = unit_of(matrix);
  matrix /= unit;
  s /= unit;
  const Full u = dense(got.u);
  const Full u_kept = u.leftCols(significant);
  check_orthogonal<T>("U^T U", u_kept, size, svd_limit, judgement);
  if (significant < u.cols()) check_orthogonal<T>("U^T U", u, size, svd_limit, judgement, "null_vectors");
  const long double norm = norm_of(matrix);
  const auto add_norm_check = [&](const Residual<T>& residual, long double scale) {
    judgement.add(residual.norm_check(residual.norm_ratio(one_norm(residual.error()), size * scale),
                                      "residual", svd_limit));
  };
  if (!got.v) {
    const Full projected = multiply<double>(matrix.transpose(), u_kept, reference_route_for<T>(judgement));
    const Full wanted = u_kept * s.head(significant).cwiseAbs2().asDiagonal();
    add_norm_check(residual_of<T>("A A^T U", matrix, projected, wanted, judgement),
                   norm * norm_of(matrix.transpose()));
    return;
  }
  const Full v = dense(*got.v);
  const Full v_kept = v.leftCols(significant);
  check_orthogonal<T>("V^T V", v_kept, size, svd_limit, judgement);
  if (significant < v.cols()) check_orthogonal<T>("V^T V", v, size, svd_limit, judgement, "null_vectors");
  add_norm_check(residual_of<T>("U S V^T", u * s.asDiagonal(), v.transpose(), matrix, judgement), norm);
  // Each shows a wrong element of one factor as it is.
  const auto kept = s.head(significant).asDiagonal();
  check_vectors<T>("A V", matrix, v_kept, u_kept * kept, judgement);
  check_vectors<T>("A^T U", matrix.transpose(), u_kept, v_kept * kept, judgement);
}

template <class T>
void check_low_rank(Matrix<const T> m, const std::vector<double>& sigma, double tolerance,
                    const LowRank<T>& got, Judgement& judgement) {
  // Sampling finds a subspace a few vectors late, and a sample is longer than the next singular value.
  constexpr Index late = 8;
  const Index most =
      std::min(std::ssize(sigma), rank_at(sigma, tolerance / 100) + (rank_at(sigma, 0) > 0 ? late : 0));
  if (!check_between("rank", "the rank", 0, got.rank, 0, static_cast<double>(most), judgement)) return;
  const Matrix<const T> q = got.q.corner(m.rows, got.rank);
  const Matrix<const T> b = got.b.corner(m.cols, got.rank);
  if (!check_finite("Q", q, {}, judgement) || !check_finite("B", b, {}, judgement)) return;
  const Full basis = dense(q);
  const Full matrix = dense(m);
  check_orthogonal<T>("Q^T Q", basis, static_cast<double>(m.rows), lapack_limit, judgement);
  check_product<T>({.a = general(m, Op::transpose), .b = general(q), .terms = Terms::any, .name = "B"}, b, {},
                   judgement);
  check_tolerance(residual_of<T>("Q B^T", basis, dense(b).transpose(), matrix, judgement), matrix, tolerance,
                  sampling_multiple, judgement);
}

template <class T>
void check_outside_corner(std::string_view operand, Matrix<const T> before, Matrix<const T> after, Index rows,
                          Index cols, Judgement& judgement) {
  using Bits = std::conditional_t<is_single<T>, std::uint32_t, std::uint64_t>;
  for (Index col = 0; col < before.cols; ++col) {
    for (Index row = col < cols ? rows : 0; row < before.rows; ++row) {
      if (std::bit_cast<Bits>(before(row, col)) == std::bit_cast<Bits>(after(row, col))) continue;
      judgement.add({"padding", infinite_ratio, 0, operand, row, col, after(row, col), before(row, col),
                     "it lies outside this matrix's own size"});
      return;
    }
  }
}

#define ASSAY_INSTANTIATE(T)                                                                               \
  template void check_shows_nan(const std::vector<Stored<T>>&, Judgement&);                                \
  template void check_qr(Matrix<const T>, Matrix<const T>, Matrix<const T>, Judgement&);                   \
  template void check_q(Matrix<const T>, Matrix<const T>, Matrix<const T>, Judgement&);                    \
  template void check_r_factor(Matrix<const T>, Matrix<const T>, Conditioning, Judgement&);                \
  template void check_pivoted_qr(Matrix<const T>, const std::vector<double>&, double, const PivotedQr<T>&, \
                                 Judgement&);                                                              \
  template void check_svd(Matrix<const T>, const std::vector<double>&, const Svd<T>&, Judgement&);         \
  template void check_low_rank(Matrix<const T>, const std::vector<double>&, double, const LowRank<T>&,     \
                               Judgement&);                                                                \
  template void check_outside_corner(std::string_view, Matrix<const T>, Matrix<const T>, Index, Index,     \
                                     Judgement&);
ASSAY_FOR_REAL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::reference
