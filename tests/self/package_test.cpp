// Outside projects, built against an installed assay as docs/kernels.md and docs/operations.md tell.
#include <gmock/gmock.h>

#include "ctest/report/junit.hpp"
#include "fixtures/device/inventory.hpp"
#include "tests/self/shell.hpp"

namespace assay::self {
namespace {

using report::Status;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Package : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(
        scratch
            .run(R"("$CMAKE" --install "$BUILD" --prefix "$PWD/tree" && cp -r tree/share/assay/examples/* .)")
            .status,
        0);
  }

  [[nodiscard]] Ran build(const std::string& project, const std::string& options = "") const {
    return scratch.run(R"("$CMAKE" -DCMAKE_PREFIX_PATH="$PWD/tree" -B out -S )" + project + " " + options +
                       R"( && "$CMAKE" --build out -j 2)");
  }

  [[nodiscard]] Ran ctest(const std::string& environment = "") const {
    return scratch.run(environment + R"( "$CTEST" --test-dir out -j 8 --no-tests=error)");
  }

  [[nodiscard]] bool has_cuda() const { return exists(scratch / "tree/lib/cmake/assay/kernels.cmake"); }
  [[nodiscard]] bool has_usable_gpu() const {
    return scratch.run("tree/bin/assay --list-devices --dev 0").status == 0;
  }

  Scratch scratch;
};

TEST_F(Package, TheTutorialsBugIsCaughtAndItsFixPassesWithoutCuda) {
  ASSERT_EQ(scratch.run("sed -i 's/ld = a.ld/ld = n/' cholesky/cholesky.hpp").status, 0);
  const Ran built = build("cholesky", "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON");
  ASSERT_EQ(built.status, 0) << built.output;
  const Ran buggy = ctest("ASSAY_SAVE=saved");
  EXPECT_NE(buggy.status, 0);
  EXPECT_THAT(buggy.output, AllOf(HasSubstr("FAILED Potrf.Matches/naive_s_L_n7_b7_scattered"),
                                  HasSubstr("24 failed"), HasSubstr("saved: ")));

  if (scratch.run("/usr/bin/python3 -c 'import numpy'").status == 0) {
    EXPECT_EQ(scratch
                  .run(R"(cd saved/cpu/Potrf.naive_s_L_n7_b7_scattered && /usr/bin/python3 -c 'if 1:
        import numpy as np
        a, got, wanted = (np.tril(np.load(f"A.{kind}.npy")) for kind in ("input", "output", "reference"))
        product = lambda x: np.tril(x @ x.transpose(0, 2, 1))
        print(a.shape, a.dtype, np.allclose(product(wanted), a, atol=1e-5), np.allclose(product(got), a, atol=1e-5), np.load("info.reference.npy").sum())')")
                  .output,
              "(7, 7, 7) float32 True False 0\n");
  }

  ASSERT_EQ(
      scratch.run(R"(cp "$SOURCE/examples/cholesky/cholesky.hpp" cholesky && "$CMAKE" --build out)").status,
      0);
  EXPECT_THAT(ctest().output, AllOf(HasSubstr("my_tests.cpu.potrf"), Not(HasSubstr("gemm")),
                                    HasSubstr("skipped: unsupported: it has no precision z"),
                                    HasSubstr("skipped: unsupported: it takes only the lower triangle"),
                                    HasSubstr("Verdict: PASSED")));
  EXPECT_THAT(scratch.run("tree/bin/assay-report speed out/results/my_tests --of naive --over host").output,
              HasSubstr("| potrf |"));

  // `host` passes these, but that says nothing of the kernel.
  EXPECT_THAT(
      ctest("GTEST_FILTER='*_U_n3_*'").output,
      AllOf(HasSubstr("own implementation of a routine skipped every case"), HasSubstr("Verdict: FAILED")));
  EXPECT_EQ(scratch.run("out/my_tests -N 3 -U").status, 3);
}

TEST_F(Package, ANewRoutineIsOneFileAndSuitesLiveSideBySide) {
  scratch.write("new_routine/CMakeLists.txt", scratch.read("new_routine/CMakeLists.txt") +
                                                  "assay_add_suite(second ../cholesky/on_host.cpp)\n");
  const Ran built = build("new_routine");
  ASSERT_EQ(built.status, 0) << built.output;
  const Ran ran = ctest();
  EXPECT_EQ(ran.status, 0) << ran.output;
  EXPECT_THAT(ran.output, AllOf(HasSubstr("gemv_tests.cpu.gemv"), HasSubstr("results/gemv_tests\n"),
                                HasSubstr("results/second\n")));
  EXPECT_GT(report::read_results(scratch / "out/results/gemv_tests/cpu.xml").count(Status::passed), 100);
}

TEST_F(Package, TheKernelsBuildAloneAndOnARealGpuRun) {
  if (!has_cuda()) GTEST_SKIP() << "it needs the CUDA toolkit";
  const std::string toolkit = R"sh( -DCUDAToolkit_ROOT="$(dirname "$(dirname ")sh" ASSAY_NVCC R"sh(")")")sh";
  const Ran built = build("kernels_alone", "-DCMAKE_DISABLE_FIND_PACKAGE_{GTest,Eigen3,fmt}=ON" + toolkit);
  ASSERT_EQ(built.status, 0) << built.output;
  EXPECT_THAT(scratch.run("ldd out/factor").output, Not(testing::ContainsRegex("blas|gtest|gomp")));
  EXPECT_THAT(scratch.run("out/factor").output, HasSubstr(has_usable_gpu() ? "2 1 3" : "factor: "));
}

TEST_F(Package, TheTutorialBuildsWithCudaAndOnARealGpuPasses) {
  if (!has_cuda()) GTEST_SKIP() << "it needs the CUDA toolkit";
  const Ran built = build(
      "cholesky", "-DWITH_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=75 -DCMAKE_CUDA_COMPILER='" ASSAY_NVCC "'");
  ASSERT_EQ(built.status, 0) << built.output;
  // A card can be there and be hidden, as by an empty CUDA_VISIBLE_DEVICES.
  const char* const otherwise =
      has_nvidia_hardware("/") ? "GPU that cannot be used" : "PASSED on the CPU alone";
  EXPECT_THAT(ctest().output, testing::ContainsRegex(has_usable_gpu() ? "PASSED on [0-9]+ GPU" : otherwise));
}

TEST_F(Package, EachPublicHeaderCompilesAloneAndNoOtherIsInstalledWithoutNeed) {
  // In the manual's table, a name without a folder lies in that of the name before it.
  const Ran ran = scratch.run(R"sh(set -eo pipefail; cd tree/include/assay
      for name in $(sed -n '/^## Public headers/,$p' ../../share/assay/docs/operations.md |
                    grep '^|' | grep -oE '[a-z_/*]+\.hpp' | tr '*' @); do
        [[ $name == */* ]] && folder=${name%/*} || name=$folder/$name
        [[ $name != kernels/native/* || -e ../../lib/cmake/assay/kernels.cmake ]] || continue
        (cd "$SOURCE" && ls ${name/@/*})
      done >../public
      xargs -a ../public -P 2 -I{} ')sh" ASSAY_CXX R"sh(' -std=c++20 -fsyntax-only -I. -MMD -MF {}.d -x c++ {}
      diff <(find . -name '*.hpp' -printf '%P\n' | sort) \
           <(find . -name '*.d' -exec cat {} + | grep -oE '[a-z][a-z_/]+\.hpp' | sort -u)
      grep -x tests/support/batched.hpp ../public)sh");
  EXPECT_EQ(ran.status, 0) << ran.output;
}

TEST_F(Package, AnInstalledTreeWritesOnlyToTheUsersFolder) {
  const Ran ran = scratch.run(
      R"(touch stamp; ASSAY_DEV=cpu ASSAY_RESULTS='my results' tree/bin/assay-validate quick -L '^add$' && find tree -newer stamp)");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.output, testing::EndsWith("/my results\n"));
  EXPECT_GT(report::read_results(scratch / "my results/cpu.xml").count(Status::passed), 0);
}

}  // namespace
}  // namespace assay::self
