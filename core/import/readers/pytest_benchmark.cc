#include "core/import/formats.h"
#include "core/import/parsing/json_values.h"

namespace benchwatch {
namespace {

Measurement CommonPytestFields(const Json& json, const Source& source) {
  // What pytest-benchmark writes where it cannot tell.
  const auto known = [](const Json& value) {
    const std::string text = value.AsText();
    return text == "unversioned" || text == "unknown" || text.starts_with('(') ? "" : text;
  };
  const Json machine = json["machine_info"];
  Measurement common{
      .key = {.host = machine["node"].AsText(), .branch = known(json["commit_info"]["branch"])},
      .unit = "s",
      .time = TimeIn(json, "datetime", source),
      .commit = known(json["commit_info"]["id"])};
  SetIfKnown(common.environment, "cpu",
             machine["cpu"]["brand"].AsText() + machine["cpu"]["brand_raw"].AsText());
  SetIfKnown(common.environment, "kernel", machine["release"].AsText());
  SetIfKnown(common.environment, "python", machine["python_version"].AsText());
  return common;
}

}  // namespace

bool ReadPytestBenchmark(const Json& json, Source& source) {
  if (!Has(json, "machine_info") || !Has(json, "benchmarks")) return false;
  const Measurement common = CommonPytestFields(json, source);
  const std::size_t first = source.results().size();
  source.SetEnvironment("pytest-benchmark", json["version"].AsText());
  for (const Json& benchmark : json["benchmarks"].Items()) {
    Measurement& run = source.Add(common);
    run.key.benchmark = benchmark[Has(benchmark, "fullname") ? "fullname" : "name"].AsText();
    const Json stats = benchmark["stats"];
    const std::vector<Json> data = stats["data"].Items();
    if (!data.empty() && data.back().type() == Json::Type::kText) {
      source.Warn(
          {"the data of " + Quote(run.key.benchmark) + " was cut short, so its median stands in"});
    } else if (data.size() <= kMostSamples) {
      run.samples = NumbersIn(stats, "data", source);
    }
    if (run.samples.empty()) run.samples = {NumberIn(stats, "median", source)};
  }
  source.NumberRepeatedNames(first);
  return true;
}

}  // namespace benchwatch
