// Mistakes that show only on some arguments. The quick tier must have those arguments.
#include <gmock/gmock.h>

#include "tests/self/spoil.hpp"

namespace assay::self {
namespace {

using testing::Contains;
using testing::EndsWith;

/// What an implementation fails in the quick tier, as "shape: check". Only shapes that `matters` are run.
template <class Args, class Prepare>
std::vector<std::string> quick_failures(const char* name, Prepare prepare,
                                        bool (*matters)(const Shape&) = nullptr) {
  const Routine& routine = find_routine(name);
  std::vector<std::string> found;
  for (const Shape& shape : shapes_of(routine, Tier::quick)) {
    if (matters != nullptr && !matters(shape)) continue;
    try {
      for (const Failure& failure :
           run_prepared<Args>(name, shape, prepare, {.timed = false}).verdict.failures)
        found.push_back(name_of(shape, routine) + ": " + failure.check);
    } catch (const Unsupported&) {
      continue;
    }
  }
  return found;
}

/// `host`, on arguments that `change` has changed.
template <class Args, class Change>
std::vector<std::string> with_arguments(const char* name, Change change) {
  return quick_failures<Args>(name, [&](Args args, Context& context, const Launch&) {
    support_only(change(args), "the arguments on which it is wrong");
    return implementations_of(typeid(Args)).front()->prepare(args, context);
  });
}

TEST(Reach, AKernelForWholeTilesMeetsRectanglesLayoutsAndEdgeInputs) {
  const auto failures = with_arguments<MatmulArgs<float>>("matmul", [](MatmulArgs<float>& args) {
    const bool tiled = args.c.rows % 256 == 0 && args.c.cols % 128 == 0 && args.a.cols % 128 == 0;
    args.a.cols = args.b.rows = std::min(args.a.cols, args.c.cols);
    return tiled;
  });
  for (const char* kind : {"k384", "padded", "offset", "spacious", "tiny", "huge", "widelines", "special"})
    EXPECT_THAT(failures, Contains(EndsWith(kind + std::string(": element"))));
  for (const Routine* routine : all_routines()) {
    const Shapes shapes = shapes_of(*routine, Tier::quick);
    if (!routine->domain.is_batched()) continue;
    for (const Shape& any : shapes) {
      EXPECT_TRUE(std::ranges::any_of(shapes,
                                      [&](const Shape& tiled) {
                                        return tiled.layout == any.layout && tiled.inputs == any.inputs &&
                                               tiled.n > 0 && tiled.m != tiled.n &&
                                               (tiled.m | tiled.n | tiled.k) % 32 == 0;
                                      }))
          << routine->name << " " << name_of(any, *routine);
    }
  }
}

TEST(Reach, AGemmWithOneVariantMeetsPaddedTilesAndTheCommonestScalars) {
  const Shapes shapes = shapes_of(find_routine("gemm"), Tier::quick);
  for (const Variant& variant : all_variants({.dimensions = "mnk", .ops = 2})) {
    EXPECT_TRUE(std::ranges::any_of(shapes, [&](const Shape& shape) {
      return shape.variant == variant && shape.layout == Layout::padded && shape.m != shape.n &&
             (shape.m | shape.n | shape.k) % 128 == 0;
    }));
    EXPECT_TRUE(std::ranges::any_of(shapes, [&](const Shape& shape) {
      return shape.variant == variant && shape.inputs.tag == "alpha1beta0";
    }));
  }
}

TEST(Reach, EachSpecialScalarComes) {
  using Gemm = GemmArgs<float>;
  for (const auto& [alpha, beta] : {std::pair(1.F, 0.F), {1.F, 1.F}, {-1.F, 1.F}, {0.F, 1.F}, {0.F, 0.F}}) {
    const auto change = [wanted = std::pair(alpha, beta)](Gemm& args) {
      return std::pair(args.alpha, std::exchange(args.beta, 0.5F)) == wanted;
    };
    EXPECT_THAT(with_arguments<Gemm>("gemm", change), testing::Not(testing::IsEmpty()))
        << alpha << " " << beta;
  }
  EXPECT_THAT(with_arguments<TrmmArgs<float>>(
                  "trmm", [](auto& args) { return std::exchange(args.alpha, 1.F) == -1; }),
              Contains(EndsWith("alphaminus1: element")));
}

TEST(Reach, ALargeLeadingDimensionAndLongSizesCome) {
  using Trsm = TrsmArgs<float>;
  EXPECT_THAT(
      with_arguments<Trsm>(
          "trsm", [](Trsm& args) { return std::exchange(args.a.ld, args.a.rows) > 20 * args.a.rows + 8; }),
      Contains(EndsWith("spacious: finite")));
  EXPECT_THAT(with_arguments<Trsm>(
                  "trsm", [](Trsm& args) { return std::exchange(args.b.cols, Index{524280}) > 524280; }),
              Contains(EndsWith("n524289_b1: element")));
  const auto drop_tail = [](MatmulArgs<float>& args) {
    return (args.b.rows = args.a.cols -= args.a.cols % 4) > 65536;
  };
  EXPECT_THAT(with_arguments<MatmulArgs<float>>("matmul", drop_tail), Contains("m8_n8_k100003: element"));

  using Fft = Fft2Args<std::complex<float>>;
  const auto unscaled = [](const Fft& args, Context&, const Launch& right) {
    support_only(args.direction == Direction::inverse && args.rows * args.cols > 20000, "large inverses");
    return [=] {
      right();
      for (std::complex<float>& bin : std::span(args.out, args.rows * args.cols))
        bin *= static_cast<float>(args.rows * args.cols);
    };
  };
  EXPECT_THAT(quick_failures<Fft>("fft2", unscaled), Contains("I_m256_n128: bin"));
}

TEST(Reach, ABadPivotMayComeLateOrTwice) {
  const auto by_diagonal = [](const PotrfArgs<float>& args, Context&, const Launch& right) {
    return [=] {
      std::vector<int> last_bad(args.a.count);
      for (Index i = 0; i < args.a.count; ++i) {
        for (Index k = 0; k < args.a.rows; ++k)
          last_bad[i] = args.a[i](k, k) > 0 ? last_bad[i] : static_cast<int>(k + 1);
      }
      right();
      std::ranges::copy(last_bad, args.info);
    };
  };
  const auto failures = quick_failures<PotrfArgs<float>>("potrf", by_diagonal);
  for (const char* kind : {"latezero", "lateneg", "twopivots"})
    EXPECT_THAT(failures, Contains(EndsWith(kind + std::string(": bad_pivot"))));
}

TEST(Reach, PowMeetsZerosAndNegativeBases) {
  const auto by_logarithm = [](const PowArgs<float>& args, Context&, const Launch&) {
    support_only(args.steps == 0, "one power");
    return [=] {
      for (Index i = 0; i < args.count; ++i)
        args.c[i] = static_cast<float>(std::exp(args.b[i] * std::log(double{args.a[i]})));
    };
  };
  EXPECT_THAT(quick_failures<PowArgs<float>>("pow", by_logarithm),
              testing::ElementsAre("n1024_k0_special: ulps"));
}

TEST(Reach, ANanMustShowAndSingularVectorsOfZeroMustBeOrthonormal) {
  const auto small_edge = [](const Shape& shape) { return shape.m == 7 && !shape.inputs.tag.empty(); };
  const auto rank_zero = [](const auto& args, Context&, const Launch&) {
    return [=] { std::fill_n(args.ranks, 7, 0); };
  };
  for (const std::string kind : {"nan", "inf"}) {
    EXPECT_THAT(quick_failures<AraArgs<float>>("ara", rank_zero, small_edge),
                Contains(EndsWith(kind + ": hidden_nan")));
    EXPECT_THAT(quick_failures<Geqp2Args<float>>("geqp2", rank_zero, small_edge),
                Contains(EndsWith(kind + ": hidden_nan")));
  }
  const auto zero_column = [](const GesvjArgs<double>& args, Context&, const Launch& right) {
    return [=] {
      right();
      std::fill_n(&args.u[0](0, args.u.cols - 1), args.u.rows, 0);
    };
  };
  EXPECT_THAT(quick_failures<GesvjArgs<double>>("gesvj", zero_column, small_edge),
              testing::IsSupersetOf({"m7_n5_b7_zero: null_vectors", "m7_n5_b7_rankdef: null_vectors"}));
}

}  // namespace
}  // namespace assay::self
