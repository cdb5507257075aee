#pragma once

#include <optional>
#include <vector>

#include "core/analysis/detection/series_state.h"
#include "core/analysis/incidents/incident_store.h"
#include "core/sql/sqlite.h"

namespace benchwatch::daemon {

// All that is needed to go on judging a series from one of its runs.
struct Checkpoint {
  SeriesState state;
  std::vector<IncidentFinding> findings;  // As FindingsToKeep gave them.
  std::vector<Change> changes;            // The recent ones, which later runs may yet withdraw.
};

// The pages of the table of checkpoints are damaged. The transaction cannot go on, but after
// Replace it can be tried again.
class CheckpointDamage : public DamageError {
 public:
  explicit CheckpointDamage(const DamageError& cause) : DamageError(cause) {}
};

// The latest checkpoint of each series, and a few earlier ones for judging a late run. Those are
// ever further apart, so that their number grows with the logarithm of the series' length.
// A checkpoint that is from other settings or another release, or has been altered, is not found.
class CheckpointTable {
 public:
  static constexpr int kPointsBetweenEarlier = 128;

  explicit CheckpointTable(Database& database) : database_(database) {}

  [[nodiscard]] std::optional<Checkpoint> Latest(const Series& series,
                                                 const DetectorSettings& settings) const;
  [[nodiscard]] std::optional<Checkpoint> LastBefore(const Series& series,
                                                     const DetectorSettings& settings,
                                                     RunPlace place) const;

  // The watch must have had a point, and for SaveEarlier a multiple of kPointsBetweenEarlier.
  void SaveLatest(SeriesId series, const Checkpoint& checkpoint);
  void SaveEarlier(SeriesId series, const Checkpoint& checkpoint);

  // Removes the checkpoints that have seen a run at `place` or after it.
  void RemoveFrom(SeriesId series, RunPlace place);

  // Puts an empty table in the place of a damaged one.
  void Replace() { database_.ReplaceDamagedTable("checkpoints"); }

 private:
  void Save(SeriesId series, int slot, const Checkpoint& checkpoint);

  Database& database_;
};

}  // namespace benchwatch::daemon
