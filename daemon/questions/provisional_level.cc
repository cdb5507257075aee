#include "daemon/questions/provisional_level.h"

#include <vector>

#include "core/analysis/incidents/series_store.h"
#include "core/analysis/statistics.h"
#include "core/model/fabric/paired_series.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

constexpr int kRunsForProvisionalLevel = 9;

bool HasOnlyLimits(const QuestionContext& context, const Series& series, const Measurement& run) {
  const Rules& rules = context.settings.rules;
  TextMap labels;
  if (rules.NeedsLabels())
    labels = context.store.Open<SelectionQueries>().FactsOf(series.key.host).labels;
  return rules.For(series, ModelOf(run), labels).method == Method::kLimits;
}

}  // namespace

std::optional<ProvisionalLevel> ReadProvisionalLevel(const QuestionContext& context, SeriesId id) {
  Store& store = context.store;
  const Series series = store.series().Get(id);
  // Such a run depends on its partner too. Only the fabric's analysis tells the two apart.
  if (IsPairedSeries(series.key)) return std::nullopt;
  std::vector<double> medians;
  for (const RunSummary& run : store.runs().Latest(id, kRunsForProvisionalLevel, TimePoint::max(),
                                                   /*excluded_too=*/false)) {
    if (run.outcome == Outcome::kOk && !run.confirmation) medians.push_back(run.samples.median);
  }
  const double level = medians.empty() ? 0 : Median(medians);
  if (level <= 0) return std::nullopt;
  Measurement latest = store.runs().UpTo(series, kLatestPlace, 1).at(0).measurement;
  if (HasOnlyLimits(context, series, latest)) return std::nullopt;
  // ModelOf falls back on the CPU's model for any device.
  if (ModelOf(latest).empty()) latest.environment["cpu"] = "unknown model";
  const std::string group = PeerGroupOf(series, latest);
  if (group.empty()) return std::nullopt;
  return ProvisionalLevel{group,
                          PeerOrder(series.key),
                          {.series = id,
                           .baseline = level,
                           .best = level,
                           .noise_percent = 100 * ScaledMad(medians) / level}};
}

}  // namespace benchwatch::daemon
