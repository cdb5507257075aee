#include "core/import/completion.h"

#include "core/base/text.h"

namespace benchwatch {
namespace {

bool IsAllUtf8(const Measurement& m) {
  std::string text = Join({m.id, m.key.benchmark, m.key.metric, m.key.host, m.key.device,
                           m.key.branch, m.unit, m.run, m.commit, m.job, m.detail},
                          " ");
  for (const TextMap* map : {&m.key.params, &m.environment}) {
    for (const auto& [name, value] : *map) text.append(" ").append(name).append(" ").append(value);
  }
  return IsUtf8(text);
}

}  // namespace

void FillIn(Measurement& measurement, const ReadingSettings& settings) {
  const auto fill = [](std::string& field, const std::string& given) {
    if (field.empty()) field = given;
  };
  SeriesKey& key = measurement.key;
  fill(key.benchmark, settings.benchmark);
  fill(key.host, settings.host);
  fill(key.branch, settings.branch);
  fill(measurement.commit, settings.commit);
  fill(measurement.unit, settings.unit);
  key.params.insert(settings.params.begin(), settings.params.end());
  if (!measurement.time) measurement.time = settings.time;
  if (!measurement.better) measurement.better = settings.better;
}

// The GPU's model takes the device's place, so that a pool never mixes two.
void JoinPool(std::vector<ReadResult>& results, const ReadingSettings& settings) {
  bool model_unknown = false;
  for (ReadResult& result : results) {
    SeriesKey& key = result.measurement.key;
    TextMap& environment = result.measurement.environment;
    if (!key.host.empty()) environment.try_emplace("host", key.host);
    if (!key.device.empty()) environment.try_emplace("device", key.device);
    key.host = settings.pool;
    if (key.device == "cpu") continue;
    if (environment.contains("gpu")) {
      key.device = environment["gpu"];
    } else {
      model_unknown = model_unknown || key.device.starts_with("GPU-");
      key.device.clear();
    }
  }
  if (model_unknown) {
    settings.warn(
        Error(results.front().place, {"the GPU's model is not given, so the pool may mix models",
                                      "set environment.gpu, or use a pool for each model"}));
  }
}

void CheckResult(const ReadResult& result) {
  if (!IsAllUtf8(result.measurement)) {
    throw InputError(result.place, {"this is not UTF-8", "save the file as UTF-8"});
  }
  if (auto fault = FindFault(result.measurement)) throw InputError(result.place, std::move(*fault));
}

void RefuseEmpty(const std::string& name) {
  throw InputError(name, {"holds no results", "check the program that was to write it"});
}

std::string NameOfInput(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace benchwatch
