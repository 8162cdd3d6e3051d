// Judging, and making the next inputs, while the device is timed: it must change nothing but the waiting.
#include <gmock/gmock.h>

#include <atomic>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "common/journal.hpp"
#include "fixtures/run/footprint.hpp"
#include "tests/self/host_as_gpu.hpp"
#include "tests/self/scratch.hpp"
#include "tests/self/spoil.hpp"

namespace assay {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Gemm = GemmArgs<float>;

const RunSettings overlapped{.sampling = exact_sampling(2), .first_verdict = FirstVerdict::beside_samples};
const Shape product{.m = 50, .n = 49, .k = 48, .batch = 9};

TEST(Overlap, LoopsOfBothSidesAreWhole) {
  std::vector<Index> front(5000);
  std::vector<Index> back(5000);
  with_background([&](const Spawn& spawn) {
    spawn([&] { parallel_for(5000, [&](Index i) { back[i] += i; }); });
    parallel_for(50,
                 [&](Index i) { parallel_for(100, [&](Index j) { front[100 * i + j] += 100 * i + j; }); });
  });
  std::vector<Index> wanted(5000);
  std::iota(wanted.begin(), wanted.end(), 0);
  EXPECT_EQ(front, wanted);
  EXPECT_EQ(back, wanted);
}

TEST(Overlap, AnExceptionOfEitherSideReachesTheCallerAfterBothEnd) {
  std::atomic<bool> ended = false;
  const auto fail = [] { parallel_for(9, [](Index) { throw std::domain_error("made up"); }); };
  EXPECT_THROW(with_background([&](const Spawn& spawn) { spawn(fail); }), std::domain_error);
  EXPECT_THROW(with_background([&](const Spawn& spawn) {
                 spawn([&] { ended = true; });
                 fail();
               }),
               std::domain_error);
  EXPECT_TRUE(ended);
}

TEST(Overlap, AWrongResultFailsWhicheverRunGaveIt) {
  for (const int wrong_call : {0, 2}) {
    int calls = 0;
    const auto spoil = [&](const Gemm& args) {
      if (calls++ == wrong_call) nudge(args.c[8]);
    };
    const Outcome outcome = run_spoiled<Gemm>("gemm", product, spoil, overlapped);
    EXPECT_THAT(failed(outcome), Contains("element")) << wrong_call;
    EXPECT_THAT(describe(outcome.verdict.failures), HasSubstr("in matrix 8"));
    EXPECT_FALSE(outcome.excused_time_us);
  }
}

TEST(Overlap, InputsThatWereMadeAheadAreTheSameAndServeOnlyTheirCase) {
  const std::vector<Case> cases =
      cases_of(find_routine("potrf"), {.sizes = {{9}, {10}}, .strided_only = true}, Memory::host);
  const std::unique_ptr<Device> cpu = open_cpu();
  Runner runner(*cpu, 1);
  for (const auto& [now, announced] : {std::pair(0, 1), {1, 2}, {3, 0}, {0, 1}}) {
    EXPECT_EQ(runner.run(cases.at(now), overlapped, &cases.at(announced)).verdict.error_ratio,
              Runner(*cpu, 1).run(cases.at(now), {exact_sampling(1)}).verdict.error_ratio);
  }
}

TEST(Overlap, OnlyAResultWhoseFailuresAreAllExcusedIsTimed) {
  const auto with = [](std::vector<std::string> excused) {
    return run_spoiled<Gemm>("gemm", product, [](const Gemm& args) { args.c[0](0, 0) += 1; },
                             {.sampling = exact_sampling(1), .excused = std::move(excused)});
  };
  const Outcome excused = with({"element", "norm"});
  EXPECT_THAT(failed(excused), ElementsAre("element", "norm"));
  EXPECT_TRUE(excused.excused_time_us);
  EXPECT_FALSE(with({"element"}).excused_time_us);
}

TEST(Overlap, ACaseWhoseRoomANeighbourTookDoesNotFitAndLeavesTheCard) {
  struct Crowded final : self::HostAsGpu {
    double free_bytes() override { return std::exchange(free, 0); }
    double free = 1e10;
  } card;
  const self::Scratch scratch;
  const CardLocks locks(scratch / "", "gpu0", [] { return false; });
  const Case large = cases_of(find_routine("add"), {.sizes = {{1500}}}, Memory::host).front();
  EXPECT_THROW(Runner(card, 1).run(large, {.turns = &locks}), DoesNotFit);
  const CardLocks newcomer(scratch / "", "gpu0", [] {
    ADD_FAILURE() << "the turn has not ended";
    return false;
  });
}

TEST(Overlap, ProcessesThatShareTheCoresCountEachOther) {
  const self::Scratch scratch;
  for (const journal::TestActivity& activity : {journal::TestActivity{"gpu0", "add", true},
                                                {"gpu1", "add", true},
                                                {"gpu1", "add", false},
                                                {"gpu1", "pow", true},
                                                {"gpu1", "gemm", true}})
    journal::append(scratch / "roster", activity);
  EXPECT_THAT(journal::running_in(scratch / "roster"), testing::FieldsAre(3, 2));
  EXPECT_THAT(journal::running_in(scratch / "none"), testing::FieldsAre(1, 1));

  std::mutex mutex;
  std::set<std::thread::id> threads;
  limit_threads(1);
  parallel_for(100000, [&](Index) {
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
  });
  EXPECT_EQ(limit_threads(0), 1);
  EXPECT_THAT(threads, ElementsAre(std::this_thread::get_id()));
}

}  // namespace
}  // namespace assay
