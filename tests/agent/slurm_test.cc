#include "agent/sharing/slurm.h"

#include <filesystem>
#include <optional>

#include "agent/instructions.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::slurm_test {
namespace {

TEST(SlurmJobs, AreFoundInEitherVersionOfControlGroupsAndSlurmsOwnAreNot) {
  const TemporaryFolder root;
  for (const char* group :
       {"system.slice/node7_slurmstepd.scope/system", "system.slice/node7_slurmstepd.scope/slurmd",
        "system.slice/cron.service/job_1", "freezer/slurm/uid_1000"}) {
    std::filesystem::create_directories(root.File(group));
    WriteFile(root.File(group) + "/../cgroup.procs", "");
  }
  EXPECT_THAT(FindSlurmJobs(root.path()), IsEmpty());

  for (const char* group : {"system.slice/node7_slurmstepd.scope/sAB12",
                            "hpc.slice/slurmstepd.scope/job_6", "freezer/slurm/uid_1000/job_7"}) {
    std::filesystem::create_directories(root.File(group));
  }
  EXPECT_THAT(FindSlurmJobs(root.path()), ElementsAre("job_6", "sAB12", "job_7"));

  WriteFile(root.File("hpc.slice/slurmstepd.scope/job_6/cgroup.events"), "populated 0\nfrozen 0\n");
  WriteFile(root.File("system.slice/node7_slurmstepd.scope/sAB12/cgroup.events"), "populated 1\n");
  EXPECT_THAT(FindSlurmJobs(root.path()), ElementsAre("sAB12", "job_7"));
}

TEST(DrainHistory, SurvivesARestartStopsNothingAndForgetsResolvedIncidents) {
  const TemporaryFolder folder;
  const FakeClock clock;
  AgentState state(folder.File("agent.db"));
  const DrainHistory history{.drained = {9, 10}, .resumed = {3, 4}};
  Instructions(state, clock).RecordDrains(history);

  Instructions restarted(state, clock);
  EXPECT_EQ(restarted.Drains(), history);
  EXPECT_EQ(restarted.WhyHeld(), "");
  EXPECT_FALSE(restarted.HasRecentHold());
  restarted.Apply({.problems = {{.incident = 4}, {.incident = 10}}});
  EXPECT_EQ(Instructions(state, clock).Drains(), (DrainHistory{.drained = {10}, .resumed = {4}}));
}

}  // namespace
}  // namespace benchwatch::agent::slurm_test
