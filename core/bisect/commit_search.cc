#include "core/bisect/commit_search.h"

#include <fmt/core.h>

#include <utility>

#include "core/analysis/incidents/grouping.h"
#include "core/analysis/statistics.h"
#include "core/base/units.h"
#include "core/model/commits/commit_range.h"
#include "core/model/commits/fingerprint.h"
#include "core/model/commits/forge.h"
#include "core/model/wording/bisection_wording.h"

namespace benchwatch {
namespace {

// Turns a level into a cost, or a cost into a level.
double Oriented(const Series& series, double value) {
  return series.better == Better::kLower ? value : -value;
}

// Identifies a compiled program and the libraries that it links. Empty for a script.
std::string ProgramOf(const Measurement& result) {
  const TextMap& environment = result.environment;
  if (!environment.contains(kProgramHash)) return "";
  return environment.at(kProgramHash) +
         (environment.contains(kInputsHash) ? environment.at(kInputsHash) : "");
}

}  // namespace

CommitSearch::CommitSearch(BisectOrder order, Selector selector)
    : order_(std::move(order)),
      selector_(std::move(selector)),
      progress_{
          .id = order_.id, .good = {order_.good}, .bad = {order_.bad}, .series = order_.series},
      range_(LineEnds{order_.good, order_.bad}) {}

std::optional<NamedCommit> CommitSearch::CommitToRun() const {
  if (!bisector_) return std::nullopt;
  return commits_[bisector_->Next()].name;
}

std::vector<std::string> CommitSearch::CommitsInUse() const {
  if (!bisector_) return {};
  std::vector<std::string> hashes;
  for (const int commit : bisector_->CommitsInUse()) hashes.push_back(commits_[commit].name.hash);
  return hashes;
}

void CommitSearch::RecordList(std::vector<ListedCommit> commits, std::string web_address) {
  if (commits.size() < 2) return Fail("the good and the bad commit are the same");
  commits_ = std::move(commits);
  web_address_ = std::move(web_address);
  range_.reset();
  bisector_.emplace(static_cast<int>(commits_.size()), RecordedCosts());
  Update();
}

std::optional<Bisector::Recorded> CommitSearch::RecordedCosts() const {
  const bool is_in_merge = earlier_ && BlamesCode(*earlier_);
  const double before = is_in_merge ? earlier_->good_level : order_.before;
  const double after = is_in_merge ? earlier_->bad_level : order_.after;
  if (before == after) return std::nullopt;
  return Bisector::Recorded{Oriented(progress_.series, before), Oriented(progress_.series, after)};
}

void CommitSearch::RecordRun(const std::vector<Measurement>& results) {
  Bisector::Costs costs;
  std::string program;
  std::string failure;
  for (const Measurement& result : results) {
    if (result.outcome != Outcome::kOk && failure.empty()) {
      failure = result.detail.empty() ? std::string(ToString(result.outcome)) : result.detail;
    }
    if (result.outcome != Outcome::kOk || result.samples.empty() || !selector_(result.key))
      continue;
    const std::string name = fmt::format("{}\n{}", result.key.device, JobKeyOf(result.key));
    const Series own{.key = result.key,
                     .unit = result.unit,
                     .better = result.better.value_or(DefaultBetter(result.unit))};
    const Series& series =
        series_.try_emplace(name, order_.series.id != 0 ? order_.series : own).first->second;
    if (const auto factor = ConversionFactor(result.unit, series.unit)) {
      costs[name] = Oriented(series, *factor * Median(result.samples));
      program = ProgramOf(result);
    }
  }
  if (costs.empty() && !failure.empty()) {
    bisector_->RecordFailedRun(failure);
  } else {
    bisector_->RecordRun(costs, program);
  }
  Update();
}

void CommitSearch::PassOver(const std::string& why) {
  bisector_->PassOver(why);
  Update();
}

void CommitSearch::Fail(const std::string& why) {
  range_.reset();
  bisector_.reset();
  progress_.outcome = BisectOutcome::kFailed;
  progress_.detail = why;
  if (earlier_) progress_ = *earlier_;
}

void CommitSearch::Update() {
  const Bisector::State& state = bisector_->state();
  if (!state.series.empty()) progress_.series = series_.at(state.series);
  progress_.outcome = state.outcome;
  progress_.good = commits_[state.good].name;
  progress_.bad = commits_[state.bad].name;
  progress_.commits = state.bad - state.good;
  progress_.range_link = CompareLink(web_address_, progress_.good.hash, progress_.bad.hash);
  progress_.good_level = Oriented(progress_.series, state.good_cost);
  progress_.bad_level = Oriented(progress_.series, state.bad_cost);
  progress_.steps = state.steps + (earlier_ ? earlier_->steps : 0);
  progress_.runs = state.runs + (earlier_ ? earlier_->runs : 0);
  progress_.same_program = state.same_program;
  progress_.detail = state.detail;
  if (bisector_->done()) EndStage();
}

void CommitSearch::EndStage() {
  const std::vector<std::string> parents = commits_[bisector_->state().bad].parents;
  bisector_.reset();
  const bool is_in_merge = earlier_ && BlamesCode(*earlier_);
  if (is_in_merge ? !BlamesCode(progress_) : progress_.outcome == BisectOutcome::kFailed) {
    if (!earlier_) return;
    earlier_->steps = progress_.steps;
    earlier_->runs = progress_.runs;
    progress_ = *earlier_;
    return;
  }
  if (is_in_merge) progress_.detail = "it was merged by " + ShortCommit(earlier_->bad.hash);

  const bool has_wider_ends =
      !order_.earlier_good.empty() && !order_.later_bad.empty() &&
      (order_.earlier_good != order_.good || order_.later_bad != order_.bad);
  if (progress_.outcome == BisectOutcome::kFound && parents.size() == 2) {
    range_ = {progress_.good.hash, parents[parents[0] == progress_.good.hash ? 1 : 0], true};
    selector_ = [key = progress_.series.key, selector = selector_](const SeriesKey& other) {
      return selector(other) && other.benchmark == key.benchmark && other.params == key.params &&
             other.metric == key.metric && other.device == key.device;
    };
  } else if (!BlamesCode(progress_) && has_wider_ends && !std::exchange(is_widened_, true)) {
    range_ = {order_.earlier_good, order_.later_bad};
  }
  if (!range_) return;
  earlier_ = progress_;
  progress_.outcome = BisectOutcome::kRunning;
  progress_.detail.clear();
}

}  // namespace benchwatch
