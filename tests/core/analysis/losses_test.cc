// Losses that are hard to see: after a blip, among good outliers, and in only some of the runs.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <span>

#include "core/analysis/incidents/replay.h"
#include "core/base/text.h"
#include "core/import/result_file.h"
#include "core/model/wording/notice_wording.h"
#include "tests/support/helpers.h"

namespace benchwatch::losses_test {
namespace {

// One hourly series of times, each run with its own commit.
class LossTest : public testing::Test {
 protected:
  void Runs(int count, double level) {
    for (int i = 0; i < count; ++i) {
      const double median = level * (1 + noise_ * normal_(random_));
      Measurement run = RunAt(hours(), median);
      run.commit = fmt::format("c{:04}", hours());
      run.environment = {{"driver", driver_}};
      run.better = better_;
      if (single_figures_) run.samples = {median};
      runs_.push_back(run);
    }
  }

  // `count` runs in which `stretch` runs at `slow` and `stretch` runs at 100 take turns.
  void Alternate(int count, int stretch, double slow) {
    for (int i = 0; i < count; ++i) Runs(1, i / stretch % 2 == 0 ? slow : 100);
  }

  void SlowAtRandom(int count, double slow) {
    for (int i = 0; i < count; ++i) Runs(1, random_() % 2 == 0 ? slow : 100);
  }

  void StartAgain() { runs_.clear(); }
  [[nodiscard]] int hours() const { return static_cast<int>(runs_.size()); }
  [[nodiscard]] Detection Detect() const { return Replay(runs_, {}); }

  [[nodiscard]] std::vector<Incident> OpenIncidents() const {
    std::vector<Incident> open;
    for (const auto& [incident, changes] : Detect().incidents) {
      if (!incident.resolved) open.push_back(incident);
    }
    return open;
  }

  [[nodiscard]] std::vector<std::string> OpenMessages() const {
    std::vector<std::string> messages;
    for (const Incident& incident : OpenIncidents()) {
      messages.push_back(Join(NoticeLines({.incident = incident}), "\n"));
    }
    return messages;
  }

  // Adds runs with `add_runs`, and expects the same single incident to be open after each call.
  void ExpectItStaysOpen(int calls, const std::function<void()>& add_runs) {
    const std::vector<Incident> first = OpenIncidents();
    ASSERT_THAT(first, SizeIs(1));
    for (int call = 0; call < calls; ++call) {
      add_runs();
      const std::vector<Incident> now = OpenIncidents();
      ASSERT_THAT(now, SizeIs(1)) << "after " << hours() << " runs";
      EXPECT_EQ(now.front().id, first.front().id);
      EXPECT_EQ(now.front().findings.at(0).relapses, first.front().findings.at(0).relapses);
    }
  }

  // Expects the open finding to have the baseline and the level that `history` shows in its
  // heading.
  void ExpectFiguresOfStanding() const {
    const Gap gap = OpenIncidents().at(0).findings.at(0).gap.value();
    const Standing standing = Detect().series.at(0).standing;
    EXPECT_EQ(gap.expected, standing.baseline);
    EXPECT_EQ(gap.level, standing.level);
  }

  // Adds runs with `add_run` until an incident opens, and expects it to have the figures of the
  // change that `history` lists.
  void ExpectAlertWithFiguresOfChange(const std::function<void()>& add_run) {
    for (int run = 0; run < 60 && OpenIncidents().empty(); ++run) add_run();
    const Gap gap = OpenIncidents().at(0).findings.at(0).gap.value();
    const Change change = Detect().changes.back().change;
    EXPECT_EQ(gap.expected, change.before);
    EXPECT_EQ(gap.level, change.after);
    ExpectFiguresOfStanding();
  }

  std::vector<Measurement> runs_;
  double noise_ = 0.002;
  bool single_figures_ = false;
  Better better_ = Better::kLower;
  std::string driver_ = "575";
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
};

TEST_F(LossTest, ALossAfterABlipIsFoundInThreeRunsAndHasItsOwnStart) {
  struct Sizes {
    double blip = 0;
    double loss = 0;
    bool single_figures = false;
  };
  for (const Sizes sizes : {Sizes{130, 130}, Sizes{105, 105}, Sizes{150, 105}, Sizes{110, 200},
                            Sizes{70, 130}, Sizes{130, 130, true}}) {
    for (const int blip : {1, 2, 3, 5, 8, 15}) {
      for (const int gap : {3, 6, 12, 50}) {
        SCOPED_TRACE(fmt::format("{} runs at {}, {} normal runs, then {}", blip, sizes.blip, gap,
                                 sizes.loss));
        StartAgain();
        single_figures_ = sizes.single_figures;
        Runs(30, 100);
        Runs(blip, sizes.blip);
        Runs(gap, 100);
        const TimePoint start = kStart + hours() * 1h;
        Runs(3, sizes.loss);

        const std::vector<Incident> open = OpenIncidents();
        ASSERT_THAT(open, SizeIs(1));
        EXPECT_EQ(open.front().findings.at(0).since(), start);
        EXPECT_NEAR(open.front().findings.at(0).gap->level, sizes.loss, 1);
      }
    }
  }
}

TEST_F(LossTest, ARelapseNamesItsOwnCommit) {
  Runs(30, 100);
  Runs(5, 130);
  Runs(12, 100);
  EXPECT_THAT(OpenIncidents(), IsEmpty());
  Runs(3, 130);
  EXPECT_THAT(OpenMessages(), ElementsAre(AllOf(HasSubstr("since 2026-03-02 23:00:00 UTC"),
                                                HasSubstr("c0047"), Not(HasSubstr("c0030")))));
}

TEST_F(LossTest, ARelapseIsNotBlamedOnWhatCausedTheBlip) {
  Runs(30, 100);
  driver_ = "580";
  Runs(5, 130);
  driver_ = "575";
  Runs(12, 100);
  driver_ = "590";
  Runs(3, 130);
  EXPECT_THAT(OpenMessages(), ElementsAre(HasSubstr("the driver is 590, was 575")));
}

TEST_F(LossTest, ALargeLossThatRelapsesOnTopOfASmallOneIsNotANewIncidentEachTime) {
  Runs(30, 100);
  Runs(30, 105);
  for (int blip = 0; blip < 3; ++blip) {
    Runs(12, 150);
    Runs(12, 105);
  }
  EXPECT_THAT(Detect().incidents, SizeIs(2));
}

TEST_F(LossTest, RunsThatAreNowAndThenFasterDoNotHideAOnePercentLoss) {
  noise_ = 0.0003;
  for (int start = 40; start < 60; ++start) {
    StartAgain();
    for (int run = 0; run < start + 5; ++run) {
      Runs(1, (run < start ? 100 : 101) * (run % 9 == 4 ? 0.993 : 1));
    }
    EXPECT_THAT(OpenIncidents(), SizeIs(1)) << "from run " << start;
  }
}

TEST_F(LossTest, ASeriesThatIsSlowInTurnsIsOneIncidentUntilItStops) {
  for (const int stretch : {1, 2, 4, 8}) {
    SCOPED_TRACE(fmt::format("stretches of {} runs", stretch));
    StartAgain();
    Runs(40, 100);
    Alternate(64, stretch, 150);
    ExpectItStaysOpen(20, [&] { Alternate(16, stretch, 150); });
    EXPECT_THAT(OpenMessages(),
                ElementsAre(AllOf(HasSubstr("50% slower"), HasSubstr("about 50% of the runs"))));
    Runs(60, 100);
    EXPECT_THAT(OpenIncidents(), IsEmpty());
    EXPECT_THAT(Detect().incidents, SizeIs(1));
  }
}

TEST_F(LossTest, ASeriesThatIsSlowAtRandomIsOneIncidentUntilItStops) {
  for (int trial = 0; trial < 8; ++trial) {
    SCOPED_TRACE(fmt::format("trial {}", trial));
    StartAgain();
    single_figures_ = trial % 2 == 0;
    noise_ = trial < 4 ? 0.002 : 0.02;
    Runs(40, 100);
    SlowAtRandom(64, 150);
    ExpectItStaysOpen(20, [&] { SlowAtRandom(15, 150); });
    Runs(60, 100);
    EXPECT_THAT(OpenIncidents(), IsEmpty());
    EXPECT_THAT(Detect().incidents, SizeIs(1));
  }
}

TEST_F(LossTest, ARateThatIsZeroInEveryOtherRunIsAnIncident) {
  better_ = Better::kHigher;
  single_figures_ = true;
  Runs(40, 100);
  Alternate(40, 1, 0);
  EXPECT_EQ(OpenIncidents().at(0).findings.at(0).gap->level, 0);
}

TEST_F(LossTest, ASeriesThatHasAlwaysHadSlowRunsHasLostNothing) {
  Alternate(400, 1, 150);
  EXPECT_THAT(Detect().incidents, IsEmpty());
}

TEST_F(LossTest, AnIntermittentLossThatBecomesSteadyStaysOneIncident) {
  Runs(40, 100);
  Alternate(40, 1, 150);
  ExpectItStaysOpen(40, [&] { Runs(1, 150); });
  EXPECT_THAT(OpenMessages(), ElementsAre(Not(HasSubstr("intermittent"))));
  Runs(3, 100);
  EXPECT_THAT(OpenIncidents(), IsEmpty());
}

TEST_F(LossTest, AnAcceptedIntermittentLossIsNotReportedAgain) {
  Runs(40, 100);
  Alternate(40, 1, 150);
  runs_.back().decisions.Add(Decision::kAcceptLevel);
  SlowAtRandom(400, 150);
  EXPECT_THAT(OpenIncidents(), IsEmpty());
  EXPECT_THAT(Detect().incidents, SizeIs(1));
}

TEST_F(LossTest, AnAlertHasTheFiguresThatHistoryShows) {
  noise_ = 0.005;
  // The baseline is still settling after 15 runs, and has long been fixed after 200.
  for (const int normal_runs : {15, 40, 200}) {
    SCOPED_TRACE(fmt::format("after {} runs", normal_runs));
    StartAgain();
    Runs(normal_runs, 100);
    ExpectAlertWithFiguresOfChange([&] { Runs(1, 130); });
    Runs(20, 130);
    ExpectFiguresOfStanding();

    Runs(40, 100);
    ExpectAlertWithFiguresOfChange([&] { Runs(1, 120); });
  }
}

TEST_F(LossTest, AnAlertOfAnIntermittentLossHasTheFiguresThatHistoryShows) {
  Runs(40, 100);
  ExpectAlertWithFiguresOfChange([&] { Runs(1, hours() % 2 == 0 ? 150 : 100); });
  Alternate(30, 1, 150);
  ExpectFiguresOfStanding();
}

// The runs of each job in a recording.
std::map<std::string, std::vector<Measurement>> ReadJobs(const std::string& file) {
  std::map<std::string, std::vector<Measurement>> jobs;
  for (const auto& [run, place] : ReadResultFile(file)) jobs[run.job].push_back(run);
  return jobs;
}

constexpr std::array kLargeBenchmarks{"on-device", "on-device-kernel", "gemm-f32", "gemm-bf16"};

TEST(RecordedH100, HasNoChangeInItsLargeBenchmarks) {
  const auto file = RecordedFile("gpu/h100-suite.jsonl");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  const auto jobs = ReadJobs(*file);
  for (const char* job : kLargeBenchmarks) {
    EXPECT_THAT(Replay(jobs.at(job), {}).changes, IsEmpty()) << job;
  }
}

TEST(RecordedH100, AOnePercentLossAnywhereAfterRunFortyIsAnIncidentWithinFiveRuns) {
  const auto file = RecordedFile("gpu/h100-suite.jsonl");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  const auto jobs = ReadJobs(*file);
  for (const char* job : kLargeBenchmarks) {
    const std::vector<Measurement>& recorded = jobs.at(job);
    const double factor = recorded.front().better == Better::kHigher ? 1 / 1.01 : 1.01;
    for (int start = 40; start + 5 <= std::ssize(recorded); ++start) {
      std::vector<Measurement> runs(recorded.begin(), recorded.begin() + start + 5);
      for (Measurement& run : std::span(runs).last(5)) {
        for (double& sample : run.samples) sample *= factor;
      }
      const Detection detection = Replay(std::move(runs), {});
      ASSERT_THAT(detection.changes, SizeIs(1)) << job << " from run " << start;
      EXPECT_NEAR(static_cast<double>(detection.changes.front().change.index), start, 2) << job;
      EXPECT_THAT(detection.incidents, SizeIs(1)) << job << " from run " << start;
    }
  }
}

}  // namespace
}  // namespace benchwatch::losses_test
