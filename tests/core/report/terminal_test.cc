#include "core/report/terminal.h"

#include "core/base/text.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/notice_wording.h"
#include "core/report/plot.h"
#include "core/report/table.h"
#include "tests/support/helpers.h"

namespace benchwatch::terminal_test {
namespace {

SeriesHistory HistoryOf(const std::vector<double>& medians) {
  SeriesHistory history{.series = {1, RunAt(0, 0).key, "us"}};
  for (std::int64_t run = 0; run < std::ssize(medians); ++run) {
    history.runs.push_back({.place = {kStart + std::chrono::hours(run), run},
                            .sample_count = 1,
                            .samples = {.median = medians[run]}});
  }
  return history;
}

Incident SlowCopy() {
  const SeriesKey key{"transfer",
                      {{"method", "1"}, {"path", "host-to-device"}, {"size", "64M"}},
                      "bandwidth",
                      "rig-07",
                      "GPU-5c1f02aa-0000-1111-2222-333344445555"};
  return {.id = 7,
          .findings = {{.series = {1, key, "GB/s", Better::kHigher},
                        .first_bad = {kStart},
                        .gap = Gap{55.4, 28.1, 28.1},
                        .change = Change{},
                        .differences = {{Difference::Source::kTelemetry, "pcie_width", "16", "8"}},
                        .peers = {.compared = 7},
                        .confirmation = Confirmation::kConfirmed,
                        .extra_runs = 4,
                        .model = "NVIDIA H200",
                        .gpu_index = 3,
                        .command = {"benchwatch", "run", "transfer", "1 1 (C0->D3->G3)"}}}};
}

TEST(Notice, SaysWhatWhereSinceWhenWhyAndHowToSeeIt) {
  EXPECT_THAT(
      NoticeLines({.incident = SlowCopy()}),
      ElementsAre(
          "ALERT #7 rig-07 GPU 3 (H200): transfer host-to-device 64M is 49% slower, 55.40 -> 28.10 "
          "GB/s",
          "since 2026-03-01 00:00:00 UTC, confirmed by 4 extra runs; 7 other H200s are unchanged",
          "likely this machine: the PCIe link is x8, was x16",
          "reproduce: benchwatch run transfer '1 1 (C0->D3->G3)'"));
}

// The loss lies among the 12 commits after aaaa..., up to bbbb...
Incident SlowCommit() {
  Incident incident = SlowCopy();
  Finding& finding = incident.findings.front();
  const std::string good(40, 'a');
  const std::string bad(40, 'b');
  finding.change->last_run_before = {.commit = good, .commit_facts = CommitFacts{.position = 18}};
  finding.change->first_run_after = {.commit = bad, .commit_facts = CommitFacts{.position = 30}};
  finding.differences = {{Difference::Source::kCommit, "commit", good, bad}};
  finding.command = {"./bench", "--checkout", "."};
  finding.peers = {};
  return incident;
}

TEST(Notice, TheReproduceLineNamesTheCommitToBuild) {
  Incident incident = SlowCommit();
  EXPECT_EQ(ReproduceCommand(incident),
            "# check out and build bbbbbbbbbbbb; the command is the sender's own, so read it "
            "first: ./bench --checkout .");
  incident.findings.front().change->first_run_after.commit_facts.reset();
  EXPECT_THAT(ReproduceCommand(incident), testing::StartsWith("# the sender's own"));
  incident.findings.front().change.reset();  // As for a wrong answer.
  EXPECT_THAT(ReproduceCommand(incident), HasSubstr("build bbbbbbbbbbbb;"));

  incident.bisections.emplace_back();
  incident.bisections.back().outcome = BisectOutcome::kFound;
  incident.bisections.back().bad.hash = std::string(40, 'c');
  EXPECT_THAT(ReproduceCommand(incident), HasSubstr("build cccccccccccc;"));
  incident.bisections.back().bad.hash = "not\na hash";
  EXPECT_THAT(ReproduceCommand(incident), testing::StartsWith("# the sender's own"));
}

TEST(Notice, ShowSaysHowToBisectUnlessAnAgentDoes) {
  Incident incident = SlowCommit();
  EXPECT_THAT(
      RenderIncident(incident, {}, 80),
      HasSubstr("find the commit: benchwatch bisect --good aaaaaaaaaaaa --bad bbbbbbbbbbbb"));
  incident.bisections.emplace_back();
  EXPECT_THAT(RenderIncident(incident, {}, 80), testing::Not(HasSubstr("find the commit")));
}

TEST(Notice, CountsTheFindingsThatItLeavesOut) {
  Incident incident = SlowCopy();
  incident.findings.resize(25, incident.findings.front());
  const auto lines = NoticeLines({.incident = incident});
  EXPECT_THAT(lines.front(), testing::EndsWith("(and 24 more)"));
  EXPECT_THAT(lines, testing::Contains("and 19 more"));
}

TEST(Table, AlignsColumnsAndDropsEmptyOnes) {
  Table table({{"NAME"}, {"UNUSED"}, {"N", true}});
  table.AddRow({"größe", "", "100"});
  table.AddNote("a note");
  table.AddRow({"b", "", "7"});
  EXPECT_EQ(table.Render(), "NAME     N\ngröße  100\n    a note\nb        7\n");
}

TEST(Plot, FitsTheTerminalAndHidesNoSpike) {
  std::vector<double> medians(5000, 100);
  medians[2501] = 900;
  const auto lines = Split(Plot(HistoryOf(medians), 80), "\n");
  for (const std::string& line : lines) EXPECT_LE(Width(line), 80U);
  EXPECT_THAT(lines.front(), AllOf(StartsWith("900.0 ┤"), HasSubstr("●")));
}

TEST(Plot, MarksChangesAndRunsThatWereNotOk) {
  SeriesHistory history = HistoryOf({0, 0, 0, 0});
  history.runs[1].outcome = Outcome::kTimeout;
  history.changes = {{{.first_after = history.runs[3].place, .regression = true}}};
  EXPECT_THAT(Plot(history, 80), HasSubstr("└───x─────W──\n"));
}

TEST(Terminal, UsersTextCannotSteerIt) {
  const std::string attack = "\x1b[2J\r";
  SeriesHistory history = HistoryOf({1, 2});
  history.series = {1, {attack, {{attack, attack}}, attack, attack, attack, attack}, attack};
  history.standing.baseline = 1;
  history.runs[1] = {.outcome = Outcome::kFailed, .detail = attack, .commit = attack};
  const Incident incident{.findings = {{.series = history.series,
                                        .change = Change{{}, {attack, attack, attack}},
                                        .detail = attack,
                                        .differences = {{.name = attack, .after = attack}},
                                        .model = attack,
                                        .command = {attack}}},
                          .actions = {{.who = attack, .why = attack}}};
  const Status status{
      .hosts = {{.identity = {attack}, .report = {.devices = {{.id = attack, .problem = attack}}}}},
      .open_incidents = {incident},
      .latest = {{history}, 1},
      .channels = {{attack, 1, attack}}};
  const std::string text =
      RenderStatus(status) + RenderHistory(history, 80, 10) +
      RenderIncident(incident, history, 80) +
      RenderDetection({.changes = {{history.series}}, .incidents = {{incident}}});
  EXPECT_THAT(text, HasSubstr("\\u001b[2J"));
  EXPECT_EQ(text.find_first_of("\x1b\r"), std::string::npos);
}

TEST(StatusText, AnOldResultIsStaleAndNotOk) {
  SeriesHistory history = HistoryOf({1});
  history.standing.baseline = 1;
  Status status{.time = kStart + std::chrono::days(6), .latest = {{history}, 1}};
  EXPECT_THAT(RenderStatus(status), HasSubstr("6d ago  ok"));
  status.time = kStart + std::chrono::days(182);
  EXPECT_THAT(RenderStatus(status), HasSubstr("182d ago  stale"));
}

}  // namespace
}  // namespace benchwatch::terminal_test
