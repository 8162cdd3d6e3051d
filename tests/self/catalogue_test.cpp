// Every wrong implementation of catalogue.cpp, and one element that is slightly off, must fail in every
// routine and precision: when the result is judged as a CPU's, and when it is judged as a GPU's.
#include "tests/self/catalogue.hpp"

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <set>

#include "common/text.hpp"
#include "fixtures/suite/suite.hpp"
#include "reference/product.hpp"
#include "tests/self/scratch.hpp"
#include "tests/support/batched.hpp"

namespace assay::self {
namespace {

using testing::Contains;
using testing::IsEmpty;

constexpr std::array both_routes{ReferenceRoute::independent, ReferenceRoute::fastest};

std::string describe_run(const Case& test_case, ReferenceRoute route) {
  return test_case.full_name() +
         (route == ReferenceRoute::fastest ? ", judged as a GPU's" : ", judged as a CPU's");
}

/// Only here do the routes differ in their arithmetic, so only here are larger sizes worth judging by both.
bool in_double(const Subject& subject) { return subject.precision() == "d" || subject.precision() == "z"; }

/// Calls `visit(subject, order, route)`. The fastest route takes further shortcuts from order 48 on.
template <class Visit>
void for_each_small_run(const Routine& routine, const Visit& visit) {
  for (const TypedRoutine& typed : routine.typed) {
    if (typed.formats.output == "i32") continue;  // the faults here spoil results that are floating
    const Subject subject(routine, typed);
    for (const ReferenceRoute route : both_routes) visit(subject, 24, route);
    if (in_double(subject)) visit(subject, 48, ReferenceRoute::fastest);
  }
}

/// Returns the names of the faults that applied.
std::set<std::string> expect_each_fault_to_fail(const Routine& routine) {
  std::set<std::string> applied;
  for_each_small_run(routine, [&](const Subject& subject, Index order, ReferenceRoute route) {
    for (const Fault& fault : catalogue()) {
      if (!fault.applies(subject)) continue;
      const Case test_case = subject.small_case(order, fault.inputs);
      EXPECT_THAT(failed_checks(test_case, route, fault.act, fault.pace),
                  Contains(fault.expected_check(subject)))
          << fault.name << ": " << describe_run(test_case, route);
      applied.insert(fault.name);
    }
  });
  return applied;
}

/// Puts an element of median size in the first matrix off by 0.1% in single precision, or 1e-10 in double.
void nudge(const Cells& x, Region region) {
  std::vector<std::pair<Index, Index>> places;
  for (Index col = 0; col < x.cols(); ++col) {
    for (Index row = 0; row < x.rows(); ++row) {
      if (region.contains(row, col)) places.emplace_back(row, col);
    }
  }
  const auto size = [&](std::pair<Index, Index> at) { return std::abs(x.get(0, at.first, at.second)); };
  // Zeros do not count, even with rounding noise in them: ara's B can be triangular.
  const double negligible = 1e-5 * size(std::ranges::max(places, {}, size));
  std::erase_if(places, [&](auto at) { return size(at) < negligible; });
  const auto middle = places.begin() + std::ssize(places) / 2;
  std::ranges::nth_element(places, middle, {}, size);
  const double factor = x.spec().format.bits == 32 ? 1.001 : 1 + 1e-10;
  x.set(0, middle->first, middle->second, x.get(0, middle->first, middle->second) * factor);
}

void expect_a_nudge_of_any_output_to_fail(const Subject& subject, const Case& test_case,
                                          ReferenceRoute route) {
  for (std::size_t output = 0, outputs = 1; output < outputs; ++output) {
    const auto spoil = [&](const Scene& scene) {
      outputs = scene.results().size();
      const Cells x = scene.results().at(output);
      // tsqrt may leave anything below R.
      nudge(x, subject.routine().name == "tsqrt" ? Region{Uplo::upper} : x.spec().region);
    };
    EXPECT_THAT(failed_checks(test_case, route, after_right(spoil)),
                Contains(subject.own_name_for("element")))
        << describe_run(test_case, route) << ", output " << output;
  }
}

class Catalogue : public testing::TestWithParam<const Routine*> {};

TEST_P(Catalogue, TheRightLaunchPassesAndEachFaultFailsItsCheck) {
  const Act rewrite = with_inputs([](const Scene& scene) {
    for (const Cells& x : scene.sources()) x.apply(std::identity());
  });
  for_each_small_run(*GetParam(), [&](const Subject& subject, Index order, ReferenceRoute route) {
    const Case test_case = subject.small_case(order);
    EXPECT_THAT(failed_checks(test_case, route, rewrite), IsEmpty()) << describe_run(test_case, route);
  });
  EXPECT_THAT(expect_each_fault_to_fail(*GetParam()), Contains("Does nothing"));
}

TEST_P(Catalogue, AKeptResultFailsInABatchOfOneToo) {
  const Subject subject(*GetParam(), GetParam()->typed.front());
  Case alone = subject.small_case(24);
  alone.point.batch = 1;
  for (const Fault& fault : catalogue()) {
    if (!fault.name.starts_with("Keeps its") && !fault.pace.starts_in_prepare) continue;
    EXPECT_THAT(failed_checks(alone, ReferenceRoute::fastest, fault.act, fault.pace),
                Contains(fault.expected_check(subject)))
        << fault.name;
  }
}

// In mixed precision only exact inputs can show so small an error; gemmex_test.cpp has those.
TEST_P(Catalogue, OneElementSlightlyOffFails) {
  if (!GetParam()->typed.front().formats.output.empty()) GTEST_SKIP() << "it is in mixed precision";
  for_each_small_run(*GetParam(), [](const Subject& subject, Index order, ReferenceRoute route) {
    const Case test_case = subject.small_case(order);
    expect_a_nudge_of_any_output_to_fail(subject, test_case, route);
    // The catalogue knows some integer outputs by name. This holds for any other too.
    for (const OperandSpec& x : subject.operands()) {
      if (x.holds_reals() || x.role == Role::input) continue;
      const auto add_one = [&](const Scene& scene) {
        scene[x.name].set(0, 0, 0, scene[x.name].get(0, 0, 0) + 1.0);
      };
      EXPECT_THAT(failed_checks(test_case, route, after_right(add_one)), testing::Not(IsEmpty()))
          << describe_run(test_case, route) << ", output " << x.name;
    }
  });
}

// A suite of its own, because it takes minutes under a sanitizer.
class Largest : public Catalogue {};

TEST_P(Largest, OneElementSlightlyOffFails) {
  const Routine& routine = *GetParam();
  if (!routine.typed.front().formats.output.empty()) GTEST_SKIP() << "it is in mixed precision";
  for (const TypedRoutine& typed : routine.typed) {
    const Subject subject(routine, typed);
    for (const ReferenceRoute route : both_routes) {
      if (route == ReferenceRoute::independent && !in_double(subject)) continue;
      expect_a_nudge_of_any_output_to_fail(subject, subject.largest_case(Tier::quick), route);
      if (routine.domain.is_batched())
        expect_a_nudge_of_any_output_to_fail(subject, subject.largest_case(Tier::full), route);
    }
  }
}

std::string routine_name(const testing::TestParamInfo<const Routine*>& test) { return test.param->name; }

INSTANTIATE_TEST_SUITE_P(, Catalogue, testing::ValuesIn(all_routines()), routine_name);
INSTANTIATE_TEST_SUITE_P(, Largest, testing::ValuesIn(all_routines()), routine_name);

/// A routine of which the catalogue has never heard: C = A A for upper triangular matrices.
struct Square {
  struct Args {
    Batch<const double> a;
    Batch<double> c;
  };

  static constexpr Signature signature{.dimensions = "n", .batched = true};
  static inline std::atomic<bool> judged_as_cpu = false;
  static inline std::atomic<bool> judged_as_gpu = false;

  static Shapes shapes(Tier tier) { return batched_shapes(tier, {.signature = signature}); }

  static void define(Problem& problem) {
    const Extent extent{problem.size("n"), problem.size("n"), {Uplo::upper}};
    const auto a = problem.input("A", extent, zero_mean_entries<double>(problem.random("A")));
    const auto c = problem.output<double>("C", extent);
    problem.arguments = [=](const Placed& placed) { return Args{placed.batch(a), placed.batch(c)}; };
    problem.judge = [=](const Result& result, Judgement& judgement) {
      (judgement.route == ReferenceRoute::fastest ? judged_as_gpu : judged_as_cpu) = true;
      const auto factor = reference::triangular(result.before(a), Uplo::upper, Diag::non_unit, Op::none);
      reference::check_product<double>({.a = factor, .b = factor}, result.after(c), extent.region, judgement);
    };
  }

  static void run(const Args& args) {
    for (Index i = 0; i < args.a.count; ++i) {
      const Matrix<const double> a = args.a[i];
      for (Index col = 0; col < a.cols; ++col) {
        for (Index row = 0; row <= col; ++row) {
          double sum = 0;
          for (Index k = row; k <= col; ++k) sum += a(row, k) * a(k, col);
          args.c[i](row, col) = sum;
        }
      }
    }
  }
};

TEST(CatalogueReach, ANewRoutineMeetsEveryFaultThatItCanHaveByBothRoutes) {
  add_implementation(make_implementation<Square::Args>(
      "host", Memory::host,
      [](const Square::Args& args, Context&) { return std::bind_front(Square::run, args); }));
  Routine square = shaped_routine("Square", Square::signature, Square::shapes,
                                  {{case_formats<double>, Square::define, typeid(Square::Args)}}, false);
  square.name = "square";
  const Case right = Subject(square, square.typed[0]).small_case(24);
  EXPECT_THAT(failed_checks(right, ReferenceRoute::independent, [](const Scene& scene) { scene.right(); }),
              IsEmpty());
  EXPECT_FALSE(Square::judged_as_gpu);

  EXPECT_THAT(expect_each_fault_to_fail(square),
              testing::UnorderedElementsAre(
                  "Does nothing", "Is right only on the first call", "Keeps its first result",
                  "Computes its result in `prepare`", "Is wrong in one launch of many",
                  "Skips the last matrix", "Swaps two matrices", "Leaves one NaN",
                  "Ignores the leading dimension", "Reads the wrong triangle", "Writes the wrong triangle",
                  "Writes just before the buffer", "Writes just after the buffer", "Changes an input",
                  "Reads C when beta is 0", "Computes double in single", "Relies on a clean workspace"));
  EXPECT_TRUE(Square::judged_as_cpu && Square::judged_as_gpu);
}

// A fault that knows an operand or an input by name would stop applying, unseen, if that were renamed.
TEST(CatalogueReach, NoFaultLosesTheRoutinesThatItWasWrittenFor) {
  const std::string cholesky = "potrf trtri potri poti posv";
  const std::map<std::string, std::string> at_least{
      {"Skips a pair of steps", "pow"},
      {"Ignores the leading dimension", cholesky + " gemm syrk trmm trsm lauum potrs geqrf tsqrt geqp2 gesvj "
                                                   "ara matmul add getrf getrs getri syev orgqr fft"},
      {"Reads the wrong triangle", cholesky + " syrk lauum trmm trsm potrs syev"},
      {"Writes the wrong triangle", cholesky + " syrk lauum"},
      {"Changes an input",
       "matmul add fft2 pow gemm syrk trmm trsm potrs tsqrt gesvj ara getrs getri syev orgqr fft"},
      {"Reads C when beta is 0", "gemm syrk matmul add"},
      {"Sets `info` for a good matrix", cholesky + " gesvj getrf getri syev"},
      {"Misses a bad pivot", cholesky + " getrf getri"},
      {"Counts a bad pivot from 0", cholesky + " getrf getri"},
      {"Hides that it did not converge", "gesvj syev"},
      {"Gives a wrong pivot", "geqp2 getrf"},
      {"Gives too low a rank", "geqp2 ara"},
      {"Gives too high a rank", "geqp2 ara"},
      {"Gives a Q that is not orthogonal", "geqrf geqp2 gesvj ara syev"}};
  std::map<std::string, std::set<std::string>> reached;
  for (const Routine* routine : all_routines()) {
    for (const TypedRoutine& typed : routine->typed) {
      const Subject subject(*routine, typed);
      for (const Fault& fault : catalogue()) {
        if (fault.applies(subject)) reached[fault.name].insert(routine->name);
      }
    }
  }
  EXPECT_EQ(reached.size(), catalogue().size());
  for (const auto& [fault, routines] : at_least)
    EXPECT_THAT(reached[fault], testing::IsSupersetOf(split(routines, " "))) << fault;
}

TEST(CatalogueReach, TheManualListsEveryFault) {
  const std::string manual = text_of_file(ASSAY_SOURCE_DIR "/docs/judging.md");
  for (const Fault& fault : catalogue())
    EXPECT_NE(manual.find("| " + fault.name + " |"), std::string::npos) << fault.name;
}

}  // namespace
}  // namespace assay::self
