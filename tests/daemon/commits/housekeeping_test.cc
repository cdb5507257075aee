// Renaming, retiring and deleting series, and undoing imports.

#include <string>
#include <vector>

#include "tests/daemon/commits/commit_line.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::housekeeping_test {
namespace {

class HousekeepingTest : public DaemonRig {
 protected:
  std::vector<Measurement> RunsNamed(const std::string& name, int count, double level) {
    std::vector<Measurement> runs = Runs(count, level);
    for (Measurement& run : runs) run.key.benchmark = name;
    return runs;
  }
  void Regress(const std::string& name) {
    Submit(RunsNamed(name, 20, 100));
    Submit(RunsNamed(name, 5, 112));
    ASSERT_THAT(Messages(), ElementsAre(StartsWith("ALERT")));
  }
  Action Rename(const std::string& from, const std::string& to) {
    return Act({.kind = ActionKind::kRename, .benchmark = from, .new_name = to});
  }
  std::int64_t StoredResults() { return queries_->GetStatus({}, 0).measurements; }
};

TEST_F(HousekeepingTest, ARenamedBenchmarkKeepsItsHistoryAndItsIncident) {
  Regress("old");
  EXPECT_EQ(Describe(Rename("old", "new")), "renamed old to new: 1 series with 25 results");
  EXPECT_EQ(OpenIncidents().at(0).findings.at(0).series.key.benchmark, "new");
  EXPECT_THAT(Messages(), IsEmpty());
  Restart();
  Submit(RunsNamed("new", 4, 100));
  EXPECT_THAT(Messages(), ElementsAre(AllOf(StartsWith("RESOLVED #1"), HasSubstr("new is back"))));
  EXPECT_EQ(History().standing.runs, 29);
}

TEST_F(HousekeepingTest, RenamingOntoANameWithResultsJoinsThemInOneUnit) {
  Regress("old");
  std::vector<Measurement> later = RunsNamed("new", 6, 100);
  for (Measurement& run : later) {
    run.unit = "ns";
    for (double& sample : run.samples) sample *= 1000;
  }
  Submit(later);
  EXPECT_EQ(Rename("old", "new").merged, 1);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("RESOLVED #1")));
  EXPECT_EQ(queries_->GetHistory({}).matching, 1);
  EXPECT_EQ(History().standing.runs, 31);
  EXPECT_NEAR(Exported().back().samples.at(2), 100, 0.2);
  EXPECT_EQ(Submit(later).repeats, 6);
}

TEST_F(HousekeepingTest, AJoinKeepsTheNewNamesIncidentAndOrdersBothByCommit) {
  const CommitLine line(40);
  for (int position = 11; position <= 40; ++position, ++hour_) {
    Submit({line.RunOf(position, hour_, position < 35 ? 100 : 112)});
  }
  ASSERT_THAT(Messages(), SizeIs(1));
  for (int position = 10; position >= 1; --position, ++hour_) {
    Measurement run = line.RunOf(position, hour_, 100);
    run.key.benchmark = "old";
    Submit({run});
  }
  Rename("old", "gemm");
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_EQ(OpenIncidents().at(0).id, 1);
  EXPECT_EQ(History().runs.front().commit, line.HashAt(1));
  EXPECT_EQ(History().runs.back().commit, line.HashAt(40));
}

TEST_F(HousekeepingTest, RefusesWhatCannotBeDoneAndChangesNothing) {
  Submit(RunsNamed("old", 3, 100));
  std::vector<Measurement> rates = RunsNamed("new", 3, 100);
  for (Measurement& run : rates) run.unit = "GB/s";
  Submit(rates);
  const std::vector<Measurement> before = Exported();
  EXPECT_THAT(ErrorOf([&] { Rename("old", "new"); }), HasSubstr("cannot be joined"));
  EXPECT_THAT(ErrorOf([&] { Rename("ol", "x"); }), HasSubstr("no series of the benchmark \"ol\""));
  EXPECT_THAT(ErrorOf([&] { Rename("old", "old"); }), HasSubstr("a different new one"));
  EXPECT_THAT(ErrorOf([&] { Act({.kind = ActionKind::kDeleteSeries}); }),
              HasSubstr("no series is named"));
  EXPECT_THAT(
      ErrorOf([&] {
        Act({.kind = ActionKind::kDeleteSeries, .filter = {.host = "rig-07"}, .series_count = 1});
      }),
      HasSubstr("now change 2 series, and not 1"));
  EXPECT_THAT(ErrorOf([&] { Act({.kind = ActionKind::kUndoImport, .undoes = 1}); }),
              HasSubstr("there is no import 1"));
  EXPECT_THAT(ErrorOf([&] {
                Act({.kind = ActionKind::kRetire, .filter = {.host = "rig-07"}, .preview = true});
              }),
              HasSubstr("cannot be previewed"));

  const Action preview =
      Act({.kind = ActionKind::kDeleteSeries, .benchmark = "old", .preview = true});
  EXPECT_EQ(preview.affected, 3);
  EXPECT_THAT(preview.series_names, ElementsAre("series 1 (rig-07 GPU-1: old)"));
  EXPECT_TRUE(Exported() == before);
  EXPECT_THAT(queries_->ListActions(0), IsEmpty());
}

TEST_F(HousekeepingTest, RetiringOneSeriesClosesItsIncidentAndLeavesTheOthers) {
  Regress("old");
  Submit(RunsNamed("other", 3, 100));
  Act({.kind = ActionKind::kRetireSeries, .filter = {.id = 1}});
  EXPECT_THAT(Messages(),
              ElementsAre(AllOf(StartsWith("RESOLVED #1"), HasSubstr("series was retired"))));
  EXPECT_EQ(queries_->GetStatus({}, 0).latest.matching, 1);
  EXPECT_THAT(Exported(), SizeIs(28));
}

TEST_F(HousekeepingTest, ADeletedSeriesIsGoneAndItsNameStartsAfresh) {
  Regress("gemm");
  const Action done = Act({.kind = ActionKind::kDeleteSeries, .benchmark = "gemm"});
  EXPECT_EQ(Sentence(done), "admin deleted series 1 (rig-07 GPU-1: gemm), with 25 results");
  EXPECT_THAT(queries_->ListActions(0), ElementsAre(done));
  EXPECT_THAT(Messages(),
              ElementsAre(AllOf(StartsWith("RESOLVED #1"), HasSubstr("gemm is 12% slower"))));
  EXPECT_EQ(queries_->GetHistory({}).matching, 0);
  EXPECT_THAT(Exported(), IsEmpty());
  EXPECT_EQ(StoredResults(), 0);

  Restart();
  Wait(2min);
  hour_ = 0;
  std::vector<Measurement> rates = Runs(3, 7);
  for (Measurement& run : rates) run.unit = "GB/s";
  EXPECT_EQ(Submit(rates).stored, 3);
  EXPECT_EQ(History().series.id, 2);
  EXPECT_EQ(Incidents().at(0).findings.at(0).series.key.metric, "time");
}

TEST_F(HousekeepingTest, UndoingAnImportRestoresTheStateBeforeIt) {
  std::vector<Measurement> wrong = Runs(15, 50);
  Submit(Runs(15, 100));
  const SeriesHistory before = History();
  for (Measurement& run : RunsNamed("stray", 2, 1)) {
    run.time.reset();
    wrong.push_back(run);
  }
  Import(wrong);
  ASSERT_THAT(OpenIncidents(), SizeIs(1));
  ASSERT_THAT(queries_->ListImports(0), SizeIs(1));
  EXPECT_EQ(queries_->ListImports(0)[0].results, 17);
  EXPECT_EQ(queries_->ListImports(0)[0].series, 2);

  const Action undo{.kind = ActionKind::kUndoImport, .undoes = 1};
  EXPECT_EQ(Describe(Act(undo)), "undid import 1, which deleted 17 results of 2 series");
  EXPECT_THAT(queries_->GetHistory({}).series, ElementsAre(before));
  EXPECT_THAT(OpenIncidents(), IsEmpty());
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_EQ(StoredResults(), 15);
  EXPECT_THAT(ErrorOf([&] { Act(undo); }), HasSubstr("was undone at"));
  EXPECT_EQ(Import(wrong).stored, 17);
}

TEST_F(HousekeepingTest, AnImportCanBeUndoneAfterItsSeriesHasJoinedAnother) {
  Submit(RunsNamed("old", 5, 100));
  Import(RunsNamed("new", 4, 100));
  Submit(RunsNamed("new", 3, 100));
  Rename("old", "new");
  EXPECT_EQ(Act({.kind = ActionKind::kUndoImport, .undoes = 1}).affected, 4);
  EXPECT_EQ(History().standing.runs, 8);
}

}  // namespace
}  // namespace benchwatch::daemon::housekeeping_test
