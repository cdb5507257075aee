#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/base/csv.h"
#include "core/base/fitting_unit.h"
#include "core/report/terminal.h"
#include "daemon/store/overview/incident_queries.h"
#include "tests/daemon/web/page_rig.h"

namespace benchwatch::daemon::dashboard_test {
namespace {

using testing::Contains;

using DashboardTest = PageRig;

TEST_F(DashboardTest, AnEmptyInstallationSaysWhatToDo) {
  EXPECT_THAT(Text("/"), AllOf(HasSubstr("benchwatch-agent"), HasSubstr("benchwatch submit")));
  EXPECT_THAT(Text("/incidents"), HasSubstr("There has been no incident."));
  EXPECT_EQ(Get("/healthz").body, "ok\n");
}

TEST_F(DashboardTest, TheFleetShowsIncidentsFirstAndEveryStateInWords) {
  AddAgent("quiet", "a", "H200");
  clock_.Advance(5min);
  AddAgent("taken", "a", "H200", "pid 77 is using it");
  AddHost("quiet", 50, 100, 100);
  AddHost("new", 2, 100, 100);
  AddHost("slow", 50, 100, 110);

  const std::string text = Text("/");
  EXPECT_THAT(text, HasSubstr("Open incidents #1 slow GPU-1 (H200): gemm is 10% slower"));
  EXPECT_THAT(text, HasSubstr("1 open incident 4 hosts 1 silent 1 busy 3 series 1 still learning"));
  EXPECT_THAT(text, HasSubstr("gemm slow GPU-1 H200 ! 10% slower gemm ! 10% slower "
                              "quiet silent for 5m rack=a GPU 3 H200 within noise 0.00% "
                              "taken busy: pid 77 is using it rack=a GPU 3 H200 busy "
                              "new GPU-1 H200 learning"));
}

TEST_F(DashboardTest, AHostThatLostAGpuIsMarkedThoughNoSeriesMoved) {
  AgentReport report{.devices = {{.id = "GPU-2", .backend = "cuda", .pci_address = "2"},
                                 {.id = "GPU-3", .backend = "cuda", .pci_address = "3"}}};
  RecordHeartbeat("rig-07", report);
  report.devices.pop_back();
  RecordHeartbeat("rig-07", report);
  EXPECT_THAT(Text("/"), AllOf(HasSubstr("a GPU is missing"), HasSubstr("rig-07 ! missing gpu")));
}

TEST_F(DashboardTest, TheFleetIsFilteredByLabelAndModel) {
  AddAgent("one", "a", "H200");
  AddAgent("two", "a", "MI250X");
  AddAgent("three", "b", "H200");
  const auto grid = [this](const std::string& query) {
    const std::string text = Text("/?" + query);
    return text.substr(text.find("? silent"));
  };
  EXPECT_THAT(grid("label=rack=a"),
              AllOf(HasSubstr("one"), HasSubstr("two"), Not(HasSubstr("three"))));
  EXPECT_THAT(grid("model=H200"),
              AllOf(HasSubstr("one"), Not(HasSubstr("two")), HasSubstr("three")));
  EXPECT_THAT(grid("model=MI250X&label=rack%3Db"), HasSubstr("Nothing matches"));
}

TEST_F(DashboardTest, ACardThatWasAlwaysSlowShowsOnlyAgainstItsPeers) {
  for (const char* host : {"a", "b", "c"}) AddHost(host, 30, 100, 100);
  AddHost("d", 30, 103, 103);
  EXPECT_THAT(Text("/"), Not(HasSubstr("▼ 3.0%")));
  EXPECT_THAT(Text("/?against=peers"), HasSubstr("gemm d GPU-1 H200 ▼ 3.0%"));
}

TEST_F(DashboardTest, TheGridAndTheRankingHaveTheSamePeerMedian) {
  for (const auto& [host, level] :
       std::map<std::string, double>{{"a", 100}, {"b", 101}, {"c", 102}, {"d", 103}}) {
    AddHost(host, 30, level, level);
  }
  // The median of the other three is 101, and that of all four would be 102.
  EXPECT_THAT(Text("/?against=peers&host=d"), HasSubstr("d GPU-1 H200 ▼ 2.0%"));
  EXPECT_THAT(Text("/rank?host=d"), HasSubstr("2.0% d GPU-1"));

  Act({.kind = ActionKind::kMute, .pattern = {.host = "d"}, .expires = kStart + 1h});
  EXPECT_THAT(Text("/rank?host=d"), HasSubstr("muted"));
  EXPECT_THAT(Text("/rank?host=a"), Not(HasSubstr("muted")));
}

TEST_F(DashboardTest, TheReportHasFittingUnits) {
  for (const char* host : {"a", "b", "c"}) AddHost(host, 30, 2e6, 2e6);
  AddHost("d", 30, 2.06e6, 2.06e6);
  EXPECT_THAT(Get("/report.md").body, HasSubstr("| 2.060 | 2.000 s |"));
}

TEST_F(DashboardTest, AFilterThatHidesEveryIncidentGivesNoAllClear) {
  AddHost("rig-07", 50, 100, 110);
  const std::string page = "/incidents?show=open&host=other&since=7d";
  EXPECT_THAT(Text(page), AllOf(HasSubstr("No open incident matches"), Not(HasSubstr("✓"))));
  EXPECT_THAT(Get(page).body, AllOf(HasSubstr(R"(value="other")"), HasSubstr(R"(value="7d")"),
                                    HasSubstr(R"(name="show" value="open")")));
  EXPECT_THAT(Get("/host?name=rig-07").body, HasSubstr(R"(href="incidents?host=rig-07")"));
}

TEST_F(DashboardTest, ACellSaysWhyItIsRed) {
  for (const char* host : {"a", "b", "c", "d", "e"}) AddHost(host, 30, 100, 100);
  AddHost("weak", 30, 110, 110);
  std::vector<Measurement> runs{RunAt(30, 100), RunAt(31, 100)};
  runs[0].outcome = Outcome::kWrong;
  for (Measurement& run : runs) {
    run.key.host = "a";
    run.environment = {{"gpu", "H200"}, {"driver", "550"}};
  }
  Take({runs[0]});
  EXPECT_THAT(Text("/"), AllOf(HasSubstr("a GPU-1 H200 ! wrong"),
                               HasSubstr("weak GPU-1 H200 ! 10% below peers")));
  EXPECT_THAT(Text("/host?name=weak"), HasSubstr("! 10% below peers ▼ 10%"));
  Take({runs[1]});
  EXPECT_THAT(Text("/"), HasSubstr("a GPU-1 H200 ! was wrong"));

  const Json chart = Chart("/series/6?y=normalised&peers=show");
  EXPECT_NEAR(
      Medians(chart).back() / chart["peers"].Items().at(0)["values"].Items().back().AsNumber(), 1.1,
      0.002);
  EXPECT_THAT(Text("/peers?series=6"),
              AllOf(HasSubstr("6 like devices"), HasSubstr("weak GPU-1 (this)")));
}

TEST_F(DashboardTest, OldResultsAreNotGreenAndABranchDoesNotColourItsHost) {
  const auto tile = [](const char* tone, int host) {
    return HasSubstr(fmt::format("<a class=\"{}\" href=\"host?name=gpu-node-{}.lab\"", tone, host));
  };
  for (int host = 0; host < 6; ++host) AddHost(fmt::format("gpu-node-{}.lab", host), 30, 100, 100);
  Measurement failed = RunAt(30, 100);
  failed.key.host = "gpu-node-3.lab";
  failed.key.branch = "topic";
  failed.outcome = Outcome::kFailed;
  Take({failed});
  EXPECT_THAT(Get("/").body,
              AllOf(tile("fine", 3), HasSubstr(">gpu-node-3<"), HasSubstr("! failed")));

  // The last run was at hour 29. The grid and the ranking have the same limit.
  clock_.Advance(29h + 7 * 24h - 1min);
  EXPECT_THAT(Get("/").body, tile("fine", 3));
  EXPECT_THAT(Text("/rank"), Not(HasSubstr("stale (")));
  clock_.Advance(1h);
  for (const char* page : {"/", "/rank"}) EXPECT_THAT(Text(page), HasSubstr("stale (7d")) << page;

  clock_.Advance(173 * 24h);
  EXPECT_THAT(Get("/").body, AllOf(tile("stale", 3), HasSubstr(">stale (180d)<"),
                                   Not(HasSubstr("<a class=\"fine"))));
  EXPECT_THAT(Text("/series/1"), HasSubstr("The last run was 180d ago"));
}

TEST_F(DashboardTest, EveryListOfASeriesLeadsToItsRest) {
  std::vector<Measurement> runs = Runs(30, 1.391e9);
  for (const Measurement& slow : Runs(270, 1.6e9)) runs.push_back(slow);
  for (int i = 0; Measurement & run : runs) {
    run.unit = "ns";
    run.commit = fmt::format("v2.14.0-{}-g5c1f02a", i);
    run.environment["driver"] = std::to_string(std::max(40, i++) / 10);
    for (int param = 0; param < 59; ++param) run.key.params[fmt::format("p{}", param)] = "x";
  }
  Import(runs);
  EXPECT_THAT(Text("/series/1"), AllOf(HasSubstr("15% slower, 1.391 -> 1.600 s"),
                                       HasSubstr("the driver is 29, was 28"),
                                       Not(HasSubstr("the driver is 5,")), HasSubstr("+53 params"),
                                       HasSubstr("p58 x"), HasSubstr("v2.14.0-299-g5c1f02a")));
  EXPECT_THAT(
      Text("/series/1?environments=2&runs=25"),
      AllOf(HasSubstr("the driver is 5, was 4"), HasSubstr("1.391 to 1.391 v2.14.0-0-g5c1f02a")));
  const Json chart = Chart("/series/1?x=commits");
  EXPECT_EQ(chart["unit"].AsText(), "s");
  EXPECT_EQ(chart["columns"].Items().at(7)["label"].AsText(), "v2.14.0-7-g5c1f02a");
  EXPECT_THAT(Medians(Chart("/series/1?from=2026-03-02&to=2026-03-03")), SizeIs(48));
  EXPECT_THAT(Text("/compare?a=v2.14.0-0-g5c1f02a&b=v2.14.0-299-g5c1f02a"),
              HasSubstr("1.391 -> 1.600 s"));
}

TEST_F(DashboardTest, TheGridLeadsToTheRestOfItsBenchmarks) {
  std::vector<Measurement> runs = Runs(30, 100);
  for (int i = 0; Measurement & run : runs) run.key.benchmark = fmt::format("job{:02}", i++);
  Take(runs);
  EXPECT_THAT(Text("/"),
              AllOf(HasSubstr("30 benchmarks"), HasSubstr("job23"), Not(HasSubstr("job24"))));
  EXPECT_THAT(Text("/?columns=2"), HasSubstr("job24 job25 job26 job27 job28 job29"));

  Measurement wrong = RunAt(31, 100);
  wrong.key.benchmark = "job29";
  wrong.outcome = Outcome::kWrong;
  Take({wrong});
  EXPECT_THAT(Text("/"), HasSubstr("Host and device job29 job00"));
}

TEST(FittingUnit, LargeFiguresGetALargerUnitOrAWord) {
  EXPECT_EQ(FormatFitted(1391, "us"), "1391 us");
  EXPECT_EQ(FormatFitted(1.391e9, "ns"), "1.391 s");
  EXPECT_EQ(FormatFitted(-250'000, "ns"), "-250.0 us");
  EXPECT_EQ(FormatFitted(5.541e10, "bytes_per_second"), "55.41 GB/s");
  EXPECT_EQ(FormatFitted(789'000, "GFLOPS"), "789.0 TFLOP/s");
  EXPECT_EQ(FormatFitted(5.23e7, "items/s"), "52.30 million items/s");
  EXPECT_EQ(FormatFitted(2e9, ""), "2.000 billion");
}

TEST_F(DashboardTest, AHigherRateIsBetter) {
  std::vector<Measurement> runs = Runs(30, 100);
  runs.push_back(RunAt(30, 110.055));
  for (Measurement& run : runs) run.unit = "GB/s";
  Take(runs);
  EXPECT_THAT(Text("/"), HasSubstr("▲ 10"));
  EXPECT_THAT(Get("/metrics").body, HasSubstr("unit=\"GB/s\"} -0."));
}

TEST_F(DashboardTest, AnIncidentThatCoversTheFleetKeepsItsTitleAndItsWorstFindings) {
  for (int host = 0; host < 60; ++host) {
    std::vector<Measurement> runs;
    for (int i = 0; i < 2 * 26; ++i) {
      runs.push_back(
          RunAt(i / 2, (i < 40 ? 100 : 150 + host * 0.1 + i % 2 * 0.5) + i / 2 % 3 * 0.05));
      runs.back().key = {.benchmark = "gemm",
                         .host = fmt::format("rig-{:02}", host),
                         .device = std::to_string(i % 2)};
    }
    Take(runs);
  }
  const Incident whole = Incidents().at(0);
  ASSERT_THAT(whole.findings, SizeIs(120));
  readers_->Read([&](Store& store) {
    const Incident part = store.Open<IncidentQueries>().Get(whole.id).incident;
    EXPECT_LT(part.findings.size(), 100U);
    EXPECT_EQ(Title(part), Title(whole));
    EXPECT_EQ(*WorstFirst(part).at(49), *WorstFirst(whole).at(49));
  });
  EXPECT_THAT(Text("/incident/1"),
              AllOf(HasSubstr("60 hosts rig-00 rig-01 "), HasSubstr("Page 1 of 3")));
  EXPECT_THAT(Text("/incident/1?findings=3"), HasSubstr("rig-00 0 gemm is 50% slower"));
  Act({.kind = ActionKind::kMute, .pattern = {.host = "rig-03"}, .expires = kStart + 1h});
  EXPECT_THAT(Text("/incidents"), HasSubstr("warning, open, partly muted"));
  EXPECT_THAT(Text("/?page=2"), AllOf(HasSubstr("Previous Page 2 of 2"), HasSubstr("rig-00 0 !")));
}

TEST_F(DashboardTest, TheIncidentPageAgreesWithTheShowCommand) {
  AddHost("peer", 50, 100, 100);
  AddHost("rig-07", 50, 100, 110);
  Act({.kind = ActionKind::kAcknowledge, .why = "on it", .incident = 1});

  const std::string text = Text("/incident/1");
  const std::vector<std::string> story = Split(RenderIncident(Incidents().at(0), {}, 100), "\n");
  ASSERT_GT(story.size(), 15U);
  for (std::size_t line = 2; line < story.size(); ++line) {
    if (story[line].starts_with(' ')) {
      EXPECT_THAT(text, HasSubstr(Squeezed(story[line])));
    }
  }
  EXPECT_THAT(text, AllOf(HasSubstr(Title(Incidents().at(0))), HasSubstr("warning, acknowledged"),
                          HasSubstr("benchwatch ack 1"), HasSubstr("benchwatch accept 1"),
                          HasSubstr("benchwatch run gemm '8 8'"), HasSubstr("peer GPU-1 100")));
  EXPECT_EQ(Chart("/incident/1")["peers"].Items().at(0)["name"].AsText(), "peer GPU-1");

  Act({.kind = ActionKind::kAccept, .incident = 1});
  EXPECT_THAT(Text("/incident/1"), Not(HasSubstr("benchwatch ack")));
  EXPECT_THAT(Text("/incidents"), HasSubstr("warning, accepted"));
  EXPECT_THAT(Text("/incidents?since=2026-03-01&until=2026-03-01"), HasSubstr("warning, accepted"));
  EXPECT_THAT(Text("/incidents?show=open"), HasSubstr("No incident is open."));
}

TEST_F(DashboardTest, AnIncidentAboutAHostHasAPageWithoutAChart) {
  AddAgent("rig-07", "a", "H200");
  Wait(11min);
  EXPECT_THAT(Text("/incident/1"), AllOf(HasSubstr("rig-07: the agent is silent"),
                                         HasSubstr("benchwatch ack 1"), Not(HasSubstr("Peers"))));
}

TEST_F(DashboardTest, ASeriesHasMarksTelemetryAndPeersInEveryView) {
  AddHost("rig-07", 50, 100, 110);
  AddHost("peer", 45, 200, 200);

  const Json chart = Chart("/series/1");
  EXPECT_THAT(Marks(chart),
              ElementsAre("40 10% slower", "40 the driver is 560, was 550", "40 new commit bbbb"));
  EXPECT_NEAR(chart["baseline"].AsNumber(), 100.05, 0.06);
  EXPECT_EQ(chart["columns"].Items().at(1)["time"].AsInteger(), ToMicros(kStart + 1h) / 1000);
  EXPECT_EQ(chart["panels"].Items().at(0)["values"].Items().at(7).AsNumber(), 1973);
  EXPECT_THAT(chart["peers"].Items(), IsEmpty());

  const Json other = Chart("/series/1?x=commits&y=normalised&peers=show");
  EXPECT_EQ(other["columns"].Items().at(40)["label"].AsText(), "bbbb");
  EXPECT_NEAR(Medians(other).back(), 1.1, 0.002);
  const std::vector<Json> peer = other["peers"].Items().at(0)["values"].Items();
  EXPECT_NEAR(peer.at(44).AsNumber(), 2, 0.004);
  // The peer had stopped by then, but it has measured the same commit.
  EXPECT_NEAR(peer.at(45).AsNumber(), 2, 0.004);
  EXPECT_TRUE(Chart("/series/1?y=zero")["zero"].AsBoolean());

  EXPECT_THAT(Medians(Chart("/series/1?from=2026-03-01T03:00&to=2026-03-01T04:00")),
              ElementsAre(100, 100.05));
  EXPECT_THAT(Medians(Chart("/series/1?run=2026-03-01T03:00:00Z,4", /*last=*/true)),
              ElementsAre(99, 99.9, 100, 100.25, 102));
  clock_.Advance(100h);
  EXPECT_THAT(Text("/series/1?last=1d"), HasSubstr("There is no run in this range."));
}

TEST_F(DashboardTest, ThinningHidesNoSpikeAndNoWrongAnswer) {
  std::vector<Measurement> runs = Runs(20'000, 100);
  runs[7001] = RunAt(7001, 180);
  runs[7003] = RunAt(7003, 20);
  runs[7004].outcome = Outcome::kSkipped;
  runs[7005].outcome = Outcome::kWrong;
  // Far from the rest in time, these would all fall in one stretch of runs.
  for (int i = 0; i < 3; ++i) runs[i] = RunAt((i - 3) * 5000, 100.01 + i * 0.01);
  Import(runs);

  const Json chart = Chart("/series/1");
  EXPECT_THAT(Medians(chart),
              AllOf(SizeIs(testing::Lt(1000)), Contains(180), Contains(20), Contains(100.02)));
  EXPECT_THAT(Marks(chart), Contains(HasSubstr("wrong")));
  EXPECT_THAT(Text("/series/1"), HasSubstr("of 20000 runs are drawn"));
  EXPECT_THAT(ParseCsv(Get("/series/1.csv").body, "csv"), SizeIs(20'001));
}

TEST_F(DashboardTest, RunsThatShareATimeAreDrawnInOrderAndCanBeZoomed) {
  std::vector<Measurement> runs{RunAt(3, 3), RunAt(1, 1), RunAt(4, 4), RunAt(2, 2)};
  for (Measurement& run : runs) run.time = kStart;
  Take(runs);
  const Json chart = Chart("/series/1");
  const std::vector<Json> columns = chart["columns"].Items();
  EXPECT_EQ(columns.at(0)["time"].type(), Json::Type::kNull);
  EXPECT_THAT(Medians(chart), ElementsAre(3, 1, 4, 2));
  EXPECT_THAT(Medians(Chart(fmt::format("/series/1?from={}&to={}", columns[1]["key"].AsText(),
                                        columns[2]["key"].AsText()))),
              ElementsAre(1, 4));
}

TEST_F(DashboardTest, TheCsvHasTheRunsInRangeAndNoFormula) {
  std::vector<Measurement> runs = Runs(3, 100);
  for (Measurement& run : runs) run.key.benchmark = "=SUM(1,2)";
  Take(runs);
  const auto rows =
      ParseCsv(Get("/series/1.csv?from=2026-03-01T00:00&to=2026-03-01T00:30").body, "csv");
  ASSERT_THAT(rows, SizeIs(2));
  EXPECT_THAT(rows[1].cells,
              ElementsAre("'=SUM(1,2)", "rig-07", "GPU-1", "us", "lower", "2026-03-01T00:00:00Z",
                          "ok", "100", "99.9", "100.25", "5", "false", "", "", ""));
}

TEST_F(DashboardTest, TheHostPageSaysWhatRunsWhenAndWhyNot) {
  AddAgent("a/b?c", "a", "H200", "pid 77 is using it");
  AddHost("a/b?c", 3, 100, 100);
  EXPECT_THAT(Get("/").body, HasSubstr("href=\"host?name=a%2Fb%3Fc\""));
  EXPECT_THAT(Text("/host?name=a%2Fb%3Fc"),
              AllOf(HasSubstr("GPU 3 GPU-1 H200 550"), HasSubstr("gemm GPU 3 10m ago in 50m"),
                    HasSubstr("transfer GPU 3 never deferred pid 77 is using it")));
}

TEST_F(DashboardTest, AWrongAddressSaysWhatIsWrong) {
  Take(Runs(3, 100));
  for (const auto& [target, status, words] : std::vector<std::tuple<const char*, int, const char*>>{
           {"/incident/9", 404, "there is no incident #9"},
           {"/series/9", 404, "there is no series 9"},
           {"/series/0", 404, "there is no page /series/0"},
           {"/series/.csv", 404, "there is no page"},
           {"/series/1?run=2020-01-01", 404, "this series has no run at 2020-01-01"},
           {"/series/1?run=2020-01-01,-9223372036854775808", 400, "is not a time"},
           {"/host?name=%3Cb%3E", 404, "there is no host \"<b>\""},
           {"/series/1?from=soon", 400, "from: \"soon\" is not a time fix: write it as"},
           {"/series/1?from=2026-03-02&to=2026-03-01", 400, "the range would begin at 2026-03-02"},
           {"/series/1.csv?from=2026-03-02&to=2026-03-01", 400, "give the earlier time as from"},
           {"/series/1?runs=0", 400, "runs: \"0\" is not a page"},
           {"/peers?series=x", 404, "there is no series \"x\""},
           {"/decisions?name=nobody", 404, "there is no host"},
           {"/series/1?last=7", 400, "last: \"7\" is not a duration"},
           {"/?against=pears", 400, "peers"},
           {"/?page=-1", 400, "page: \"-1\" is not a page"}}) {
    EXPECT_EQ(Get(target).status, status) << target;
    EXPECT_THAT(Text(target), HasSubstr(words));
  }
  EXPECT_THAT(Get("/a/b/c").body, HasSubstr("<base href=\"./../../\">"));
}

TEST_F(DashboardTest, MetricsCoverSeriesIncidentsAgentsAndTheDaemon) {
  AddAgent("gone", "a", "H200");
  clock_.Advance(1min);
  AddAgent("a\"b\\c", "a", "H200");
  AddHost("rig-07", 49, 100, 110);
  writer_->Commit([](Store& store) { store.notices().MarkFailed(1, "refused", kStart); });

  const std::string labels =
      R"({series="1",host="rig-07",device="GPU-1",benchmark="gemm",metric="time",unit="us"})";
  const std::string metrics = Get("/metrics").body;
  for (const std::string& line : std::vector<std::string>{
           "series_value" + labels + " 110\n", "series_baseline_distance_ratio" + labels + " 0.099",
           "open_incidents{kind=\"regression\",severity=\"warning\"} 1\n",
           "agent_up{host=\"gone\"} 0\n", R"(agent_up{host="a\"b\\c"} 1)",
           "measurements_total 49\n", "waiting_writes 7\n", "waiting_notices{channel=\"hook\"} 1\n",
           "failed_deliveries_total{channel=\"hook\"} 1\n"}) {
    EXPECT_THAT(metrics, HasSubstr("\nbenchwatch_" + line));
  }
  EXPECT_THAT(metrics, testing::ContainsRegex("\nbenchwatch_database_bytes [1-9][0-9]{4}"));
  EXPECT_THAT(Text("/"), HasSubstr("Cannot notify \"hook\": refused"));

  Serve({.per_series_metrics = false});
  EXPECT_THAT(Get("/metrics").body, AllOf(HasSubstr("agent_up"), Not(HasSubstr("_series_"))));
}

}  // namespace
}  // namespace benchwatch::daemon::dashboard_test
