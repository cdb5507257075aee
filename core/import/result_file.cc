#include "core/import/result_file.h"

#include <algorithm>
#include <map>

#include "core/base/time_text.h"
#include "core/import/completion.h"
#include "core/import/content_id.h"
#include "core/import/formats.h"
#include "core/os/files.h"

namespace benchwatch {
namespace {

[[noreturn]] void RefuseUnknown(const Source& source) {
  if (source.settings().regex) {
    throw UnknownFormatError(source.name(), {"nothing in it matches the regular expression"});
  }
  std::vector<std::string> names;
  for (const ResultFormat& format : ResultFormats()) {
    if (names.empty() || names.back() != format.name) names.emplace_back(format.name);
  }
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

// Names the run after a digest of the whole file. Other tools print few digits, so two runs often
// agree in one figure, which would otherwise be dropped as a repeat.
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

void CheckResults(const std::vector<ReadResult>& results) {
  std::map<SeriesKey, const Measurement*> firsts;
  for (const ReadResult& result : results) {
    const Measurement& measurement = result.measurement;
    CheckResult(result);
    if (measurement.samples.empty()) continue;
    const Measurement& first = *firsts.try_emplace(measurement.key, &measurement).first->second;
    if (auto problem = FindMismatch(measurement, first.unit,
                                    first.better.value_or(DefaultBetter(first.unit)))) {
      throw InputError(result.place, std::move(*problem));
    }
  }
}

}  // namespace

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
  const bool is_foreign = format && !format->is_ours();
  for (ReadResult& result : results) FillIn(result.measurement, settings);
  if (is_foreign) NameRun(results, source.supplements(), name);
  if (!settings.pool.empty()) JoinPool(results, settings);
  ContentIds ids;
  for (ReadResult& result : results) {
    if (result.measurement.id.empty()) result.measurement.id = ids.Next(result.measurement);
  }
  ApplySupplements(source.supplements(), results);
  if (is_foreign) SeparateTasks(source.supplements(), results, settings);
  // With an expression, the user says which matches are one run.
  if (is_foreign && !settings.regex) SeparateRuns(source.supplements(), results);
  CheckResults(results);
  return results;
}

std::vector<ReadResult> ReadResultFile(const std::string& path, const ReadingSettings& settings) {
  return ParseResults(ReadTextFile(path), NameOfInput(path), settings);
}

}  // namespace benchwatch
