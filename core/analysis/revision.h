#pragma once

// Bringing a series' stored findings into line with those that judging it again has found, as after
// a late result, an exclusion or a change of rules.

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/analysis/incident_keeper.h"

namespace benchwatch {

// The findings of one series, in memory, while it is judged again. Nobody is told of them.
class DraftCasebook final : public Casebook {
 public:
  // `earlier` are the findings that FindingsToKeep gave at the run where judging starts.
  explicit DraftCasebook(std::vector<Case> earlier);

  std::vector<Case> CasesOf(const Series& subject, IncidentKind kind) override;
  std::vector<Case> Neighbours(IncidentKind /*kind*/, const Finding& /*finding*/) override {
    return {};
  }
  bool Holds(IncidentId /*incident*/, const Series& /*subject*/) override { return true; }
  IncidentId Open(IncidentKind kind) override;
  void Save(const Case& entry) override { cases_.at(entry.incident - 1) = entry; }

  [[nodiscard]] const std::vector<Case>& cases() const { return cases_; }

 private:
  std::vector<Case> cases_;  // Each is an incident of its own, whose id is its position plus 1.
};

// The findings that bear on how the next runs of `series` are judged: of each kind the open ones,
// and the latest closed one, which may yet relapse.
std::vector<Case> FindingsToKeep(Casebook& book, const Series& series);

// Which runs were judged again, and why.
struct Revision {
  // Judging started after this run.
  RunPlace start;
  // The earliest run that is new or has changed. Findings that had ended by then stay as they are,
  // so that new rules do not rewrite the past.
  RunPlace changed;
  // The times of the first and the last run that has just been measured or submitted. People hear
  // of trouble that covers those runs, even if it is over.
  std::optional<std::pair<TimePoint, TimePoint>> fresh;
  bool hold_back = false;  // As for an IncidentKeeper.
};

// Saves each of the `found` findings in the incident of the `stored` one that covers the same runs,
// so that nobody is told twice. The other found ones are filed as new, and the other stored ones
// are withdrawn. `moment` is that of the series' last run.
void ReviseFindings(Casebook& book, std::span<const Case> stored, std::span<const Case> found,
                    const Revision& revision, Moment moment, TimePoint now);

}  // namespace benchwatch
