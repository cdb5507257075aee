#include "core/base/collect.h"
#include "core/os/environment.h"
#include "core/report/terminal.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::deviations_test {
namespace {

using DeviationTest = DaemonRig;

TEST_F(DeviationTest, StatusNamesEveryHostWhoseSuiteOrVersionDiffersEvenIfItIsNotListed) {
  settings_.suite.jobs = {{{.labels = {{"pool", "a"}}}, {{"kind", "units"}}}};
  Restart();
  const auto hear = [this](const std::string& host, const std::optional<SuiteState>& suite,
                           const std::string& pool = "a", std::string_view version = Version()) {
    const AgentReport report{.labels = {{"pool", pool}}, .suite = suite};
    Write([&](Store& store, Effects& effects) {
      processor_->RecordHeartbeat(store, {host, "", std::string(version)}, report, effects);
    });
  };
  const std::string digest = DigestOf(settings_.suite);
  hear("fine", SuiteState{true, false, digest});
  hear("elsewhere", SuiteState{true}, "b");
  hear("own", SuiteState{false, true});
  hear("stale", SuiteState{true, false, "0"});
  hear("picky", SuiteState{true, false, digest, {"a units job: no"}});
  hear("released", std::nullopt);
  hear("newer", SuiteState{true, false, digest}, "a", "9.9.9");

  const Status status = queries_->GetStatus({}, 1);
  EXPECT_THAT(Collect(status.deviations,
                      [](const Deviation& one) { return one.topic + " " + Join(one.hosts, ","); }),
              testing::UnorderedElementsAre("suite own", "suite stale", "suite picky",
                                            "suite released", "version released", "version newer"));
  EXPECT_THAT(RenderStatus(status),
              HasSubstr("The version differs on newer: the agent is version 9.9.9"));
  EXPECT_THAT(queries_->GetStatus({.selector = {.hosts = "fine,own"}}, 1).deviations, SizeIs(1));
}

}  // namespace
}  // namespace benchwatch::daemon::deviations_test
