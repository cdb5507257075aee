#include "core/import/result_file.h"

#include <algorithm>
#include <map>

#include "core/base/time_text.h"
#include "core/import/content_id.h"
#include "core/import/result_steps.h"
#include "core/os/files.h"

namespace benchwatch {
namespace {

[[noreturn]] void RefuseUnknown(const Source& source) {
  if (source.settings().regex) {
    throw UnknownFormatError(source.name(), {"nothing in it matches the regular expression"});
  }
  std::vector<std::string> names;
  for (const ResultFormat& format : ResultFormats()) names.emplace_back(format.name);
  throw UnknownFormatError(source.name(),
                           {"is in no format that benchwatch knows",
                            "describe it with --regex, or use one of: " + Join(names, ", ")});
}

// A date in the name of the file or of its folder.
std::optional<TimePoint> DateInPath(const std::string& path) {
  static const Regex dated(R"((?:^|\D)(\d{4}-\d\d-\d\d)(?:[^/\d][^/]*)?(?:/[^/]*)?$)");
  auto found = dated.Find(path, path.rfind('/') + 1);
  if (!found) found = dated.Find(path);
  return found ? ParseTime((*found)[1]) : std::nullopt;
}

// Other tools print few digits, so two runs often agree in a figure. Naming the run after all that
// the file says keeps the second from passing as a repeat.
void NameRun(std::vector<ReadResult>& results, const std::vector<Supplement>& supplements,
             const std::string& path) {
  const std::optional<TimePoint> date = DateInPath(path);
  const bool are_all_extra = std::ranges::all_of(supplements, &Supplement::is_extra);
  ContentIds ids;
  Measurement whole;
  for (std::size_t i = 0; i < results.size(); ++i) {
    Measurement& result = results[i].measurement;
    if (!result.time) result.time = date;
    if (result.run.empty() && (are_all_extra || !supplements[i].is_extra)) {
      whole.detail += ids.Next(result);
    }
  }
  const std::string name = ids.Next(whole).substr(0, 10);
  for (ReadResult& result : results) {
    if (result.measurement.run.empty()) result.measurement.run = name;
  }
}

bool IsAllUtf8(const Measurement& m) {
  std::string text = Join({m.id, m.key.benchmark, m.key.metric, m.key.host, m.key.device,
                           m.key.branch, m.unit, m.run, m.commit, m.job, m.detail},
                          " ");
  for (const TextMap* map : {&m.key.params, &m.environment}) {
    for (const auto& [name, value] : *map) text.append(" ").append(name).append(" ").append(value);
  }
  return IsUtf8(text);
}

void Check(const std::vector<ReadResult>& results) {
  std::map<SeriesKey, const Measurement*> firsts;
  for (const ReadResult& result : results) {
    const Measurement& measurement = result.measurement;
    CheckAlone(result);
    if (measurement.samples.empty()) continue;
    const Measurement& first = *firsts.try_emplace(measurement.key, &measurement).first->second;
    if (auto problem = FindMismatch(measurement, first.unit,
                                    first.better.value_or(DefaultBetter(first.unit)))) {
      throw InputError(result.place, std::move(*problem));
    }
  }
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

void CheckAlone(const ReadResult& result) {
  if (!IsAllUtf8(result.measurement)) {
    throw InputError(result.place, {"this is not UTF-8", "save the file as UTF-8"});
  }
  if (auto fault = FindFault(result.measurement)) throw InputError(result.place, std::move(*fault));
}

void RefuseEmpty(const std::string& name) {
  throw InputError(name, {"holds no results", "check the program that was to write it"});
}

std::string NameOfInput(const std::string& path) { return path == "-" ? "standard input" : path; }

std::vector<ReadResult> ParseResults(std::string_view text, const std::string& name,
                                     const ReadingSettings& settings) {
  if (LooksBinary(text)) {
    throw UnknownFormatError(name, {"is not text", "unpack it, or save it as CSV in UTF-8"});
  }
  Source source(text, name, settings);
  const std::optional<ResultFormat> format = ReadAnyFormat(source);
  if (!format && !Trim(source.text()).empty()) RefuseUnknown(source);
  std::vector<ReadResult> results = std::move(source.results());
  if (results.empty()) RefuseEmpty(name);
  for (ReadResult& result : results) FillIn(result.measurement, settings);
  if (format && !format->is_ours) NameRun(results, source.supplements(), name);
  if (!settings.pool.empty()) JoinPool(results, settings);
  ContentIds ids;
  for (ReadResult& result : results) {
    if (result.measurement.id.empty()) result.measurement.id = ids.Next(result.measurement);
  }
  ApplySupplements(source.supplements(), results);
  if (format && !format->is_ours) SeparateTasks(source.supplements(), results, settings);
  // With an expression, the user says which matches are one run.
  if (format && !format->is_ours && !settings.regex) SeparateRuns(source.supplements(), results);
  Check(results);
  return results;
}

std::vector<ReadResult> ReadResultFile(const std::string& path, const ReadingSettings& settings) {
  return ParseResults(ReadTextFile(path), NameOfInput(path), settings);
}

}  // namespace benchwatch
