#include "tests/daemon/hardware/hardware_rig.h"
#include "tests/daemon/notify/channel_rig.h"

namespace benchwatch::daemon::maintenance_test {
namespace {

class MaintenanceTest : public ChannelRig {
 protected:
  // The hosts a1 and a2 are in rack a, and b1 is in rack b.
  MaintenanceTest() { Live(0s, {"a1", "a2", "b1"}); }

  static AgentReport ReportOf(const std::string& host, bool has_gpu = true) {
    AgentReport report{.devices = {{.id = "cpu"}}, .labels = {{"rack", host.substr(0, 1)}}};
    report.suite.emplace();  // Older agents do not report this.
    if (has_gpu) report.devices.push_back({"GPU-" + host, "cuda", 0, "H200", "0000:1b:00.0"});
    return report;
  }

  // Lets `time` pass, in which only `hosts` are heard.
  void Live(Duration time, const std::vector<std::string>& hosts) {
    for (const TimePoint end = clock_.Now() + time;;
         clock_.Advance(std::min<Duration>(1min, end - clock_.Now()))) {
      for (const std::string& host : hosts) RecordHeartbeat(host, ReportOf(host));
      Wait(0s);
      if (clock_.Now() == end) return;
    }
  }

  Action MaintainRackA(Duration length, Duration begins_in = {}) {
    return Act({.kind = ActionKind::kMaintenance,
                .why = "new PDU",
                .pattern = {.labels = {{"rack", "a"}}},
                .expires = clock_.Now() + begins_in + length,
                .starts = clock_.Now() + begins_in});
  }
};

TEST_F(MaintenanceTest, PausesItsHostsFromItsStartToItsEnd) {
  EXPECT_EQ(MaintainRackA(10min, 5min).affected, 2);
  EXPECT_FALSE(orders_["a1"].pause);
  EXPECT_THAT(orders_["a1"].planned_pauses,
              ElementsAre(Orders::PlannedPause{5min, 10min, "maintenance by admin: new PDU"}));
  Live(5min, {"a1", "a2", "b1"});
  EXPECT_EQ(orders_["a2"].pause, (Orders::Pause{10min, "maintenance by admin: new PDU"}));
  EXPECT_THAT(orders_["a2"].planned_pauses, IsEmpty());
  EXPECT_FALSE(orders_["b1"].pause);

  // Neither `resume`, a restart of the agent nor a new label ends it, and a new host joins it.
  RecordHeartbeat("a1", {});
  RecordHeartbeat("a2", ReportOf("b2"));
  Act({.kind = ActionKind::kResume, .pattern = {.host = "*"}});
  RecordHeartbeat("a3", ReportOf("a3"));
  for (const char* host : {"a1", "a2", "a3"}) EXPECT_TRUE(orders_[host].pause) << host;
  EXPECT_THAT(queries_->GetStatus({.host = "a3"}, 1).maintenance, SizeIs(1));
  EXPECT_THAT(queries_->GetStatus({.host = "b1"}, 1).maintenance, IsEmpty());

  Live(10min, {"a1", "b1"});
  EXPECT_FALSE(orders_["a1"].pause);
  EXPECT_THAT(queries_->GetStatus({}, 1).maintenance, IsEmpty());
}

TEST_F(MaintenanceTest, AnnouncesOnceWhatIsStillWrongAndNeverWhatCameAndWent) {
  MaintainRackA(50min);
  Live(15min, {"b1"});
  Restart();
  Live(12min, {"a1", "b1"});
  Live(20min, {"b1"});  // The second outage of a1 is a relapse, which stays open for a while.
  Live(2min, {"a1", "b1"});
  EXPECT_THAT(Messages(), IsEmpty());
  Live(1min, {"a1", "b1"});
  EXPECT_THAT(Messages(),
              ElementsAre(AllOf(StartsWith("ALERT"), HasSubstr("a2"), HasSubstr("silent"))));
  Live(35min, {"a1", "b1"});
  EXPECT_THAT(Messages(), IsEmpty());
  Live(0s, {"a2"});
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("RESOLVED")));
}

TEST_F(MaintenanceTest, TheAlertAfterItDoesNotNameAHostThatCameBack) {
  OpenHook("webhook");
  MaintainRackA(30min);
  Live(15min, {"b1"});
  Live(15min, {"a1", "b1"});
  Deliver(5s);
  ASSERT_THAT(hook_.accepted(), SizeIs(1));
  EXPECT_THAT(hook_.accepted().back()["summary"].AsText(),
              AllOf(StartsWith("ALERT"), HasSubstr("a2"), Not(HasSubstr("a1"))));
}

TEST_F(MaintenanceTest, ADaemonThatWasDownAtItsEndFirstLetsTheAgentsReconnect) {
  MaintainRackA(20min);
  Live(15min, {"b1"});
  ASSERT_THAT(OpenIncidents(), SizeIs(1));
  clock_.Advance(1h);
  Restart();
  Wait(20s);
  Live(12min, {"a1", "a2", "b1"});
  EXPECT_THAT(OpenIncidents(), IsEmpty());
  EXPECT_THAT(Messages(), IsEmpty());
}

TEST_F(MaintenanceTest, AnAlertAboutOtherHostsNeitherNamesItsHostsNorWaitsForThem) {
  OpenHook("alertmanager");
  MaintainRackA(30min);
  Live(11min, {});
  Deliver(5s);
  const std::vector<Json> alerts = hook_.accepted().back().Items();
  ASSERT_THAT(alerts, SizeIs(1));
  EXPECT_EQ(alerts[0]["labels"]["host"].AsText(), "b1");
  EXPECT_EQ(alerts[0]["annotations"]["summary"].AsText(), "b1: the agent is silent");
  Live(0s, {"b1"});
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("RESOLVED")));
  Live(20min, {"b1"});
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("a1 and 1 other host: the agent is silent")));
}

TEST_F(MaintenanceTest, AnIncidentFromBeforeItIsNotRepeatedOrDrainedForUntilAfterwards) {
  settings_.routes[0].remind_every = 2h;
  settings_.silent_after = 24h;
  Restart();
  RecordHeartbeat("a1", ReportOf("a1", /*has_gpu=*/false));
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
  const Action window = MaintainRackA(24h);
  EXPECT_TRUE(orders_["a1"].problems.at(0).muted);
  Wait(20min);
  Act({.kind = ActionKind::kEndMaintenance, .undoes = window.id});
  EXPECT_FALSE(orders_["a1"].pause);
  Wait(1min);
  EXPECT_FALSE(orders_["a1"].problems.at(0).muted);
  EXPECT_THAT(Messages(), IsEmpty());
  Wait(20min);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("STILL OPEN #1")));

  MaintainRackA(150min);
  Wait(155min);
  EXPECT_THAT(Messages(), IsEmpty());  // A reminder is due, but a repair may have yet to show.
  Wait(10min);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("STILL OPEN #1")));
  Wait(20min);
  EXPECT_THAT(Messages(), IsEmpty());
}

TEST_F(MaintenanceTest, AgentsLookAtTheirCardsAgainBeforeAMissingOneIsAnnounced) {
  MaintainRackA(5min);
  for (const char* host : {"a1", "a2"}) RecordHeartbeat(host, ReportOf(host, /*has_gpu=*/false));
  Wait(5min + 5s);
  RecordHeartbeat("a1", ReportOf("a1"));
  EXPECT_THAT(Messages(), IsEmpty());
  Wait(30s);
  EXPECT_THAT(Messages(), ElementsAre(AllOf(HasSubstr("a2 GPU-a2"), Not(HasSubstr("other host")))));
}

TEST_F(MaintenanceTest, AnOlderAgentIsNotDrainedAndGetsTimeToLookAtItsCardsAgain) {
  settings_.silent_after = 24h;
  Restart();
  const auto hear_older = [this](const std::string& host, bool has_gpu) {
    AgentReport report = ReportOf(host, has_gpu);
    report.suite.reset();
    RecordHeartbeat(host, report);
  };
  hear_older("a1", false);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1")));
  Wait(1min);
  MaintainRackA(5min);
  hear_older("a2", false);
  EXPECT_TRUE(orders_["a1"].problems.at(0).machine_at_fault);  // It must stay drained.
  EXPECT_FALSE(orders_["a2"].problems.at(0).machine_at_fault);

  Wait(14min);
  EXPECT_THAT(Messages(), IsEmpty());
  hear_older("a2", true);
  Wait(5min);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("STILL OPEN #1")));
}

TEST_F(MaintenanceTest, ABadWindowChangesNothingAndACancelledOneNeverBegins) {
  const auto error = [this](const SeriesPattern& pattern, Duration length) {
    return ErrorOf([&] {
      Act({.kind = ActionKind::kMaintenance, .pattern = pattern, .expires = clock_.Now() + length});
    });
  };
  EXPECT_THAT(error({.host = "c*"}, 1h), HasSubstr("no host in service matches host c*"));
  EXPECT_THAT(error({}, 1h), HasSubstr("no hosts are selected"));
  EXPECT_THAT(error({.host = "a1"}, -1h), HasSubstr("must end after it begins"));
  EXPECT_THAT(queries_->ListActions(0), IsEmpty());

  const Action end{.kind = ActionKind::kEndMaintenance, .undoes = MaintainRackA(1h, 2min).id};
  Act(end);
  EXPECT_THAT(orders_["a1"].planned_pauses, IsEmpty());
  EXPECT_THAT(ErrorOf([&] { Act(end); }), HasSubstr("no maintenance 1 is planned or in force"));
  Live(11min, {"a2", "b1"});
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("a1: the agent is silent")));
}

class MaintainedCardTest : public HardwareRig {
 protected:
  // The card falls off the bus while it is worked on, and the machine is rebooted.
  MaintainedCardTest() {
    Wait(0s);
    Act({.kind = ActionKind::kMaintenance,
         .pattern = {.host = "rig-07"},
         .expires = clock_.Now() + 5min});
    Tell({Xid(79)});
    Tell({Boot()});
    Wait(6min);
  }
};

TEST_F(MaintainedCardTest, AFaultIsNotAnnouncedIfTheCardPassesItsCheckAfterwards) {
  Measurement check = Check(CheckedPart::kLoad);
  check.key.benchmark = OpenFaults().at(0).findings.at(0).fault.value().check;
  Take({check});
  Wait(15min);
  EXPECT_THAT(OpenFaults(), IsEmpty());
  EXPECT_THAT(Messages(), IsEmpty());
}

TEST_F(MaintainedCardTest, AFaultIsAnnouncedIfNoCheckComes) {
  EXPECT_THAT(Messages(), IsEmpty());
  Wait(11min);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("Xid 79")));
}

TEST_F(MaintainedCardTest, AFaultThatComesBackAfterwardsIsAnnouncedAtOnce) {
  Tell({Xid(79)});
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("Xid 79")));
}

}  // namespace
}  // namespace benchwatch::daemon::maintenance_test
