#include "daemon/ingest/fabric/histories.h"

#include <optional>
#include <utility>

#include "daemon/store/fabric/paired_history_table.h"

namespace benchwatch::daemon {
namespace {

void CatchUpAndSave(Store& store, PairedHistory& history) {
  // The last run that it has is read again, since a decision may have been added to it.
  const std::optional<RunPlace> known = history.position;
  std::optional<RunPlace> after = known;
  if (after) --after->sequence;
  store.runs().ForEachMeasurement(history.series, {}, after, [&](const PlacedRun& run) {
    run.place == known ? history.Decide(run.measurement.decisions) : history.Add(run);
    return true;
  });
  store.Open<PairedHistoryTable>().Save(history);
}

}  // namespace

void UpdatePairedHistories(WriteTransaction& transaction) {
  Store& store = transaction.store;
  for (const auto& [id, is_revised] : transaction.paired_series) {
    const Series series = store.series().Get(id);
    const auto stored = is_revised ? std::nullopt : store.Open<PairedHistoryTable>().Find(series);
    PairedHistory history = stored.value_or(PairedHistory{.series = series});
    CatchUpAndSave(store, history);
  }
}

std::vector<PairedHistory> ReadPairedHistories(Store& store, const Rules& rules) {
  std::vector<PairedHistory> histories = store.Open<PairedHistoryTable>().All();
  for (PairedHistory& history : histories) {
    history.settings = ReadSettings(store, rules, history.series);
  }
  return histories;
}

std::vector<PairedHistory> RenewPairedHistories(Store& store, const Rules& rules) {
  std::vector<PairedHistory> histories = ReadPairedHistories(store, rules);
  for (PairedHistory& history : histories) {
    if (!history.position) CatchUpAndSave(store, history);
  }
  return histories;
}

}  // namespace benchwatch::daemon
