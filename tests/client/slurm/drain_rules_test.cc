#include "client/slurm/drain_rules.h"

#include <string>

#include "core/base/text.h"
#include "tests/support/helpers.h"

namespace benchwatch::client::drain_rules_test {
namespace {

using Step = DrainPlan::Step;

class DrainRules : public testing::Test {
 protected:
  // Takes the planned step, as Slurm would.
  Step Check() {
    const DrainPlan plan = PlanDrain(agent_, node_);
    agent_.drains = plan.history;
    if (plan.step == Step::kUndrain) {
      node_ = {"idle"};
    } else if (plan.step != Step::kNothing) {
      node_ = {"drain", plan.reason};
    }
    return plan.step;
  }

  NodeState agent_{.problems = {{7, "GPU 3 fell off the bus", true}}};
  SlurmNode node_{"mix"};
};

TEST_F(DrainRules, AMutePreventsADrainButDoesNotEndOne) {
  agent_.problems[0].muted = true;
  EXPECT_EQ(Check(), Step::kNothing);
  agent_.problems[0].muted = false;
  EXPECT_EQ(Check(), Step::kDrain);
  agent_.problems[0].muted = true;
  EXPECT_EQ(Check(), Step::kNothing);
  agent_.drains = {};  // As after a drain by an earlier release.
  EXPECT_EQ(Check(), Step::kNothing);
  EXPECT_THAT(agent_.drains.drained, ElementsAre(7));
}

TEST_F(DrainRules, AnIncidentThatAPersonOverruledDoesNotProlongALaterDrain) {
  EXPECT_EQ(Check(), Step::kDrain);
  node_ = {"idle"};
  agent_.problems.push_back({8, "GPU 4 is hot", true});
  EXPECT_EQ(Check(), Step::kDrain);
  EXPECT_EQ(node_.reason, "benchwatch: #8 GPU 4 is hot");
  agent_.problems.pop_back();
  EXPECT_EQ(Check(), Step::kUndrain);
  EXPECT_EQ(Check(), Step::kNothing);
}

TEST_F(DrainRules, OurOwnUndrainIsNotTakenForAPersons) {
  EXPECT_EQ(Check(), Step::kDrain);
  agent_.problems[0].machine_at_fault = false;
  EXPECT_EQ(Check(), Step::kUndrain);
  agent_.problems[0].machine_at_fault = true;
  EXPECT_EQ(Check(), Step::kDrain);
}

TEST_F(DrainRules, ANodeThatSomebodyElseTookOutOrWillRebootIsLeftAlone) {
  for (const SlurmNode& node : {SlurmNode{"drng", "new fans"},
                                {"drain", ""},
                                {"down*", "Not responding"},
                                {"drng@", "benchwatch: #7 old title"}}) {
    for (const bool at_fault : {true, false}) {
      node_ = node;
      agent_.problems[0].machine_at_fault = at_fault;
      EXPECT_EQ(Check(), Step::kNothing) << node.state;
    }
  }
}

TEST_F(DrainRules, WithoutALinkToTheDaemonItDrainsButDoesNotUndrain) {
  agent_.link_problem = "connection refused";
  EXPECT_EQ(Check(), Step::kDrain);
  agent_.problems.clear();
  EXPECT_EQ(Check(), Step::kNothing);
  agent_.link_problem.clear();
  EXPECT_EQ(Check(), Step::kUndrain);
}

TEST_F(DrainRules, TheReasonIsOneShortLineThatNamesEveryIncident) {
  std::string title = "\"a\"\nState=RESUME ";
  for (int i = 0; i < 200; ++i) title += "é";
  agent_.problems.insert(agent_.problems.end(), {{2, title, true}, {9, "b", true}, {10, "c"}});
  EXPECT_EQ(Check(), Step::kDrain);
  EXPECT_THAT(node_.reason, AllOf(StartsWith("benchwatch: #2 'a'"), Not(HasSubstr("\n")),
                                  testing::EndsWith("...; also #7, #9")));
  EXPECT_TRUE(IsUtf8(node_.reason));
  EXPECT_EQ(Check(), Step::kNothing);
}

TEST(DrainLimit, IsRoundedUp) {
  EXPECT_EQ(MostDrained(1, 10), 1U);
  EXPECT_EQ(MostDrained(30, 10), 3U);
  EXPECT_EQ(MostDrained(31, 10), 4U);
  EXPECT_EQ(MostDrained(31, 0), 0U);
}

}  // namespace
}  // namespace benchwatch::client::drain_rules_test
