#include "agent/config.h"

#include "agent/scheduling/plan.h"
#include "core/config/config_file.h"
#include "jobs/kinds.h"
#include "tests/support/helpers.h"
#include "tests/support/simulated_devices.h"

namespace benchwatch::agent::config_test {
namespace {

AgentConfig Read(const std::string& toml) {
  return ReadAgentConfig(ParseConfig(toml, "agent.toml"), jobs::BuiltInKinds());
}

std::string DescribeProblem(const std::string& toml) {
  return ErrorOf([&] { Read(toml); });
}

// "job@device" for each run on a machine with `gpus` GPUs; "!" marks one that will be skipped.
std::vector<std::string> Planned(const std::string& toml, int gpus) {
  std::vector<Device> devices{{.id = "cpu", .backend = "cpu"}};
  for (int i = 0; i < gpus; ++i) {
    devices.push_back({.id = "GPU-" + std::to_string(i), .backend = "cuda", .index = i});
  }
  std::vector<std::string> runs;
  for (const auto& [assignment, timing, key] : Plan(Read(toml).jobs, devices)) {
    runs.push_back(assignment.job.name + "@" + assignment.device.id +
                   (assignment.device.usable() ? "" : "!"));
  }
  return runs;
}

TEST(AgentConfig, WithoutJobsRunsTheStandardSuiteHourlyAndTheDeepChecksDaily) {
  EXPECT_EQ(Read("").jobs.at(0).timing.interval, 1h);
  EXPECT_THAT(DescribeConfig(Read("[schedule]\ninterval = '1m'\ntimeout = '5s'")),
              testing::HasSubstr("every 1m, within 5s\nthe deep checks: every 1d, within 2m\n"));
  EXPECT_THAT(Planned("", 0), ElementsAre("host-to-host@cpu", "gemm-f32@cpu", "memory@cpu",
                                          "units@cpu", "sustained@cpu"));
  EXPECT_THAT(Planned("", 1), AllOf(testing::Contains("gemm-bf16@GPU-0"),
                                    testing::Each(testing::EndsWith("@GPU-0"))));
}

TEST(AgentConfig, WithJobsRunsTheDeepChecksOnlyIfItNamesThem) {
  EXPECT_THAT(Planned("[[job]]\nkind = 'suite'", 0),
              ElementsAre("host-to-host@cpu", "gemm-f32@cpu"));
  const std::string both = "[[job]]\nkind = 'suite'\n[[job]]\nkind = 'deep-checks'\n";
  EXPECT_EQ(Planned(both, 2), Planned("", 2));
  EXPECT_EQ(Read(both + "interval = '7d'").jobs.at(1).timing.interval, 168h);
}

TEST(AgentConfig, JobsInheritTheScheduleAndMayOverrideIt) {
  const AgentConfig config = Read(R"(
    host = "rig-07"
    [watch]
    kernel_log = "/var/log/kern.log"
    [schedule]
    interval = "30m"
    timeout = "20s"
    [[job]]
    kind = "suite"
    [[job]]
    kind = "gemm"
    geometry = 512
    interval = "5m")");
  EXPECT_EQ(DescribeConfig(config),
            "host: rig-07\nbudget: 1% of each device's time\nidle: no other process, and at most "
            "5% utilisation, 512 MiB, 60% host load\n"
            "watch: /var/log/kern.log, and counters every 1m\n"
            "the standard suite: every 30m, within 20s\n"
            "job \"gemm 512\": geometry=512 every 5m, within 20s\n");
}

TEST(AgentConfig, TheWatchCanBeTurnedOffAndRefusesWhatMakesNoSense) {
  EXPECT_THAT(DescribeConfig(Read("[watch]\nkernel_log = 'none'\ncounters = false")),
              HasSubstr("watch: no kernel log, and no counters"));
  EXPECT_THAT(DescribeProblem("[watch]\nkernel_log = ''"),
              AllOf(HasSubstr("agent.toml:2"), HasSubstr("is empty")));
  EXPECT_THAT(DescribeProblem("[watch]\ncounter_interval = '0s'"), HasSubstr("agent.toml:2"));
  EXPECT_THAT(DescribeProblem("[watch]\nkernel_logs = 'x'"), HasSubstr("kernel_log"));
}

TEST(AgentConfig, AJobRunsOnEveryGpuOrElseOnTheCpu) {
  const std::string gemm = "[[job]]\nname = 'g'\nkind = 'gemm'\ngeometry = 64\n";
  EXPECT_THAT(Planned(gemm, 2), ElementsAre("g@GPU-0", "g@GPU-1"));
  EXPECT_THAT(Planned(gemm, 0), ElementsAre("g@cpu"));
  EXPECT_THAT(Planned(gemm + "devices = [1, 'cpu']", 2), ElementsAre("g@GPU-1", "g@cpu"));
}

TEST(AgentConfig, AJobWithNowhereToRunIsNotPassedOver) {
  const std::string copy = "[[job]]\nname = 'c'\nkind = 'transfer'\ntransfer = 'on-device'\n";
  EXPECT_THAT(Planned(copy, 0), ElementsAre("c@gpu!"));
  EXPECT_THAT(Planned(copy + "devices = [5]", 1), ElementsAre("c@gpu5!"));
}

TEST(AgentConfig, AnIgnoredGpuIsNeitherMeasuredNorAPeer) {
  const auto devices =
      WithoutGpus(SimulatedDevices(), Read("ignore_gpus = ['GPU-b', '0000:03:00.0']").ignored_gpus);
  ASSERT_THAT(devices, SizeIs(3));
  EXPECT_THAT(devices[1].peers, ElementsAre(2));
}

TEST(AgentConfig, AnUnknownKeyIsAnErrorWithASuggestion) {
  EXPECT_EQ(DescribeProblem("[[job]]\nkind = 'gemm'\ngeometry = 64\nintervall = '1h'"),
            "agent.toml:4: unknown key \"intervall\"\n  fix: did you mean \"interval\"?");
  EXPECT_EQ(DescribeProblem("[[job]]\ngeometry = 64\nknd = 'gemm'"),
            "agent.toml:3: unknown key \"knd\"\n  fix: did you mean \"kind\"?");
  EXPECT_EQ(DescribeProblem("\n[[jobs]]\nkind = 'gemm'"),
            "agent.toml:2: unknown key \"jobs\"\n  fix: did you mean \"job\"?");
}

TEST(AgentConfig, EveryMistakeNamesItsLineCauseAndRemedy) {
  const std::string gemm = "[[job]]\nkind = 'gemm'\ngeometry = 64\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {gemm + "interval = 60", "4: interval \"60\" is not a duration"},
      {gemm + "interval = 1h", "4: not valid TOML"},
      {gemm + "jitter = '2h'", "4: jitter 2h is not less than interval 1h"},
      {gemm + "iterations = 'ten'", "4: iterations \"ten\" is not a whole number"},
      {gemm + "iterations = 0", "4: 0 iterations would never end"},
      {gemm + "type = 'f33'", "4: unknown type \"f33\""},
      {gemm + "size = '1M'", "4: unknown key \"size\""},
      {gemm + "devices = ['tpu']", "4: \"tpu\" does not name a device"},
      {gemm + gemm, "4: there is a job \"gemm 64\" already"},
      {"\n[[job]]\nkind = 'gemm'", "2: geometry is missing"},
      {"[job]\nkind = 'gemm'", "1: job must be a list of tables"},
      {"server = 'lab'", "1: \"lab\" is"}};
  for (const auto& [toml, message] : cases) {
    EXPECT_THAT(DescribeProblem(toml),
                AllOf(StartsWith("agent.toml:" + message), HasSubstr("\n  fix: ")));
  }
}

TEST(AgentConfig, ATimeoutMustLeaveTheDeepChecksTheirTime) {
  EXPECT_THAT(DescribeProblem("[[job]]\nkind = 'deep-checks'\ntimeout = '5s'"),
              HasSubstr("may last for 6s"));
  const std::string long_check = "[[job]]\nkind = 'memory'\nlevel = 'long'\n";
  EXPECT_THAT(DescribeProblem(long_check + "timeout = '45s'"), HasSubstr("may last for 1m"));
  EXPECT_EQ(Read(long_check).jobs.at(0).timing.timeout, 3min);
}

}  // namespace
}  // namespace benchwatch::agent::config_test
