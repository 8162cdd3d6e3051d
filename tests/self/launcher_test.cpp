// Parts of a run that need no process of their own. The scenarios in scenarios/ test whole runs.
#include <gmock/gmock.h>

#include <future>

#include "common/journal.hpp"
#include "ctest/launcher/folder.hpp"
#include "ctest/launcher/progress.hpp"
#include "ctest/report/junit.hpp"
#include "fixtures/device/host_memory.hpp"
#include "fixtures/record/replay.hpp"
#include "tests/self/scratch.hpp"

namespace assay::self {
namespace {

using testing::ElementsAre;

TEST(Progress, ShowsTheLatestCaseEveryTenSeconds) {
  using Seconds = launcher::Progress::Seconds;
  launcher::Progress progress("gpu0.gemm", false);
  launcher::ParsedJournal journal{.results = {"gpu0"}, .planned = 120};
  EXPECT_FALSE(progress.is_due(Seconds(9)));
  EXPECT_TRUE(progress.is_due(Seconds(10)));
  EXPECT_EQ(progress.next_line(journal, Seconds(10)), "        gpu0.gemm: no case has ended, 10 s\n");
  EXPECT_FALSE(progress.is_due(Seconds(19)));
  EXPECT_FALSE(launcher::Progress("gpu0.add", true).is_due(Seconds(59)));
  journal.results.cases.resize(2);
  EXPECT_EQ(progress.next_line(journal, Seconds(21)), "        gpu0.gemm: 2/120 cases, 21 s\n");
}

TEST(ResultsFolder, TheTestsThatShareACardMayStoreAtOnce) {
  const Scratch scratch;
  launcher::RunPlan plan{scratch / "results", launcher::new_run_id()};
  plan.card_locks = scratch / "";
  const launcher::ResultsFolder folder(plan);
  folder.claim();
  const auto store = [&](const std::string& routine) {
    report::DeviceResults results{"gpu0"};
    for (int i = 0; i < 20; ++i) {
      results.cases.push_back(
          {.suite = routine, .name = std::to_string(i), .status = report::Status::passed});
      folder.store(results, {{"gpu0", routine}});
    }
  };
  std::vector<std::future<void>> tests;
  for (const char* routine : {"add", "pow", "gemm", "syrk"})
    tests.push_back(std::async(std::launch::async, store, routine));
  for (std::future<void>& test : tests) test.get();
  EXPECT_EQ(report::read_results(scratch / "results/gpu0.xml").count(report::Status::passed), 80);
}

TEST(ReplayCommand, TellsTheSecondCardFromTheEleventh) {
  const Replay replay({"my assay"}, {}, {{1, "", "GPU-aaaaaaaa"}, {10, "", "GPU-bbbbbbbb"}}, true);
  EXPECT_EQ(
      replay.command_for("gpu10/Pair.Holds/to_gpu1"),
      "'my assay' --dev GPU-aaaaaaaa,GPU-bbbbbbbb --gtest_filter=GPU-bbbbbbbb/Pair.Holds/to_GPU-aaaaaaaa");
  EXPECT_EQ(replay.with_labels("GPU-bbbbbbbb/*_GPU-aaaaaaaa:-*x"), "gpu10/*_gpu1:-*x");
}

TEST(HostMemory, AControlGroupLimitsWhatIsFree) {
  const Scratch root;
  root.write("proc/meminfo", "MemTotal: 1000 kB\nMemFree: 1 kB\nMemAvailable: 800 kB\n");
  EXPECT_EQ(host_memory(root / "").free, 800 * 1024);

  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/memory.max", "500000\n");
  root.write("sys/fs/cgroup/job/memory.current", "300000\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 5\ninactive_file 100000\n");
  EXPECT_EQ(host_memory(root / "").free, 300000);
  EXPECT_EQ(host_memory(root / "").total, 500000);

  root.write("proc/self/cgroup", "4:memory:/hidden/by/the/container\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(host_memory(root / "").free, 7000);
}

TEST(Journal, AHalfWrittenRecordIsLeftOut) {
  const Scratch scratch;
  const std::string awkward = "a\tb\nc\\n\"}]";
  journal::append(scratch / "whole", journal::Quit{journal::Quit::Cause::hang, awkward});
  const std::string bytes = scratch.read("whole");
  for (std::size_t length = 0; length + 1 < bytes.size(); ++length) {
    scratch.write("cut", bytes + bytes.substr(0, length));
    journal::append(scratch / "cut", journal::Finished{});
    EXPECT_THAT(journal::read(scratch / "cut"),
                ElementsAre(testing::VariantWith<journal::Quit>(
                                testing::FieldsAre(journal::Quit::Cause::hang, awkward)),
                            testing::VariantWith<journal::Finished>(testing::_)))
        << length;
  }
}

}  // namespace
}  // namespace assay::self
