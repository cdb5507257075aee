#include "daemon/incidents/sql_series_store.h"

#include "daemon/store/selection.h"

namespace benchwatch::daemon {

DetectorSettings ReadSettings(Store& store, const Rules& rules, const Series& series) {
  const TextMap labels = rules.NeedsLabels()
                             ? store.Open<SelectionQueries>().FactsOf(series.key.host).labels
                             : TextMap();
  if (!rules.NeedsModel(series.key)) return rules.For(series, "", labels);
  for (const PlacedRun& run : store.runs().From(series, kEarliestPlace, kRunsThatNameModel)) {
    if (const std::string model = ModelOf(run.measurement); !model.empty())
      return rules.For(series, model, labels);
  }
  const std::vector<PlacedRun> latest = store.runs().UpTo(series, kLatestPlace, 1);
  return rules.For(series, latest.empty() ? "" : ModelOf(latest.back().measurement), labels);
}

std::optional<int> SqlSeriesStore::GpuIndex(const SeriesKey& key) {
  for (const Device& gpu : store_.hosts().Gpus(key.host)) {
    if (gpu.id == key.device) return gpu.index;
  }
  return std::nullopt;
}

ExtraRuns SqlSeriesStore::ExtraRunsOf(const Series& series) {
  if (!settings_.confirm) return ExtraRuns::kUnwanted;
  return store_.runs().AgentJob(series.id).empty() ? ExtraRuns::kNoAgent : ExtraRuns::kComing;
}

ExtraRuns SqlSeriesStore::Confirm(const Series& series, std::optional<RunPlace> suspect) {
  SuspicionTable suspicions = store_.suspicions();
  const std::string job = settings_.confirm ? store_.runs().AgentJob(series.id) : "";
  if (!suspect || job.empty()) {
    if (suspicions.Remove(series.id)) reordered_.insert(series.key.host);
    if (!settings_.confirm) return ExtraRuns::kUnwanted;
    return job.empty() ? ExtraRuns::kNoAgent : ExtraRuns::kComing;
  }
  std::optional<StoredSuspicion> stored = suspicions.Find(series.id);
  const bool is_new = !stored || stored->suspect != *suspect;
  if (is_new) stored = {*suspect, job, now_};
  const bool falls_overdue = !stored->overdue && now_ - stored->asked >= settings_.confirm_within;
  if (is_new || falls_overdue) {
    stored->overdue = falls_overdue;
    suspicions.Save(series, *stored);
    reordered_.insert(series.key.host);
  }
  return stored->overdue ? ExtraRuns::kOverdue : ExtraRuns::kComing;
}

}  // namespace benchwatch::daemon
