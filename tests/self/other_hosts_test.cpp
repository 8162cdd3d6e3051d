// Hosts with many cores, a quota, or several sockets.
#include <gmock/gmock.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "common/control_groups.hpp"
#include "fixtures/device/inventory.hpp"
#include "tests/self/scratch.hpp"
#include "tests/self/spoil.hpp"

namespace assay::self {
namespace {

class OtherHosts : public testing::Test {
 protected:
  Scratch scratch;
};

TEST_F(OtherHosts, TheLeastQuotaOfAnyGroupAboveTheProcessCounts) {
  EXPECT_EQ(cores_in_quota(scratch / ""), std::nullopt);
  scratch.write("proc/self/cgroup", "0::/pod/a:container\n");
  scratch.write("sys/fs/cgroup/pod/a:container/cpu.max", "max 100000\n");
  EXPECT_EQ(cores_in_quota(scratch / ""), std::nullopt);
  scratch.write("sys/fs/cgroup/pod/a:container/cpu.max", "1600000 100000\n");
  EXPECT_EQ(cores_in_quota(scratch / ""), 16);
  scratch.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(cores_in_quota(scratch / ""), 3);

  scratch.write("proc/self/cgroup", "5:cpuset:/pod\n4:cpu,cpuacct:/hidden/by/the/container\n");
  scratch.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  scratch.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cores_in_quota(scratch / ""), std::nullopt);
  scratch.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cores_in_quota(scratch / ""), 1);
}

TEST_F(OtherHosts, NoMoreMatricesAreJudgedAtOnceThanTheEstimateCounts) {
  HostPool pool;
  const Domain domain{};
  Problem problem(domain, {.batch = 64}, Random(1), &pool);
  problem.judge_bytes = host_memory().total;
  std::atomic<int> judged = 0;
  std::atomic<int> at_work = 0;
  problem.judge = [&](const Result&, Judgement& judgement) {
    judgement.add({"made up", 0, 1});
    EXPECT_EQ(++at_work, 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    --at_work;
    ++judged;
  };
  judge(problem, {}, ReferenceRoute::fastest);
  EXPECT_EQ(judged, 64);
}

TEST_F(OtherHosts, ACardsNodeMayBeUnknown) {
  scratch.write("sys/bus/pci/devices/0019:01:00.0/numa_node", "1\n");
  scratch.write("sys/bus/pci/devices/0000:1b:00.0/numa_node", "-1\n");
  EXPECT_EQ(numa_node_of("0019:01:00.0", scratch / ""), 1);
  EXPECT_EQ(numa_node_of("0000:1b:00.0", scratch / ""), std::nullopt);
  EXPECT_EQ(numa_node_of("0000:00:00.0", scratch / ""), std::nullopt);
}

TEST_F(OtherHosts, PinnedMemoryPrefersItsNodeAndDoesWithoutOneThatIsNotThere) {
  const auto policy_for = [](std::optional<int> node) {
    HostPool pool({.pin = {}, .unpin = {}, .numa_node = node});
    const Block block = pool.take(100);
    int policy = -1;
    syscall(SYS_get_mempolicy, &policy, nullptr, 0, block.get(), MPOL_F_ADDR);
    return policy;
  };
  if (policy_for(std::nullopt) != MPOL_DEFAULT) GTEST_SKIP() << "this system allows no memory policies";
  unsigned own_node = 0;
  ASSERT_EQ(syscall(SYS_getcpu, nullptr, &own_node, nullptr), 0);
  EXPECT_EQ(policy_for(static_cast<int>(own_node)), MPOL_PREFERRED);
  EXPECT_EQ(policy_for(1000), MPOL_DEFAULT);
}

}  // namespace
}  // namespace assay::self
