// The known faults of the libraries under test. Each row names only versions on which the fault was seen, and
// those between them. It carries over to all others, until `fixed_in` says where it ends.
#include "fixtures/suite/known_issues.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "fixtures/run/problem.hpp"
#include "kernels/api/vendor_limits.hpp"
#include "tests/support/orthogonal.hpp"

namespace assay {
namespace {

/// For a fault that is no matter of size: only this wrong value is excused.
KnownIssue giving(double value, KnownIssue issue) {
  issue.ceiling = infinite_ratio;
  issue.got = value;
  return issue;
}

using Issues = std::vector<KnownIssue>;

void add_unscaled_columns(Issues& all) {
  const std::string cases = "routine=geqrf|tsqrt,implementation=vendor,";
  const auto add = [&](const std::string& inputs, const char* check, double ceiling, bool sporadic = false) {
    all.push_back({"cublas", "13.1.0", "13.1.0", cases + inputs, check,
                   "geqrfBatched does not scale a column whose squares underflow or overflow", sporadic,
                   ceiling});
  };
  add("inputs=huge", "finite", infinite_ratio);
  // In a constant matrix each reflector leaves only its rounding errors, which soon become that small.
  const std::string constant = "inputs=constant,route=*geqrfBatched*,";
  add(constant + "precision=s", "orthogonality", 4 / unit_roundoff<float>, true);
  add(constant + "precision=d", "orthogonality", 4 / unit_roundoff<double>, true);
  // A column that is taken for 0 leaves an error as large as the elements, which is a ratio of about 1 / u.
  for (const char* check : {"element", "residual"}) {
    add("inputs=tiny,precision=s", check, 4 / unit_roundoff<float>);
    add("inputs=tiny,precision=d", check, 4 / unit_roundoff<double>);
  }
}

/// On an H100 the ratio is about 7 times the order, and was 17.5 times in the worst of 75 cases. At condition
/// 2 it is twice the order. The offset is for the worst of millions of small matrices.
/// Where kernels/vendor/routes.cpp takes another SVD than gesvdj, nothing is excused.
double drift_growth(const Traits& traits) {
  const Index m = number_of(traits, "m");
  const Index n = number_of(traits, "n");
  if (traits.at("precision") == "d" && std::min(m, n) >= vendor::least_polar_svd_order) return 0;
  return (std::sqrt(static_cast<double>(m) * static_cast<double>(n)) + 4) /
         (traits.at("inputs") == edge::well.tag ? 4 : 1);
}

void add_drift(Issues& all) {
  for (const std::string cases : {"precision=s", "precision=d,m>=100"}) {
    all.push_back({"cusolver", "12.0.4", "12.0.4", "routine=gesvj,implementation=vendor," + cases, "element",
                   "gesvdj is off by about 7 n roundings in an element of A V - U S", true, 40,
                   drift_growth});
  }
}

void add_missed_last_pivot(Issues& all) {
  for (const auto& [precision, block] : {std::pair("precision!=z,", "%64=0"), {"precision=z,", "%32=0"}}) {
    for (const char* order :
         {"routine=potrf|poti,n", "routine=posv,side=left,m", "routine=posv,side=right,n"}) {
      all.push_back(giving(
          0,
          {"cusolver", "12.0.4", "12.0.4",
           std::string(precision) + order + block +
               ",implementation=vendor,uplo=lower,inputs=negpivot|lateneg,route!=*potrfBatched*",
           "bad_pivot",
           "potrf returns info 0 for a negative last pivot that ends a block of 64, or of 32 in z", true}));
    }
  }
}

/// Neither a lost pivot nor the growth after a wrong one has a bound.
void add_lu_faults(Issues& all) {
  const auto add = [&](const std::string& cases, const char* check, const char* reason) {
    all.push_back({"cublas", "13.1.0", "13.1.0", "implementation=vendor," + cases, check, reason, true,
                   infinite_ratio});
  };
  const std::string complex_getrf = "routine=getrf,precision=c|z,route=*getrfBatched*,";
  const char* const squares =
      "complex getrfBatched compares squares, which underflow or overflow, to find a pivot";
  for (const char* check : {"info", "finite", "multipliers", "residual", "element"})
    add(complex_getrf + "inputs=tiny|subnormal", check, squares);
  for (const char* check : {"multipliers", "residual", "finite"})
    add(complex_getrf + "inputs=huge", check, squares);
  add("routine=getrf,precision=s|d,inputs=subnormal,route=*getrfBatched*", "finite",
      "getrfBatched gives NaN for a subnormal pivot");
  for (const char* check : {"finite", "info"}) {
    all.push_back({"cusolver", "12.0.4", "12.0.4",
                   "routine=getrf,implementation=vendor,inputs=subnormal,route=cusolver*", check,
                   "getrf gives NaN for a subnormal pivot, and takes the next one for 0", true,
                   infinite_ratio});
  }
  for (const char* check : {"residual", "element"}) {
    all.push_back({"openblas", "0.3.23", "0.3.34", "routine=getrf,implementation=host,inputs=subnormal",
                   check, "getrf does not eliminate with a subnormal pivot", true, infinite_ratio});
  }
  add("routine=getrs,precision=c|z,inputs=subnormal", "finite",
      "complex getrs gives NaN for a subnormal pivot, as trsm does");
  add("routine=getri,inputs=twopivots,n>16", "bad_pivot",
      "getriBatched names the last zero pivot, where LAPACK names the first");
}

void add_syev_faults(Issues& all) {
  const std::string cases = "routine=syev,implementation=vendor,";
  const char* const unscaled = "XsyevBatched loses accuracy on columns near underflow";
  // In a constant matrix each reflector leaves only its rounding errors, which soon become that small.
  all.push_back({"cusolver", "12.0.4", "12.0.4", cases + "inputs=tiny|constant", "orthogonality", unscaled,
                 true, infinite_ratio});
  for (const char* check : {"element", "residual", "eigenvalues"})
    all.push_back(
        {"cusolver", "12.0.4", "12.0.4", cases + "inputs=tiny", check, unscaled, true, infinite_ratio});
  // Those seen were up to 2 units in the last place apart.
  all.push_back({"cusolver", "12.0.4", "12.0.4", cases + "route=*XsyevBatched*", "order",
                 "XsyevBatched can leave eigenvalues out of order that are a few roundings apart", true, 8});
  all.push_back(giving(0, {"cusolver", "12.0.4", "12.0.4", cases + "inputs=nan", "divergence",
                           "XsyevBatched can return info 0 for a matrix that holds a NaN", true}));
}

/// NVIDIA's notes name this algorithm of cuBLASLt for both faults that follow.
constexpr const char* in_algorithm_66 = "routine=gemmex,implementation=vendor*,route=*id 66[!0-9]*";

/// The terms that are left over when the route splits k into equal parts.
Index left_over_terms(const Traits& traits) {
  constexpr std::string_view label = "split of k ";
  const std::string& route = traits.at("route");
  const std::string parts = route.substr(route.find(label) + label.size());
  return number_of(traits, "k") % std::max(1, std::stoi(parts));
}

void clear_left_over_terms(const Problem& problem, const Traits& traits) {
  const GuardedBuffer& a = problem.operands().front();
  const Index k = problem.size("k");
  const bool terms_go_down = problem.option("op_a") != "none";
  for (Index i = 0; i < a.placement().slabs(); ++i) {
    const CodedMatrix<std::byte> x{a.spec().format, a.data() + a.offset(i), a.placement().rows(),
                                   a.placement().cols(), a.ld()};
    for (Index term = k - left_over_terms(traits); term < k; ++term) {
      for (Index line = 0; line < problem.size("m"); ++line)
        x.set(terms_go_down ? term : line, terms_go_down ? line : term, 0);
    }
  }
}

/// NVIDIA's 6580689. It happens where each part is a whole number of the kernel's stages.
void add_dropped_terms(Issues& all) {
  for (const char* check : {"exact", "element"}) {
    all.push_back({.library = "cublas",
                   .first_version = "12.6.3",
                   .last_version = "13.8.0",
                   .cases = std::string(in_algorithm_66) + ",k>128",
                   .check = check,
                   .reason = "cublasLtMatmul drops the last terms of some sums that it splits",
                   .sporadic = true,
                   .ceiling = infinite_ratio,
                   .fixed_in = "13.8.0",
                   .has_all_versions = true,
                   .is_grave = true,
                   .misreads = clear_left_over_terms});
  }
}

bool has_ld_beyond_32_bits(const Case& test_case, const Traits& /*traits*/) {
  const auto is_beyond = [](const GuardedBuffer& operand) {
    const OperandSpec& spec = operand.spec();
    return spec.spacing.ld.value_or(0) * spec.format.bytes() > std::numeric_limits<std::int32_t>::max();
  };
  return !test_case.point.spacings.empty() &&
         std::ranges::any_of(make_problem(test_case, 0, nullptr, Problem::Contents::nothing).operands(),
                             is_beyond);
}

/// NVIDIA's CUB-9572, which each of four lines of releases has mended.
void add_overflowing_ld(Issues& all) {
  for (const auto& [first, fixed] :
       {std::pair("12.6.3", "12.8.5"), {"12.9.0", "12.9.2"}, {"13.0.0", "13.1.1"}, {"13.2.0", "13.2.2"}}) {
    all.push_back(
        {.library = "cublas",
         .first_version = first,
         .last_version = fixed,
         .cases = in_algorithm_66,
         .check = std::string(crash_check),
         .reason = "cublasLtMatmul reaches an illegal address if a leading dimension has 2^31 bytes",
         .sporadic = true,
         .ceiling = infinite_ratio,
         .fixed_in = fixed,
         .has_all_versions = true,
         .narrows = has_ld_beyond_32_bits});
  }
}

bool c_and_d_differ_in_ld(const Case& test_case, const Traits& /*traits*/) {
  const Problem problem = make_problem(test_case, 0, nullptr, Problem::Contents::nothing);
  const auto ld_of = [&](std::string_view name) {
    const auto operand =
        std::ranges::find(problem.operands(), name, [](const GuardedBuffer& one) { return one.spec().name; });
    return operand->spec().spacing.ld.value_or(operand->ld());
  };
  return ld_of("C") != ld_of("D");
}

bool is_huge_and_differs_in_ld(const Case& test_case, const Traits& traits) {
  return std::ranges::any_of(test_case.point.spacings, &Spacing::is_huge) &&
         c_and_d_differ_in_ld(test_case, traits);
}

/// cuBLASLt documents that C may have a leading dimension of its own, which may be 0.
void add_mixed_up_ld(Issues& all) {
  all.push_back(
      {.library = "cublas",
       .first_version = "13.1.0",
       .last_version = "13.1.0",
       .cases = "routine=gemmex,implementation=vendor*,precision=i8,output=i32,n>16,route=*id 20[!0-9]*",
       .check = "exact",
       .reason = "cublasLtMatmul can misread C in an INT8 product if its leading dimension is not D's",
       .sporadic = true,
       .ceiling = infinite_ratio,
       .is_grave = true,
       .narrows = c_and_d_differ_in_ld});
  all.push_back(
      {.library = "cublas",
       .first_version = "13.1.0",
       .last_version = "13.1.0",
       .cases = "routine=gemmex,implementation=vendor*,route=*id 11[!0-9]*",
       .check = std::string(crash_check),
       .reason = "beside an operand of 2^31 elements, cublasLtMatmul can write D with C's leading dimension",
       .sporadic = true,
       .ceiling = infinite_ratio,
       .narrows = is_huge_and_differs_in_ld});
}

Issues issues() {
  Issues all{
      giving(NAN, {"cublas", "13.1.0", "13.1.0", "routine=trsm,implementation=vendor,inputs=alpha0", "finite",
                   "trsmBatched with alpha 0 can pass on a NaN from operands that it should not read", true}),
      giving(NAN, {"cublas", "13.1.0", "13.1.0",
                   "routine=syrk,implementation=vendor,inputs=alpha0*,route=cublas syrk*", "finite",
                   "syrk with alpha 0 can pass on a NaN from operands that it should not read", true}),
      giving(NAN, {"cublas", "13.1.0", "13.1.0",
                   "routine=gemm|syrk|trmm,implementation=vendor,inputs=alpha0*,layout=pointers|scattered,"
                   "route=*batched gemm*",
                   "finite",
                   "gemmBatched with alpha 0 can pass on a NaN from operands that it should not read", true}),
      {"cublas", "13.1.0", "13.1.0", "routine=trsm,implementation=vendor,precision=c|z,inputs=subnormal",
       "finite", "complex trsm gives NaN for a subnormal pivot", true, infinite_ratio},
      giving(0, {"cusolver", "12.0.4", "12.0.4", "routine=gesvj,implementation=vendor,inputs=nan",
                 "divergence", "gesvdjBatched returns info 0 for a matrix that holds a NaN", true}),
      giving(0, {"cusolver", "12.0.4", "12.0.4", "routine=po*,implementation=vendor,inputs=nanpivot",
                 "bad_pivot", "potrfBatched returns info 0 for a NaN pivot, where LAPACK returns its index",
                 true}),
      giving(0, {"openblas", "0.3.21", "0.3.34", "routine=po*,implementation=host,inputs=nanpivot",
                 "bad_pivot", "potrf returns info 0 for a NaN pivot, where LAPACK returns its index"}),
      {"openblas", "0.3.21", "0.3.34", "routine=trsm,implementation=host,inputs=subnormal", "finite",
       "trsm multiplies by the reciprocal of a subnormal pivot, which overflows", true, infinite_ratio},
      {"openblas", "0.3.21", "0.3.21", "routine=getrf|getrs,implementation=host,inputs=subnormal", "finite",
       "getrf and getrs multiply by the reciprocal of a subnormal pivot, which overflows", true,
       infinite_ratio},
      // LAPACK raised the tolerance in slasd2, which it calls from order 26, from 8 to 64 roundings. The
      // worst ratio seen was 704.
      {"openblas", "0.3.34", "0.3.34", "routine=gesvj,implementation=host,precision=s,m>25,n>25", "element",
       "sgesdd deflates singular values that are up to 64 roundings apart", true, 1500}};
  for (const auto add : {add_unscaled_columns, add_drift, add_missed_last_pivot, add_lu_faults,
                         add_syev_faults, add_dropped_terms, add_overflowing_ld, add_mixed_up_ld})
    add(all);
  return all;
}

const bool registered = add_known_issues(issues);

}  // namespace
}  // namespace assay
