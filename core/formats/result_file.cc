#include "core/formats/result_file.h"

#include <fmt/core.h>

#include <map>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/content_id.h"
#include "core/formats/measurement_json.h"

namespace benchwatch {
namespace {

void CheckUnitsAgree(const std::vector<ReadResult>& results) {
  std::map<SeriesKey, const Measurement*> firsts;
  for (const auto& [measurement, place] : results) {
    if (measurement.samples.empty()) continue;
    const Measurement& first = *firsts.try_emplace(measurement.key, &measurement).first->second;
    const Better better = first.better.value_or(DefaultBetter(first.unit));
    if (auto mismatch = FindMismatch(measurement, first.unit, better)) {
      throw InputError(place, std::move(*mismatch));
    }
  }
}

}  // namespace

std::vector<ReadResult> ReadResultFile(const std::string& path) {
  return ParseResultLines(ReadTextFile(path), path == "-" ? "standard input" : path);
}

std::vector<ReadResult> ParseResultLines(std::string_view text, const std::string& name) {
  std::vector<ReadResult> results;
  ContentIds ids;
  std::size_t number = 0;
  for (const std::string_view whole : Lines(text)) {
    ++number;
    const std::string_view line = Trim(whole);
    if (line.empty()) continue;

    std::string place = fmt::format("{}:{}", name, number);
    Measurement measurement = MeasurementFromJson(Json::Parse(line, place), place);
    if (auto fault = FindFault(measurement)) throw InputError(place, std::move(*fault));
    if (measurement.id.empty()) measurement.id = ids.Next(measurement);
    results.push_back({std::move(measurement), std::move(place)});
  }
  if (results.empty()) {
    throw InputError(name, {"holds no results", "check the program that was to write it"});
  }
  CheckUnitsAgree(results);
  return results;
}

}  // namespace benchwatch
