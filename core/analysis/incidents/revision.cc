#include "core/analysis/incidents/revision.h"

#include <algorithm>
#include <tuple>

#include "core/analysis/incidents/grouping.h"
#include "core/analysis/incidents/rewritten_branch.h"

namespace benchwatch {
namespace {

using Kind = IncidentKind;

bool IsOpen(const Finding& finding) { return !HasEnded(finding); }

// Lower for a stored finding that is more likely to be the found one. Two open ones go together
// first, or people would hear that the trouble is over and then that it has begun.
auto Distance(const Finding& stored, const Finding& found) {
  return std::tuple(!(IsOpen(stored) && IsOpen(found)), stored.closure == Closure::kWithdrawn,
                    stored.first_bad != found.first_bad, !IsOpen(stored),
                    std::chrono::abs(stored.began - found.began));
}

// For each found finding, the stored one that it continues, or null.
std::vector<const IncidentFinding*> Match(std::span<const IncidentFinding> stored,
                                          std::span<const IncidentFinding> found) {
  std::vector<std::pair<const IncidentFinding*, std::size_t>> pairs;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Finding& finding = found[i].finding;
    for (const IncidentFinding& entry : stored) {
      if (entry.kind == found[i].kind && Covers(entry.finding, finding.began, EndOf(finding))) {
        pairs.emplace_back(&entry, i);
      }
    }
  }
  std::ranges::stable_sort(pairs, {}, [found](const auto& pair) {
    return Distance(pair.first->finding, found[pair.second].finding);
  });
  std::vector<const IncidentFinding*> matches(found.size());
  for (const auto& [entry, i] : pairs) {
    if (matches[i] == nullptr && std::ranges::count(matches, entry) == 0) matches[i] = entry;
  }
  return matches;
}

class Reviser {
 public:
  Reviser(IncidentStore& incident_store, const Revision& revision, TimePoint now)
      : incident_store_(incident_store), revision_(revision), now_(now) {}

  // Replaces a stored finding with the found one that covers the same runs.
  void Continue(const IncidentFinding& stored, Finding finding) {
    const Finding& before = stored.finding;
    if (HasEnded(before) && HasEnded(finding) && !IsAffected(before) && !IsAffected(finding)) {
      return;
    }
    // A finding that version 1 of the store closed has no `ended`.
    const bool is_over = finding.ended || (finding.closed && before.closed);
    const bool awaits_fresh_run = finding.closure == Closure::kRecovered && MustStayOpen(before);
    finding.closed.reset();
    if (is_over && !awaits_fresh_run) finding.closed = before.closed.value_or(now_);
    const bool reopens = before.closed && !is_over;
    finding.held_back = reopens ? revision_.hold_back : before.held_back;

    // A checkpoint holds the evidence as it was then, and other series may have added to it since.
    if (finding.first_bad == before.first_bad && finding.evidence_until <= revision_.start) {
      const bool has_moved = finding.change && WasMovedByRewrite(*finding.change);
      if (!has_moved) finding.differences = before.differences;
      finding.not_the_code = before.not_the_code;
      finding.peers = before.peers;
    }
    if (finding != before) incident_store_.Save({stored.incident, stored.kind, std::move(finding)});
  }

  void Open(Kind kind, Finding finding) {
    if (!IsOpen(finding) && !IsAffected(finding)) return;
    const auto& fresh = revision_.fresh;
    const bool is_news = IsOpen(finding) ? !revision_.hold_back
                                         : fresh && Covers(finding, fresh->first, fresh->second);
    finding.held_back = !is_news;
    if (!IsOpen(finding)) finding.closed = now_;

    IncidentId incident = IncidentTracker(incident_store_, now_).FindIncidentFor(kind, finding);
    if (incident == 0) {
      incident = incident_store_.Open(kind);
      if (is_news && !IsOpen(finding)) {
        // People hear that it began and then that it ended, as they would have in order.
        Finding open = finding;
        open.closed.reset();
        incident_store_.Save({incident, kind, std::move(open)});
      }
    }
    incident_store_.Save({incident, kind, std::move(finding)});
  }

  // Withdraws a stored finding that was not found again. One that awaits a fresh run stays.
  void Withdraw(IncidentFinding entry, SubjectState latest) {
    Finding& finding = entry.finding;
    if (HasEnded(finding) && !IsClosedAndJudgedAgain(finding)) return;
    const bool closes = !MustStayOpen(finding);
    if (IsOpen(finding)) finding.ended = std::max(latest.time, finding.since());
    if (closes) {
      finding.closed = finding.closed.value_or(now_);
      finding.closure = Closure::kWithdrawn;
    }
    incident_store_.Save(entry);
  }

 private:
  [[nodiscard]] bool IsClosedAndJudgedAgain(const Finding& stored) const {
    return stored.closed && stored.closure != Closure::kWithdrawn && IsAffected(stored) &&
           (stored.first_bad > revision_.start || stored.ended > revision_.start.time);
  }

  // Only a fresh run may close a finding that people have been told of.
  [[nodiscard]] bool MustStayOpen(const Finding& stored) const {
    return AwaitsFreshRun(stored) || (revision_.imported && !stored.closed && !stored.held_back);
  }

  [[nodiscard]] bool IsAffected(const Finding& finding) const {
    return EndOf(finding) >= revision_.changed.time;
  }

  IncidentStore& incident_store_;
  const Revision& revision_;
  TimePoint now_;
};

}  // namespace

DraftIncidentStore::DraftIncidentStore(std::vector<IncidentFinding> earlier)
    : findings_(std::move(earlier)) {
  IncidentId id = 0;
  for (IncidentFinding& entry : findings_) entry.incident = ++id;
}

std::vector<IncidentFinding> DraftIncidentStore::FindingsOf(const Series& /*subject*/,
                                                            IncidentKind kind) {
  std::vector<IncidentFinding> findings;
  const IncidentFinding* latest_closed = nullptr;
  for (const IncidentFinding& entry : findings_) {
    if (entry.kind != kind) continue;
    if (IsOpen(entry.finding)) {
      findings.push_back(entry);
    } else if (latest_closed == nullptr ||
               entry.finding.first_bad >= latest_closed->finding.first_bad) {
      latest_closed = &entry;
    }
  }
  if (latest_closed != nullptr) findings.push_back(*latest_closed);
  return findings;
}

IncidentId DraftIncidentStore::Open(IncidentKind kind) {
  findings_.push_back({.kind = kind});
  return std::ssize(findings_);
}

std::vector<IncidentFinding> FindingsToKeep(IncidentStore& incident_store, const Series& series) {
  std::vector<IncidentFinding> kept;
  for (const Kind kind :
       {Kind::kRegression, Kind::kWrongAnswer, Kind::kFailingJob, Kind::kCounterChange}) {
    std::ranges::move(
        DraftIncidentStore(incident_store.FindingsOf(series, kind)).FindingsOf(series, kind),
        std::back_inserter(kept));
  }
  return kept;
}

void ReviseFindings(IncidentStore& incident_store, std::span<const IncidentFinding> stored,
                    std::span<const IncidentFinding> found, const Revision& revision,
                    SubjectState latest, TimePoint now) {
  const std::vector<const IncidentFinding*> matches = Match(stored, found);
  // A stored finding may have taken in earlier trouble as a relapse, which is then revised too.
  Revision widened = revision;
  for (const IncidentFinding& entry : stored) {
    const Finding& finding = entry.finding;
    if (finding.relapses == 0 || EndOf(finding) < revision.changed.time) continue;
    widened.changed.time = std::min(widened.changed.time, finding.began);
  }
  Reviser reviser(incident_store, widened, now);
  // Stored findings are saved first, so that no new one takes the place of a withdrawn one that
  // turns out to stand.
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (matches[i] != nullptr) reviser.Continue(*matches[i], found[i].finding);
  }
  for (const IncidentFinding& entry : stored) {
    if (std::ranges::count(matches, &entry) == 0) reviser.Withdraw(entry, latest);
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (matches[i] == nullptr) reviser.Open(found[i].kind, found[i].finding);
  }
}

}  // namespace benchwatch
