// What the daemon believes follows from the runs and the decisions, however they arrived.

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "core/analysis/incidents/replay.h"
#include "core/base/time_text.h"
#include "tests/daemon/commits/commit_line.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::any_order_test {
namespace {

constexpr int kHosts = 6;
constexpr int kRunsPerHost = 280;

// A seeded source of choices that are the same with every standard library.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int Below(int count) { return static_cast<int>(random_() % count); }
  bool OneIn(int count) { return Below(count) == 0; }

 private:
  std::mt19937 random_;
};

// Steps both ways with their commits, wrong answers, failures, outliers that are excluded, and
// levels that are accepted. Host 0 is slower than its peers from the start.
std::vector<Measurement> HistoryOf(int host, Dice& dice) {
  const double normal = host == 0 ? 125 : 100;
  double level = normal;
  int commit = 0;
  int failures_left = 0;
  std::vector<Measurement> runs;
  for (int hour = 0; hour < kRunsPerHost; ++hour) {
    if (host % 2 == 1 && dice.OneIn(35)) {
      level = level == normal ? normal * (1.04 + 0.1 * dice.Below(6)) : normal;
      ++commit;
    }
    Measurement run = RunAt(hour, level * (1 + dice.Below(100) * 2e-5));
    run.key.host = "rig-" + std::to_string(host);
    run.run = "nightly-" + std::to_string(hour);
    run.commit = "commit-" + std::to_string(commit);
    run.environment = {{"gpu", "NVIDIA H200"}};
    if (dice.OneIn(200)) failures_left = 4;
    if (failures_left-- > 0) run.outcome = Outcome::kFailed;
    if (dice.OneIn(250)) run.outcome = Outcome::kWrong;
    if (hour > 0 && dice.OneIn(60)) {
      run.excluded = true;
      run.samples = {500};
    }
    if (level != normal && dice.OneIn(120)) run.decisions.Add(Decision::kAcceptLevel);
    runs.push_back(std::move(run));
  }
  return runs;
}

void SometimesDropFacts(Measurement& run, Dice& dice) {
  if (dice.OneIn(25)) run.commit_facts->position = 0;
  if (dice.OneIn(25)) run.commit_facts.reset();
  if (!run.commit_facts && dice.OneIn(3)) run.commit.clear();
}

// A branch that skips commits, is force-pushed and changes speed. Its head is measured between
// backfills and reruns, and some runs have no facts, no position or no commit.
std::vector<Measurement> HistoryOfBranch(int host, Dice& dice) {
  CommitLine line;
  std::vector<double> levels;
  std::vector<Measurement> runs;
  for (int hour = 0; hour < kRunsPerHost; ++hour) {
    if (line.size() > 10 && dice.OneIn(40)) line.Drop(1 + dice.Below(5));
    for (int more = dice.Below(3) + (hour == 0 ? 20 : 0); more > 0; --more) {
      levels.resize(static_cast<std::size_t>(line.size()));
      const double level = levels.empty() ? 100 : levels.back();
      levels.push_back(dice.OneIn(40) ? 220 - level : level);
      line.Add(kStart + std::chrono::hours(hour));
    }
    const int position = dice.OneIn(3) ? 1 + dice.Below(line.size()) : line.size();
    const double level = levels[static_cast<std::size_t>(position) - 1];
    Measurement run = line.RunOf(position, hour, level * (1 + dice.Below(100) * 2e-5));
    SometimesDropFacts(run, dice);
    if (dice.OneIn(50)) run.outcome = Outcome::kFailed;
    run.key.host = "rig-" + std::to_string(host);
    run.run = "nightly-" + std::to_string(hour);
    run.excluded = hour > 0 && dice.OneIn(60);
    run.history = false;
    runs.push_back(std::move(run));
  }
  return runs;
}

// The lines below leave out what depends on arrival: numbers of incidents, and when who was told.

std::string LineOf(const Series& series, const Standing& standing) {
  return fmt::format("{} has {} runs, baseline {}, level {}, regressed: {}", series.key.host,
                     standing.runs, standing.baseline.value_or(0), standing.level.value_or(0),
                     standing.regressed);
}

std::string LineOf(const Series& series, const Change& change) {
  return fmt::format("{} changed at {} from {} to {}, seen at {}", series.key.host,
                     change.first_run_after.id, change.before, change.after, change.detected_at);
}

void AddLines(const Incident& incident, std::vector<std::string>& lines) {
  for (const Finding& finding : incident.findings) {
    // Which cards were once slower than their peers depends on which peers were known by then.
    const bool is_past_comparison =
        finding.closed && incident.kind == IncidentKind::kSlowerThanPeers;
    if (finding.closure == Closure::kWithdrawn || is_past_comparison) continue;
    std::string line = fmt::format("{}: {} since {}, {} relapses", finding.series.key.host,
                                   DescribeProblem(incident.kind, finding),
                                   FormatSeconds(finding.since()), finding.relapses);
    if (finding.closed) {
      line += fmt::format(", {} at {}", ToString(finding.closure), FormatSeconds(*finding.ended));
    }
    if (finding.change) {
      for (const Difference& difference : finding.differences) line += ", " + difference.after;
    }
    lines.push_back(std::move(line));
  }
}

std::vector<std::string> DetectedState(std::vector<Measurement> runs) {
  for (Measurement& run : runs) run.key.branch.clear();  // `detect` does so for the main branch.
  const Detection detection = Replay(std::move(runs), {});
  std::vector<std::string> lines;
  lines.reserve(detection.series.size());
  for (const SeriesHistory& one : detection.series)
    lines.push_back(LineOf(one.series, one.standing));
  for (const auto& found : detection.changes) {
    if (!found.withdrawn) lines.push_back(LineOf(found.series, found.change));
  }
  for (const auto& announced : detection.incidents) AddLines(announced.incident, lines);
  std::ranges::sort(lines);
  return lines;
}

class AnyOrderTest : public DaemonRig, public testing::WithParamInterface<unsigned> {
 protected:
  AnyOrderTest() {
    for (int host = 0; host < kHosts; ++host) {
      std::ranges::move(HistoryOf(host, dice_), std::back_inserter(runs_));
    }
    std::ranges::stable_sort(runs_, {}, &Measurement::time);
  }

  // Moves stretches of runs, some a little and some far.
  std::vector<Measurement> Disordered() {
    std::vector<Measurement> runs = runs_;
    for (int moves = 1 + dice_.Below(40); moves > 0; --moves) {
      const auto first = runs.begin() + dice_.Below(static_cast<int>(runs.size()));
      const int room = static_cast<int>(runs.end() - first);
      const int reach = 1 + dice_.Below(dice_.OneIn(3) ? room : std::min(room, 60));
      std::rotate(first, first + dice_.Below(std::min(reach, 50)), first + reach);
    }
    return runs;
  }

  // Half of the exclusions are made by an action after the run has arrived.
  void SendByAnyRoute(std::vector<Measurement> batch) {
    // An agent's results cannot carry a decision or an exclusion.
    const std::array origins{Origin::kSubmitted, Origin::kImported, Origin::kAgent};
    const bool has_decision = std::ranges::any_of(
        batch, [](const Measurement& run) { return run.decisions != Decisions(); });
    const Origin origin = origins.at(dice_.Below(has_decision ? 2 : 3));
    std::vector<Action> exclusions;
    for (Measurement& run : batch) {
      // To import the start of a series is to accept it, unless the line says otherwise.
      if (run.time == kStart) run.history = false;
      if (!run.excluded || (origin != Origin::kAgent && dice_.OneIn(2))) continue;
      run.excluded = false;
      exclusions.push_back(
          {.kind = ActionKind::kExclude, .filter = {.host = run.key.host}, .run = run.run});
    }
    ASSERT_EQ(Send(batch, origin).stored, std::ssize(batch));
    if (dice_.OneIn(10)) {
      ASSERT_EQ(Submit(batch).stored, 0);
    }
    for (const Action& exclusion : exclusions) Act(exclusion);
  }

  void SendInAnyOrder() {
    const std::vector<Measurement> runs = Disordered();
    for (auto next = runs.begin(); next != runs.end();) {
      const auto end = next + std::min<std::ptrdiff_t>(1 + dice_.Below(dice_.OneIn(4) ? 200 : 12),
                                                       runs.end() - next);
      SendByAnyRoute({std::exchange(next, end), end});
      if (dice_.OneIn(8)) Restart();
    }
  }

  std::vector<std::string> StoredState() {
    std::vector<std::string> lines;
    for (const SeriesHistory& history : queries_->GetHistory({.most_runs = kRunsPerHost}).series) {
      lines.push_back(LineOf(history.series, history.standing));
      for (const Change& change : history.changes) lines.push_back(LineOf(history.series, change));
    }
    for (const Incident& incident : queries_->ListIncidents({.most = 1000}))
      AddLines(incident, lines);
    std::ranges::sort(lines);
    return lines;
  }

  Dice dice_{GetParam()};
  std::vector<Measurement> runs_;
};

TEST_P(AnyOrderTest, GivesTheStateThatDetectGivesAndKeepsItThroughAnExport) {
  SendInAnyOrder();
  const std::vector<std::string> expected = DetectedState(runs_);
  ASSERT_THAT(expected, testing::Contains(HasSubstr("slower,")));
  EXPECT_THAT(StoredState(), testing::ContainerEq(expected));

  const std::vector<Measurement> exported = Exported();
  EXPECT_THAT(DetectedState(exported), testing::ContainerEq(expected));
  StartAfresh();
  Import(exported);
  EXPECT_THAT(StoredState(), testing::ContainerEq(expected));
  EXPECT_TRUE(Exported() == exported);
  EXPECT_THAT(Messages(), IsEmpty());
}

// Old commits never close a finding that people have been told of, so which findings are on record
// depends on arrival. What the runs show does not.
TEST_P(AnyOrderTest, OrdersByCommitAsDetectDoesAndKeepsThatThroughAnExport) {
  runs_ = HistoryOfBranch(0, dice_);
  const auto without_findings = [](std::vector<std::string> lines) {
    std::erase_if(lines, [](const std::string& line) { return line.starts_with("rig-0:"); });
    return lines;
  };
  const auto places = [this] {
    std::vector<std::string> lines;
    const Histories histories = queries_->GetHistory({.most_runs = kRunsPerHost});
    for (const RunSummary& run : histories.series.at(0).runs) {
      lines.push_back(fmt::format("{} {} {}", run.id, FormatTime(run.place.time),
                                  static_cast<int>(run.placement)));
    }
    return lines;
  };
  const std::vector<std::string> expected = DetectedState(runs_);
  SendInAnyOrder();
  EXPECT_THAT(without_findings(StoredState()), testing::ContainerEq(without_findings(expected)));
  const std::vector<std::string> stored_places = places();
  const std::vector<Measurement> exported = Exported();
  ASSERT_THAT(exported, SizeIs(kRunsPerHost));
  EXPECT_EQ(Submit(runs_).repeats, kRunsPerHost);

  StartAfresh();
  Import(exported);
  EXPECT_THAT(StoredState(), testing::ContainerEq(expected));
  EXPECT_THAT(places(), testing::ContainerEq(stored_places));
  EXPECT_TRUE(Exported() == exported);
}

INSTANTIATE_TEST_SUITE_P(Seeds, AnyOrderTest, testing::Range(1U, 13U));

}  // namespace
}  // namespace benchwatch::daemon::any_order_test
