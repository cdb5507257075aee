#include <cstring>
#include <map>

#include "core/import/formats.h"
#include "core/import/parsing/json_values.h"
#include "core/os/files.h"

namespace benchwatch {
namespace {

// Files from 2021 have objects keyed by name where later ones have lists of named items.
std::vector<Json::Member> Named(const Json& collection, const std::string& name_key) {
  std::vector<Json::Member> members = collection.Members();
  for (const Json& item : collection.Items()) members.emplace_back(item[name_key].AsText(), item);
  return members;
}

// The data of each summary, by its tag or, in files from 2021, its title.
std::map<std::string, TextMap> Summaries(const Json& state) {
  std::map<std::string, TextMap> summaries;
  for (const auto& [tag, summary] : Named(state["summaries"], "tag")) {
    for (const auto& [name, datum] :
         Named(Has(summary, "data") ? summary["data"] : summary, "name")) {
      summaries[tag][name] = datum["value"].AsText();
    }
  }
  return summaries;
}

// Only the name of a side file is taken from the JSON, whose path may be the writer's.
std::vector<double> SampleTimes(TextMap& data, const Source& source) {
  const std::string path =
      source.name() + "-bin/" + data["filename"].substr(data["filename"].rfind('/') + 1);
  if (!StampOf(path)) {
    source.Warn({path + " is missing, so the mean stands in for its samples"});
    return {};
  }
  const std::string bytes = ReadBytes(path);
  std::vector<float> seconds(bytes.size() / sizeof(float));
  if (seconds.empty() || std::to_string(seconds.size()) != data["size"]) {
    throw source.Damaged(path + " does not hold " + data["size"] + " samples");
  }
  std::memcpy(seconds.data(), bytes.data(), seconds.size() * sizeof(float));
  return {seconds.begin(), seconds.end()};
}

struct Timing {
  const char* metric;
  const char* tag;
  const char* samples_tag = "";
};

void ReadState(const Json& state, Measurement run, Source& source) {
  for (const auto& [name, axis] : Named(state["axis_values"], "name")) {
    run.key.params[name] = axis["value"].AsText();
  }
  if (state["is_skipped"].AsBoolean()) {
    run.outcome = Outcome::kSkipped;
    run.detail = state["skip_reason"].AsText();
    // nvbench records an exception, such as a CUDA error or a deadlock, as a reason to skip.
    const bool is_error = run.detail.starts_with("Unexpected error");
    source.Add(std::move(run));
    if (is_error) source.supplements().back().outcome = Outcome::kFailed;
    return;
  }
  auto summaries = Summaries(state);
  const std::size_t before = source.results().size();
  for (const Timing& timing :
       {Timing{"time", "nv/cold/time/gpu/mean", "nv/json/bin:nv/cold/sample_times"},
        Timing{"time", "nv/cpu_only/time/cpu/mean", "nv/json/bin:nv/cpu_only/sample_times"},
        Timing{"time", "Average GPU Time (Cold)"}, Timing{"batch time", "nv/batch/time/gpu/mean"},
        Timing{"batch time", "Average GPU Time (Batch)"}}) {
    if (!summaries.contains(timing.tag)) continue;
    run.key.metric = timing.metric;
    run.samples.clear();
    if (*timing.samples_tag != '\0' && summaries.contains(timing.samples_tag)) {
      run.samples = SampleTimes(summaries[timing.samples_tag], source);
    }
    if (run.samples.empty()) run.samples = {source.Number(summaries[timing.tag]["value"])};
    source.Add(run);
  }
  if (source.results().size() > before) return;
  run.outcome = Outcome::kFailed;
  run.detail = "nvbench gave no time for this state";
  source.Add(std::move(run));
}

}  // namespace

bool ReadNvbench(const Json& json, Source& source) {
  if (!Has(json, "devices") || !Has(json, "benchmarks")) return false;
  const std::size_t first = source.results().size();
  source.SetEnvironment("nvbench", json["meta"]["version"]["nvbench"]["string"].AsText());
  TextMap models;
  for (const Json& device : json["devices"].Items())
    models[device["id"].AsText()] = device["name"].AsText();
  for (const Json& benchmark : json["benchmarks"].Items()) {
    for (const auto& [name, state] : Named(benchmark["states"], "name")) {
      const std::string device = state["device"].AsText();
      Measurement run{.key = {.benchmark = benchmark["name"].AsText(),
                              .device = device.empty() ? "cpu" : "gpu" + device},
                      .unit = "s"};
      SetIfKnown(run.environment, "gpu", models[device]);
      ReadState(state, std::move(run), source);
    }
  }
  source.NumberRepeatedNames(first);
  return true;
}

}  // namespace benchwatch
