#include "core/analysis/revision.h"

#include <algorithm>
#include <tuple>

#include "core/analysis/grouping.h"

namespace benchwatch {
namespace {

using Kind = IncidentKind;

bool IsOpen(const Finding& finding) { return !finding.closed; }

// Lower for a stored finding that is more likely to be the found one. Two open ones go together
// first, or people would hear that the trouble is over and then that it has begun.
auto Distance(const Finding& stored, const Finding& found) {
  return std::tuple(!(IsOpen(stored) && IsOpen(found)), stored.closure == Closure::kWithdrawn,
                    stored.first_bad != found.first_bad, !IsOpen(stored),
                    std::chrono::abs(stored.began - found.began));
}

// For each found finding, the stored one that it continues, or null.
std::vector<const Case*> Match(std::span<const Case> stored, std::span<const Case> found) {
  std::vector<std::pair<const Case*, std::size_t>> pairs;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Finding& finding = found[i].finding;
    for (const Case& entry : stored) {
      if (entry.kind == found[i].kind && Covers(entry.finding, finding.began, EndOf(finding))) {
        pairs.emplace_back(&entry, i);
      }
    }
  }
  std::ranges::stable_sort(pairs, {}, [found](const auto& pair) {
    return Distance(pair.first->finding, found[pair.second].finding);
  });
  std::vector<const Case*> matches(found.size());
  for (const auto& [entry, i] : pairs) {
    if (matches[i] == nullptr && std::ranges::count(matches, entry) == 0) matches[i] = entry;
  }
  return matches;
}

class Reviser {
 public:
  Reviser(Casebook& book, const Revision& revision, TimePoint now)
      : book_(book), revision_(revision), now_(now) {}

  void Continue(const Case& stored, Finding finding) {
    const Finding& before = stored.finding;
    if (!IsOpen(before) && !IsOpen(finding)) {
      if (!IsAffected(before) && !IsAffected(finding)) return;
      finding.closed = before.closed;
    } else if (!IsOpen(finding)) {
      finding.closed = now_;
    }
    const bool reopens = !IsOpen(before) && IsOpen(finding);
    finding.held_back = reopens ? revision_.hold_back : before.held_back;
    if (finding != before) book_.Save({stored.incident, stored.kind, std::move(finding)});
  }

  void File(Kind kind, Finding finding) {
    if (!IsOpen(finding) && !IsAffected(finding)) return;
    const auto& fresh = revision_.fresh;
    const bool is_news = IsOpen(finding) ? !revision_.hold_back
                                         : fresh && Covers(finding, fresh->first, fresh->second);
    finding.held_back = !is_news;
    if (!IsOpen(finding)) finding.closed = now_;

    IncidentId incident = IncidentKeeper(book_, now_).FindIncidentFor(kind, finding);
    if (incident == 0) {
      incident = book_.Open(kind);
      if (is_news && !IsOpen(finding)) {
        // People hear that it began and then that it ended, as they would have in order.
        Finding open = finding;
        open.closed.reset();
        book_.Save({incident, kind, std::move(open)});
      }
    }
    book_.Save({incident, kind, std::move(finding)});
  }

  void Withdraw(Case entry, Moment moment) {
    Finding& finding = entry.finding;
    if (IsOpen(finding)) {
      finding.closed = now_;
      finding.ended = std::max(moment.time, finding.since());
    } else {
      const bool was_judged_again =
          finding.first_bad > revision_.start || finding.ended > revision_.start.time;
      if (finding.closure == Closure::kWithdrawn || !was_judged_again || !IsAffected(finding))
        return;
    }
    finding.closure = Closure::kWithdrawn;
    book_.Save(entry);
  }

 private:
  [[nodiscard]] bool IsAffected(const Finding& finding) const {
    return EndOf(finding) >= revision_.changed.time;
  }

  Casebook& book_;
  const Revision& revision_;
  TimePoint now_;
};

}  // namespace

DraftCasebook::DraftCasebook(std::vector<Case> earlier) : cases_(std::move(earlier)) {
  IncidentId id = 0;
  for (Case& entry : cases_) entry.incident = ++id;
}

std::vector<Case> DraftCasebook::CasesOf(const Series& /*subject*/, IncidentKind kind) {
  std::vector<Case> cases;
  const Case* latest_closed = nullptr;
  for (const Case& entry : cases_) {
    if (entry.kind != kind) continue;
    if (IsOpen(entry.finding)) {
      cases.push_back(entry);
    } else if (latest_closed == nullptr ||
               entry.finding.first_bad >= latest_closed->finding.first_bad) {
      latest_closed = &entry;
    }
  }
  if (latest_closed != nullptr) cases.push_back(*latest_closed);
  return cases;
}

IncidentId DraftCasebook::Open(IncidentKind kind) {
  cases_.push_back({.kind = kind});
  return std::ssize(cases_);
}

std::vector<Case> FindingsToKeep(Casebook& book, const Series& series) {
  std::vector<Case> kept;
  for (const Kind kind :
       {Kind::kRegression, Kind::kWrongAnswer, Kind::kFailingJob, Kind::kCounterChange}) {
    std::ranges::move(DraftCasebook(book.CasesOf(series, kind)).CasesOf(series, kind),
                      std::back_inserter(kept));
  }
  return kept;
}

void ReviseFindings(Casebook& book, std::span<const Case> stored, std::span<const Case> found,
                    const Revision& revision, Moment moment, TimePoint now) {
  const std::vector<const Case*> matches = Match(stored, found);
  Reviser reviser(book, revision, now);
  // Stored findings are saved first, so that no new one takes the place of a withdrawn one that
  // turns out to stand.
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (matches[i] != nullptr) reviser.Continue(*matches[i], found[i].finding);
  }
  for (const Case& entry : stored) {
    if (std::ranges::count(matches, &entry) == 0) reviser.Withdraw(entry, moment);
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (matches[i] == nullptr) reviser.File(found[i].kind, found[i].finding);
  }
}

}  // namespace benchwatch
