// Labels, models and host lists in queries, decisions, rules and routes.

#include "core/base/collect.h"
#include "core/config/config_file.h"
#include "daemon/notify/config.h"
#include "tests/daemon/questions/fleet_rig.h"

namespace benchwatch::daemon::selection_test {
namespace {

// The agents of n1, n2 and n10 have H100s, and that of n11 an A100. The A100 of n12 has no agent.
class SelectionTest : public WithFleet<DaemonRig> {
 protected:
  SelectionTest() {
    Enrol(1, "NVIDIA H100", {{"rack", "r1"}});
    Enrol(2, "NVIDIA H100", {{"rack", "r2"}});
    Enrol(10, "NVIDIA H100", {{"rack", "r2"}});
    Enrol(11, "NVIDIA A100", {{"rack", "r2"}});
    Measure(1, 100);
  }

  void Measure(int rounds, double level, Outcome outcome = Outcome::kOk) {
    Rounds(rounds, [&] {
      return Collect(std::array{1, 2, 10, 11, 12}, [&](int number) {
        Measurement run = RunOf(number, level, number > 10 ? "NVIDIA A100" : "NVIDIA H100");
        run.outcome = outcome;
        if (outcome != Outcome::kOk) run.key.benchmark = run.detail = "only on " + HostOf(number);
        return run;
      });
    });
  }

  std::string HostsWithSeries(const Selector& selector) {
    return Join(Collect(queries_->GetStatus({.selector = selector}, 0).latest.series,
                        [](const SeriesHistory& one) { return one.series.key.host; }),
                " ");
  }
};

TEST_F(SelectionTest, EveryQueryObeysTheSameSelectors) {
  EXPECT_EQ(HostsWithSeries({.hosts = "n[10-12]"}), "n10 n11 n12");
  EXPECT_EQ(HostsWithSeries({.labels = {{"rack", "r2"}}}), "n10 n11 n2");
  EXPECT_EQ(HostsWithSeries({.model = "a100"}), "n11 n12");
  const Selector one{"n1,n10,n11", {{"rack", "r2"}}, "H100"};
  EXPECT_EQ(HostsWithSeries(one), "n10");
  EXPECT_EQ(queries_->GetStatus({.selector = one}, 0).hosts.at(0).identity.host, "n10");
  const Status cut = queries_->GetStatus({.selector = {.model = "H100"}}, 2);
  EXPECT_THAT(cut.hosts, SizeIs(2));
  EXPECT_EQ(cut.host_count, 3);
  EXPECT_EQ(cut.latest.matching, 3);
  EXPECT_THAT(Exported({.selector = {.model = "A100"}}), SizeIs(2));
  Measure(1, 100, Outcome::kWrong);
  const std::vector<Incident> incidents = queries_->ListIncidents({.most = 1, .selector = one});
  ASSERT_THAT(incidents, SizeIs(1));
  EXPECT_THAT(HostsOf(incidents[0]), ElementsAre("n10"));
}

TEST_F(SelectionTest, AMuteHoldsBackOnlyWhatItSelects) {
  const Action mute = Act({.kind = ActionKind::kMute,
                           .pattern = PatternFor({"", {{"rack", "r2"}}, "H100"}),
                           .expires = kStart + 24h});
  EXPECT_EQ(mute.affected, 2);
  EXPECT_THAT(Describe(mute), HasSubstr("label rack=r2, model H100"));
  Restart();
  Measure(1, 100, Outcome::kWrong);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("n1 "), HasSubstr("n11 "), HasSubstr("n12 ")));
}

TEST_F(SelectionTest, APauseReachesOnlyTheListedHostsAndABadListNone) {
  const auto pause = [this](const Selector& selector) {
    return Act(
        {.kind = ActionKind::kPause, .pattern = PatternFor(selector), .expires = kStart + 24h});
  };
  EXPECT_THAT(ErrorOf([&] { pause({"n[1-"}); }), HasSubstr("has no ]"));
  EXPECT_THAT(ErrorOf([&] { pause({.model = "MI300"}); }), HasSubstr("no host matches"));
  EXPECT_THAT(queries_->ListActions(0), IsEmpty());
  EXPECT_EQ(pause({"n[10-12]"}).affected, 2);
  EXPECT_TRUE(orders_["n10"].pause);
  EXPECT_FALSE(orders_["n1"].pause);
  EXPECT_EQ(pause({.model = "A100"}).affected, 1);
}

TEST_F(SelectionTest, RetiringTakesHostsOrWithAModelTheirCardsAndPrefersAWholeName) {
  Measurement joint = RunOf(1, 100);
  joint.key.host = "n1,n2";
  Measurement other_card = RunOf(12, 100, "NVIDIA L4");
  other_card.key.device = "GPU-l4";
  Take({joint, other_card});
  const auto retire = [this](const Selector& selector) {
    Act({.kind = ActionKind::kRetire, .filter = {.selector = selector}});
  };
  retire({"n1,n2"});
  EXPECT_EQ(HostsWithSeries({}), "n1 n10 n11 n12 n12 n2");
  retire({.model = "A100"});
  EXPECT_EQ(HostsWithSeries({}), "n1 n10 n12 n2");
  retire({.labels = {{"rack", "r2"}}});
  EXPECT_EQ(HostsWithSeries({}), "n1 n12");
  EXPECT_EQ(queries_->GetStatus({}, 0).host_count, 1);
  EXPECT_THAT(ErrorOf([&] { retire({"n[20-30]"}); }), HasSubstr("nothing in service matches"));
}

TEST_F(SelectionTest, ARouteSelectsByListLabelAndModel) {
  const Settings file = ParseConfig(R"([[notify]]
      kind = "webhook"
      name = "hook"
      url = "http://127.0.0.1/never-called"
      host = "n[1,10-12]"
      labels = { rack = "r2,r3" }
      model = "A100")",
                                    "daemon.toml");
  settings_.routes = {ReadChannels(file.Tables("notify"), clock_, Log()).back().route};
  Configure();
  Measure(1, 100, Outcome::kWrong);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("n11 ")));
}

TEST_F(SelectionTest, ARuleForALabelFollowsTheHostsLabels) {
  const Settings file = ParseConfig("[[rule]]\nlabels = { rack = 'r2' }\nmin_change = '50%'", "f");
  settings_.rules = Rules(file.Table("detection"), file.Tables("rule"));
  Configure();
  const auto regressed = [this] {
    std::vector<std::string> hosts;
    for (const SeriesHistory& one : queries_->GetHistory({}).series) {
      if (one.standing.regressed) hosts.push_back(one.series.key.host);
    }
    return hosts;
  };
  Measure(20, 100);
  Measure(8, 110);
  EXPECT_THAT(regressed(), ElementsAre("n1", "n12"));
  Enrol(1, "NVIDIA H100", {{"rack", "r2"}});
  EXPECT_THAT(regressed(), ElementsAre("n12"));
  EXPECT_THAT(queries_->ListIncidents({.open_only = true, .host = "n1"}), IsEmpty());
}

}  // namespace
}  // namespace benchwatch::daemon::selection_test
