#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/base/units.h"
#include "core/formats/readers/formats.h"
#include "core/formats/readers/json_values.h"

namespace benchwatch {
namespace {

constexpr std::array<std::string_view, 7> kNotCounters{"family_index", "per_family_instance_index",
                                                       "repetitions",  "repetition_index",
                                                       "threads",      "iterations",
                                                       "real_time"};

struct Row {
  std::string name;
  std::string aggregate;  // Empty for one repetition.
};

Row Identify(const Json& row) {
  static const Pattern old_aggregate("^(.*)_(mean|median|stddev|BigO|RMS)$");
  static const Pattern repeats(R"(^(.*)/repeats:\d+(.*)$)");
  const std::string name = row["name"].AsText();
  const std::string type = row["run_type"].AsText();
  Row identity{name};
  if (const auto parts = old_aggregate.Find(name); parts && type != "iteration") {
    identity = {std::string((*parts)[1]), std::string((*parts)[2])};
  }
  if (Has(row, "run_name")) identity.name = row["run_name"].AsText();
  if (Has(row, "aggregate_name")) identity.aggregate = row["aggregate_name"].AsText();
  if (const auto parts = repeats.Find(identity.name)) {
    identity.name = std::string((*parts)[1]).append((*parts)[2]);
  }
  return identity;
}

Measurement Common(const Json& context, const Source& source) {
  Measurement common{.key = {.host = context["host_name"].AsText()},
                     .time = TimeIn(context, "date", source)};
  for (const char* name :
       {"num_cpus", "cpu_scaling_enabled", "library_build_type", "library_version"}) {
    SetIfKnown(common.environment, name, context[name].AsText());
  }
  return common;
}

void AddRow(const Json& row, Measurement& run, const Source& source) {
  if (row["error_occurred"].AsBoolean() || row["skipped"].AsBoolean()) {
    run.outcome = row["skipped"].AsBoolean() ? Outcome::kSkipped : Outcome::kFailed;
    run.detail = row["error_message"].AsText() + row["skip_message"].AsText();
    return;
  }
  const std::string unit = Has(row, "time_unit") ? row["time_unit"].AsText() : "ns";
  if (!IsTimeUnit(unit)) throw source.Damaged(Quote(unit) + " is not a unit of time");
  if (run.unit.empty()) run.unit = unit;
  run.samples.push_back(NumberIn(row, "real_time", source) *
                        ConversionFactor(unit, run.unit).value_or(1));
  for (const Json::Member& member : row.Members()) {
    if (member.second.type() != Json::Type::kNumber ||
        std::count(kNotCounters.begin(), kNotCounters.end(), member.first) > 0) {
      continue;
    }
    double& mean = run.telemetry[member.first];
    mean += (member.second.AsNumber() - mean) / static_cast<double>(run.samples.size());
  }
}

// Our counters are those that only change when the code does: whole numbers that are no timings.
void TakeCounters(Measurement& run) {
  std::erase_if(run.telemetry, [&run](const auto& figure) {
    const auto& [name, mean] = figure;
    return mean == std::floor(mean) && name != "cpu_time" && !name.ends_with("_per_second") &&
           run.counters.insert(figure).second;
  });
}

}  // namespace

bool ReadGoogleBenchmark(const Json& json, Source& source) {
  if (!Has(json, "context") || !Has(json, "benchmarks")) return false;
  // For each benchmark, its rows by the aggregate that they are.
  std::map<std::string, std::map<std::string, std::vector<Json>>> rows;
  std::vector<std::string> names;
  for (const Json& row : json["benchmarks"].Items()) {
    const Row identity = Identify(row);
    if (!rows.contains(identity.name)) names.push_back(identity.name);
    rows[identity.name][identity.aggregate].push_back(row);
  }
  const Measurement common = Common(json["context"], source);
  for (const std::string& name : names) {
    for (const char* aggregate : {"", "median", "mean"}) {
      if (!rows[name].contains(aggregate)) continue;
      Measurement& run = source.Add(common);
      run.key.benchmark = name;
      for (const Json& row : rows[name][aggregate]) AddRow(row, run, source);
      TakeCounters(run);
      break;
    }
  }
  return true;
}

}  // namespace benchwatch
