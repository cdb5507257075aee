#pragma once

#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/bisect/paired_runs.h"
#include "core/model/bisection.h"

namespace benchwatch {

// Finds the commit at which a cost steps up, in a line of commits that are numbered from 0, oldest
// first. It has no I/O and no clock: its user asks what to run next, and reports each run.
//
// It compares the two ends, halves the range until two neighbours are left, and compares those
// afresh. docs/internals/bisection.md has the method and its error rates.
class Bisector {
 public:
  // The costs of one run, by the name of their series.
  using Costs = std::map<std::string, double>;

  // The costs that the two ends had when the regression was seen.
  struct Recorded {
    double good = 0;
    double bad = 0;
  };

  struct State {
    BisectOutcome outcome = BisectOutcome::kRunning;
    int good = 0;  // The step is after `good`, and no later than `bad`.
    int bad = 0;
    std::string series;  // Of those that the runs have, the one that lost most.
    double good_cost = 0;
    double bad_cost = 0;
    int steps = 0;
    int runs = 0;
    bool same_program = false;
    std::string detail;
  };

  // `commits` counts both ends, so it is at least 2.
  Bisector(int commits, std::optional<Recorded> recorded);

  [[nodiscard]] const State& state() const { return state_; }
  [[nodiscard]] bool done() const { return state_.outcome != BisectOutcome::kRunning; }

  // The remaining calls are for a search that is not done. The last three are about Next().

  // The commit to run once.
  [[nodiscard]] int Next() const { return round_.back(); }

  // The commits that are being compared now.
  [[nodiscard]] std::vector<int> CommitsInUse() const;

  // `program` identifies the binary that ran, and is empty if that is not known.
  void RecordRun(const Costs& costs, const std::string& program);
  // A commit that fails a few times in a row is passed over.
  void RecordFailedRun(const std::string& why);
  // The commit cannot be measured at all, as when it does not build.
  void PassOver(const std::string& why);

 private:
  enum class Phase { kEnds, kHalving, kConfirming };

  void StartRound();
  void JudgeEnds();
  [[nodiscard]] double LossToRuleOut() const;
  [[nodiscard]] std::string WorstSeries(double most_p_value) const;
  [[nodiscard]] bool IsGoodEndSlow() const;
  void JudgeCandidate();
  void Narrow();
  [[nodiscard]] std::optional<int> ChooseCandidate() const;
  void JudgeNeighbours();
  void ShowCosts(const PairedRuns& pairs);
  [[nodiscard]] bool HaveSameProgram() const;
  void Finish(BisectOutcome outcome, std::string detail = "");

  int last_;
  std::optional<Recorded> recorded_;
  State state_;
  Phase phase_ = Phase::kEnds;
  int caution_ = 1;  // It rises when a search has ended at neighbours that do not differ.
  std::map<std::string, PairedRuns> ends_;
  int end_rounds_ = 0;
  std::optional<int> candidate_;
  std::optional<SideTest> side_;
  PairedRuns neighbours_;
  std::vector<int> round_;  // The commits that have yet to run in this round, the next one last.
  std::map<int, Costs> round_costs_;
  int failures_ = 0;  // Of Next(), in a row.
  std::set<int> tried_;
  std::set<int> passed_over_;
  std::map<int, std::string> programs_;
  std::minstd_rand shuffler_;
};

}  // namespace benchwatch
