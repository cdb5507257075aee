#pragma once

#include <optional>
#include <vector>

#include "daemon/watch/write_transaction.h"

namespace benchwatch::daemon {

// Keeps the imported runs of one series from accepting trouble that people have been told of. That
// they close no such finding is the IncidentTracker's job.
class ImportGuard {
 public:
  // `state` is that of `series` before the import.
  ImportGuard(IncidentStore& incident_store, const Series& series, const SeriesState& state);

  // Why `run` must not be imported, if it carries a decision that would close such a finding.
  [[nodiscard]] std::optional<Problem> FindFault(const Measurement& run) const;

  // Whether a run at `time` must be analysed like a fresh one. As old history it would be accepted,
  // and would move the baseline under such a finding.
  [[nodiscard]] bool MustNotBeHistory(TimePoint time) const;

 private:
  std::vector<std::pair<IncidentFinding, Decision>> announced_;  // Each with its acceptance.
  std::optional<TimePoint> history_until_;
  std::optional<TimePoint> live_since_;
  TimePoint latest_;
};

}  // namespace benchwatch::daemon
