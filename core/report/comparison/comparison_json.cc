#include "core/compare/cards.h"
#include "core/model/change.h"
#include "core/report/comparison/phrases.h"
#include "core/report/comparison/renderings.h"

namespace benchwatch {
namespace {

Json ToJson(const SideSummary& figures) {
  const auto known = [&figures](double value) { return figures.runs > 0 ? Json(value) : Json(); };
  return Json::Object({{"runs", figures.runs},
                       {"samples", figures.samples},
                       {"mean", known(figures.mean)},
                       {"median", known(figures.median)},
                       {"counters", figures.counters},
                       {"rejected_median", figures.rejected_median}});
}

Json ToJson(const Benchmark& benchmark) {
  const SeriesKey& key = benchmark.match.key;
  return Json::Object({{"benchmark", key.benchmark},
                       {"params", key.params},
                       {"metric", key.metric},
                       {"label", benchmark.labels.brief},
                       {"unit", benchmark.unit},
                       {"better", ToString(benchmark.better)}});
}

// The real host and device of a comparison. Each is empty unless all of its runs agree on it.
Card PlaceOf(const Match& match, const Runs& runs) {
  if (runs.empty() && match.only_candidate) return {match.key.host, match.key.device};
  const Runs& known = runs.empty() ? match.reference : runs;
  Card place = CardOf(*known.back());
  for (const Measurement* run : known) {
    const Card card = CardOf(*run);
    if (card.host != place.host) place.host.clear();
    if (card.device != place.device) place.device.clear();
  }
  return place;
}

Json ToJson(const Comparison& comparison, const ComparisonReport& report) {
  const Benchmark& benchmark = report.benchmarks[comparison.benchmark];
  const Runs& runs = benchmark.match.candidates[comparison.candidate];
  const Card place = PlaceOf(benchmark.match, runs);
  const SeriesKey key = runs.empty() || comparison.canary
                            ? SeriesKey{.host = place.host, .device = place.device}
                            : runs.back()->key;
  const Evidence evidence = comparison.evidence.value_or(Evidence());
  const auto tested = [&comparison](double value) {
    return comparison.evidence ? Json(value) : Json();
  };
  const auto percent = [&evidence](std::optional<double> bound) {
    return bound ? PercentChange(evidence.before, *bound) : std::nullopt;
  };
  Json json = ToJson(benchmark);
  for (const auto& [name, value] : std::initializer_list<Json::Member>{
           {"host", key.host},
           {"device", key.device},
           {"machine", place.host},
           {"card", place.device},
           {"candidate", report.input.candidates[comparison.candidate].name},
           {"verdict", runs.empty() ? "missing" : ToString(comparison.verdict)},
           {"significant", comparison.significant},
           {"weak", evidence.weak},
           {"slow_runs", evidence.slow_runs},
           {"change_percent", comparison.change_percent()},
           {"change_percent_low", percent(evidence.after_low)},
           {"change_percent_high", percent(evidence.after_high)},
           {"percent_worse", PercentWorse(comparison, report)},
           {"p_value", tested(evidence.p_value)},
           {"q_value", tested(comparison.q_value)},
           {"before", tested(evidence.before)},
           {"after", tested(evidence.after)},
           {"detail", comparison.detail},
           {"doubt", comparison.doubt},
           {"reference_figures", ToJson(comparison.before)},
           {"candidate_figures", ToJson(comparison.after)},
           {"resource_changes", Json::Array(comparison.resources, [](const ResourceChange& change) {
              return Json::Object({{"counter", change.counter},
                                   {"before", change.before},
                                   {"after", change.after},
                                   {"fails", change.fails}});
            })}}) {
    json.Set(name, value);
  }
  if (const auto& canary = comparison.canary) {
    json.Set("canary",
             Json::Object({{"cards", canary->cards},
                           {"hosts", canary->hosts},
                           {"control_hosts", canary->control_hosts},
                           {"control_change_percent",
                            canary->control_hosts > 0 ? Json(canary->control_percent) : Json()}}));
  }
  return json;
}

Json ToJson(const GeometricMean& mean, const ComparisonReport& report) {
  return Json::Object({{"candidate", report.input.candidates[mean.candidate].name},
                       {"benchmarks", mean.benchmarks},
                       {"left_out", mean.left_out},
                       {"percent_worse", mean.percent_worse},
                       {"percent_worse_low", mean.low},
                       {"percent_worse_high", mean.high},
                       {"weak", mean.weak}});
}

}  // namespace

Json ToJson(const ComparisonReport& report) {
  constexpr std::array<const char*, 4> kMethods{"runs", "mood", "baseline", "canary"};
  const std::string base = report.settings.merge_base.value_or(MergeBase()).commit;
  const auto convert = [&report](const Comparison& comparison) {
    return ToJson(comparison, report);
  };
  Json reference_only = Json::Array();
  Json candidate_only = Json::Array();
  for (const Benchmark& benchmark : report.benchmarks) {
    if (benchmark.match.is_everywhere()) continue;
    (benchmark.match.reference.empty() ? candidate_only : reference_only).Append(ToJson(benchmark));
  }
  const Counts& counts = report.counts;
  return Json::Object(
      {{"method", kMethods.at(static_cast<std::size_t>(report.settings.method))},
       {"reference", report.input.reference.name},
       {"candidates",
        Json::Array(report.input.candidates, [](const Side& side) { return Json(side.name); })},
       {"counts", Json::Object({{"compared", counts.compared},
                                {"significant", counts.significant},
                                {"insignificant", counts.insignificant},
                                {"wrong", counts.wrong},
                                {"unjudged", counts.unjudged},
                                {"not_compared", counts.not_compared()},
                                {"reference_only", counts.reference_only},
                                {"candidate_only", counts.candidate_only}})},
       {"comparisons", Json::Array(report.comparisons, convert)},
       {"other_failures", Json::Array(report.added_failures, convert)},
       {"reference_only", reference_only},
       {"candidate_only", candidate_only},
       {"missing", Json::Array(report.missing, convert)},
       {"added", Json::Array(report.added, convert)},
       {"machine_changes", report.machine_changes},
       {"revisions",
        Json::Array(report.input.candidates, [](const Side& side) { return Json(side.revision); })},
       {"merge_base", base.empty() ? Json() : Json(base)},
       {"geometric_means",
        Json::Array(report.means,
                    [&report](const GeometricMean& mean) { return ToJson(mean, report); })},
       {"notes", Caveats(report)}});
}

}  // namespace benchwatch
