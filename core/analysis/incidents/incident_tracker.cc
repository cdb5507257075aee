#include "core/analysis/incidents/incident_tracker.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/analysis/detection/baseline_tracker.h"
#include "core/analysis/incidents/grouping.h"

namespace benchwatch {
namespace {

// Trouble that is back within this long is a relapse, and a subject that has relapsed must be calm
// for half of it before its finding closes.
constexpr std::int64_t kRelapseWithin = 60;

bool IsOpen(const IncidentFinding& entry) { return !entry.finding.closed; }
bool IsOngoing(const IncidentFinding& entry) { return IsOpen(entry) && !entry.finding.calm_since; }

// The open ones come first, and the latest first within each group.
std::vector<IncidentFinding> SortedCases(IncidentStore& incident_store, const Series& subject,
                                         IncidentKind kind) {
  std::vector<IncidentFinding> cases = incident_store.FindingsOf(subject, kind);
  std::ranges::sort(cases, std::greater(), [](const IncidentFinding& entry) {
    return std::tuple(IsOpen(entry), entry.finding.first_bad, entry.finding.ended);
  });
  return cases;
}

// A large loss on top of a smaller one is over once only the smaller is left.
bool HasShrunk(const Finding& now, const Finding& large) {
  return kMuchLarger * Loss(now) < 2 * WorstLoss(large);
}

bool IsRelapse(const Finding& finding, const IncidentFinding& entry, std::int64_t age) {
  const Finding& earlier = entry.finding;
  // The comparison with peers has its own margin against flapping, and no runs to count calm in.
  if (entry.kind == IncidentKind::kSlowerThanPeers || !earlier.calm_since) return false;
  if (Dwarfs(finding, earlier) || HasNewCause(finding, earlier)) return false;
  if (IsOpen(entry)) return true;
  const std::int64_t memory = kRelapseWithin * (earlier.relapses > 0 ? 2 : 1);
  return earlier.closure == Closure::kRecovered && age - *earlier.calm_since <= memory &&
         kMuchLarger * kMuchLarger * Loss(finding) >= WorstLoss(earlier);
}

}  // namespace

void IncidentTracker::Raise(const FindingReport& report, SubjectAge moment) {
  const std::vector<IncidentFinding> cases =
      SortedCases(incident_store_, report.finding.series, report.kind);
  auto current = cases.begin();
  for (auto open = std::ranges::count_if(cases, IsOpen);
       open > 1 && HasShrunk(report.finding, current->finding); --open) {
    Close(*current++, moment, Closure::kRecovered);
  }
  const bool goes_on =
      current != cases.end() && IsOngoing(*current) && !Dwarfs(report.finding, current->finding);
  if (goes_on) return Update(*current, report);
  if (!report.convincing) return;

  Finding finding = report.finding;
  finding.began = finding.since();
  finding.held_back = hold_back_;
  if (report.describe) report.describe(finding);
  // A large loss can relapse on top of a smaller one that never ended.
  current = std::find_if_not(current, cases.end(), IsOngoing);
  if (current != cases.end() && IsRelapse(finding, *current, moment.age)) {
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
  if (finding != before) incident_store_.Save(entry);
}

// The relapse takes the earlier finding's place, with its own start, size and evidence.
void IncidentTracker::Reopen(const IncidentFinding& earlier, Finding relapse) {
  relapse.relapses = earlier.finding.relapses + 1;
  relapse.began = earlier.finding.began;
  if (IsOpen(earlier)) relapse.held_back = earlier.finding.held_back;
  incident_store_.Save({earlier.incident, earlier.kind, std::move(relapse)});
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

bool IncidentTracker::Clear(IncidentKind kind, const Series& subject, SubjectAge moment,
                            Closure closure) {
  bool waiting = false;
  for (IncidentFinding& entry : incident_store_.FindingsOf(subject, kind)) {
    if (!IsOpen(entry)) continue;
    std::optional<std::int64_t>& calm_since = entry.finding.calm_since;
    if (entry.finding.relapses == 0 || closure != Closure::kRecovered ||
        moment.age - calm_since.value_or(moment.age) >= kRelapseWithin / 2) {
      Close(entry, moment, closure);
      continue;
    }
    waiting = true;
    if (calm_since && *calm_since <= moment.age) continue;
    calm_since = moment.age;
    entry.finding.recovering = true;
    incident_store_.Save(entry);
  }
  return waiting;
}

void IncidentTracker::Close(IncidentFinding entry, SubjectAge moment, Closure closure) {
  entry.finding.calm_since = entry.finding.calm_since.value_or(moment.age);
  entry.finding.closed = now_;
  entry.finding.ended = moment.time;
  entry.finding.closure = closure;
  incident_store_.Save(entry);
}

}  // namespace benchwatch
