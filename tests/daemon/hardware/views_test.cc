// Where events, readings and unmeasured devices show, and for how long they are kept.

#include "core/report/terminal.h"
#include "core/rpc/agent_link.h"
#include "daemon/ingest/retention.h"
#include "tests/daemon/hardware/hardware_rig.h"
#include "tests/daemon/web/web_rig.h"
#include "tests/support/programs.h"

namespace benchwatch::daemon::views_test {
namespace {

using HardwarePages = WithWatchedHost<WebRig>;

TEST_F(HardwarePages, TheHostsPageHasReadingsSerialsAndEventsWithLogTextAsText) {
  ReadFor(2, {{"temperature_c", 71}});
  HardwareEvent event = Xid(48);
  event.text = "<script>alert(1)</script>";
  Tell({event});
  EXPECT_THAT(Get("/host?name=rig-07").body,
              AllOf(HasSubstr("<td>71 °C</td>"), HasSubstr("SN1"), HasSubstr("<td>Xid 48</td>"),
                    HasSubstr("href=\"incident/1\""), HasSubstr("&lt;script&gt;"),
                    Not(HasSubstr("<script>alert"))));
  EXPECT_THAT(Get("/incident/1").body,
              AllOf(HasSubstr("what to do: reset"), HasSubstr("&lt;script&gt;")));
}

TEST_F(HardwarePages, MetricsHaveEventsAndOnlyReadingsThatAreFresh) {
  EXPECT_THAT(Get("/metrics").body, HasSubstr("hardware-fault\",severity=\"critical\"} 0\n"));
  ReadFor(1, {{"on_bus", 0}});
  Tell({Xid(13, 0), Xid(13, 0)});
  const std::string metrics = Get("/metrics").body;
  EXPECT_THAT(metrics,
              HasSubstr("events{host=\"rig-07\",device=\"GPU-0\",source=\"xid\",code=\"13\"} 2\n"));
  EXPECT_THAT(metrics, HasSubstr("celsius{host=\"rig-07\",device=\"GPU-0\"} 66\n"));
  EXPECT_THAT(metrics, HasSubstr("on_bus{host=\"rig-07\",device=\"GPU-1\"} 0\n"));
  EXPECT_THAT(metrics, Not(HasSubstr("celsius{host=\"rig-07\",device=\"GPU-1\"}")));
  clock_.Advance(1h);
  EXPECT_THAT(Get("/metrics").body, Not(HasSubstr("celsius{")));
}

using HardwareRetention = HardwareRig;

TEST_F(HardwareRetention, OldReadingsAndEventsGoButNotThoseOfAnOpenFault) {
  const Log log;
  Trimmer trimmer(*writer_, {.keep_samples = 24h}, log);
  const auto trim = [&trimmer](std::chrono::seconds passed) {
    for (bool more = trimmer.Step(passed); more;) more = trimmer.Step(0s);
  };
  const auto summaries = [this] {
    return queries_->GetHistory({.filter = {.host = "rig-07"}, .hardware = true})
        .devices.at(0)
        .summaries;
  };
  ReadFor(16, {});
  Tell({Xid(79)});
  trim(23h);
  EXPECT_THAT(summaries(), SizeIs(2));
  trim(2h);
  EXPECT_THAT(summaries(), SizeIs(1));
  EXPECT_THAT(StoredEvents(), SizeIs(1));
  Act({.kind = ActionKind::kAccept, .incident = 1});
  trim(0s);
  EXPECT_THAT(StoredEvents(), IsEmpty());
  EXPECT_THAT(Incidents().at(0).findings[0].detail, HasSubstr("Xid 79"));
}

class UnmeasuredTest : public HardwareRig {
 protected:
  void Beat(const std::string& host, std::optional<TimePoint> last_run, Duration interval = 1h) {
    AgentReport report{.time = clock_.Now(),
                       .devices = {{.id = "cpu"}, {.id = "card", .model = "H200"}}};
    report.jobs = {
        {"gemm", "card", last_run, last_run ? *last_run + interval : report.time, "it is busy"}};
    RecordHeartbeat(host, report);
  }
};

TEST_F(UnmeasuredTest, AllLongUnmeasuredDevicesAreOneLowKeyIncidentThatStatusLists) {
  Beat("never", std::nullopt);
  clock_.Advance(7 * 24h - 1min);
  Beat("never", std::nullopt);
  Beat("monthly", kStart - 24h, 30 * 24h);
  EXPECT_THAT(Incidents(), IsEmpty());
  clock_.Advance(1min);
  Beat("never", std::nullopt);
  Beat("busy", kStart - 48h);
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_EQ(Incidents()[0].severity, Severity::kInfo);
  EXPECT_THAT(orders_["busy"].problems, IsEmpty());
  EXPECT_THAT(RenderUnmeasured(queries_->GetStatus({}, 0)),
              testing::ContainsRegex("busy +card +H200 +9d\nnever +card +H200 +7d"));
  Beat("never", clock_.Now());
  Beat("busy", clock_.Now());
  EXPECT_THAT(OpenIncidents(), IsEmpty());
}

TEST_F(UnmeasuredTest, AnAgentThatHasLostItsStateIsJudgedByItsStoredResults) {
  Beat("rig-07", std::nullopt);
  Measurement run = RunNow({}, 8 * 24h);
  run.key.device = "card";
  Take({run});
  Beat("rig-07", std::nullopt);
  EXPECT_THAT(OpenOfKind(IncidentKind::kUnmeasuredDevice), IsEmpty());
}

TEST(HardwareCommands, ShowWhatAnAgentHasSentOverItsStream) {
  const TestDaemon daemon;
  const TimePoint now = SystemClock().Now();
  AgentLink link(AddressInFolder(daemon.folder().path()), {"rig-07"}, [] {});
  link.Flush({});
  EXPECT_TRUE(link.terms().takes_hardware);
  AgentReport report{.time = now, .devices = {{"GPU-1", "cuda", 0, "H200", "0000:3b:00.0"}}};
  report.watch_problems = {"cannot read the kernel log"};
  link.SendHeartbeat(report);
  link.SendResults(
      1, {}, now,
      {{{.id = "1",
         .time = now,
         .source = "xid",
         .code = "79",
         .pci_address = "0000:3B:00",
         .text = "NVRM: Xid"}},
       {{now, "boot", {{"GPU-1", false, "0000:3b:00.0", "1650123", {{"temperature_c", 41}}}}}}});
  ASSERT_TRUE(Eventually([&] { return link.TakeAcknowledgement().has_value(); }));

  EXPECT_THAT(daemon.Client({"status"}).output,
              AllOf(HasSubstr("cannot read the kernel log"), HasSubstr("fell off the bus")));
  EXPECT_THAT(daemon.Client({"history", "--host", "rig-07"}).output, HasSubstr("Xid 79"));
  EXPECT_THAT(
      daemon.Client({"history", "--hardware", "--host", "rig-07"}).output,
      AllOf(HasSubstr("serial number 1650123"), HasSubstr("41 °C"), HasSubstr("NVRM: Xid")));
  EXPECT_EQ(daemon.Client({"history", "--hardware", "--host", "other"}).status, 3);
  const Json incident = daemon.Client({"show", "1", "--json"}).json();
  EXPECT_EQ(incident["kind"].AsText(), "hardware-fault");
  EXPECT_EQ(incident["findings"].Items().at(0)["fault"]["remedy"].AsText(), "reboot");
  EXPECT_EQ(incident["events"].Items().at(0)["name"].AsText(), "Xid 79");
  EXPECT_EQ(daemon.Client({"status", "--unmeasured", "--json"}).json().Dump(),
            R"({"unmeasured":[]})");
}

}  // namespace
}  // namespace benchwatch::daemon::views_test
