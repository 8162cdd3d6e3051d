// The mistakes of a product in mixed precision, in every format and at the largest k of the tiers.
#include <gmock/gmock.h>

#include <bit>
#include <numeric>
#include <set>

#include "kernels/api/gemmex.hpp"
#include "tests/self/spoil.hpp"
#include "tests/support/mixed.hpp"

namespace assay::self {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A product as a kernel author might write it. Each member is one step, which a test replaces.
struct Steps {
  std::function<double(const NumberFormat&, double)> load = [](const NumberFormat&, double x) { return x; };
  std::function<double(std::span<const double>, std::span<const double>)> sum = [](auto a, auto b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  std::function<double(const NumberFormat&, double)> store = load;
  bool applies_scales = true;

  void run(const CodedGemmex& args) const {
    const Index k = cols_of(args.op_a, args.a.first);
    const auto line = [&](const CodedMatrix<const std::byte>& x, bool down, Index place) {
      std::vector<double> values(k);
      for (Index i = 0; i < k; ++i) values[i] = load(x.format, down ? x.get(i, place) : x.get(place, i));
      return values;
    };
    const double alpha = args.alpha * (applies_scales ? args.scale_a * double{args.scale_b} : args.scale_a);
    const CodedMatrix<std::byte> d = args.d.first;
    std::vector<std::vector<double>> rows(d.rows);
    for (Index row = 0; row < d.rows; ++row) rows[row] = line(args.a.first, args.op_a != Op::none, row);
    for (Index col = 0; col < d.cols; ++col) {
      const std::vector<double> column = line(args.b.first, args.op_b == Op::none, col);
      for (Index row = 0; row < d.rows; ++row) {
        const double addend = args.beta != 0 ? args.beta * args.c.first.get(row, col) : 0;
        d.set(row, col, store(d.format, alpha * sum(rows[row], column) + addend));
      }
    }
  }
};

template <class... F>
CodedGemmex decoded_arguments(const std::any& args, Precisions<F...> /*formats*/) {
  std::optional<CodedGemmex> found;
  ((args.type() == typeid(GemmexArgs<F>) ? void(found = coded(std::any_cast<const GemmexArgs<F>&>(args)))
                                         : void()),
   ...);
  if (!found) throw std::logic_error("these are not gemmex's arguments");
  return *found;
}

class MixedFormats : public testing::TestWithParam<const TypedRoutine*> {
 protected:
  static const Routine& routine() { return find_routine("gemmex"); }
  static bool is_fp8() { return GetParam()->formats.input.starts_with('e'); }
  static bool is_floating() { return GetParam()->formats.input != "i8"; }

  /// The tiers' shape of this kind with the largest k, cut down to a few elements.
  static Shape deepest(Inputs inputs) {
    Shapes shapes = shapes_of(routine(), Tier::full);
    const Index k = std::ranges::max(shapes, {}, &Shape::k).k;
    std::erase_if(shapes, [&](const Shape& shape) { return shape.inputs != inputs || shape.k != k; });
    Shape shape = shapes.at(0);
    shape.m = 4;
    shape.n = 3;
    return shape;
  }

  static std::vector<std::string> failures(const Shape& shape, const Steps& steps, std::uint64_t seed = 1) {
    const Implementation own{"own", Memory::host, "", "", [&](const Arguments& args, Context&) -> Launch {
                               return [&steps, own_args = decoded_arguments(args.typed, mixed_precisions)] {
                                 steps.run(own_args);
                               };
                             }};
    const std::unique_ptr<Device> cpu = open_cpu();
    std::vector<std::string> checks;
    for (const Failure& failure :
         Runner(*cpu, seed)
             .run({&routine(), GetParam(), &own, point_of(shape, routine().domain)}, {.timed = false})
             .verdict.failures)
      checks.push_back(failure.check);
    return checks;
  }

  static const char* check_of_random_inputs() {
    return GetParam()->formats.output == "i32" ? "exact" : "element";
  }
};

TEST_P(MixedFormats, TheRightStepsPassAndAZeroResultFails) {
  const Steps zero{.sum = [](auto, auto) { return 0.0; }};
  for (const Inputs inputs : {Inputs{}, mixed::exact, mixed::rounded}) {
    EXPECT_THAT(failures(deepest(inputs), {}), IsEmpty()) << inputs.tag;
    EXPECT_THAT(failures(deepest(inputs), zero),
                ElementsAre(inputs.tag.empty() ? check_of_random_inputs() : "exact"));
  }
  for (const Tier tier : {Tier::quick, Tier::full, Tier::perf}) {
    std::set<std::pair<std::string_view, Index>> seen;
    for (Shape shape : shapes_of(routine(), tier)) {
      if (shape.k == 0 || shape.k > 8192 || !GetParam()->takes(point_of(shape, routine().domain)) ||
          !seen.emplace(shape.inputs.tag, shape.k).second)
        continue;
      shape.m = shape.n = shape.inputs == mixed::sparse ? 32 : 3;  // most of its results are 0
      shape.batch = 1;
      EXPECT_THAT(failures(shape, zero), testing::SizeIs(1)) << name_of(shape, routine());
    }
  }
}

TEST_P(MixedFormats, ADroppedTermFails) {
  for (const double place : {0.0, 0.6, 1.0}) {
    const Steps dropping{.sum = [=](std::span<const double> a, std::span<const double> b) {
      const auto term = static_cast<std::size_t>(place * static_cast<double>(a.size() - 1));
      return Steps().sum(a, b) - a[term] * b[term];
    }};
    EXPECT_THAT(failures(deepest(mixed::exact), dropping), ElementsAre("exact")) << place;
  }
}

TEST_P(MixedFormats, OneElementThatIsOffByOneUnitFails) {
  bool first = true;
  const Steps one_off{
      .sum = [&](auto a, auto b) { return Steps().sum(a, b) + (std::exchange(first, false) ? 1 : 0); }};
  EXPECT_THAT(failures(deepest(mixed::exact), one_off), ElementsAre("exact"));
}

// As on tensor cores: 16 products are added exactly, and then the accumulator is rounded.
TEST_P(MixedFormats, AccumulationIn16BitsFails) {
  const auto narrow_sum = [](NumberFormat format) {
    return Steps{.sum = [format](std::span<const double> a, std::span<const double> b) {
      double sum = 0;
      for (std::size_t i = 0; i < a.size(); ++i) {
        sum += a[i] * b[i];
        if (i % 16 == 15) sum = value_of(format, round_to(format, sum));
      }
      return sum;
    }};
  };
  if (!is_floating()) {
    EXPECT_THAT(failures(deepest({}), narrow_sum(format_of<std::int16_t>())),
                ElementsAre(check_of_random_inputs()));
    return;
  }
  for (const NumberFormat& format : {format_of<F16>(), format_of<Bf16>()})
    EXPECT_THAT(failures(deepest(mixed::rounded), narrow_sum(format)), ElementsAre("exact")) << format.name;
}

TEST_P(MixedFormats, TruncationToTheOutputFails) {
  if (GetParam()->formats.output.ends_with("32"))
    GTEST_SKIP() << "the output holds what the accumulator does";
  const Steps truncating{.store = [](const NumberFormat& format, double x) {
    const std::uint32_t bits = round_to(format, x);
    return value_of(format, std::abs(value_of(format, bits)) > std::abs(x) ? bits - 1 : bits);
  }};
  EXPECT_THAT(failures(deepest(mixed::rounded), truncating), ElementsAre("exact"));
  if (!is_fp8()) {
    EXPECT_THAT(failures({16, 16, 640}, truncating), ElementsAre("element"));
  }
}

TEST_P(MixedFormats, AWrongScaleFails) {
  const Steps scaling{.store = [](const NumberFormat&, double x) { return x * 1.01; }};
  EXPECT_THAT(failures(deepest(mixed::rounded), scaling), ElementsAre("exact"));
  if (!is_fp8()) return;
  EXPECT_THAT(failures(deepest(mixed::exact), {.applies_scales = false}), ElementsAre("exact"));
  EXPECT_THAT(failures(deepest({}), {.applies_scales = false}), ElementsAre("element"));
}

TEST_P(MixedFormats, FlushedSubnormalsFail) {
  if (!is_floating()) GTEST_SKIP() << "it has none";
  const auto flush = [](const NumberFormat& format, double x) {
    return std::abs(x) < std::ldexp(1.0, 1 - format.bias()) ? 0 : x;
  };
  Shape shape = deepest(mixed::subnormal_a);
  for (const Inputs inputs : {mixed::subnormal_a, mixed::subnormal_b, mixed::subnormal_d}) {
    shape.inputs = inputs;
    Steps flushing;
    (inputs == mixed::subnormal_d ? flushing.store : flushing.load) = flush;
    EXPECT_THAT(failures(shape, {}), IsEmpty()) << inputs.tag;
    EXPECT_THAT(failures(shape, flushing), ElementsAre("exact")) << inputs.tag;
  }
}

TEST_P(MixedFormats, InfinitiesNansAndTheTopOfTheRangeMustComeThrough) {
  if (!is_floating()) GTEST_SKIP() << "it has none";
  const auto failures_on = [](Inputs inputs, const Steps& steps) {
    return failures({.m = 48, .n = 32, .k = 16, .inputs = inputs}, steps);
  };
  for (const Inputs inputs : {mixed::special, mixed::whole_range})
    EXPECT_THAT(failures_on(inputs, {}), IsEmpty()) << inputs.tag;
  EXPECT_THAT(failures_on(mixed::special,
                          {.load = [](const NumberFormat&, double x) { return std::isfinite(x) ? x : 0; },
                           .store = Steps().store}),
              ElementsAre("exact"));
  const auto clamp = [](double share) {
    return [share](const NumberFormat& format, double x) {
      return std::clamp(x, -share * format.largest(), share * format.largest());
    };
  };
  EXPECT_THAT(failures_on(mixed::whole_range, {.load = clamp(0.6), .store = Steps().store}),
              ElementsAre("exact"));
  if (GetParam()->formats.name() == "f16_f16" || GetParam()->formats.name() == "e5m2_f16") {
    EXPECT_THAT(failures_on(mixed::whole_range, {.store = clamp(1)}), ElementsAre("exact"));
  }
}

TEST_P(MixedFormats, ASumThatIsRoundedBeforeItIsScaledFails) {
  if (GetParam()->formats.output.ends_with("32"))
    GTEST_SKIP() << "the output holds what the accumulator does";
  const NumberFormat output = GetParam()->formats.output == "f16" ? format_of<F16>() : format_of<Bf16>();
  const Steps twice{
      .sum = [=](auto a, auto b) { return value_of(output, round_to(output, Steps().sum(a, b))); }};
  EXPECT_THAT(failures({.m = 8, .n = 8, .k = 640, .inputs = mixed::rounded}, twice), ElementsAre("exact"));
}

TEST_P(MixedFormats, TheSumOf8BitProductsNeedsMoreThanTheTensorCoresOrAFloatKeeps) {
  if (!is_fp8() && GetParam()->formats.output != "i32") GTEST_SKIP() << "a float is enough";
  const int bits = is_fp8() ? 13 : 23;
  const Steps narrow{.sum = [=](std::span<const double> a, std::span<const double> b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      sum += a[i] * b[i];
      if (sum > 0)
        sum = std::ldexp(std::trunc(std::ldexp(sum, bits - std::ilogb(sum))), std::ilogb(sum) - bits);
    }
    return sum;
  }};
  EXPECT_THAT(failures(deepest(mixed::uniform), narrow), ElementsAre(check_of_random_inputs()));
}

// It keeps the fewest bits, in the shortest steps, of any card that has the format.
TEST_P(MixedFormats, TheCoarsestTensorCorePassesOn20Seeds) {
  if (!is_floating()) GTEST_SKIP() << "its sums are exact";
  const int kept_bits = is_fp8() ? 13 : 23;
  const std::size_t step = is_fp8() ? 16 : 4;
  const Steps cutting{.sum = [=](std::span<const double> a, std::span<const double> b) {
    const auto cut = [](double x, int exponent) {
      return std::ldexp(std::trunc(std::ldexp(x, -exponent)), exponent);
    };
    double sum = 0;
    for (std::size_t first = 0; first < a.size(); first += step) {
      const std::size_t end = std::min(a.size(), first + step);
      double largest = std::abs(sum);
      for (std::size_t i = first; i < end; ++i) largest = std::max(largest, std::abs(a[i] * b[i]));
      if (largest == 0) continue;
      const int unit = std::ilogb(largest) - kept_bits;
      sum = cut(sum, unit);
      for (std::size_t i = first; i < end; ++i) sum += cut(a[i] * b[i], unit);
      if (sum != 0) sum = cut(sum, std::ilogb(sum) - kept_bits);
    }
    return sum;
  }};
  const std::array kinds =
      is_fp8() ? std::array{mixed::fast, mixed::uniform_fast, mixed::exact_fast, mixed::rounded_fast}
               : std::array{Inputs{}, mixed::uniform, mixed::exact, mixed::rounded};
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    for (const Inputs inputs : kinds) {
      const Index k = std::array<Index, 4>{5, 40, 640, 4096}.at(seed % 4);
      EXPECT_THAT(failures({.m = 3, .n = 3, .k = k, .inputs = inputs}, cutting, seed), IsEmpty())
          << inputs.tag << ", seed " << seed;
    }
  }
}

std::vector<const TypedRoutine*> all_formats() {
  std::vector<const TypedRoutine*> all;
  for (const TypedRoutine& typed : find_routine("gemmex").typed) all.push_back(&typed);
  return all;
}

INSTANTIATE_TEST_SUITE_P(, MixedFormats, testing::ValuesIn(all_formats()),
                         [](const auto& test) { return test.param->formats.name(); });

TEST(Gemmex, ItsCasesAreNamedByBothFormatsAndOnlyTheFullTierHasEveryAlgorithm) {
  Implementation second = *implementations_of(typeid(GemmexArgs<Formats<Bf16, float>>)).front();
  second.name = "second";
  second.memory = Memory::device;
  second.policy = CasePolicy::full_tier;
  add_implementation(second);
  const auto names = [](Tier tier, Memory memory) {
    std::vector<std::string> found;
    for (const Case& one : cases_of(find_routine("gemmex"), {.tier = tier}, memory))
      found.push_back(one.full_name());
    return found;
  };
  EXPECT_THAT(names(Tier::perf, Memory::host),
              testing::Contains("Gemmex.Matches/host_bf16_f32_TN_m8192_n8192_k8192"));
  EXPECT_THAT(names(Tier::quick, Memory::device), IsEmpty());
  EXPECT_THAT(names(Tier::full, Memory::device),
              testing::Contains("Gemmex.Matches/second_bf16_f32_TN_m1_n4096_k4096_spacious"));
}

TEST(Gemmex, EveryVariantMeetsBeta0InABatchAndOperandsWithTheirOwnLeadingDimensions) {
  using Args = GemmexArgs<Formats<Bf16, Bf16>>;
  std::set<std::pair<Op, Op>> without_c;
  std::set<std::pair<Op, Op>> with_own_gaps;
  for (const Shape& shape : shapes_of(find_routine("gemmex"), Tier::quick)) {
    if (shape.batch < 2) continue;
    run_spoiled<Args>(
        "gemmex", shape,
        [&](const Args& args) {
          if (args.beta == 0) without_c.emplace(args.op_a, args.op_b);
          if (args.a.ld > args.a.rows && args.a.ld != args.b.ld && args.c.ld != args.d.ld && args.beta != 0)
            with_own_gaps.emplace(args.op_a, args.op_b);
        },
        {.timed = false});
  }
  EXPECT_THAT(without_c, testing::SizeIs(4));
  EXPECT_THAT(with_own_gaps, testing::SizeIs(4));
}

}  // namespace
}  // namespace assay::self
