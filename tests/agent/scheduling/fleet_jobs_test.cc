#include "agent/scheduling/fleet_jobs.h"

#include <sstream>

#include "agent/instructions.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/config/config_file.h"
#include "jobs/fleet_entry.h"
#include "jobs/kinds.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::fleet_jobs_test {
namespace {

class FleetJobsTest : public testing::Test {
 protected:
  void Start(const std::string& toml) {
    fleet_.emplace(state_, kinds_, log_);
    fleet_->Configure(ReadAgentConfig(ParseConfig("host = 'n7'\n" + toml, "agent.toml"), kinds_));
  }
  FleetSuite Suite(const std::string& toml) {
    return jobs::ReadFleetSuite(ParseConfig(toml, "file.toml"), kinds_);
  }
  std::vector<std::string> Jobs() { return Collect(fleet_->jobs(), jobs::DescribeEntry); }
  std::vector<std::string> Names() { return Collect(fleet_->jobs(), jobs::NameOfEntry); }

  TemporaryFolder folder_;
  std::ostringstream logged_;
  Log log_{logged_};
  JobKinds kinds_ = jobs::BuiltInKinds();
  AgentState state_{folder_.File("agent.db")};
  std::optional<FleetJobs> fleet_;
};

TEST_F(FleetJobsTest, FollowsItsPartOfTheSuiteAlsoAfterARestart) {
  const FleetSuite suite = Suite(R"(
      [schedule]
      interval = "2h"
      [[job]]
      kind = "suite"
      [[job]]
      kind = "suite"
      labels = { pool = "serving" }
      interval = "6h"
      [[job]]
      kind = "gemm"
      geometry = 64
      devices = [0, 1]
      host = "n[01-09],n7"
      [[job]]
      kind = "units"
      host = "n8")");
  const std::string gemm = "job \"gemm 64\": geometry=64 on 0, 1 every 2h, within 2m";
  Start("[schedule]\ninterval = '5h'");
  EXPECT_TRUE(fleet_->awaits_suite());
  EXPECT_TRUE(fleet_->Update(suite));
  EXPECT_FALSE(fleet_->Update(suite));
  EXPECT_THAT(Jobs(), ElementsAre("the standard suite: every 2h, within 2m", gemm));

  Start("[schedule]\ninterval = '5h'\n[labels]\npool = 'serving'");
  EXPECT_FALSE(fleet_->awaits_suite());
  EXPECT_THAT(Jobs(), ElementsAre("the standard suite: every 6h, within 2m", gemm));
  EXPECT_EQ(fleet_->state().digest, DigestOf(SuiteFor(suite, "n7", {{"pool", "serving"}})));

  fleet_->Update(Suite("[schedule]\ninterval = '3h'"));
  EXPECT_THAT(Jobs(), ElementsAre(HasSubstr("suite: every 3h"), HasSubstr("deep checks")));
  fleet_->Update({});
  EXPECT_THAT(Jobs(), ElementsAre(HasSubstr("suite: every 5h"), HasSubstr("deep checks")));
}

TEST_F(FleetJobsTest, OwnJobsKeepTheSuiteOutUnlessTheConfigLetsItIn) {
  const FleetSuite suite = Suite("[[job]]\nkind = 'units'\n[[job]]\nkind = 'network'\nsize = '4M'");
  Start("[[job]]\nkind = 'memory'");
  EXPECT_FALSE(fleet_->Update(suite));
  EXPECT_THAT(Names(), ElementsAre("memory"));
  Start("follow_fleet = false");
  EXPECT_THAT(Names(), ElementsAre("suite", "deep-checks"));
  Start("");
  EXPECT_THAT(Names(), ElementsAre("units"));
  EXPECT_THAT(fleet_->state().left_out,
              ElementsAre(HasSubstr("its own config has no network job")));
  Start("follow_fleet = true\n[[job]]\nkind = 'network'");
  EXPECT_THAT(Names(), ElementsAre("network", "units", "network 4M"));
  fleet_->Update(Suite("[schedule]\ninterval = '3h'"));
  EXPECT_THAT(Names(), ElementsAre("network"));
}

TEST_F(FleetJobsTest, BothSidesRefuseCommandsPathsAndAddresses) {
  const std::string file = folder_.File("links.cfg");
  WriteFile(file, "private words\n");
  const std::vector<TextMap> refused{
      {{"kind", "command"}, {"shell", "true"}},
      {{"kind", "shortest-distance"}, {"path", file}},
      {{"kind", "transfer"}, {"transfer", file}},
      {{"kind", "transfer"}, {"transfer", "links.cfg"}},
      {{"kind", "transfer"}, {"transfer", "-"}},
      {{"kind", "transfer"}, {"transfer", "# /../links.cfg"}},
      {{"kind", "transfer"}, {"transfer", "p2p"}, {"rendezvous", "127.0.0.1:9"}},
      {{"kind", "collective"}, {"operation", "all"}, {"ranks", "2"}},
      {{"kind", "network"}, {"connect", "127.0.0.1:9"}},
      {{"kind", "units"}, {"env", "A=1"}},
      {{"kind", "units"}, {"summary", file}}};
  Start("follow_fleet = true\n[[job]]\nkind = 'network'\nname = 'own'");
  for (const TextMap& job : refused) {
    std::string toml = "[[job]]\n";
    for (const auto& [key, value] : job)
      toml.append(key).append(" = '").append(value).append("'\n");
    EXPECT_THAT(ErrorOf([&] { Suite(toml); }),
                AllOf(StartsWith("file.toml:"),
                      testing::ContainsRegex("cannot come from the daemon|unknown key")));
    fleet_->Update({.jobs = {{.settings = job}, {.settings = {{"kind", "memory"}}}}});
    EXPECT_THAT(Names(), ElementsAre("own", "memory")) << toml;
    EXPECT_THAT(fleet_->state().left_out, SizeIs(1));
  }
  EXPECT_THAT(logged_.str(), Not(HasSubstr("private")));
  EXPECT_THAT(Suite("[[job]]\nkind = 'transfer'\ntransfer = '1 1 (C0->C0->C0)'").jobs, SizeIs(1));
  EXPECT_THAT(
      Suite("[[job]]\nkind = 'transfer'\ntransfer = '''\n# 9 GB/s\n1 1 (C0->C0->C0)'''").jobs,
      SizeIs(1));

  Start("");
  fleet_->Update({.schedule = {{"interval", "never"}}});
  EXPECT_THAT(Names(), ElementsAre("suite", "deep-checks"));
  EXPECT_THAT(fleet_->state().left_out, ElementsAre(StartsWith("the whole suite")));
}

// Only the key whose value may be a line or a preset may also be a file, and that is tested above.
TEST_F(FleetJobsTest, NoKindThatTheFleetMayHaveTakesAPath) {
  for (const JobKind& kind : kinds_) {
    if (kind.check_for_fleet == nullptr) continue;
    for (const JobKey& key : kind.keys) {
      if (key.value == "LINE|FILE|PRESET") continue;
      EXPECT_THAT(key.value, Not(testing::ContainsRegex("PATH|FILE|DIR|URL|NAME=VALUE")))
          << key.name;
    }
  }
}

TEST_F(FleetJobsTest, TheDaemonsFileGetsTheSameErrorsAsAnAgents) {
  for (const char* toml : {"[schedule]\ninterval = '1m'\njitter = '2m'", "[[job]]\nkind = 'gem'",
                           "[[job]]\nkind = 'gemm'\ngeometry = 'big'", "[[job]]\nsize = 1",
                           "[[job]]\nkind = 'transfer'\ntransfer = 'host-to-devise'",
                           "[[job]]\nkind = 'transfer'\ntransfer = '1 1 (C0->X0->C0)'",
                           "[[job]]\nkind = 'units'\n[[job]]\nkind = 'units'"}) {
    const std::string error =
        ErrorOf([&] { ReadAgentConfig(ParseConfig(toml, "file.toml"), kinds_); });
    EXPECT_THAT(ErrorOf([&] { Suite(toml); }), AllOf(StartsWith("file.toml:"), error));
  }
}

TEST_F(FleetJobsTest, APlannedPauseBeginsWithoutTheDaemonAlsoAfterARestart) {
  FakeClock clock;
  Instructions(state_, clock).Apply({.planned_pauses = {{1h, 2h, "maintenance by admin"}}});
  Instructions restarted(state_, clock);
  int changes = 0;
  restarted.OnChange([&changes] { ++changes; });
  EXPECT_EQ(restarted.WhyHeld(), "");
  clock.Advance(1h);
  restarted.CheckPlannedPauses();
  EXPECT_EQ(changes, 1);
  EXPECT_EQ(restarted.WhyHeld(), "maintenance by admin");
  clock.Advance(2h);
  EXPECT_FALSE(restarted.IsPaused());

  restarted.Apply({.planned_pauses = {{0h, 2h, "cancelled"}}});
  restarted.Apply({});
  EXPECT_EQ(restarted.WhyHeld(), "");
}

}  // namespace
}  // namespace benchwatch::agent::fleet_jobs_test
