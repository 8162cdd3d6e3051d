// The known faults of the libraries under test. Each row names only versions on which the fault was seen, and
// those between them.
#include "fixtures/suite/known_issues.hpp"

namespace assay {
namespace {

std::vector<KnownIssue> issues() {
  return {
      {"cusolver", "12.0.4", "12.0.4", "Po*.Matches/vendor_*_nanpivot", "bad_pivot",
       "potrfBatched returns info 0 for a NaN pivot, where LAPACK returns its index"},
      {"openblas", "0.3.21", "0.3.26", "Po*.Matches/host_*_nanpivot", "bad_pivot",
       "potrf returns info 0 for a NaN pivot, where LAPACK returns its index"},
  };
}

const bool registered = add_known_issues(issues);

}  // namespace
}  // namespace assay
