// The known faults of the libraries under test. Each row names only versions on which the fault was seen, and
// those between them. It carries over to all others, until `fixed_in` says where it ends.
#include "fixtures/suite/known_issues.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/api/vendor_limits.hpp"
#include "tests/support/orthogonal.hpp"

namespace assay {
namespace {

/// A column that is taken for 0 leaves an error as large as the elements, which is a ratio of about 1 / u.
KnownIssue lost_column(KnownIssue issue, const char* cases, const char* check, double roundoff) {
  issue.cases = cases;
  issue.check = check;
  issue.ceiling = 4 / roundoff;
  return issue;
}

/// On an H100 the ratio is about 7 times the order, and was 17.5 times in the worst of 75 cases. At condition
/// 2 it is twice the order. The offset is for the worst of millions of small matrices.
/// Where kernels/vendor/routes.cpp takes another SVD than gesvdj, nothing is excused.
template <Precision P>
double drift_growth(const Point& point) {
  if (P == Precision::d && std::min(point.sizes.at(0), point.sizes.at(1)) >= vendor::least_polar_svd_order)
    return 0;
  const double order =
      std::sqrt(static_cast<double>(point.sizes.at(0)) * static_cast<double>(point.sizes.at(1)));
  return (order + 4) / (point.inputs == edge::well ? 4 : 1);
}

template <Precision P>
KnownIssue drift(const char* cases) {
  return {.library = "cusolver",
          .first_version = "12.0.4",
          .last_version = "12.0.4",
          .cases = cases,
          .check = "element",
          .reason = "gesvdj is off by about 7 n roundings in an element of A V - U S",
          .sporadic = true,
          .ceiling = 40,
          .growth = drift_growth<P>};
}

/// For a fault that is no matter of size: only this wrong value is excused.
KnownIssue giving(double value, KnownIssue issue) {
  issue.ceiling = infinite_ratio;
  issue.got = value;
  return issue;
}

KnownIssue missed_last_pivot(const char* cases) {
  return giving(0, {"cusolver", "12.0.4", "12.0.4", cases, "bad_pivot",
                    "potrf returns info 0 for a negative last pivot where 64 divides the order"});
}

std::vector<KnownIssue> issues() {
  const KnownIssue unscaled{
      .library = "cublas",
      .first_version = "13.1.0",
      .last_version = "13.1.0",
      .cases = "[GT][es]qr[ft].Matches/vendor_*_huge",
      .check = "finite",
      .reason = "geqrfBatched does not scale a column whose squares underflow or overflow",
      .ceiling = infinite_ratio};
  const char* const tiny_s = "[GT][es]qr[ft].Matches/vendor_s_*_tiny";
  const char* const tiny_d = "[GT][es]qr[ft].Matches/vendor_d_*_tiny";
  return {
      unscaled,
      lost_column(unscaled, tiny_s, "element", unit_roundoff<float>),
      lost_column(unscaled, tiny_s, "residual", unit_roundoff<float>),
      lost_column(unscaled, tiny_d, "element", unit_roundoff<double>),
      lost_column(unscaled, tiny_d, "residual", unit_roundoff<double>),
      giving(NAN, {"cublas", "13.1.0", "13.1.0", "Trsm.Matches/vendor_*_alpha0", "finite",
                   "trsmBatched with alpha 0 can pass on a NaN from operands that it should not read", true}),
      drift<Precision::s>("Gesvj.Matches/vendor_s_*"),
      drift<Precision::d>("Gesvj.Matches/vendor_d_m[1-9][0-9][0-9]*"),
      giving(0, {"cusolver", "12.0.4", "12.0.4", "Gesvj.Matches/vendor_*_nan", "divergence",
                 "gesvdjBatched returns info 0 for a matrix that holds a NaN", true}),
      giving(0, {"cusolver", "12.0.4", "12.0.4", "Po*.Matches/vendor_*_nanpivot", "bad_pivot",
                 "potrfBatched returns info 0 for a NaN pivot, where LAPACK returns its index", true}),
      missed_last_pivot("Po*.Matches/vendor_*L_[mn]64_*b2_negpivot"),
      missed_last_pivot("Po*.Matches/vendor_*L_[mn]64_*b2_lateneg"),
      missed_last_pivot("Po*.Matches/vendor_*L_n256_b2_negpivot"),
      giving(0, {"openblas", "0.3.21", "0.3.34", "Po*.Matches/host_*_nanpivot", "bad_pivot",
                 "potrf returns info 0 for a NaN pivot, where LAPACK returns its index"}),
      // LAPACK raised the tolerance in slasd2 from 8 to 64 roundings. The worst ratio seen was 704.
      {.library = "openblas",
       .first_version = "0.3.34",
       .last_version = "0.3.34",
       .cases = "Gesvj.Matches/host_s_*",
       .check = "element",
       .reason = "sgesdd deflates singular values that are up to 64 roundings apart",
       .sporadic = true,
       .ceiling = 1500},
  };
}

const bool registered = add_known_issues(issues);

}  // namespace
}  // namespace assay
