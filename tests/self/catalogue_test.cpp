// The catalogue of wrong implementations. Each runs against every routine and precision that it applies to,
// and must fail the check that is meant for it. docs/judging.md shows the table.
#include <gmock/gmock.h>

#include <bit>
#include <map>
#include <set>

#include "common/text.hpp"
#include "tests/self/scene.hpp"
#include "tests/self/shell.hpp"

namespace assay::self {
namespace {

using testing::Contains;
using testing::IsEmpty;
using Act = std::function<void(const Scene&)>;
using Value = Cells::Value;

constexpr const char* with_info = "potrf trtri potri poti posv";
constexpr const char* with_triangle_written = "syrk potrf lauum trtri potri poti posv";
constexpr const char* batched =
    "gemm syrk trmm trsm potrf lauum trtri potri poti potrs posv geqrf tsqrt geqp2 gesvj ara";

struct Fault {
  std::string name;
  /// The check, and then the routines that it is expected of; a check alone serves all others.
  std::vector<std::string> checks;
  Act act;
  std::string routines{};  ///< all if empty
  std::string precisions = "sdcz";
  Inputs inputs{};
};

bool names(const std::string& list, const std::string& routine) {
  return std::ranges::count(split(list, " "), routine) > 0;
}

std::string expected_check(const Fault& fault, const std::string& routine) {
  for (const std::string& line : fault.checks) {
    if (names(line, routine)) return split(line, " ").front();
  }
  // These have one check for any wrong value.
  const std::map<std::string, std::string> single{{"add", "exact"}, {"pow", "ulps"}, {"fft2", "bin"}};
  const std::string& check = fault.checks.front();
  return single.contains(routine) && (check == "element" || check == "finite") ? single.at(routine) : check;
}

Case case_for(const Routine& routine, const TypedRoutine& typed, const Shape& shape) {
  return {&routine, &typed, implementations_of(typed.arguments).front(), shape};
}

Shape small_shape(const Routine& routine, Inputs inputs) {
  Shape shape = sized(routine.signature, {24}, 4);
  if (!names("pow fft2", routine.name)) shape.layout = Layout::padded;
  if (names("gemm trmm trsm", routine.name)) shape.variant.op = Op::adjoint;
  if (names("geqp2 gesvj ara", routine.name)) shape.inputs = {"well"};
  if (routine.name == "pow") shape.inputs = {"twoexp"};
  if (!inputs.tag.empty()) shape.inputs = inputs;
  return shape;
}

Act after_right(const Act& spoil) {
  return [spoil](const Scene& scene) {
    scene.right();
    spoil(scene);
  };
}

/// The launch sees inputs that `change` has changed, and the judge finds them as they were.
Act with_inputs(const std::function<void(const Cells&)>& change) {
  return [change](const Scene& scene) {
    std::vector<std::pair<Cells, std::vector<std::byte>>> kept;
    for (const Cells& x : scene.sources()) {
      if (x.spec().role == Role::input) kept.emplace_back(x, x.save());
      change(x);
    }
    scene.right();
    for (const auto& [x, bytes] : kept) x.restore(bytes);
  };
}

/// Puts an element of median size in the first matrix off by 0.1% in single precision, or 1e-10 in double.
void nudge(const Cells& x, Region region) {
  std::vector<std::pair<Index, Index>> places;
  for (Index col = 0; col < x.spec().cols; ++col) {
    for (Index row = 0; row < x.spec().rows; ++row) {
      if (region.contains(row, col)) places.emplace_back(row, col);
    }
  }
  const auto size = [&](std::pair<Index, Index> at) { return std::abs(x.get(0, at.first, at.second)); };
  // Zeros do not count, even with rounding noise in them: ara's B can be triangular.
  const double negligible = 1e-5 * size(std::ranges::max(places, {}, size));
  std::erase_if(places, [&](auto at) { return size(at) < negligible; });
  const auto middle = places.begin() + std::ssize(places) / 2;
  std::ranges::nth_element(places, middle, {}, size);
  const double factor = x.spec().real_bytes == sizeof(float) ? 1.001 : 1 + 1e-10;
  x.set(0, middle->first, middle->second, x.get(0, middle->first, middle->second) * factor);
}

Value to_tf32(Value x) {
  const auto round = [](double part) {
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(static_cast<float>(part)) + 0x1000) & ~0x1fffU);
  };
  return {round(x.real()), round(x.imag())};
}

Value to_single(Value x) {
  const volatile auto re = static_cast<float>(x.real());  // GCC 12's vectoriser drops the rounding
  const volatile auto im = static_cast<float>(x.imag());
  return {re, im};
}

/// Copies the lower triangle over the upper one, or the upper over the lower.
void mirror(const Cells& x, Uplo from) {
  if (!x.spec().region.triangle) return;
  for (Index col = 0; col < x.spec().cols; ++col) {
    for (Index row = col + 1; row < x.spec().rows; ++row) {
      const auto [i, j] = from == Uplo::lower ? std::pair(row, col) : std::pair(col, row);
      x.set(0, j, i, x.get(0, i, j));
    }
  }
}

void skip_last_matrix(const Scene& scene) {
  const Index last = scene.shape.batch - 1;
  std::vector<std::vector<std::byte>> kept;
  kept.reserve(scene.operands.size());
  for (const Cells& x : scene.operands) kept.push_back(x.save(last));
  scene.right();
  for (std::size_t id = 0; id < kept.size(); ++id) scene.operands[id].restore(kept[id], last);
}

void swap_two_matrices(const Scene& scene) {
  for (const Cells& x : scene.results()) {
    const std::vector<std::byte> first = x.save(1);
    x.restore(x.save(2), 1);
    x.restore(first, 2);
  }
}

void add_zero_times_old_c(const Scene& scene) {
  const Value old = scene["C"].get(0, 5, 3);
  scene.right();
  scene["C"].set(0, 5, 3, scene["C"].get(0, 5, 3) + 0.0 * old);
}

/// After the right launch, changes the first element of the second matrix (or the only one) of each operand
/// named.
Act changing(const std::string& operands, const std::function<Value(Value)>& change) {
  return after_right([=](const Scene& scene) {
    for (const Cells& x : scene.operands) {
      const Index matrix = std::min<Index>(1, x.spec().count - 1);
      if (names(operands, x.spec().name)) x.set(matrix, 0, 0, change(x.get(matrix, 0, 0)));
    }
  });
}

Act as_other_shape(const std::function<void(Shape&)>& change) {
  return [change](const Scene& scene) {
    Shape other = scene.shape;
    change(other);
    scene.run_as(other);
  };
}

std::vector<Fault> catalogue() {
  const std::vector<std::string> untouched{"element", "finite matmul geqrf gesvj", "rank geqp2 ara"};
  const auto first = [](const Scene& scene) { return scene.results().front(); };
  return {
      {"Does nothing", untouched, [](const Scene&) {}},
      {"Is right only on the first call", untouched,
       [](const Scene& scene) {
         if (scene.call == 0) scene.right();
       }},
      {"Skips the last matrix", untouched, skip_last_matrix, batched},
      {"Swaps two matrices", {"element", "padding tsqrt ara"}, after_right(swap_two_matrices), batched},
      {"Leaves one NaN", {"finite"}, after_right([=](const Scene& scene) {
         first(scene).set(0, 0, 0, NAN);
       })},
      {"Skips a pair of steps", {"ulps"}, as_other_shape([](Shape& shape) { shape.k -= 2; }), "pow"},
      {"Loses a conjugate",
       {"element"},
       with_inputs([](const Cells& x) {
         if (x.spec().name != "B" && x.spec().name != "C") x.apply([](Value v) { return std::conj(v); });
       }),
       "",
       "cz"},
      {"Ignores the leading dimension",
       {"padding", "convergence gesvj", "tolerance ara"},
       as_other_shape([](Shape& shape) { shape.layout = Layout::packed; }),
       std::string(batched) + " matmul add"},
      {"Reads the wrong triangle",
       {"finite"},
       with_inputs([](const Cells& x) { mirror(x, Uplo::upper); }),
       std::string(with_triangle_written) + " trmm trsm potrs"},
      {"Writes the wrong triangle",
       {"unreferenced"},
       after_right([=](const Scene& scene) { mirror(first(scene), Uplo::lower); }),
       with_triangle_written},
      {"Writes just before the buffer", {"guard"}, after_right([=](const Scene& scene) {
         first(scene).set(0, -1, 0, 1);
       })},
      {"Writes just after the buffer", {"guard"}, after_right([=](const Scene& scene) {
         first(scene).set(scene.shape.batch, 0, 0, 1);
       })},
      {"Changes an input",
       {"input"},
       after_right([](const Scene& scene) { scene.operands.front().set(0, 0, 0, 7); }),
       "matmul add fft2 pow gemm syrk trmm trsm potrs tsqrt gesvj ara"},
      {"Reads C when beta is 0", {"finite"}, add_zero_times_old_c, "gemm syrk matmul add", "sdcz", {"beta0"}},
      {"Rounds its inputs as TF32 does",
       {"element"},
       with_inputs([](const Cells& x) { x.apply(to_tf32); }),
       "",
       "sc"},
      {"Computes double in single",
       {"element"},
       after_right([](const Scene& scene) {
         for (const Cells& x : scene.results()) x.apply(to_single);
       }),
       "",
       "dz"},
      {"Relies on a clean workspace", {"finite"}, after_right([=](const Scene& scene) {
         first(scene).set(0, 0, 0, first(scene).get(0, 0, 0) + *scene.workspace);
       })},
      {"Sets `info` for a good matrix",
       {"info", "convergence gesvj"},
       changing("info", [](Value) { return 1; }),
       std::string(with_info) + " gesvj"},
      {"Misses a bad pivot",
       {"bad_pivot"},
       after_right([](const Scene& scene) { scene["info"].set(0, 0, 0, 0); }),
       with_info,
       "sdcz",
       {"zeropivot"}},
      {"Counts a bad pivot from 0",
       {"bad_pivot"},
       after_right([](const Scene& scene) { scene["info"].set(2, 0, 0, scene["info"].get(2, 0, 0) - 1.0); }),
       with_info,
       "sdcz",
       {"zeropivot"}},
      {"Hides that it did not converge",
       {"divergence"},
       after_right([](const Scene& scene) { scene["info"].set(2, 0, 0, 0); }),
       "gesvj",
       "sd",
       {"nan"}},
      {"Gives a wrong pivot",
       {"pivots"},
       changing("pivots", [](Value pivot) { return pivot + 1.0; }),
       "geqp2"},
      {"Gives too low a rank",
       {"tolerance"},
       changing("ranks", [](Value rank) { return rank - 1.0; }),
       "geqp2 ara"},
      {"Gives too high a rank",
       {"rank"},
       changing("ranks", [](Value rank) { return rank + 1.0; }),
       "geqp2 ara"},
      {"Gives a Q that is not orthogonal",
       {"orthogonality"},
       changing("tau U Q", [](Value x) { return x + 0.01; }),
       "geqrf geqp2 gesvj ara"}};
}

template <class Visit>
void for_each_routine_and_precision(const Visit& visit) {
  for (const Routine* routine : all_routines()) {
    for (const TypedRoutine& typed : routine->typed) visit(*routine, typed);
  }
}

TEST(Catalogue, TheRightLaunchPassesInTheSameHarness) {
  for_each_routine_and_precision([](const Routine& routine, const TypedRoutine& typed) {
    const Case test_case = case_for(routine, typed, small_shape(routine, {}));
    EXPECT_THAT(
        failed_checks(test_case, with_inputs([](const Cells& x) { x.apply([](Value v) { return v; }); })),
        IsEmpty())
        << test_case.full_name();
  });
}

TEST(Catalogue, EachFaultFailsItsCheck) {
  for (const Fault& fault : catalogue()) {
    std::set<std::string> tried;
    for_each_routine_and_precision([&](const Routine& routine, const TypedRoutine& typed) {
      if (!fault.routines.empty() && !names(fault.routines, routine.name)) return;
      if (fault.precisions.find(static_cast<char>(typed.precision)) == std::string::npos) return;
      const Case test_case = case_for(routine, typed, small_shape(routine, fault.inputs));
      EXPECT_THAT(failed_checks(test_case, fault.act), Contains(expected_check(fault, routine.name)))
          << fault.name << ": " << test_case.full_name();
      tried.insert(routine.name);
    });
    EXPECT_GE(tried.size(), std::max<std::size_t>(1, split(fault.routines, " ").size())) << fault.name;
  }
}

/// The tier's largest shape of condition 2, with one matrix.
Shape largest_shape(const Routine& routine, Tier tier) {
  Shapes shapes = routine.shapes(tier);
  std::erase_if(shapes, [&](const Shape& shape) { return shape.inputs != small_shape(routine, {}).inputs; });
  Shape largest = std::ranges::max(shapes, {}, [](const Shape& s) {
    return std::max<Index>(1, s.m) * std::max<Index>(1, s.n) * std::max<Index>(1, s.k) *
           std::max<Index>(1, std::min(s.m, s.n));
  });
  largest.batch = 1;
  return largest;
}

void expect_a_nudge_of_any_output_to_fail(const Case& test_case) {
  const std::string& routine = test_case.routine->name;
  for (std::size_t output = 0, outputs = 1; output < outputs; ++output) {
    const auto spoil = [&](const Scene& scene) {
      outputs = scene.results().size();
      const Cells x = scene.results().at(output);
      nudge(x, routine == "tsqrt" ? Region{Uplo::upper} : x.spec().region);
    };
    EXPECT_THAT(failed_checks(test_case, after_right(spoil)),
                Contains(expected_check({"", {"element"}, {}}, routine)))
        << test_case.full_name() << ", output " << output;
  }
}

TEST(Catalogue, OneElementSlightlyOffFails) {
  for_each_routine_and_precision([](const Routine& routine, const TypedRoutine& typed) {
    expect_a_nudge_of_any_output_to_fail(case_for(routine, typed, small_shape(routine, {})));
  });
}

// A suite of its own, because it takes minutes under a sanitizer.
TEST(Largest, OneElementSlightlyOffFailsAtTheLargestSizes) {
  for_each_routine_and_precision([](const Routine& routine, const TypedRoutine& typed) {
    expect_a_nudge_of_any_output_to_fail(case_for(routine, typed, largest_shape(routine, Tier::quick)));
    if (routine.signature.batched)
      expect_a_nudge_of_any_output_to_fail(case_for(routine, typed, largest_shape(routine, Tier::full)));
  });
}

TEST(Catalogue, TheManualListsEveryFault) {
  const std::string manual = Scratch().run(R"(cat "$SOURCE/docs/judging.md")").output;
  for (const Fault& fault : catalogue())
    EXPECT_NE(manual.find("| " + fault.name + " |"), std::string::npos) << fault.name;
}

}  // namespace
}  // namespace assay::self
