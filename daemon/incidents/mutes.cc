#include "daemon/incidents/mutes.h"

#include <algorithm>
#include <vector>

#include "daemon/store/fabric/paired_history_table.h"

namespace benchwatch::daemon {

bool IsFindingMuted(Store& store, const Finding& finding, TimePoint now) {
  if (store.actions().IsMuted(finding.series.key, now)) return true;
  if (!finding.fabric || store.actions().Mutes(now).empty()) return false;
  // Such a finding names no benchmark, but it rests on all the series of its NIC.
  const std::vector<Series> of_nic = store.Open<PairedHistoryTable>().SeriesOf(finding.series.key);
  return !of_nic.empty() && std::ranges::all_of(of_nic, [&](const Series& series) {
    return store.actions().IsMuted(series.key, now);
  });
}

}  // namespace benchwatch::daemon
