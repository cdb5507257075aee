// Routes, severities, host labels, PagerDuty and the daemon's heartbeat.

#include "daemon/config.h"
#include "tests/daemon/hardware/hardware_rig.h"
#include "tests/daemon/notify/channel_rig.h"

namespace benchwatch::daemon::alerting_test {
namespace {

constexpr const char* kRoutingKey = "0123456789abcdef0123456789abcdef";

class AlertingTest : public WithWatchedHost<ChannelRig> {
 protected:
  DaemonConfig Read(const std::string& toml) {
    return ReadDaemonConfig(ParseConfig(toml, "daemon.toml"), clock_, log_);
  }
  void Reload(const std::string& toml) {
    settings_ = Read(toml).processing;
    processor_->SetSettings(settings_);
    queries_->SetSettings(settings_);
    Wait(0s);
  }
  std::string Hook(const std::string& name, const std::string& keys) {
    return fmt::format("[[notify]]\nkind = 'webhook'\nname = '{}'\nurl = '{}'\n{}\n", name,
                       hook_.url(), keys);
  }
  // The channels that have been told of the newest incident.
  std::vector<std::string> Told() {
    const IncidentId id = Incidents().at(0).id;
    std::vector<std::string> told;
    readers_->Read([&](Store& store) {
      for (const Route& route : settings_.routes) {
        if (store.notices().IsTold(route.channel, id)) told.push_back(route.channel);
      }
    });
    return told;
  }
  void Label(const std::string& host, const TextMap& labels) {
    RecordHeartbeat(host, {.devices = {{.id = "cpu"}}, .labels = labels});
  }
  void OpenPagerDuty() {
    WriteFile(folder_.File("key"), fmt::format("\xEF\xBB\xBF{}\r\n", kRoutingKey));
    OpenHook("pagerduty", fmt::format("routing_key_file = '{}'", folder_.File("key")));
    hook_.AnswerWith(202);
  }
  HeartbeatSender Sender(const std::string& keys) {
    DaemonConfig config = Read(fmt::format("[[heartbeat]]\nurl = '{}'\n{}", hook_.url(), keys));
    queries_->SetSettings(config.processing);
    return {config.heartbeats.at(0), {*writer_, *readers_, clock_, log_}, [this] {
              return is_damaged_;
            }};
  }

  bool is_damaged_ = false;
};

TEST_F(AlertingTest, RoutesTakeExactSeveritiesAndTheRest) {
  Reload(
      "[[rule]]\nbenchmark = 'minor*'\nseverity = 'warning'\n"
      "[[rule]]\nbenchmark = '*trifle'\nseverity = 'info'\n" +
      Hook("others", "rest = true") + Hook("archive", "") +
      Hook("rack", "host = 'a*'\nseverity = 'critical'") +
      Hook("tickets", "severities = ['warning']"));
  GoWrong("major", "a1");
  EXPECT_THAT(Told(), ElementsAre("log", "archive", "rack"));
  GoWrong("major too", "b1");
  EXPECT_THAT(Told(), ElementsAre("log", "others", "archive"));
  GoWrong("minor", "a2");
  EXPECT_THAT(Told(), ElementsAre("log", "archive", "tickets"));
  GoWrong("minor trifle", "a3");
  EXPECT_THAT(Told(), ElementsAre("log", "others", "archive"));
}

TEST_F(AlertingTest, ARuleSetsTheSeverityOfItsKindsUntilItIsRemoved) {
  const std::string pager = Hook("pager", "severity = 'critical'");
  Reload(
      "[[rule]]\nhost = 'rig-*'\nmodel = 'H200'\nkinds = ['hardware-fault']\nseverity = 'info'\n" +
      pager);
  GoWrong("solver", "rig-08");
  EXPECT_EQ(Incidents().at(0).severity, Severity::kCritical);
  Tell({Xid(79)});
  Wait(6min);
  Tell({Xid(79, 2)});
  EXPECT_EQ(Incidents().at(0).severity, Severity::kInfo);
  EXPECT_THAT(Told(), ElementsAre("log"));
  Reload(pager);
  EXPECT_EQ(Incidents().at(0).severity, Severity::kCritical);
  EXPECT_THAT(Told(), ElementsAre("log", "pager"));
}

TEST_F(AlertingTest, AHostThatMakesAnIncidentMoreSevereBringsInTheChannelsOfItsOtherHosts) {
  Reload("[[rule]]\nseverity = 'info'\n[[rule]]\nhost = 'b1'\nseverity = 'critical'\n" +
         Hook("rack a", "host = 'a*'\nseverity = 'critical'"));
  Label("a1", {});
  Wait(1s);
  Label("b1", {});
  Wait(10min - 1s);
  Wait(2s);
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(Told(), ElementsAre("log", "rack a"));
}

TEST_F(AlertingTest, MistakesNameTheirLine) {
  const auto error = [this](const std::string& toml) { return ErrorOf([&] { Read(toml); }); };
  EXPECT_THAT(error(Hook("a", "severities = ['warn']")),
              AllOf(HasSubstr("daemon.toml:5"), HasSubstr("warning")));
  EXPECT_THAT(error(Hook("a", "severities = []")), HasSubstr("severities is empty"));
  EXPECT_THAT(error(Hook("a", "severities = ['info']\nseverity = 'info'")), HasSubstr("keep one"));
  EXPECT_THAT(error("[[rule]]\nkinds = ['regression']"), HasSubstr("add a severity"));
  EXPECT_THAT(error("[[notify]]\nkind = 'pagerduty'"), HasSubstr("routing_key_file is missing"));
  EXPECT_THAT(error("[[heartbeat]]\nurl = 'example.org'"), HasSubstr("daemon.toml:2"));
}

TEST_F(AlertingTest, HostLabelsReachAlertmanagerUnderValidNamesAndNeverChange) {
  OpenHook("alertmanager");
  Label("a1", {{"rack", "3"},
               {"severity", "low"},
               {"host", "x"},
               {"nvidia.com/gpu", "8"},
               {"9th", "row"},
               {"__name__", "n"},
               {"a-b", "dash"},
               {"a_b", "plain"}});
  RecordHeartbeat("a1", {});  // It has been restarted, and has yet to say its labels.
  GoWrong("solver", "a1");
  Deliver(5s);
  Label("a1", {{"rack", "4"}});
  Deliver(2min);
  const TextMap expected{
      {"alertname", "Benchwatch"}, {"incident", "1"},      {"kind", "wrong-answer"},
      {"severity", "critical"},    {"host", "a1"},         {"rack", "3"},
      {"host_severity", "low"},    {"host_host", "x"},     {"nvidia_com_gpu", "8"},
      {"host_9th", "row"},         {"host___name__", "n"}, {"a_b", "plain"},
      {"host_a_b", "dash"}};
  ASSERT_GE(hook_.accepted().size(), 2U);
  for (const Json& alerts : hook_.accepted())
    EXPECT_EQ(alerts.Items().at(0)["labels"].AsTextMap(), expected);
}

TEST_F(AlertingTest, PagerDutyGetsATriggerAndAResolveWithOneKey) {
  OpenPagerDuty();
  Label("a1", {{"rack", "3"}});
  GoWrong(std::string(200, 'x'), "a1");
  Deliver(5s);
  Act({.kind = ActionKind::kAccept, .incident = 1});
  Deliver(5s);
  const std::vector<Json> events = hook_.accepted();
  ASSERT_THAT(events, SizeIs(2));
  const Json payload = events[0]["payload"];
  EXPECT_EQ(events[0]["routing_key"].AsText(), kRoutingKey);
  EXPECT_EQ(events[0]["event_action"].AsText(), "trigger");
  EXPECT_EQ(events[0]["client_url"].AsText(), "https://lab:7412/incident/1");
  EXPECT_THAT(payload["summary"].AsText(), StartsWith("#1 a1"));
  EXPECT_EQ(payload["source"].AsText(), "a1");
  EXPECT_EQ(payload["severity"].AsText(), "critical");
  EXPECT_EQ(payload["custom_details"]["labels"]["rack"].AsText(), "3");
  EXPECT_EQ(events[1]["event_action"].AsText(), "resolve");
  EXPECT_THAT(events[1]["dedup_key"].AsText(),
              AllOf(StartsWith("benchwatch-1-"), events[0]["dedup_key"].AsText()));

  EXPECT_EQ(queue_->Test({}).error, "");
  EXPECT_EQ(hook_.accepted().at(3)["event_action"].AsText(), "resolve");
  EXPECT_EQ(hook_.accepted().at(3)["dedup_key"].AsText(),
            hook_.accepted().at(2)["dedup_key"].AsText());
}

TEST_F(AlertingTest, PagerDutyIsTriedAgainAndItsKeyIsNeverShown) {
  OpenPagerDuty();
  hook_.AnswerWith(400);
  GoWrong("solver", "a1");
  Deliver(5s);
  EXPECT_THAT(Channel().error, HasSubstr("check the channel's routing key"));
  hook_.AnswerWith(429);
  Deliver(31min);
  EXPECT_THAT(logged_.str() + Channel().error,
              AllOf(HasSubstr("429"), Not(HasSubstr(kRoutingKey))));
  hook_.AnswerWith(202);
  Deliver(6min);
  EXPECT_THAT(hook_.accepted(), SizeIs(1));

  WriteFile(folder_.File("key"), fmt::format("routing_key = {}", kRoutingKey));
  EXPECT_THAT(
      ErrorOf([&] { OpenHook("pagerduty", "routing_key_file = '" + folder_.File("key") + "'"); }),
      AllOf(HasSubstr("more than a routing key"), Not(HasSubstr(kRoutingKey))));
}

TEST_F(AlertingTest, TheHeartbeatStopsWhileWritesFailOrTheStoreIsDamaged) {
  HeartbeatSender sender = Sender("");
  sender.Beat({});
  EXPECT_THAT(hook_.events(), ElementsAre("heartbeat"));
  // Results do not fit, although the heartbeat's own small write does.
  for (int minute = 0; minute < 3; ++minute) {
    EXPECT_NE(ErrorOf([&] { writer_->Commit([](Store&) { throw StoreError({"disk is full"}); }); }),
              "");
    sender.Beat({});
  }
  is_damaged_ = true;
  sender.Beat({});
  EXPECT_EQ(hook_.requests(), 1);
  is_damaged_ = false;
  sender.Beat({});
  EXPECT_EQ(hook_.requests(), 2);

  hook_.AnswerWith(503);
  sender.Beat({});
  const ChannelState state = queries_->GetStatus({}, 0).channels.back();
  EXPECT_EQ(state.name, "heartbeat");
  EXPECT_THAT(state.error, HasSubstr("503"));
}

TEST_F(AlertingTest, TheWatchdogAlertOutlastsTwoLostBeats) {
  HookServer alertmanager;
  DaemonConfig config = Read("[[heartbeat]]\nkind = 'alertmanager'\ninterval = '2m'\nurl = '" +
                             alertmanager.url() + "'");
  EXPECT_THAT(DescribeConfig(config),
              AllOf(HasSubstr("heartbeat: to Alertmanager every 2m"), Not(HasSubstr("127.0.0.1"))));
  HeartbeatSender(config.heartbeats.at(0), {*writer_, *readers_, clock_, log_}, [] {
    return false;
  }).Beat({});
  const Json alert = alertmanager.accepted().at(0).Items().at(0);
  EXPECT_EQ(alert["labels"]["alertname"].AsText(), "BenchwatchWatchdog");
  EXPECT_EQ(alert["endsAt"].AsText(), "2026-03-01T00:06:00Z");
}

}  // namespace
}  // namespace benchwatch::daemon::alerting_test
