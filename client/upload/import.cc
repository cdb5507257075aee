#include <fmt/core.h>

#include "client/commands.h"
#include "client/common.h"
#include "client/upload/checkout_option.h"
#include "client/upload/upload.h"
#include "core/analysis/statistics.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/compare/labels.h"
#include "core/json/measurement_json.h"
#include "core/report/table.h"

namespace benchwatch::client {
namespace {

// A line for each series, so that the user can see whether the files were understood.
std::string Preview(Upload& upload) {
  struct Row {
    std::int64_t runs = 0;
    std::string last;
  };
  std::map<SeriesKey, Row> series;
  std::int64_t results = 0;
  upload.DryRun([&](const Measurement& result) {
    Row& row = series[result.key];
    ++results;
    ++row.runs;
    row.last = result.outcome == Outcome::kOk ? FormatQuantity(Median(result.samples), result.unit)
                                              : std::string(ToString(result.outcome));
  });
  if (results == 0) return "";
  const auto keys = Collect(series, [](const auto& one) { return one.first; });
  const std::vector<Labels> labels = LabelAll(keys);
  Table table({{"RUNS", true}, {"LAST", true}, {"SERIES"}});
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Row& row = series[keys[i]];
    table.AddRow({std::to_string(row.runs), row.last, labels[i].brief});
  }
  return table.Render() +
         fmt::format("Would import {} in {} series.\n", Count(results, "result"), series.size());
}

Json JoinsToJson(const Upload& upload, bool joined) {
  Json joins = Json::Array();
  for (const SeriesJoin& join : upload.joins()) {
    if (join.joined != joined) continue;
    joins.Append(Json::Object({{"benchmark", join.key.benchmark},
                               {"params", join.key.params},
                               {"run", join.run},
                               {"appeared", join.appeared},
                               {"disappeared", join.disappeared}}));
  }
  return joins;
}

ExitStatus Import(const Settings& flags) {
  Upload upload(flags, Upload::Kind::kHistory);
  if (flags.Has("dry_run")) {
    if (flags.Has("json")) {
      upload.DryRun([](const Measurement& result) { Print(ToJson(result).Dump() + "\n"); });
    } else {
      Print(Preview(upload));
    }
    return upload.status();
  }
  upload.Send();
  Json summary = upload.SummaryJson();
  summary.Set("joins", JoinsToJson(upload, true));
  summary.Set("splits", JoinsToJson(upload, false));
  flags.Has("json") ? PrintJson(summary) : Print(upload.Summary());
  return upload.status();
}

}  // namespace

Command ImportCommand() {
  return {.name = "import",
          .summary = "Store old results as history, without alerting anyone",
          .examples = {"benchwatch import --dry-run results/", "benchwatch import results/",
                       "benchwatch import all_reduce.log --host rig-07 --time 2026-03-01"},
          .options = WithFileOptions({{"--dry-run", "", "Show what the files hold, with no daemon"},
                                      CheckoutOption(ResultAge::kOld),
                                      {"--json", "", "Print JSON; with --dry-run, result lines"}}),
          .run = Import};
}

}  // namespace benchwatch::client
