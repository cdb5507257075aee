#pragma once

#include <optional>
#include <vector>

#include "core/analysis/detection/series_state.h"
#include "core/analysis/incidents/incident_store.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// All that is needed to go on judging a series from one of its runs.
struct Checkpoint {
  SeriesState state;
  std::vector<IncidentFinding> findings;  // As FindingsToKeep gave them.
  std::vector<Change> changes;            // The recent ones, which later runs may yet withdraw.
};

// The pages of the table of checkpoints are damaged. The transaction cannot go on, but after
// Store::ReplaceCheckpointTable it can be tried again.
class CheckpointDamage : public DamageError {
 public:
  explicit CheckpointDamage(const DamageError& cause) : DamageError(cause) {}
};

// The latest checkpoint of each series, and a few earlier ones for judging a late run. The earlier
// ones are further and further apart, so that their number grows with the logarithm of the series'
// length. A checkpoint that is from other settings or another release, or has been altered, is not
// found.
class CheckpointTable : public TableBase {
 public:
  static constexpr int kPointsBetweenEarlier = 128;

  using TableBase::TableBase;

  [[nodiscard]] std::optional<Checkpoint> Latest(const Series& series,
                                                 const DetectorSettings& settings) const;
  [[nodiscard]] std::optional<Checkpoint> LastBefore(const Series& series,
                                                     const DetectorSettings& settings,
                                                     RunPlace place) const;

  // The state must cover at least one run, and for SaveEarlier a multiple of kPointsBetweenEarlier.
  void SaveLatest(SeriesId series, const Checkpoint& checkpoint);
  void SaveEarlier(SeriesId series, const Checkpoint& checkpoint);

  // Removes the checkpoints that cover a run at `place` or after it.
  void RemoveFrom(SeriesId series, RunPlace place);

 private:
  void Save(SeriesId series, int slot, const Checkpoint& checkpoint);
};

}  // namespace benchwatch::daemon
