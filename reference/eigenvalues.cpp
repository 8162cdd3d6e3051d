#include "reference/eigenvalues.hpp"

#include <algorithm>
#include <cmath>

#include "reference/dense.hpp"
#include "reference/worst.hpp"

namespace assay::reference {
namespace {

/// LAPACK's threshold for this problem, whose ratios are in units of 2 u n. Roundings add up like a random
/// walk, so an eigenvalue and the length of a vector get sqrt(n) in place of n. The residual of a vector
/// spreads over its n elements, which then get 1.
constexpr double eigen_limit = 50;

void check_values(const std::vector<double>& w, const std::vector<double>& lambda, double ulp_of_norm,
                  Judgement& judgement) {
  const double allowance = std::sqrt(static_cast<double>(w.size())) * ulp_of_norm;
  Finding distance{"eigenvalues", 0, eigen_limit, "w"};
  Finding order{"order", 0, 0, "w"};
  for (Index i = 0; i < std::ssize(w); ++i) {
    if (i > 0 && w[i] < w[i - 1])
      note_element(order, error_ratio(w[i - 1] - w[i], ulp_of_norm), i, 0, w[i], w[i - 1]);
    note_element(distance, error_ratio(std::abs(w[i] - lambda[i]), allowance), i, 0, w[i], lambda[i]);
  }
  judgement.add(order);
  judgement.add(distance);
}

/// A, its eigenvalues and its 2-norm have been scaled by a power of two, so that squares stay in range.
template <class W>
void check_vectors(const Dense<W>& a, const std::vector<double>& w, double norm, const Dense<W>& v,
                   double ulp, ReferenceRoute route, Judgement& judgement) {
  const auto n = static_cast<double>(a.rows());
  const Dense<W> gram = multiply(adjoint_of(v), v, route);
  const Dense<W> product = multiply(a, v, route);
  const double leeway = eigen_limit * std::sqrt(n) * ulp * norm;
  Finding angles{"orthogonality", 0, eigen_limit, "V^H V"};
  Finding lengths = angles;
  Finding residual{"residual", 0, eigen_limit, "A V"};
  Finding element{"element", 0, eigen_limit, residual.operand};
  for (Index col = 0; col < a.cols(); ++col) {
    Finding of_gram = {};
    Finding of_product = {};
    double gram_sum = 0;
    double product_sum = 0;
    // w may be off by more than an element may. So within w's limit, the value that suits the vector counts.
    const double quotient = std::real(v.col(col).dot(product.col(col))) / std::real(gram(col, col));
    const double best_value = std::fmin(std::fmax(quotient, w[col] - leeway), w[col] + leeway);
    for (Index row = 0; row < a.rows(); ++row) {
      const double identity = row == col ? 1 : 0;
      const W wanted = v(row, col) * best_value;
      const double gram_error = magnitude(gram(row, col) - identity);
      const double product_error = magnitude(product(row, col) - v(row, col) * w[col]);
      note_element(of_gram, gram_error, row, col, gram(row, col), identity);
      note_element(of_product, magnitude(product(row, col) - wanted), row, col, product(row, col), wanted);
      gram_sum += gram_error;
      product_sum += product_error * product_error;
    }
    const auto note = [&](Finding& finding, double error, double scale, const Finding& place) {
      note_element(finding, error_ratio(error, scale * ulp), place.row, col, place.got, place.wanted);
    };
    note(angles, gram_sum, n, of_gram);
    note(residual, std::sqrt(product_sum), n * norm, of_product);
    note(element, of_product.ratio, norm, of_product);
    note(lengths, magnitude(gram(col, col) - 1.0), std::sqrt(n),
         {.check = {}, .row = col, .got = gram(col, col), .wanted = 1});
  }
  for (const Finding& finding : {angles, lengths, residual, element}) judgement.add(finding);
}

}  // namespace

template <class T>
void check_eigensystem(const Stored<T>& a, std::vector<double> lambda, const Eigensystem<T>& got,
                       Judgement& judgement) {
  if (!check_finite("w", got.w, {}, judgement) || (got.v && !check_finite("V", *got.v, {}, judgement)))
    return;
  if (lambda.empty()) return;
  std::ranges::sort(lambda);
  const double norm = std::max(-lambda.front(), lambda.back());
  const double ulp = 2 * unit_roundoff<T>;
  std::vector<double> w(got.w.data, got.w.data + got.w.rows);
  check_values(w, lambda, ulp * norm, judgement);
  if (!got.v) return;

  const ReferenceRoute route = reference_route_for<T>(judgement);
  const double unit = norm > 0 ? std::ldexp(1.0, -std::ilogb(norm)) : 1;
  Dense<Wide<T>> matrix = expand(a, route);
  matrix *= unit;
  for (double& value : w) value *= unit;
  check_vectors(matrix, w, norm > 0 ? norm * unit : 1, expand(general(*got.v), route), ulp, route, judgement);
}

#define ASSAY_INSTANTIATE(T) \
  template void check_eigensystem(const Stored<T>&, std::vector<double>, const Eigensystem<T>&, Judgement&);
ASSAY_FOR_ALL_PRECISIONS(ASSAY_INSTANTIATE)

}  // namespace assay::reference
