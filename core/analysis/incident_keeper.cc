#include "core/analysis/incident_keeper.h"

#include <algorithm>

#include "core/analysis/grouping.h"
#include "core/analysis/level_watch.h"

namespace benchwatch {
namespace {

// Trouble that is back within this long is a relapse, and a subject that has relapsed must be calm
// for half of it before its finding closes.
constexpr std::int64_t kRelapseWithin = 60;

bool IsOpen(const Case& entry) { return !entry.finding.closed; }

bool IsRelapse(const Finding& finding, const Finding& earlier, std::int64_t age) {
  const std::int64_t memory = kRelapseWithin * (earlier.relapses > 0 ? 2 : 1);
  return earlier.closure == Closure::kRecovered && earlier.calm_since &&
         age - *earlier.calm_since <= memory && !Dwarfs(finding, earlier) &&
         !HasNewCause(finding, earlier) &&
         kMuchLarger * kMuchLarger * Loss(finding) >= WorstLoss(earlier);
}

}  // namespace

void IncidentKeeper::Raise(const Concern& concern, std::int64_t age) {
  std::vector<Case> cases = book_.CasesOf(concern.finding.series, concern.kind);
  auto open = std::ranges::stable_partition(cases, IsOpen).begin() - cases.begin();

  // A large loss on top of a smaller one is over once only the smaller is left.
  auto current = cases.begin();
  for (; open > 1 && kMuchLarger * Loss(concern.finding) < 2 * WorstLoss(current->finding);
       --open) {
    Close(*current++, age, Closure::kRecovered);
  }
  if (open > 0 && !Dwarfs(concern.finding, current->finding)) return Update(*current, concern);
  if (!concern.convincing) return;
  Finding finding = concern.finding;
  if (concern.describe) concern.describe(finding);
  if (open == 0 && !cases.empty() && IsRelapse(finding, current->finding, age)) {
    return Update(*current, concern);
  }
  File(concern.kind, finding);
}

void IncidentKeeper::Update(Case entry, const Concern& concern) {
  const Finding before = entry.finding;
  const Finding& now = concern.finding;
  Finding& finding = entry.finding;
  if (finding.calm_since) {
    ++finding.relapses;
    finding.calm_since = std::nullopt;
    finding.closed = std::nullopt;
  }
  if (now.gap) {
    const double worst = Loss(now) > WorstLoss(before) ? now.gap->level : before.gap->worst;
    finding.gap = {now.gap->expected, now.gap->level, worst};
  }
  if (!now.detail.empty()) finding.detail = now.detail;
  if (now.confirmation == Confirmation::kConfirmed) {
    finding.confirmation = now.confirmation;
    finding.extra_runs = now.extra_runs;
  }
  if (concern.fresh && concern.describe && finding.first_bad == now.first_bad) {
    concern.describe(finding);
  }
  if (finding != before) book_.Save(entry);
}

void IncidentKeeper::File(IncidentKind kind, const Finding& finding) {
  // An incident has one finding for each subject, and this one has outgrown its earlier ones.
  const std::vector<Case> own = book_.CasesOf(finding.series, kind);
  IncidentId incident = 0;
  for (const Case& other : book_.Neighbours(kind, finding)) {
    if (other.incident > incident &&
        std::ranges::count(own, other.incident, &Case::incident) == 0 &&
        SharesCause(kind, finding, other.finding)) {
      incident = other.incident;
    }
  }
  book_.Save({incident != 0 ? incident : book_.Open(kind), finding});
}

bool IncidentKeeper::Clear(IncidentKind kind, const Series& subject, std::int64_t age,
                           Closure closure) {
  bool waiting = false;
  for (Case& entry : book_.CasesOf(subject, kind)) {
    if (!IsOpen(entry)) continue;
    std::optional<std::int64_t>& calm_since = entry.finding.calm_since;
    if (entry.finding.relapses == 0 || closure != Closure::kRecovered ||
        age - calm_since.value_or(age) >= kRelapseWithin / 2) {
      Close(entry, age, closure);
      continue;
    }
    waiting = true;
    if (calm_since && *calm_since <= age) continue;
    calm_since = age;
    book_.Save(entry);
  }
  return waiting;
}

void IncidentKeeper::Close(Case entry, std::int64_t age, Closure closure) {
  entry.finding.calm_since = entry.finding.calm_since.value_or(age);
  entry.finding.closed = now_;
  entry.finding.closure = closure;
  book_.Save(entry);
}

}  // namespace benchwatch
