#include <cmath>
#include <future>

#include "core/base/random.h"
#include "core/import/result_file.h"
#include "daemon/store/sqlite/schema.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::store_test {
namespace {

using StoreTest = DaemonRig;

std::vector<Measurement> EveryField() {
  std::vector<Measurement> runs;
  for (const auto& [run, place] : ReadResultFile(TestFile("fixtures/every_field.jsonl"))) {
    runs.push_back(run);
    runs.back().history = false;
  }
  return runs;
}

TEST_F(StoreTest, GivesBackEveryFieldAsItCame) {
  Take(EveryField());
  Restart();
  EXPECT_EQ(Exported(), EveryField());
}

TEST_F(StoreTest, GivesBackReadingsAndLabelsThatDifferFromRunToRun) {
  std::vector<Measurement> runs = Runs(6, 100);
  const std::vector<std::string> labels{"0017", "17", "017", "AB", "ab", ""};
  for (std::size_t i = 0; i < runs.size(); ++i) {
    runs[i].key.branch = "main";
    runs[i].better = Better::kLower;
    runs[i].history = false;
    runs[i].run = labels[i];
    runs[i].counters = {{"vgpr", 64}};
    runs[i].telemetry = {{"clock_mhz", 1980}, {"power_w", 300.1}};
  }
  runs[1].telemetry["power_w"] = 0;
  runs[2].telemetry.erase("clock_mhz");
  runs[4].counters["vgpr"] = 72;
  runs[4].telemetry = {{"clock_mhz", -1}, {"power_w", 1e300}};
  Take({runs.begin(), runs.begin() + 4});
  Restart();
  Take({runs.begin() + 4, runs.end()});
  EXPECT_EQ(Exported(), runs);
}

TEST_F(StoreTest, ASeriesIsFoundAnewAfterARollbackOrARename) {
  const auto roll_back = [this](Store& store, Effects& effects) {
    for (int batch = 0; batch < 2; ++batch) processor_->Ingest(store, {Runs(1, 100)}, effects);
    throw InputError({"bad"});
  };
  EXPECT_THROW(Write(roll_back), InputError);
  for (int batch = 0; batch < 3; ++batch) Take(Runs(1, 100));
  Act({.kind = ActionKind::kRename, .benchmark = "gemm", .new_name = "matmul"});
  Take(Runs(1, 100));
  EXPECT_THAT(Exported({.words = {"matmul"}}), SizeIs(3));
  EXPECT_THAT(Exported({.words = {"gemm"}}), SizeIs(1));
}

TEST_F(StoreTest, TakesTheLongestNamesAndAnyBytesInThem) {
  const auto random_text = [](std::size_t size) {
    std::string text;
    while (text.size() < size) text += RandomId();
    return text.substr(0, size);
  };
  std::vector<Measurement> runs = Runs(30, 100);
  const std::vector<Measurement> slower = Runs(5, 110);
  runs.insert(runs.end(), slower.begin(), slower.end());
  const SeriesKey key{.benchmark = random_text(kLongestName),
                      .params = {{"a", random_text(3000)}},
                      .metric = random_text(kLongestName),
                      .host = random_text(kLongestName),
                      .device = random_text(kLongestName),
                      .branch = "main"};
  const std::vector<std::string> drivers{random_text(20'000), random_text(20'000)};
  for (std::size_t i = 0; i < runs.size(); ++i) {
    runs[i].key = key;
    runs[i].id = std::string(kLongestName - 2, '\0') + std::to_string(i);
    runs[i].better = Better::kLower;
    runs[i].history = false;
    runs[i].detail = std::string("zero \0 byte", 11);
    runs[i].environment = {{"driver", drivers[i / 30]}, {"gpu", runs[i].detail}};
  }
  EXPECT_THAT(Take(runs).refusals, IsEmpty());
  EXPECT_EQ(Take(runs).repeats, 35);
  EXPECT_EQ(Exported(), runs);
  EXPECT_THAT(OpenIncidents(), SizeIs(1));
}

// Opens the stored fixture of `version`, after the statements in `edits`.
class OldStoreTest : public SqliteRig {
 protected:
  void Open(std::size_t version, const std::string& edits = "") {
    const std::string dump =
        ReadTextFile(TestFile("fixtures/store_v" + std::to_string(version) + ".sql")) + edits;
    std::vector<std::string_view> steps(version, "");
    steps.back() = dump;
    file_ = folder_.File(std::to_string(version));
    SqliteDatabase(file_, {StoreSchema().application_id, steps}).Execute("PRAGMA optimize");
    Restart();
  }

  // The fixture's series "sort" has had 12 daily runs of 100 and 3 of 110.
  static Measurement NextSort(const std::string& unit, double value) {
    return {.id = "next",
            .key = {.benchmark = "sort", .host = "rig-07"},
            .unit = unit,
            .time = kStart + 24 * 24h,
            .samples = {value}};
  }
  SeriesHistory Sort() { return queries_->GetHistory({{.words = {"sort"}}}).series.at(0); }
};

TEST_F(OldStoreTest, AnOpenIncidentOfVersion1GoesOnAndNobodyIsToldAgain) {
  Open(1);
  Wait(1min);
  Submit({NextSort("ms", 110)});
  EXPECT_THAT(Incidents(), SizeIs(2));
  EXPECT_THAT(OpenIncidents(), SizeIs(2));
  EXPECT_THAT(Incidents().at(0).actions, SizeIs(1));
}

TEST_F(OldStoreTest, TheJsonOfAFindingAndItsChangeIsConvertedWhole) {
  Open(1, R"sql(
      UPDATE findings SET closed = 1774310400000001, facts = json_set(facts,
          '$.closed', '2026-03-24T00:00:00.000001Z', '$.calm_since', 0, '$.gpu_index', 0,
          '$.relapses', 2, '$.peers_spared', 4, '$.command', json('["a b"]'),
          '$.change.p_value', NULL) WHERE incident = 2;)sql");
  Store store(Opener()(StoreAccess::kRead));
  Finding finding = store.incidents().RecoveredElsewhere(2, "another host").value();
  const Change change = store.changes().Latest(3, 1).at(0);
  const TimePoint day = FromMicros(1774137600000000);
  EXPECT_EQ(change, (Change{{12,
                             14,
                             {day - 24h, 15},
                             {day, 16},
                             day + 48h,
                             100,
                             110,
                             109.99999999999987,
                             110.00000000000013,
                             3.031250579233591e-179,
                             true},
                            {"7b93822ca35d06d8809f66798d3fcfc5", "", "aaa"},
                            {"dbfc4190212add05384051223b6799df", "", "bbb"}}));
  EXPECT_TRUE(std::isnan(std::exchange(finding.change.value().p_value, change.p_value)));
  EXPECT_EQ(finding,
            (Finding{.series = store.series().Get(3),
                     .first_bad = {day, 16},
                     .run_spacing = 24h,
                     .gap = Gap{100, 110, 110},
                     .change = change,
                     .differences = {{Difference::Source::kCommit, "commit", "aaa", "bbb"}},
                     .peers = {.spared = 4},
                     .confirmation = Confirmation::kNoAgent,
                     .model = "EPYC",
                     .gpu_index = 0,
                     .command = {"a b"},
                     .relapses = 2,
                     .calm_since = 0,
                     .closed = day + 48h + 1us,
                     .began = day}));
  const SqliteDatabase database(file_);
  EXPECT_EQ(database.Integer("SELECT round(worst_loss) FROM findings WHERE incident = 2"), 10);
  EXPECT_EQ(database.Integer("SELECT detected_at FROM changes"), 14);
}

TEST_F(OldStoreTest, TheJsonOfAReportAndAnActionIsConvertedWhole) {
  Open(1, R"sql(
      UPDATE hosts SET report = '{"agent_time": "1970-01-01T00:00:00Z", "devices": [{"id": "GPU-1",
          "memory_bytes": 150000000000, "peers": [1, 2]}], "jobs": [{"name": "a", "last_run": null,
          "next_run": "1970-01-01T00:00:01Z", "deferred": null}], "waiting_results": 3,
          "ignored_gpus": ["GPU-2"], "labels": {"time": "night"}, "outbox_problem": null}';
      UPDATE actions SET facts = json_set(facts, '$.time', '1969-12-31T23:59:59Z', '$.filter.id', 3,
          '$.expires', '1970-01-01T00:00:02Z', '$.pattern.params', json('["m=*"]'));)sql");
  Store store(Opener()(StoreAccess::kRead));
  EXPECT_EQ(
      store.hosts().List("").at(0).report,
      (AgentReport{.devices = {{.id = "GPU-1", .memory_bytes = 150'000'000'000, .peers = {1, 2}}},
                   .jobs = {{.name = "a", .next_run = TimePoint(1s)}},
                   .waiting_results = 3,
                   .ignored_gpus = {"GPU-2"},
                   .labels = {{"time", "night"}}}));
  EXPECT_THAT(store.actions().On(2), ElementsAre(Action{.id = 1,
                                                        .time = TimePoint(-1s),
                                                        .who = "admin",
                                                        .why = "bisecting",
                                                        .incident = 2,
                                                        .pattern = {.params = {"m=*"}},
                                                        .expires = TimePoint(2s),
                                                        .filter = {.id = 3}}));
}

TEST_F(OldStoreTest, JsonThatCannotBeConvertedIsNamedAndChangesNothing) {
  EXPECT_THAT(ErrorOf([this] { Open(1, R"(UPDATE actions SET facts = '{"incident": "x"}';)"); }),
              HasSubstr("row 1 of the table actions cannot be upgraded"));
  EXPECT_EQ(SqliteDatabase(file_).Integer("PRAGMA user_version"), 1);
}

TEST_F(OldStoreTest, DecisionsThatVersion1KeptBesideTheRunsAreExported) {
  Open(1, "UPDATE peers SET accepted = 1; UPDATE series SET retired = 1 WHERE id = 3;");
  Wait(1min);
  EXPECT_THAT(DecisionNames(Exported().back().decisions), ElementsAre("accept-peers", "retire"));
  EXPECT_EQ(queries_->GetStatus({}, 0).latest.matching, 2);
}

TEST_F(OldStoreTest, ARateThatVersion1ReadBackwardsIsTurnedRoundByItsNextRun) {
  Open(1, "UPDATE series SET unit = 'ops/ms' WHERE id = 3;");
  Submit({NextSort("ops/ms", 110)});
  EXPECT_EQ(Sort().series.better, Better::kHigher);
  EXPECT_FALSE(Sort().changes.at(0).regression);
  EXPECT_EQ(Incidents().at(0).findings.at(0).closure, Closure::kWithdrawn);
}

TEST_F(OldStoreTest, ARateWhoseSenderSaysThatLowerIsBetterStaysSo) {
  Open(1, "UPDATE series SET unit = 'faults/ms' WHERE id = 3;");
  Measurement run = NextSort("faults/ms", 110);
  run.better = Better::kLower;
  Submit({run});
  run.id = "unstated";
  run.better.reset();
  Submit({run});
  EXPECT_TRUE(Sort().standing.regressed);
}

TEST_F(OldStoreTest, OpensADatabaseOfEachReleasedVersionWhole) {
  for (std::size_t version = 1; version <= StoreSchema().migrations.size(); ++version) {
    Open(version);
    std::vector<Measurement> runs = Exported();
    ASSERT_THAT(runs, SizeIs(3 + 15));
    runs.resize(3);
    EXPECT_THAT(runs, testing::UnorderedElementsAreArray(EveryField()));
    EXPECT_THAT(Incidents(), SizeIs(2));
    EXPECT_TRUE(queries_->GetHistory({{.words = {"sort"}}}).series.at(0).standing.regressed);
    EXPECT_EQ(queries_->GetStatus({}, 0).hosts.at(0).report.devices.at(0).id, "cpu");
  }
}

TEST_F(StoreTest, DropsRepeatsWithOrWithoutATime) {
  std::vector<Measurement> runs = Runs(2, 100);
  runs[1].time.reset();
  EXPECT_EQ(Take(runs).stored, 2);
  clock_.Advance(1h);
  Restart();
  const Receipt again = Take(runs);
  EXPECT_EQ(again.stored, 0);
  EXPECT_EQ(again.repeats, 2);
  EXPECT_EQ(queries_->GetStatus({}, 0).measurements, 2);
}

TEST_F(StoreTest, OrdersByTimeAndThenByArrival) {
  std::vector<Measurement> runs{RunAt(9, 1), RunAt(5, 2), RunAt(3, 3)};
  runs[2].time = runs[1].time;
  Take(runs);
  std::vector<std::string> ids;
  for (const Measurement& run : Exported()) ids.push_back(run.id);
  EXPECT_THAT(ids, ElementsAre("run-5", "run-3", "run-9"));
}

TEST_F(StoreTest, ExportsEverythingOnceAcrossPages) {
  std::vector<Measurement> runs = Runs(40, 100);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    runs[i].key.device = std::to_string(i % 3);
    runs[i].samples.resize(20'000, 1);
  }
  Take(runs);
  EXPECT_THAT(queries_->Export({}, "").next, Not(IsEmpty()));
  EXPECT_THAT(Exported(), SizeIs(40));
  EXPECT_THROW(std::ignore = queries_->Export({}, "nonsense"), InputError);
}

TEST_F(StoreTest, FindsSeriesByWordsThatAreOnlyText) {
  Take(EveryField());
  EXPECT_THAT(Exported({.words = {"GEMM", "type=bf16", "5c1f"}}), SizeIs(2));
  EXPECT_THAT(Exported({.words = {"'; DROP TABLE"}}), SizeIs(1));
  EXPECT_THAT(Exported({.words = {"%"}}), IsEmpty());
  EXPECT_THAT(Exported({.host = "rig-0"}), IsEmpty());
  EXPECT_THAT(Exported({.id = 2}), SizeIs(1));
}

TEST_F(StoreTest, AFailedWriteLeavesNothingAndSparesItsNeighbours) {
  std::promise<void> release;
  std::vector<bool> failed;
  const auto note = [&failed](const std::exception_ptr& error) {
    failed.push_back(error != nullptr);
  };
  // While the first write is held up, the next two gather into one transaction.
  writer_->Post([held = release.get_future().share()](Store& /*store*/) { held.wait(); }, note);
  writer_->Post(
      [this](Store& store) {
        Effects effects;
        processor_->Ingest(store, {{RunAt(0, 100)}}, effects);
      },
      note);
  writer_->Post(
      [this](Store& store) {
        Effects effects;
        processor_->Ingest(store, {{RunAt(1, 100)}}, effects);
        throw StoreError({"disk full"});
      },
      note);
  release.set_value();
  Take({RunAt(2, 100)});

  EXPECT_THAT(failed, ElementsAre(false, false, true));
  EXPECT_EQ(queries_->GetHistory({}).series.at(0).standing.runs, 2);
}

}  // namespace
}  // namespace benchwatch::daemon::store_test
