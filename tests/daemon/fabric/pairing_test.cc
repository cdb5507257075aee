// The daemon's pairing, with agents that are simulated as far as their protocol goes.

#include <algorithm>
#include <set>

#include "core/json/fabric_json.h"
#include "core/json/measurement_json.h"
#include "core/model/fabric/paired_series.h"
#include "core/report/fabric_text.h"
#include "daemon/ingest/checks.h"
#include "daemon/queries/fabric_queries.h"
#include "tests/daemon/web/web_rig.h"
#include "tests/support/simulated_fabric.h"

namespace benchwatch::daemon::pairing_test {
namespace {

class PairingTest : public WebRig {
 protected:
  PairingTest() {
    settings_.confirm = true;
    processor_->SetSettings(settings_);
  }

  // What the agent of `host` says once it has done all that its order asks for so far.
  AgentReport ReportOf(const std::string& host) {
    AgentReport report{
        .time = clock_.Now(), .labels = {{"rack", fabric_.racks.at(host)}}, .takes_checks = true};
    PairReport& pairing = report.pairing;
    pairing = {.offers = {{"network", "same terms", nics_, 1h, 2min}}, .address = host + ".lab"};
    pairing.is_held = held_.contains(host);
    const std::optional<PairOrder>& order = orders_[host].pairing;
    if (!order) return report;
    pairing.order = order->id;
    pairing.reserved = !busy_.contains(host);
    if (!pairing.reserved) pairing.refusal = "Slurm has a job here";
    if (!order->test) return report;
    const PairTest& test = *order->test;
    pairing.test = test.id;
    pairing.port = test.partner.listens ? 0 : 4711;
    if (test.partner.listens && !stuck_ && done_.insert(test.id).second) {
      EXPECT_EQ(test.address, test.partner.host + ".lab");
      EXPECT_EQ(test.secret, orders_[test.partner.host].pairing.value().test.value().secret);
      Take(fabric_.Test(test.id, host, test.nic, test.partner, clock_.Now()));
    }
    pairing.done = done_.contains(test.id);
    return report;
  }

  // Lets the agents answer until none has anything new to say.
  void Answer() {
    for (bool has_news = true; std::exchange(has_news, false);) {
      for (const auto& [host, rack] : fabric_.racks) {
        const AgentReport report = ReportOf(host);
        if (dead_.contains(host) || std::exchange(reports_[host], report) == report) continue;
        RecordHeartbeat(host, report);
        has_news = true;
        ExpectOneTestOnEachUplink();
      }
    }
  }

  void ExpectOneTestOnEachUplink() {
    std::set<std::string> used;
    for (const auto& [host, orders] : orders_) {
      if (!orders.pairing || !orders.pairing->test || done_.contains(orders.pairing->test->id))
        continue;
      const Partner& partner = orders.pairing->test->partner;
      if (partner.listens || partner.group == partner.own_group) continue;
      EXPECT_TRUE(used.insert(partner.group).second && used.insert(partner.own_group).second);
    }
  }

  // Each step ends with a periodic check, and whatever round that begins.
  void Pass(int steps, Duration step) {
    for (int done = 0; done < steps; ++done) {
      clock_.Advance(step);
      Answer();
      Wait(0s);
      Answer();
    }
  }

  void RestartAndLoseOrders() {
    server_.reset();
    Restart();
    orders_.clear();
  }

  std::string Title() { return benchwatch::Title(OpenIncidents().at(0)); }
  bool IsDrained(const std::string& host) {
    return std::ranges::any_of(orders_[host].problems, &HostProblem::machine_at_fault);
  }
  FabricView View(const FabricQuery& query = {}) {
    FabricView view;
    readers_->Read(
        [&](Store& store) { view = ReadFabricView(store, *queries_, query, clock_.Now()); });
    return view;
  }
  HostVerdict Qualify(const std::string& host) {
    const CheckOrder order{.id = "q-" + host, .job = kFabricCheck, .remaining = 10min};
    Write([&](Store& store, Effects& effects) {
      const auto give = [&](WriteTransaction& transaction) {
        OrderChecks(transaction, {host, order}, [](const Host& /*host*/) { return true; });
      };
      processor_->Write(store, give, effects);
    });
    EXPECT_THAT(orders_[host].checks, IsEmpty());
    Pass(8, 15s);
    HostVerdict verdict;
    readers_->Read([&](Store& store) { verdict = ReadVerdicts(store, "", order.id).at(0); });
    EXPECT_TRUE(verdict.ended);
    return verdict;
  }

  SimulatedFabric fabric_{8, 2};
  std::vector<std::string> nics_{"mlx5_0:1"};
  std::set<std::string> busy_;
  std::set<std::string> held_;
  std::set<std::string> dead_;
  bool stuck_ = false;  // No test ends.
  std::set<std::string> done_;
  std::map<std::string, AgentReport> reports_;
};

TEST_F(PairingTest, ABadMachineIsRetestedEarlyAndIsOneIncidentThatEndsWithItsRepair) {
  nics_ = {"mlx5_0:1", "mlx5_1:1"};
  Pass(1, 1h);
  EXPECT_THAT(done_, SizeIs(8));
  Pass(3, 2min);
  EXPECT_THAT(done_, SizeIs(8));

  for (const std::string& nic : nics_) fabric_.NicOf("n5", nic).sends = 10;
  Pass(1, 1h);
  Pass(3, 2min);
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(Title(), AllOf(StartsWith("n5 mlx5_"), HasSubstr("outgoing traffic"),
                             HasSubstr("50% slower")));
  EXPECT_THAT(Incidents()[0].findings, SizeIs(2));
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("no partner is to blame")));
  for (const auto& [host, rack] : fabric_.racks) EXPECT_EQ(IsDrained(host), host == "n5");
  EXPECT_THAT(RenderFabric(View(), 100), AllOf(HasSubstr("!10.0"), HasSubstr("faulty")));
  EXPECT_EQ(ToJson(View({.group = "r2"}))["hosts"].AsInteger(), 2);
  EXPECT_THAT(ErrorOf([&] { View({.group = "r9"}); }), HasSubstr("no machine"));
  EXPECT_THAT(Get("fabric").body, AllOf(HasSubstr("▼ 10.0"), HasSubstr("incident/1")));
  EXPECT_THAT(Get("incident/1").body, HasSubstr("see the matrix of pairs"));
  EXPECT_THAT(Get("host?name=n5").body, HasSubstr("matrix of its partners"));

  const std::string before = ToJson(View()).Dump();
  const std::size_t tests = done_.size();
  RestartAndLoseOrders();
  Pass(1, 1s);
  EXPECT_EQ(ToJson(View()).Dump(), before);
  EXPECT_THAT(done_, SizeIs(tests));

  for (const std::string& nic : nics_) fabric_.NicOf("n5", nic) = {};
  Pass(1, 1h);
  Pass(3, 2min);
  EXPECT_THAT(Messages(), ElementsAre(AllOf(StartsWith("RESOLVED #1"), HasSubstr("over after"))));
  EXPECT_FALSE(IsDrained("n5"));
}

TEST_F(PairingTest, ASlowUplinkDrainsNobodyCanBeMutedAndOnceAcceptedIsNormal) {
  Act({.kind = ActionKind::kMute, .pattern = {.host = "n[23]"}, .expires = clock_.Now() + 100h});
  fabric_.uplinks["r1"] = 10;
  Pass(3, 1h);
  EXPECT_THAT(Title(), StartsWith("rack r1: traffic with other groups is 50% slower"));
  EXPECT_THAT(HostsOf(OpenIncidents().at(0)), ElementsAre("n2", "n3"));
  EXPECT_FALSE(IsDrained("n2"));
  EXPECT_THAT(Messages(), IsEmpty());

  Act({.kind = ActionKind::kAccept, .incident = 1});
  Pass(6, 1h);
  EXPECT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(OpenIncidents(), IsEmpty());

  // The exported results carry their partners, and the decision.
  std::vector<Measurement> all = Exported();
  for (Measurement& result : all) result = MeasurementFromJson(ToJson(result), "export");
  const std::string before = ToJson(View())["pairs"].Items().at(0)["lines"].Dump();
  server_.reset();
  StartAfresh();
  Submit(all);
  Wait(0s);
  EXPECT_EQ(ToJson(View())["pairs"].Items().at(0)["lines"].Dump(), before);
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(PairingTest, AMuteOfTheBenchmarkCoversItsFaultsAndOneOfASingleMetricDoesNot) {
  Act({.kind = ActionKind::kMute,
       .pattern = {.host = "n5", .benchmark = "network"},
       .expires = clock_.Now() + 100h});
  Act({.kind = ActionKind::kMute,
       .pattern = {.metric = "latency"},
       .expires = clock_.Now() + 100h});
  fabric_.NicOf("n5").sends = 10;
  Pass(4, 1h);
  EXPECT_THAT(OpenIncidents(), SizeIs(1));
  EXPECT_THAT(Messages(), IsEmpty());
  fabric_.NicOf("n0").sends = 10;
  Pass(6, 1h);
  EXPECT_THAT(OpenIncidents(), SizeIs(2));
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("n0 mlx5_0:1")));
}

TEST_F(PairingTest, TheViewIsTheAssessmentThatTheIncidentsRestOn) {
  Pass(1, 1h);
  // This result arrives between two assessments.
  const Partner partner{"n1", "mlx5_9:1", clock_.Now(), "rack r0", "rack r0"};
  Take(fabric_.Test("late", "n0", "mlx5_9:1", partner, clock_.Now()));
  EXPECT_THAT(View({.selector = {.hosts = "n0"}}).nics, SizeIs(1));
  Wait(0s);
  EXPECT_THAT(View({.selector = {.hosts = "n0"}}).nics, SizeIs(2));
}

TEST_F(PairingTest, APairIsBlamedOnNeitherEndUntilAThirdMachineTellsThemApart) {
  fabric_ = SimulatedFabric(4, 0);
  busy_ = {"n2", "n3"};
  fabric_.NicOf("n1").fails = true;
  Pass(4, 1h);
  EXPECT_EQ(Title(), "n0 and n1: traffic between them keeps failing");
  EXPECT_FALSE(IsDrained("n0") || IsDrained("n1"));
  EXPECT_THAT(Messages(), SizeIs(1));

  busy_.clear();
  Pass(4, 1h);
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(HostsOf(OpenIncidents().at(0)), ElementsAre("n1"));
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("STILL OPEN #1 n1 mlx5_0:1")));

  Act({.kind = ActionKind::kRetire, .filter = {.host = "n1"}});
  dead_ = {"n1"};
  Pass(2, 2min);
  EXPECT_THAT(OpenIncidents(), IsEmpty());
}

TEST_F(PairingTest, WrongBitsAreCriticalAndExcludingTheirRunsWithdrawsThem) {
  Pass(1, 1h);
  fabric_.NicOf("n3").wrong_share = 1;
  Pass(2, 1h);
  EXPECT_EQ(OpenIncidents().at(0).severity, Severity::kCritical);
  for (const Measurement& result : Exported({.words = {"latency"}, .host = "n3"})) {
    if (result.outcome != Outcome::kWrong) continue;
    Act({.kind = ActionKind::kExclude, .filter = {.host = "n3"}, .run = result.run});
  }
  Wait(0s);
  EXPECT_EQ(Incidents().at(0).findings.at(0).closure, Closure::kWithdrawn);
  EXPECT_THAT(OpenIncidents(), IsEmpty());
}

TEST_F(PairingTest, TheOddOneOutGetsAPartnerAndAnAgentWithoutAnOfferIsNeverAsked) {
  fabric_ = SimulatedFabric(5, 0);
  RecordHeartbeat("released", {.time = clock_.Now()});
  Pass(1, 1s);
  EXPECT_THAT(done_, SizeIs(3));
  EXPECT_EQ(View().hosts, 5);
  EXPECT_FALSE(orders_["released"].pairing);
}

TEST_F(PairingTest, APartnerThatRefusesOrDiesOrADaemonThatRestartsLeavesNobodyReserved) {
  fabric_ = SimulatedFabric(2, 0);
  stuck_ = true;
  Pass(1, 1s);
  ASSERT_TRUE(orders_["n0"].pairing.value().test);
  busy_ = {"n1"};
  Answer();
  EXPECT_FALSE(orders_["n0"].pairing);

  busy_.clear();
  Pass(1, 10s);
  ASSERT_TRUE(orders_["n0"].pairing);
  dead_ = {"n1"};
  Pass(1, 1min);
  EXPECT_FALSE(orders_["n0"].pairing);

  dead_.clear();
  Pass(1, 10s);
  ASSERT_TRUE(orders_["n0"].pairing);
  RestartAndLoseOrders();
  stuck_ = false;
  Pass(1, 1s);
  EXPECT_THAT(done_, SizeIs(1));
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(PairingTest, QualifyTestsTheNicsAtOnceIfAPartnerIsFree) {
  Pass(2, 1h);
  EXPECT_EQ(Qualify("n0").verdict, Verdict::kPass);
  fabric_.NicOf("n1").receives = 5;
  const HostVerdict bad = Qualify("n1");
  EXPECT_EQ(bad.verdict, Verdict::kFail);
  EXPECT_THAT(bad.devices.at(0).reasons, ElementsAre(HasSubstr("75% slower")));
  busy_ = {"n0", "n1", "n3", "n4", "n5", "n6", "n7"};
  EXPECT_THAT(Qualify("n2").notes, ElementsAre(HasSubstr("no partner was free")));
}

// Qualify waits for two minutes.
TEST_F(PairingTest, QualifyDoesNotWaitForAMachineThatIsHeld) {
  held_ = {"n0"};
  Pass(1, 1h);
  EXPECT_THAT(Qualify("n0").notes, ElementsAre(HasSubstr("has a hold or a pause")));
}

TEST_F(PairingTest, AMachineThatCannotBeReachedIsToldTheRemedyAndIsNeitherDrainedNorFailed) {
  fabric_.NicOf("n3").is_unreachable = true;
  Pass(20, 1h);
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(Title(), StartsWith("n3: traffic with other machines cannot start"));
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("set `address` under [fabric]")));
  EXPECT_FALSE(IsDrained("n3"));
  EXPECT_EQ(Qualify("n3").devices.at(0).verdict, Verdict::kUnknown);
}

TEST_F(PairingTest, ASilentPartnerCountsOnlyIfItLivesToReportTheTestToo) {
  Pass(1, 1h);
  const Partner partner{"n1", "mlx5_0:1", clock_.Now() + 1s, "rack r0", "rack r0"};
  clock_.Advance(2s);
  std::vector<Measurement> ends = fabric_.Test("lost", "n0", "mlx5_0:1", partner, clock_.Now());
  for (Measurement& result : ends) {
    result.outcome = Outcome::kDisturbed;
    result.detail = kPartnerIsSilent;
    result.samples.clear();
  }
  const auto state_after = [this](const std::vector<Measurement>& results) {
    Take(results);
    Wait(0s);
    return View({.selector = {.hosts = "n0"}}).nics.at(0).state;
  };
  EXPECT_EQ(state_after({ends.begin(), ends.begin() + 3}), "good");
  EXPECT_EQ(state_after({ends.begin() + 3, ends.end()}), "suspect");
}

TEST_F(PairingTest, QualifyDoesNotPassANicWhoseOnlyFreePartnerIsFaulty) {
  fabric_ = SimulatedFabric(4, 0);
  fabric_.NicOf("n1").fails = true;
  Pass(5, 1h);
  ASSERT_THAT(HostsOf(OpenIncidents().at(0)), ElementsAre("n1"));
  dead_ = {"n2", "n3"};
  Pass(1, 1min);
  EXPECT_EQ(Qualify("n0").devices.at(0).verdict, Verdict::kUnknown);
}

TEST_F(PairingTest, ThePageTakesSelectorsAndGivesNoAllClearFromStaleTests) {
  Pass(1, 1h);
  EXPECT_THAT(Get("fabric?label=rack=r1").body,
              AllOf(HasSubstr("2 machines"), HasSubstr("No NIC is slow or failing.")));
  EXPECT_THAT(Get("rank").body, HasSubstr("No device can be ranked"));
  clock_.Advance(180 * 24h);
  EXPECT_THAT(Get("fabric").body,
              AllOf(HasSubstr("The last test was 180d ago"), HasSubstr("<a class=\"stale\""),
                    Not(HasSubstr("<a class=\"fine\"")), Not(HasSubstr("No NIC is slow"))));
}

TEST_F(PairingTest, AMachinesOwnGpuLinksAreAMatrix) {
  std::vector<Measurement> runs{RunAt(0, 100), RunAt(0, 50)};
  runs[0].key.device = "GPU-a>GPU-b";
  runs[1].key.device = "GPU-b>GPU-a";
  runs[1].id = "other";
  Submit(runs);
  EXPECT_THAT(RenderFabric(View({.selector = {.hosts = "rig-07"}}), 80),
              AllOf(HasSubstr("1 GPU-a"), HasSubstr("100"), HasSubstr("50")));
  EXPECT_THAT(Get("host?name=rig-07").body,
              AllOf(HasSubstr("GPU-b to GPU-a: 50"), HasSubstr("<span>GPU-b</span>")));

  // Names that are too long for a column give way to the numbers of the rows.
  fabric_.racks = {{"a-long-host-name-1", ""}, {"a-long-host-name-2", ""}};
  Pass(1, 1h);
  EXPECT_THAT(Get("fabric").body,
              AllOf(HasSubstr("<span>2</span>"), HasSubstr(">2 a-long-host-name-2<")));
}

}  // namespace
}  // namespace benchwatch::daemon::pairing_test
