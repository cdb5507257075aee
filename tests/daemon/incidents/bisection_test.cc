#include <fmt/core.h>

#include "core/model/diagnosis.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::bisection_test {
namespace {

std::string HashAt(int position) { return fmt::format("{:02}{:038}", position, 0); }

class BisectionTest : public DaemonRig {
 protected:
  // Both hosts measure commits 1 to 20 and 40 to 49, and the later ones are slower.
  BisectionTest() {
    settings_.confirm = false;
    Restart();
    for (int position = 1; position < 50; position += position == 20 ? 20 : 1) {
      for (const char* host : {"rig-07", "rig-08"})
        Measure(host, position, position < 40 ? 100 : 110);
    }
    EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
  }

  void Measure(const std::string& host, int position, double level) {
    clock_.Advance(10min);
    Measurement run = RunAt(0, level + position % 3 * 0.05);
    run.id = HashAt(position);
    run.time = clock_.Now();
    run.key.host = host;
    run.job = "kernels";
    run.commit = HashAt(position);
    run.commit_facts = {.position = position, .tip = true};
    Take({run});
  }

  void Report(const std::string& host, const std::vector<Bisection>& bisections = {}) {
    RecordHeartbeat(host, {.time = clock_.Now(),
                           .devices = {{"cpu"}},
                           .followed = {{.job = "kernels"}},
                           .bisections = bisections});
  }

  Bisection Answer(const std::string& host, BisectOutcome outcome) {
    return {.id = orders_[host].bisections.at(0).id,
            .outcome = outcome,
            .good = {HashAt(32)},
            .bad = {HashAt(33), "Unroll\n<b>it</b>", "https://example.org/k/commit/33"},
            .commits = 1,
            .range_link = "javascript:alert(1)",
            .good_level = 100,
            .bad_level = 110};
  }
};

TEST_F(BisectionTest, OneAgentIsAskedAndItsVerdictUpdatesTheIncidentOnce) {
  RecordHeartbeat("rig-07", {.time = clock_.Now(), .devices = {{"cpu"}}});
  EXPECT_THAT(orders_["rig-07"].bisections, IsEmpty()) << "It follows no repository.";
  Report("rig-07");
  Report("rig-08");
  ASSERT_THAT(orders_["rig-07"].bisections, SizeIs(1));
  EXPECT_THAT(orders_["rig-08"].bisections, IsEmpty());
  const BisectOrder order = orders_["rig-07"].bisections[0];
  EXPECT_EQ(order.good + order.bad, HashAt(20) + HashAt(40));
  EXPECT_EQ(order.earlier_good + order.later_bad, HashAt(13) + HashAt(47));

  Restart();
  const Bisection found = Answer("rig-07", BisectOutcome::kFound);
  Report("rig-07", {found});
  Report("rig-07", {found});
  Report("rig-08");
  EXPECT_THAT(Messages(),
              ElementsAre(AllOf(StartsWith("UPDATE #1"),
                                HasSubstr(R"(first bad commit: 330000000000 "Unroll\n<b>it</b>")"),
                                HasSubstr("https://example.org/k/commit/33"))));
  EXPECT_THAT(orders_["rig-07"].bisections, IsEmpty());
  EXPECT_THAT(orders_["rig-08"].bisections, IsEmpty());
  EXPECT_EQ(Incidents().at(0).bisections.at(0).range_link, "");
}

TEST_F(BisectionTest, AnotherAgentTakesOverFromOneThatFailsAndMayClearTheCode) {
  Report("rig-07");
  Report("rig-07", {Answer("rig-07", BisectOutcome::kFailed)});
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_THAT(orders_["rig-07"].bisections, IsEmpty());
  EXPECT_EQ(Diagnose(Incidents().at(0)).cause, Cause::kCode);

  Report("rig-08");
  Report("rig-08", {Answer("rig-08", BisectOutcome::kMachineChanged)});
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("the machine or the software stack has changed")));
  EXPECT_NE(Diagnose(Incidents().at(0)).cause, Cause::kCode);
}

TEST_F(BisectionTest, AMutedIncidentIsBisectedSilentlyAndAnAcceptedOneNoFurther) {
  Report("rig-07");
  clock_.Advance(1h);
  Report("rig-08");
  ASSERT_THAT(orders_["rig-08"].bisections, SizeIs(1)) << "The first agent has gone silent.";
  Act({.kind = ActionKind::kMute, .pattern = {.host = "*"}, .expires = clock_.Now() + 1h});
  Report("rig-08", {Answer("rig-08", BisectOutcome::kFound)});
  EXPECT_THAT(Messages(), IsEmpty());

  Act({.kind = ActionKind::kAccept, .incident = 1});
  Report("rig-07");
  EXPECT_THAT(orders_["rig-07"].bisections, IsEmpty());
  EXPECT_THAT(Incidents().at(0).bisections, SizeIs(1));
}

}  // namespace
}  // namespace benchwatch::daemon::bisection_test
