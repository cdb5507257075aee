#pragma once

#include <optional>
#include <vector>

#include "core/analysis/fabric/paired_history.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// The PairedHistory of each series of a NIC. Like a checkpoint, it follows from the series' runs.
class PairedHistoryTable : public TableBase {
 public:
  using TableBase::TableBase;

  void Save(const PairedHistory& history);

  // Nothing if there is none that this release can use.
  [[nodiscard]] std::optional<PairedHistory> Find(const Series& series) const;
  // Those of all series in service. One that this release cannot use has only its series.
  [[nodiscard]] std::vector<PairedHistory> All() const;
  [[nodiscard]] bool HasAnyOf(const std::string& host) const;
  // The paired series in service that have the host and the device of `nic`.
  [[nodiscard]] std::vector<Series> SeriesOf(const SeriesKey& nic) const;
};

}  // namespace benchwatch::daemon
