#pragma once

// Updates a series' stored findings to agree with those that a new analysis has found, as after
// a late result, an exclusion or a change of rules.

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/analysis/incidents/incident_tracker.h"

namespace benchwatch {

// The findings of one series, in memory, while it is judged again. Nobody is told of them.
class DraftIncidentStore final : public IncidentStore {
 public:
  // `earlier` are the findings that FindingsToKeep gave at the run where judging starts.
  explicit DraftIncidentStore(std::vector<IncidentFinding> earlier);

  std::vector<IncidentFinding> FindingsOf(const Series& subject, IncidentKind kind) override;
  std::vector<IncidentFinding> Neighbours(IncidentKind /*kind*/,
                                          const Finding& /*finding*/) override {
    return {};
  }
  bool Holds(IncidentId /*incident*/, const Series& /*subject*/) override { return true; }
  IncidentId Open(IncidentKind kind) override;
  void Save(const IncidentFinding& entry) override { findings_.at(entry.incident - 1) = entry; }

  [[nodiscard]] const std::vector<IncidentFinding>& findings() const { return findings_; }

 private:
  std::vector<IncidentFinding>
      findings_;  // Each is an incident of its own, whose id is its position plus 1.
};

// The findings that bear on how the next runs of `series` are judged: of each kind the open ones,
// and the latest closed one, which may yet relapse.
std::vector<IncidentFinding> FindingsToKeep(IncidentStore& incident_store, const Series& series);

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
  bool hold_back = false;  // Nobody is told of the findings that open.
  bool imported = false;   // The new runs are imported, so no finding that was announced closes.
};

// Saves each of the `found` findings in the incident of the `stored` one that covers the same runs,
// so that nobody is told twice. The other found ones are opened as new, and the other stored ones
// are withdrawn. `latest` is that of the series' last run.
void ReviseFindings(IncidentStore& incident_store, std::span<const IncidentFinding> stored,
                    std::span<const IncidentFinding> found, const Revision& revision,
                    SubjectState latest, TimePoint now);

}  // namespace benchwatch
