#include "core/import/readers/google_benchmark.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/base/units.h"
#include "core/import/formats.h"
#include "core/import/parsing/json_values.h"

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
  static const Regex old_aggregate("^(.*)_(mean|median|stddev|BigO|RMS)$");
  static const Regex repeats(R"(^(.*)/repeats:\d+(.*)$)");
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
    if (run.outcome == Outcome::kFailed && row["skipped"].AsBoolean()) return;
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
        std::ranges::count(kNotCounters, member.first) > 0) {
      continue;
    }
    double& mean = run.telemetry[member.first];
    mean += (member.second.AsNumber() - mean) / static_cast<double>(run.samples.size());
  }
}

// Moves whole numbers that are not timings to the counters, since they only change with the code.
void TakeCounters(Measurement& run) {
  std::erase_if(run.telemetry, [&run](const auto& figure) {
    const auto& [name, mean] = figure;
    return mean == std::floor(mean) && name != "cpu_time" && !name.ends_with("_per_second") &&
           run.counters.insert(figure).second;
  });
}

// The keys that a program adds to its context usually name versions and the GPU.
void ReadCustomContext(const Json& context, Source& source) {
  for (const auto& [name, value] : context.Members()) {
    if (value.type() == Json::Type::kText && name != "date" && name != "host_name" &&
        name != "executable") {
      source.SetEnvironment(name, value.AsText());
    }
  }
}

struct Benchmark {
  std::string name;
  std::map<std::string, std::vector<GoogleBenchmarkRow>> rows;  // By the aggregate that they are.
};

// Two benchmarks of one name differ in their position, which files have had since 2021.
std::vector<Benchmark> GroupRows(const std::vector<GoogleBenchmarkRow>& rows) {
  std::vector<Benchmark> benchmarks;
  std::map<std::string, std::size_t> positions;
  for (const auto& [row, line] : rows) {
    const Row identity = Identify(row);
    const std::string key = Join(
        {identity.name, row["family_index"].AsText(), row["per_family_instance_index"].AsText()},
        "\n");
    auto [position, is_new] = positions.try_emplace(key, benchmarks.size());
    // In older files only the count of repetitions starting again shows another benchmark.
    if (!is_new && identity.aggregate.empty() && row["repetition_index"].AsText() == "0" &&
        !Has(row, "family_index") && benchmarks[position->second].rows.contains("")) {
      position->second = benchmarks.size();
    }
    if (position->second == benchmarks.size()) benchmarks.push_back({identity.name});
    benchmarks[position->second].rows[identity.aggregate].push_back({row, line});
  }
  return benchmarks;
}

// The library follows repetitions with their aggregates, and numbers them in newer files.
bool MayShareAName(const Benchmark& benchmark) {
  const auto& [aggregate, rows] = *benchmark.rows.begin();
  return benchmark.rows.size() == 1 && aggregate.empty() && rows.size() > 1 &&
         !Has(rows.back().fields, "repetition_index") && !Has(rows.back().fields, "family_index");
}

void AddBenchmark(const Benchmark& benchmark, Measurement run, Source& source) {
  source.MoveTo(benchmark.rows.begin()->second.front().line);
  if (MayShareAName(benchmark)) {
    source.Warn({"the rows named " + Quote(benchmark.name) + " are taken as repetitions",
                 "if they are different benchmarks, give each a name of its own"});
  }
  run.key.benchmark = benchmark.name;
  for (const char* aggregate : {"", "median", "mean"}) {
    if (!benchmark.rows.contains(aggregate)) continue;
    for (const GoogleBenchmarkRow& row : benchmark.rows.at(aggregate)) {
      source.MoveTo(row.line);
      source.TryRow([&] { AddRow(row.fields, run, source); });
    }
    TakeCounters(run);
    if (!run.samples.empty() || run.outcome != Outcome::kOk) source.Add(std::move(run));
    return;
  }
  // The fit of a family's complexity is no measurement.
  if (!benchmark.rows.contains("BigO") && !benchmark.rows.contains("RMS")) {
    source.LeaveOut(Quote(benchmark.name) + " has no repetition, median or mean");
  }
}

}  // namespace

void AddGoogleBenchmarkRun(const Json& context, const std::vector<GoogleBenchmarkRow>& rows,
                           Source& source) {
  const std::size_t first = source.results().size();
  const Measurement common = Common(context, source);
  ReadCustomContext(context, source);
  for (const Benchmark& benchmark : GroupRows(rows)) AddBenchmark(benchmark, common, source);
  source.NumberRepeatedNames(first);
}

bool ReadGoogleBenchmark(const Json& json, Source& source) {
  if (!Has(json, "context") || !Has(json, "benchmarks")) return false;
  std::vector<GoogleBenchmarkRow> rows;
  for (const Json& row : json["benchmarks"].Items()) rows.push_back({row, source.line()});
  AddGoogleBenchmarkRun(json["context"], rows, source);
  return true;
}

}  // namespace benchwatch
