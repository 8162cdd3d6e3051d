// A kernel that declares TF32 or BF16 arithmetic gets wider limits, and no more.
#include <gmock/gmock.h>

#include <bit>

#include "ctest/report/speed.hpp"
#include "tests/self/spoil.hpp"

namespace assay::self {
namespace {

using testing::IsEmpty;

/// `host`'s matmul on operands that are cut toward zero to the format.
std::vector<std::string> failures_when_cut(Arithmetic used, Arithmetic declared, const Shape& shape) {
  const std::uint32_t mask = ~0U << (23 - format_of(used).fraction_bits);
  const auto cut = [mask](Matrix<const float> x, std::vector<float>& room) {
    room.resize(x.ld * x.cols);
    for (Index col = 0; col < x.cols; ++col) {
      for (Index row = 0; row < x.rows; ++row)
        room[row + col * x.ld] = std::bit_cast<float>(std::bit_cast<std::uint32_t>(x(row, col)) & mask);
    }
    return Matrix<const float>{room.data(), x.rows, x.cols, x.ld};
  };
  const Implementation own = make_implementation<MatmulArgs<float>>(
      "own", Memory::host,
      [&](const MatmulArgs<float>& args, Context& context) {
        return [&, args] {
          std::vector<float> a;
          std::vector<float> b;
          implementations_of(typeid(args))
              .front()
              ->prepare(MatmulArgs<float>{cut(args.a, a), cut(args.b, b), args.c}, context)();
        };
      },
      {.arithmetic = declared});
  const std::unique_ptr<Device> cpu = open_cpu();
  return failed(Runner(*cpu, 1).run(case_of("matmul", own, shape), {exact_sampling(1)}));
}

TEST(ReducedArithmetic, AKernelPassesOnlyWithWhatItDeclares) {
  using enum Arithmetic;
  for (const Shape& shape : shapes_of(find_routine("matmul"), Tier::quick)) {
    for (const Arithmetic arithmetic : {tf32, bf16})
      EXPECT_THAT(failures_when_cut(arithmetic, arithmetic, shape), IsEmpty())
          << name_of(shape, find_routine("matmul"));
  }
  for (const Shape& shape : {Shape{64, 64, 64}, Shape{8, 8, 100003}}) {
    EXPECT_THAT(failures_when_cut(tf32, full, shape), testing::Contains("norm"));
    EXPECT_THAT(failures_when_cut(bf16, tf32, shape), testing::Contains("norm"));
  }
}

TEST(ReducedArithmetic, ItDoesNotExcuseADroppedTerm) {
  const Implementation own = make_implementation<MatmulArgs<float>>(
      "own", Memory::host,
      [](MatmulArgs<float> args, Context& context) {
        args.b.rows = --args.a.cols;
        return implementations_of(typeid(args)).front()->prepare(args, context);
      },
      {.arithmetic = Arithmetic::bf16});
  const Shapes shapes = shapes_of(find_routine("matmul"), Tier::quick);
  const std::unique_ptr<Device> cpu = open_cpu();
  const Shape& deep = *std::ranges::find(shapes, 70001, &Shape::k);
  EXPECT_THAT(failed(Runner(*cpu, 1).run(case_of("matmul", own, deep), {exact_sampling(1)})),
              testing::Contains("element"));
}

TEST(ReducedArithmetic, ALibraryRunsInTheSameModeOnlyBesideSuchAKernel) {
  const auto add = [](const char* name, CasePolicy policy) {
    Implementation one = *implementations_of(typeid(MatmulArgs<float>)).front();
    one.name = name;
    one.memory = Memory::device;
    one.contract.arithmetic = Arithmetic::tf32;
    one.policy = policy;
    add_implementation(one);
    return cases_of(find_routine("matmul"), {.sizes = {{8}}}, Memory::device).size();
  };
  EXPECT_EQ(add("library", CasePolicy::same_arithmetic), 0U);
  EXPECT_EQ(add("own", CasePolicy::always), 4U) << "each on random and on whole numbers";
}

TEST(ReducedArithmetic, ItsSpeedIsOverTheLibrarysInTheSameMode) {
  report::DeviceResults device{"gpu0"};
  for (const auto& [implementation, arithmetic, time] :
       {std::tuple("own", "tf32", "100"), {"vendor", "", "800"}, {"vendortf32", "tf32", "50"}}) {
    report::CaseResult& result =
        device.cases.emplace_back(report::CaseResult{"Matmul", implementation, report::Status::passed});
    result.properties.add(property::implementation, implementation);
    result.properties.add(property::time_us, time);
    if (*arithmetic != '\0') result.properties.add(property::arithmetic, arithmetic);
  }
  EXPECT_DOUBLE_EQ(report::compare_speed(device, "own", "vendor").at(0).lowest, 0.5);
}

}  // namespace
}  // namespace assay::self
