#include <fmt/core.h>

#include <algorithm>

#include "client/common.h"
#include "client/results/commands.h"
#include "client/results/sending.h"
#include "core/analysis/comparison/labels.h"
#include "core/analysis/statistics.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/formats/measurement_json.h"
#include "core/report/table.h"

namespace benchwatch {
namespace {

// A line for each series, so that the user can see whether the files were understood.
std::string Preview(const std::vector<Measurement*>& results) {
  std::map<SeriesKey, std::vector<const Measurement*>> series;
  for (const Measurement* result : results) series[result->key].push_back(result);
  std::vector<SeriesKey> keys;
  keys.reserve(series.size());
  for (const auto& [key, runs] : series) keys.push_back(key);
  const std::vector<Labels> labels = LabelAll(keys);
  Table table({{"RUNS", true}, {"LAST", true}, {"SERIES"}});
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Measurement& last = *series[keys[i]].back();
    table.AddRow({std::to_string(series[keys[i]].size()),
                  last.outcome == Outcome::kOk ? FormatQuantity(Median(last.samples), last.unit)
                                               : std::string(ToString(last.outcome)),
                  labels[i].brief});
  }
  return table.Render() + fmt::format("Would import {} in {} series.\n",
                                      Count(std::ssize(results), "result"), series.size());
}

Json Links(const Shipment& shipment, bool joined) {
  Json links = Json::Array();
  for (const SeriesLink& link : shipment.links()) {
    if (link.joined != joined) continue;
    links.Append(Json::Object({{"benchmark", link.key.benchmark},
                               {"params", link.key.params},
                               {"run", link.run},
                               {"appeared", link.appeared},
                               {"disappeared", link.disappeared}}));
  }
  return links;
}

ExitStatus Import(const Settings& flags) {
  Shipment shipment(flags);
  if (flags.Has("dry_run")) {
    const std::vector<Measurement*> results = shipment.Rehearse();
    if (flags.Has("json")) {
      for (const Measurement* result : results) Print(ToJson(*result).Dump() + "\n");
    } else if (!results.empty()) {
      Print(Preview(results));
    }
    return shipment.status();
  }
  shipment.Send(Shipment::Kind::kHistory);
  Json summary = shipment.SummaryJson();
  summary.Set("joins", Links(shipment, true));
  summary.Set("splits", Links(shipment, false));
  flags.Has("json") ? PrintJson(summary) : Print(shipment.Summary());
  return shipment.status();
}

}  // namespace

Command ImportCommand() {
  return {.name = "import",
          .summary = "Store old results as history, without alerting anyone",
          .examples = {"benchwatch import --dry-run results/", "benchwatch import results/",
                       "benchwatch import all_reduce.log --host rig-07 --time 2026-03-01"},
          .options = WithFileOptions({{"--dry-run", "", "Show what the files hold, with no daemon"},
                                      {"--json", "", "Print JSON; with --dry-run, result lines"}}),
          .run = Import};
}

}  // namespace benchwatch
