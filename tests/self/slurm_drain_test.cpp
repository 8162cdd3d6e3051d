// ci/drain as the Prolog and the HealthCheckProgram of a real Slurm, whose nodes have two made-up cards.
#include <fmt/format.h>

#include "tests/self/healthy_node.hpp"

namespace assay::self {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class SlurmDrain : public HealthyNode {
 protected:
  void SetUp() override {
    HealthyNode::SetUp();
    if (scratch.run("PATH=$PATH:/usr/sbin; type slurmctld slurmd munged sbatch").status != 0)
      GTEST_SKIP() << "it needs slurm-wlm and munge";
    // As a site's own script does, this adds the settings to Slurm's nearly empty environment.
    scratch.write("hook", R"(cd "${0%/*}"; export FAKE_CAPABILITY=75 FAKE_GPUS=2 OMP_NUM_THREADS=2
        set -a; . ./settings; exec bin/assay-drain --state state "$@")");
    scratch.write("settings", "");
    scratch.write("prolog", R"([[ -e ${0%/*}/no-prolog ]] || exec /bin/bash "${0%/*}/hook")");
    scratch.write("health", R"(rm "${0%/*}/due.$SLURMD_NODENAME" && exec /bin/bash "${0%/*}/hook")");
    const Ran ran = scratch.run(R"sh(cp "$SOURCE/ci/drain" bin/assay-drain
        { HOOKS=$PWD "$SOURCE/tests/self/slurm_cluster" bash -c 'echo "$SLURM_CONF" >draft; mv draft cluster
            while [[ -e cluster ]] && kill -0 $0; do sleep 0.1; done' $PPID; touch ended; } &>cluster.log &
        until [[ -e cluster || -e ended ]]; do sleep 0.1; done; cat cluster.log; [[ -e cluster ]])sh");
    ASSERT_EQ(ran.status, 0) << ran.output;
  }

  void TearDown() override {
    if (HasFailure()) fmt::print("{}", scratch.read("state/one/log"));
    if (std::filesystem::remove(scratch / "cluster")) await("[[ -e ended ]]");
  }

  [[nodiscard]] Ran shell(const std::string& command) const {
    return scratch.run("export SLURM_CONF=$(<cluster); [[ -n $SLURM_CONF ]] || exit 99; " + command);
  }

  void run(const std::string& command) const {
    const Ran ran = shell(command);
    EXPECT_EQ(ran.status, 0) << command << "\n" << ran.output;
  }

  void await(const std::string& condition) const {
    EXPECT_EQ(
        scratch.run(fmt::format("until {}; do ((SECONDS < 120)) || exit; sleep 0.1; done", condition)).status,
        0)
        << condition;
  }

  void await_log(const std::string& text) const { await("grep -qsF '" + text + "' state/one/log"); }

  /// The script on the node `one`, as a HealthCheckProgram.
  [[nodiscard]] Ran check(const std::string& options = "", const std::string& environment = "") const {
    return shell(
        fmt::format(R"(env -i SLURM_CONF="$SLURM_CONF" SLURMD_NODENAME=one {} /bin/bash "$PWD/hook" {})",
                    environment, options));
  }

  /// It runs until the file `hold` is removed. Slurm itself would take 10 s to start one.
  void start_held_check() const {
    run(R"(rm -f started; touch hold; SLURMD_NODENAME=one /bin/bash "$PWD/hook" &>/dev/null &)");
    await("[[ -e started ]]");
  }

  void await_in_queue(const std::string& format, const std::string& wanted) const {
    run(fmt::format("until [[ $(squeue -h -o {}) == '{}' ]]; do ((SECONDS < 120)) || exit; sleep 0.1; done",
                    format, wanted));
  }

  void cancel_jobs() const {
    run("scancel --me");
    await_in_queue("%A", "");
  }

  /// "reason|state" of the node `one`.
  [[nodiscard]] std::string node() const { return shell("sinfo -h -p alive -n one -o '%E|%T'").output; }

  /// A job that takes one card, and runs until it is cancelled.
  void submit(const std::string& name) const {
    run(fmt::format("sbatch -w one --gres gpu:1 -J {0} -o /dev/null --wrap 'touch ran.{0}; sleep 600'",
                    name));
  }

  /// In place of assay-health: it notes its start, waits while there is a file `hold`, and gives this
  /// verdict.
  void play_health(int status, const std::string& verdict) const {
    scratch.write("verdict", verdict + "\n");
    scratch.write("bin/assay-health",
                  fmt::format("#!/bin/bash\necho \"$*\" >>started\n"
                              "while [[ -e hold ]]; do sleep 0.05; done; cat verdict; exit {}",
                              status));
  }
};

TEST_F(SlurmDrain, TheHealthCheckDrainsAFaultyNodeWithTheVerdict) {
  scratch.write("settings", "[[ $SLURMD_NODENAME == two ]] || FAKE_FAULTS='gpu1/Silicon*fp16=hashwrong'");
  run("touch due.one due.two");
  await_log("drained: ");
  EXPECT_EQ(node(), "assay: FAILED: gpu1 (GPU-10000001) multiprocessor 1 computes fp16 wrongly|drained\n");
  EXPECT_EQ(report::read_results(scratch / "state/one/results/gpu1.xml").properties.text(property::host_name),
            "one");
  await("grep -qs PASSED state/two/log");
  EXPECT_EQ(shell("sinfo -h -p alive -n two -o %T").output, "idle\n");

  scratch.write("settings", "");
  EXPECT_THAT(check().output, StartsWith("not checked: the node is drained"));
  run("scontrol update NodeName=one State=RESUME");
  scratch.write("settings", "FAKE_GPUS=broken");
  EXPECT_EQ(check().status, 1);
  EXPECT_THAT(node(), StartsWith("assay: FAILED: the node has 0 of its 2 GPUs"));
}

TEST_F(SlurmDrain, ThePrologLeavesABusyNodeAloneAndKeepsAJobFromAFaultyOne) {
  submit("first");
  await("[[ -e ran.first ]]");
  EXPECT_THAT(scratch.read("state/one/log"), HasSubstr("job 1: PASSED: gpu0, gpu1 are healthy"));

  scratch.write("settings", "FAKE_NVML=0:processes=2");
  submit("second");
  await("[[ -e ran.second ]]");
  await_log("job 2: not checked: the job 1 is on the node");
  EXPECT_THAT(check().output, StartsWith("not checked: the job "));

  scratch.write("settings", "FAKE_NVML=1:inforom=0");
  cancel_jobs();
  submit("third");
  await_log("job 3: drained");
  await_in_queue("%T", "PENDING");
  EXPECT_THAT(node(), StartsWith("assay: FAILED: gpu1 (GPU-10000001) has a corrupt InfoROM|drain"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "ran.third"));
}

TEST_F(SlurmDrain, AJobThatComesDuringACheckWaitsForItsVerdict) {
  const auto job_during_check = [&](const std::string& name, const std::string& has_come) {
    cancel_jobs();
    start_held_check();
    EXPECT_THAT(check().output, StartsWith("not checked: another check is running"));
    submit(name);
    await(has_come);
    run("rm hold");
  };
  play_health(0, "PASSED");
  job_during_check("first", "[[ -e state/one/waiting.1 && ! -e ran.first ]]");
  await("[[ -e ran.first ]]");
  EXPECT_THAT(scratch.read("state/one/log"), HasSubstr("job 1: not checked: it passed "));

  play_health(1, "FAILED: it is in use");
  run("touch no-prolog");
  job_during_check("second", "[[ -e ran.second ]]");
  await_log("not drained, because the job 2 started during the check");

  play_health(1, "FAILED: it is wrong");
  run("rm no-prolog");
  job_during_check("third", "[[ -e state/one/waiting.3 ]]");
  await_log("job 3: not checked: the node is draining (assay: FAILED: it is wrong)");
  await_in_queue("%T", "PENDING");
  EXPECT_FALSE(std::filesystem::exists(scratch / "ran.third"));
}

TEST_F(SlurmDrain, ItCountsSlurmsCardsAndDrainsNothingForABadSetUp) {
  const std::string prolog = "SLURM_SCRIPT_CONTEXT=prolog_slurmd SLURM_JOB_ID=9";
  for (const auto& [options, cause] : {std::pair("--gpu 8", "unknown option"),
                                       {"--gpus=eight", "needs a whole number"},
                                       {"--node 'node[1-9]'", "not the name of one node"},
                                       {"--state hook", "cannot be written"},
                                       {"-- --floors absent", "cannot be read"}}) {
    const Ran ran = check(options);
    EXPECT_EQ(ran.status, 2) << options;
    EXPECT_THAT(ran.output, HasSubstr(cause));
    EXPECT_EQ(check(options, prolog).status, 0) << options;
  }
  EXPECT_THAT(check("--node nowhere").output, StartsWith("not checked: sinfo tells nothing"));
  EXPECT_THAT(check("--gpus 0").output, StartsWith("not checked: the node has no GPUs"));

  // The private cluster has only one kind of card, so a stand-in for sinfo tells of the others.
  play_health(0, "PASSED");
  const auto with_gres = [&](const std::string& gres) {
    scratch.write("other/sinfo", "#!/bin/sh\necho 'idle|" + gres + "|none'");
    run("chmod +x other/sinfo; rm -f started");
    const Ran ran = check("", R"(PATH="$PWD/other:/bin")");
    return ran.output + scratch.read("started");
  };
  EXPECT_THAT(with_gres("gpu:8(S:0-1)"), HasSubstr("--require-gpus 8 "));
  EXPECT_THAT(with_gres("gpu:h100:4(S:0,2),gpu:a100:2(S:1),shard:64"), HasSubstr("--require-gpus 6 "));
  EXPECT_THAT(with_gres("(null)"), AllOf(HasSubstr("has no GPUs"), Not(HasSubstr("--require-gpus"))));
  EXPECT_THAT(with_gres("gpu:a100:1,gpu:nvidia_a100_1g.10gb:7"), HasSubstr("has MIG instances"));

  run(R"(rm bin/assay; printf '#!/bin/sh\necho no libcublas; exit 127' >bin/assay; chmod +x bin/assay)");
  EXPECT_EQ(check().output, "not checked: assay does not start: no libcublas\n");
  EXPECT_EQ(node(), "none|idle\n");
}

TEST_F(SlurmDrain, EachEndingOfTheCheckHasItsEffect) {
  const auto reason_for = [&](const std::string& options) {
    EXPECT_EQ(check(options).status, 1);
    const std::string reason = split(node(), "|").front();
    run("scontrol update NodeName=one State=RESUME");
    return reason;
  };
  play_health(0, "PASSED");
  EXPECT_EQ(check("--fresh 5").output, "PASSED\n");
  EXPECT_THAT(check("--fresh 5").output, StartsWith("not checked: it passed"));

  play_health(3, "UNKNOWN: no NVML");
  EXPECT_EQ(check().status, 0);
  EXPECT_EQ(reason_for("--fresh 5 --drain-unknown"), "assay: UNKNOWN: no NVML");

  const std::string hostile = R"(FAILED: it's $(touch x) `y` \n %s * State=DOWN "z")";
  play_health(1, hostile);
  EXPECT_EQ(check("--dry-run").output, "would drain: " + hostile + "\n");
  EXPECT_EQ(reason_for(""), "assay: " + hostile);

  run(R"(mkdir broken; printf '#!/bin/sh\nexit 1' >broken/scontrol; chmod +x broken/*)");
  EXPECT_THAT(check("", R"(PATH="$PWD/broken:/bin")").output, StartsWith("Slurm did not drain the node"));
  play_health(0, "PASSED");
  EXPECT_EQ(reason_for(""), "assay: " + hostile);

  run("touch hold");
  EXPECT_THAT(reason_for("--time-limit 0"), HasSubstr("did not end within 3 s"));

  play_health(1, "FAILED");
  start_held_check();
  run("scontrol update NodeName=one State=DRAIN Reason='new fan'; rm hold started; flock state/one/lock "
      "true");
  await_log("already drained (new fan), and: FAILED");
  EXPECT_EQ(check().status, 0);
  EXPECT_FALSE(std::filesystem::exists(scratch / "started"));
  EXPECT_THAT(node(), StartsWith("new fan|drained"));
}

}  // namespace
}  // namespace assay::self
