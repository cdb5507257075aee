#include "core/bisect/bisector.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/units.h"

namespace benchwatch {
namespace {

constexpr int kFewestPairs = 6;
constexpr int kMostEndPairs = 40;
constexpr int kMostNeighbourPairs = 60;
// Both tests are repeated after each pair, so their real error rates are several times these.
constexpr double kEndsPValue = 5e-4;
constexpr double kNeighboursPValue = 1e-4;
// Two copies of one binary can differ a little in speed, so they need much stronger evidence.
constexpr int kFewestPairsOfSameProgram = 12;
constexpr double kSameProgramPValue = 1e-6;
// Nor does any number of runs tell a smaller step than this from such a difference.
constexpr double kLeastStepOfSameProgram = 0.03;
// Where no loss has been recorded, the ends count as alike only if the runs rule out a large loss,
// and a notable one too if they hint at a step.
constexpr double kLargeLoss = 0.1;
constexpr double kNotableLoss = 0.01;
constexpr double kHintPValue = 0.01;
// A step explains a loss only if it is at least this share of the loss.
constexpr double kLeastShare = 0.25;
constexpr int kMostCaution = 3;
constexpr int kMostFailedRuns = 3;
constexpr std::size_t kMostPassedOver = 50;

bool IsAlwaysZero(const PairedRuns& pairs) { return pairs.OlderCost() == 0 && pairs.Step() == 0; }

double RelativeStep(const PairedRuns& pairs) {
  const double step = pairs.Step();
  return step == 0 ? 0 : step / std::max(std::abs(pairs.OlderCost()), std::abs(step) / 1e6);
}

}  // namespace

Bisector::Bisector(int commits, std::optional<Recorded> recorded)
    : last_(commits - 1), recorded_(recorded), state_{.bad = last_}, round_{last_, 0} {}

std::vector<int> Bisector::CommitsInUse() const {
  std::vector<int> commits{state_.bad, state_.good};
  if (candidate_) commits.push_back(*candidate_);
  return commits;
}

void Bisector::RecordRun(const Costs& costs, const std::string& program) {
  if (phase_ == Phase::kEnds ? costs.empty() : !costs.contains(state_.series)) {
    return RecordFailedRun("it gives no result for the benchmark");
  }
  failures_ = 0;
  ++state_.runs;
  programs_[Next()] = program;
  round_costs_[Next()] = costs;
  round_.pop_back();
  if (!round_.empty()) return;
  if (phase_ == Phase::kEnds) {
    JudgeEnds();
  } else if (phase_ == Phase::kHalving) {
    JudgeCandidate();
  } else {
    JudgeNeighbours();
  }
  if (!done() && round_.empty()) StartRound();
}

void Bisector::RecordFailedRun(const std::string& why) {
  if (++failures_ == kMostFailedRuns) PassOver(why);
}

void Bisector::PassOver(const std::string& why) {
  failures_ = 0;
  if (Next() != candidate_) {
    return Finish(BisectOutcome::kFailed, fmt::format("the {} commit cannot be measured: {}",
                                                      Next() == state_.good ? "good" : "bad", why));
  }
  passed_over_.insert(Next());
  Narrow();
}

// The order changes from round to round, so that no commit always has the cold caches or meets the
// same phase of a periodic disturbance.
void Bisector::StartRound() {
  round_ = CommitsInUse();
  for (std::size_t i = round_.size(); i > 1; --i) std::swap(round_[i - 1], round_[shuffler_() % i]);
}

void Bisector::JudgeEnds() {
  const Costs& bad_costs = round_costs_[last_];
  for (const auto& [series, cost] : round_costs_[0]) {
    if (bad_costs.contains(series)) ends_[series].Add(cost, bad_costs.at(series));
  }
  if (++end_rounds_ < kFewestPairs) return;
  const std::string worst = WorstSeries(1);
  // An exit status of 0 is all that they share if the benchmark was renamed or has failed.
  if (worst.empty() || (!recorded_ && IsAlwaysZero(ends_[worst]))) {
    return Finish(BisectOutcome::kFailed, "the two ends share no benchmark that has a figure");
  }

  // A small loss in a quiet series must not be chosen before a large one has had time to show.
  const bool is_last_pair = end_rounds_ == kMostEndPairs;
  const std::string clear = WorstSeries(kEndsPValue / static_cast<double>(ends_.size()));
  const bool has_step = !clear.empty() && (is_last_pair || 2 * RelativeStep(ends_[clear]) >=
                                                               RelativeStep(ends_[worst]));
  state_.series = has_step ? clear : worst;
  const PairedRuns& ends = ends_[state_.series];
  ShowCosts(ends);

  const double least = recorded_ ? kLeastShare * (recorded_->bad - recorded_->good) : 0;
  if (has_step && ends.Step() > least) return Narrow();
  const bool is_exact = ends.Noise() == 0 && ends.Step() <= least;
  if (!is_exact && !is_last_pair && ends.PValueOfStepUnder(2 * least) > kEndsPValue) return;

  if (IsGoodEndSlow() && ends.Step() < 2 * least) return Finish(BisectOutcome::kMachineChanged);
  const std::string hidden = FormatPercent(100 * ends.UpperLimit() / ends.OlderCost());
  if (ends.UpperLimit() > LossToRuleOut()) {
    return Finish(BisectOutcome::kUndecided, "the runs are too noisy to tell the two ends apart");
  }
  const bool may_hide_step = ends.UpperLimit() > 0 && ends.OlderCost() != 0;
  Finish(BisectOutcome::kNoStep, may_hide_step ? "any loss is under " + hidden : "");
}

double Bisector::LossToRuleOut() const {
  if (recorded_) return recorded_->bad - recorded_->good;
  const PairedRuns& ends = ends_.at(state_.series);
  const bool has_hint = ends.PValueOfStepOver(0) <= kHintPValue / static_cast<double>(ends_.size());
  return (has_hint ? kNotableLoss : kLargeLoss) * std::abs(ends.OlderCost());
}

// The series with the largest loss, among those whose p-value is low enough. Empty if none is.
std::string Bisector::WorstSeries(double most_p_value) const {
  std::string worst;
  std::pair largest{false, -HUGE_VAL};
  for (const auto& [series, pairs] : ends_) {
    if (pairs.size() < kFewestPairs || pairs.PValueOfStepOver(0) > most_p_value) continue;
    // A figure that is always 0, such as an exit status, comes last.
    const std::pair loss{!IsAlwaysZero(pairs), RelativeStep(pairs)};
    if (loss <= largest) continue;
    largest = loss;
    worst = series;
  }
  return worst;
}

bool Bisector::IsGoodEndSlow() const {
  return recorded_ && 2 * ends_.at(state_.series).OlderCost() > recorded_->good + recorded_->bad;
}

void Bisector::JudgeCandidate() {
  const auto cost = [this](int commit) { return round_costs_[commit][state_.series]; };
  side_->Add(cost(state_.good), cost(*candidate_), cost(state_.bad));
  const std::optional<bool> is_bad = side_->IsBad(caution_);
  if (!is_bad) return;
  (*is_bad ? state_.bad : state_.good) = *candidate_;
  Narrow();
}

void Bisector::Narrow() {
  candidate_ = ChooseCandidate();
  phase_ = candidate_ ? Phase::kHalving : Phase::kConfirming;
  if (!candidate_) {
    neighbours_ = {};
    return StartRound();
  }
  const PairedRuns& ends = ends_[state_.series];
  side_.emplace(ends.Step(), ends.Noise());
  tried_.insert(*candidate_);
  state_.steps = static_cast<int>(tried_.size());
  // The new commit goes first, so that no run is wasted if it does not build.
  round_ = CommitsInUse();
}

// The middle of the longest stretch of commits that have not been passed over.
std::optional<int> Bisector::ChooseCandidate() const {
  if (passed_over_.size() >= kMostPassedOver) return std::nullopt;
  std::optional<int> middle;
  int longest = 1;
  for (int start = state_.good; start < state_.bad;) {
    const auto next = passed_over_.upper_bound(start);
    const int end = next == passed_over_.end() ? state_.bad : std::min(*next, state_.bad);
    if (end - start > longest) {
      longest = end - start;
      middle = start + longest / 2;
    }
    start = end;
  }
  return middle;
}

void Bisector::JudgeNeighbours() {
  neighbours_.Add(round_costs_[state_.good][state_.series],
                  round_costs_[state_.bad][state_.series]);
  const bool same = HaveSameProgram();
  if (neighbours_.size() < (same ? kFewestPairsOfSameProgram : kFewestPairs)) return;
  const PairedRuns& ends = ends_[state_.series];
  const double least = kLeastShare * ends.Step();
  if (neighbours_.Step() >= least &&
      neighbours_.PValueOfStepOver(0) <= (same ? kSameProgramPValue : kNeighboursPValue)) {
    ShowCosts(neighbours_);
    if (same && RelativeStep(neighbours_) < kLeastStepOfSameProgram) {
      return Finish(BisectOutcome::kUndecided,
                    "both run the same program, and two copies of a program can differ that much");
    }
    return Finish(state_.bad - state_.good == 1 ? BisectOutcome::kFound : BisectOutcome::kRange,
                  IsGoodEndSlow() ? "the older commits are slower than they were, too" : "");
  }
  if (neighbours_.size() < kMostNeighbourPairs &&
      neighbours_.PValueOfStepUnder(2 * least) > kEndsPValue) {
    return;
  }
  // Either a step went the wrong way, or there is no single step. The builds can be used again.
  state_.good = 0;
  state_.bad = last_;
  if (++caution_ <= kMostCaution) return Narrow();
  Finish(BisectOutcome::kUndecided,
         "the loss is spread over many commits, or the runs are too noisy to place it");
}

void Bisector::ShowCosts(const PairedRuns& pairs) {
  state_.good_cost = pairs.OlderCost();
  state_.bad_cost = state_.good_cost + pairs.Step();
}

bool Bisector::HaveSameProgram() const {
  const auto good = programs_.find(state_.good);
  const auto bad = programs_.find(state_.bad);
  return good != programs_.end() && bad != programs_.end() && !good->second.empty() &&
         good->second == bad->second;
}

void Bisector::Finish(BisectOutcome outcome, std::string detail) {
  state_.outcome = outcome;
  state_.detail = std::move(detail);
  state_.same_program = HaveSameProgram();
}

}  // namespace benchwatch
