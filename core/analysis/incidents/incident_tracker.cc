#include "core/analysis/incidents/incident_tracker.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/analysis/detection/baseline_tracker.h"
#include "core/analysis/incidents/grouping.h"

namespace benchwatch {
namespace {

// Trouble that is back within this long is a relapse, and a subject that has relapsed must be calm
// for half of it before its finding closes.
constexpr std::int64_t kRelapseWithin = 60;

bool IsOpen(const IncidentFinding& entry) { return !HasEnded(entry.finding); }
bool IsOngoing(const IncidentFinding& entry) { return IsOpen(entry) && !entry.finding.calm_since; }

// The open ones come first, and the latest first within each group.
std::vector<IncidentFinding> SortedFindings(IncidentStore& incident_store, const Series& subject,
                                            IncidentKind kind) {
  std::vector<IncidentFinding> findings = incident_store.FindingsOf(subject, kind);
  std::ranges::sort(findings, std::greater(), [](const IncidentFinding& entry) {
    return std::tuple(IsOpen(entry), entry.finding.first_bad, entry.finding.ended);
  });
  return findings;
}

// A large loss on top of a smaller one is over once only the smaller is left.
bool HasShrunk(const Finding& now, const Finding& large) {
  return kMuchLarger * Loss(now) < 2 * WorstLoss(large);
}

bool IsRelapse(const Finding& finding, const IncidentFinding& entry, std::int64_t age) {
  const Finding& earlier = entry.finding;
  // The comparison with peers has its own margin against flapping, and no runs to count calm in.
  if (entry.kind == IncidentKind::kSlowerThanPeers || !earlier.calm_since) return false;
  if (IsMuchLarger(finding, earlier) || HasNewCause(finding, earlier)) return false;
  if (IsOpen(entry)) return true;
  const std::int64_t memory = kRelapseWithin * (earlier.relapses > 0 ? 2 : 1);
  return earlier.closure == Closure::kRecovered && age - *earlier.calm_since <= memory &&
         kMuchLarger * kMuchLarger * Loss(finding) >= WorstLoss(earlier);
}

bool ConfirmsEnd(const SubjectState& subject, const Finding& finding) {
  const std::optional<double>& median = subject.fresh_median;
  return median && (!finding.gap || std::abs(*median - finding.gap->expected) <
                                        std::abs(*median - finding.gap->level));
}

}  // namespace

void IncidentTracker::Report(const FindingReport& report, SubjectState latest) {
  const std::vector<IncidentFinding> findings =
      SortedFindings(incident_store_, report.finding.series, report.kind);
  auto current = findings.begin();
  for (auto open = std::ranges::count_if(findings, IsOpen);
       open > 1 && HasShrunk(report.finding, current->finding); --open) {
    Close(*current++, latest, Closure::kRecovered);
  }
  const bool goes_on = current != findings.end() && IsOngoing(*current) &&
                       !IsMuchLarger(report.finding, current->finding);
  if (goes_on) return Update(*current, report);
  if (!report.convincing) return;

  Finding finding = report.finding;
  finding.began = finding.since();
  finding.held_back = importing_;
  if (report.describe) report.describe(finding);
  // A large loss can relapse on top of a smaller one that never ended.
  current = std::find_if_not(current, findings.end(), IsOngoing);
  if (current != findings.end() && IsRelapse(finding, *current, latest.age)) {
    return Reopen(*current, std::move(finding));
  }
  const IncidentId incident = FindIncidentFor(report.kind, finding);
  incident_store_.Save(
      {incident != 0 ? incident : incident_store_.Open(report.kind), report.kind, finding});
}

void IncidentTracker::Update(IncidentFinding entry, const FindingReport& report) {
  const Finding before = entry.finding;
  const Finding& now = report.finding;
  Finding& finding = entry.finding;
  if (now.gap) {
    const double worst = Loss(now) > WorstLoss(before) ? now.gap->level : before.gap->worst;
    finding.gap = {now.gap->expected, now.gap->level, worst};
  }
  if (!now.detail.empty() || now.gap) finding.detail = now.detail;
  finding.recovering = now.recovering;
  if (now.confirmation == Confirmation::kConfirmed) {
    finding.confirmation = now.confirmation;
    finding.extra_runs = now.extra_runs;
  }
  if (report.replaces && report.replaces(before)) {
    finding.first_bad = now.first_bad;
    if (finding.relapses == 0) finding.began = finding.since();
    report.describe(finding);
  }
  if (report.is_undone && !finding.differences.empty()) {
    finding.cause_undone = report.is_undone(finding.differences.front());
  }
  if (finding != before) incident_store_.Save(entry);
}

// The relapse takes the earlier finding's place, with its own start, size and evidence.
void IncidentTracker::Reopen(const IncidentFinding& earlier, Finding relapse) {
  relapse.relapses = earlier.finding.relapses + 1;
  relapse.began = earlier.finding.began;
  if (!earlier.finding.closed) relapse.held_back = earlier.finding.held_back;
  incident_store_.Save({earlier.incident, earlier.kind, std::move(relapse)});
}

std::optional<Finding> IncidentTracker::FindOpen(IncidentKind kind, const Series& subject) {
  for (IncidentFinding& entry : incident_store_.FindingsOf(subject, kind)) {
    if (!entry.finding.closed) return std::move(entry.finding);
  }
  return std::nullopt;
}

IncidentId IncidentTracker::FindIncidentFor(IncidentKind kind, const Finding& finding) {
  IncidentId incident = 0;
  for (const IncidentFinding& other : incident_store_.Neighbours(kind, finding)) {
    if (other.incident > incident && SharesCause(kind, finding, other.finding) &&
        !incident_store_.Holds(other.incident, finding.series)) {
      incident = other.incident;
    }
  }
  return incident;
}

bool IncidentTracker::Clear(IncidentKind kind, const Series& subject, SubjectState latest,
                            Closure closure) {
  bool waiting = false;
  for (IncidentFinding& entry : incident_store_.FindingsOf(subject, kind)) {
    if (!entry.finding.closed && !ClearOne(std::move(entry), latest, closure)) waiting = true;
  }
  return waiting;
}

// Returns whether the finding has closed.
bool IncidentTracker::ClearOne(IncidentFinding entry, SubjectState latest, Closure closure) {
  Finding& finding = entry.finding;
  const bool recovers = closure == Closure::kRecovered;
  if (recovers && AwaitsFreshRun(finding)) {
    return !importing_ && ConfirmsEnd(latest, finding) && Close(entry, latest, closure);
  }
  const std::int64_t calm_for = latest.age - finding.calm_since.value_or(latest.age);
  if (!recovers || finding.relapses == 0 || calm_for >= kRelapseWithin / 2) {
    return Close(entry, latest, closure);
  }
  if (!finding.calm_since || calm_for < 0) {
    finding.calm_since = latest.age;
    finding.recovering = true;
    incident_store_.Save(entry);
  }
  return false;
}

bool IncidentTracker::Close(IncidentFinding entry, SubjectState latest, Closure closure) {
  Finding& finding = entry.finding;
  finding.calm_since = finding.calm_since.value_or(latest.age);
  finding.ended = finding.ended.value_or(latest.time);
  if (!importing_ || finding.held_back || closure != Closure::kRecovered) {
    finding.closed = now_;
    finding.closure = closure;
  }
  incident_store_.Save(entry);
  return finding.closed.has_value();
}

}  // namespace benchwatch
