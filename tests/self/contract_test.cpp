// What an implementation declares, and what the verdict says of the cases that it never met.
#include <gmock/gmock.h>

#include "common/text.hpp"
#include "ctest/report/rank.hpp"
#include "ctest/report/summary.hpp"
#include "fixtures/cases/contract_shapes.hpp"
#include "fixtures/suite/suite.hpp"
#include "tests/self/spoil.hpp"

namespace assay::self {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Matmul = MatmulArgs<float>;

template <class Args>
std::vector<std::string> failures_under(const Contract& contract, const char* name, const Shape& shape,
                                        const std::function<void(const Args&)>& kernel) {
  const Implementation own = make_implementation<Args>(
      "own", Memory::host, [&](const Args& args, Context&) { return std::bind_front(kernel, args); },
      contract);
  const std::unique_ptr<Device> cpu = open_cpu();
  return failed(Runner(*cpu, 1).run(case_of(name, own, shape), {exact_sampling(3)}));
}

void add_row_major_product(const Matmul& args) {
  for (Index i = 0; i < args.c.rows; ++i) {
    for (Index j = 0; j < args.c.cols; ++j) {
      for (Index k = 0; k < args.a.cols; ++k)
        args.c.data[i * args.c.ld + j] += args.a.data[i * args.a.ld + k] * args.b.data[k * args.b.ld + j];
    }
  }
}

TEST(Contracts, ARowMajorKernelThatAddsToItsOutputPassesOnlyIfItSaysSo) {
  for (const Layout layout : {Layout::packed, Layout::padded, Layout::offset, Layout::spacious}) {
    const Shape shape{.m = 9, .n = 5, .k = 7, .layout = layout};
    EXPECT_THAT(failures_under<Matmul>({.row_major = true, .zeroed_output = true}, "matmul", shape,
                                       add_row_major_product),
                IsEmpty());
    EXPECT_THAT(failures_under<Matmul>({.row_major = true}, "matmul", shape, add_row_major_product),
                ElementsAre("finite"));
  }
  EXPECT_THAT(failures_under<Matmul>({.zeroed_output = true}, "matmul", {6, 6, 6}, add_row_major_product),
              Contains("element"));
}

TEST(Contracts, RowMajorKeepsTheTriangleThePointersAndTheGuards) {
  using Potrf = PotrfArgs<float>;
  // The lower triangle by rows is the upper one by columns.
  const auto factor = [](const Potrf& args) {
    for (Index i = 0; i < args.a.count; ++i) {
      const Matrix<float> u = args.a[i];
      for (Index col = 0; col < u.cols; ++col) {
        for (Index row = 0; row <= col; ++row) {
          for (Index k = 0; k < row; ++k) u(row, col) -= u(k, row) * u(k, col);
          u(row, col) = row == col ? std::sqrt(u(row, col)) : u(row, col) / u(row, row);
        }
      }
      args.info[i] = 0;
    }
  };
  const Shape shape{.n = 6, .batch = 5, .layout = Layout::scattered};
  EXPECT_THAT(failures_under<Potrf>({.row_major = true}, "potrf", shape, factor), IsEmpty());
  EXPECT_THAT(failures_under<Potrf>({.row_major = true}, "potrf", shape,
                                    [&](const Potrf& args) {
                                      factor(args);
                                      args.a[0].data[1] = 0;
                                    }),
              ElementsAre("unreferenced"));
}

TEST(Contracts, ShapesAreRoundedToTheTileAndTheOthersRunThemToo) {
  const Contract tile{.multiples = {128, 64, 16}};
  add_implementation({"tiled", Memory::host, "made", "s", {}, tile});
  add_implementation({"other", Memory::host, "made", "s", {}});
  const auto shapes = [](Tier) {
    return Shapes{
        {.m = 130, .n = 5, .k = 17, .layout = Layout::padded}, {128, 64, 16}, {100, 60, 1}, {1, 1, 9000000}};
  };
  Routine routine = shaped_routine("Made", {.dimensions = "mnk"}, shapes, {{case_formats<float>, {}}}, false);
  routine.name = "made";
  routine.outline = [](const Point&) { return Outline{}; };
  const auto names = [&](const Selection& selection) {
    std::vector<std::string> found;
    for (const Case& one : cases_of(routine, selection, Memory::host)) {
      if (one.point.inputs != junk) found.push_back(one.name());
    }
    return found;
  };
  EXPECT_THAT(names({}), testing::UnorderedElementsAre(
                             "other_s_m130_n5_k17_padded", "other_s_m128_n64_k16", "other_s_m100_n60_k1",
                             "other_s_m1_n1_k9000000", "other_s_m256_n64_k32_padded",
                             "tiled_s_m256_n64_k32_padded", "tiled_s_m128_n64_k16"));
  EXPECT_THAT(names({.sizes = {{100}}}), Contains("tiled_s_m100_n100_k100"));
  EXPECT_THAT([&] { failures_under<Matmul>(tile, "matmul", {100, 100, 100}, add_row_major_product); },
              testing::ThrowsMessage<Unsupported>(HasSubstr("only multiples of 128 x 64 x 16")));
}

report::CaseResult recorded_case(const std::string& implementation, const std::string& more,
                                 report::Status status = report::Status::passed) {
  report::CaseResult result{"Matmul", implementation + more, status};
  const std::string words = "routine=matmul own=1 implementation=" + implementation + " " + more;
  for (const std::string& word : split(words, " "))
    result.properties.add(word.substr(0, word.find('=')),
                          replace_all(word.substr(word.find('=') + 1), ",", " "));
  return result;
}

TEST(Contracts, TheVerdictSaysWhatAnImplementationNeverMet) {
  constexpr report::Status skipped = report::Status::skipped;
  const report::Summary summary =
      report::summarise({{"gpu0",
                          {},
                          {recorded_case("mine", "precision=s sizes=m=8,n=8"),
                           recorded_case("mine", "precision=s sizes=m=9,n=9", skipped),
                           recorded_case("mine", "precision=s sizes=m=9,n=3 layout=padded", skipped),
                           recorded_case("mine", "precision=d sizes=m=8,n=8 inputs=tiny", skipped),
                           recorded_case("whole", "m=1"), recorded_case("bound", "contract=row-major")}}});
  EXPECT_THAT(summary.verdict.remarks,
              ElementsAre("'bound' ran 1 of its 1 cases of matmul (100%) under its contract (row-major).",
                          "'mine' ran 1 of its 4 cases of matmul (25%), and never met: inputs tiny; layout "
                          "padded; precision d; shape rectangular."));
}

TEST(Contracts, HostPassesOnEveryCaseThatAContractDerives) {
  const std::unique_ptr<Device> cpu = open_cpu();
  const std::vector<std::pair<std::string, Index>> small{{"m", 20}, {"n", 12}, {"batch", 2}};
  for (const auto& [name, scalars] :
       std::vector<std::pair<const char*, FixedScalars>>{{"gemm", {{"alpha", 1}, {"beta", 0}}},
                                                         {"trsm", {{"alpha", -1}}},
                                                         {"gemmex", {{"beta", 1}, {"scale_a", 1}}}}) {
    const Routine& routine = find_routine(name);
    const Contract contract{.scalars = scalars, .largest = small, .contiguous = true};
    for (const Point& point : adapted_to(contract, routine.select({}), routine, {})) {
      const TypedRoutine& typed = routine.typed.at(2);
      const bool is_known_issue = routine.name == "trsm" && point.inputs.tag == "subnormal";
      const bool is_large = !point.only.empty() || point.sizes.back() > 2000;
      if (is_known_issue || is_large || point.needs_gpu() || (typed.takes && !typed.takes(point))) continue;
      const Case one{&routine, &typed, routine.implementations(typed).front(), point};
      EXPECT_TRUE(fits(point, routine.domain, contract)) << one.name();
      EXPECT_EQ(describe(Runner(*cpu, 1).run(one, {exact_sampling(1)}).verdict.failures), "") << one.name();
    }
  }
}

TEST(Contracts, EmptyCasesAloneAreNoPass) {
  const report::Summary summary = report::summarise(
      {{"gpu0",
        {},
        {recorded_case("mine", "m=0 empty=1"), recorded_case("mine", "m=9", report::Status::skipped)}}});
  EXPECT_FALSE(summary.passed());
  EXPECT_THAT(summary.text(), HasSubstr("skipped every case on gpu0 that is not empty"));
}

TEST(Contracts, AZeroedOutputIncludesInfo) {
  const auto factor = [](const PotrfArgs<float>& args) { args.a[0](0, 0) = std::sqrt(args.a[0](0, 0)); };
  EXPECT_THAT(failures_under<PotrfArgs<float>>({.zeroed_output = true}, "potrf", {.n = 1}, factor),
              IsEmpty());
}

TEST(Ranks, ImplementationsAreOrderedAndThoseWithinTheNoiseShareAPlace) {
  const auto timed = [](const char* name, const std::string& time) {
    return recorded_case(name, "sizes=n=8 samples=25 time_stddev_us=2 time_min_us=1 time_us=" + time);
  };
  const std::vector<report::DeviceResults> devices{
      {"gpu0",
       {},
       {timed("slow", "200"), recorded_case("wrong", "sizes=n=8", report::Status::failed),
        timed("near", "101"), timed("best", "100")}}};
  EXPECT_THAT(report::rank_tables(report::Fleet(devices)),
              testing::ContainsRegex("best[` ]+\\| 1 \\| 100 \\| 1 \\| 1.000 \\|\n.*near[` ]+\\| 1 \\| 101 "
                                     ".*slow[` ]+\\| 3 \\| 200 \\| 1 \\| 2.000 .*wrong[` ]+\\| failed"));
  const std::vector<report::DeviceResults> once{{"gpu0", {}, {recorded_case("lone", "time_us=5 samples=1")}}};
  EXPECT_THAT(report::rank_tables(report::Fleet(once)), HasSubstr("| 5 | unknown |"));
  EXPECT_THROW(report::rank_tables(report::Fleet()), std::runtime_error);
}

}  // namespace
}  // namespace assay::self
