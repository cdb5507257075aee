#include "core/import/parsing/records.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "core/base/lookup.h"
#include "core/base/units.h"
#include "core/import/parsing/json_values.h"
#include "core/json/measurement_json.h"

namespace benchwatch {
namespace {

constexpr std::array<std::string_view, 18> kScalars{
    "value",  "benchmark", "metric", "unit",         "better",   "host",
    "device", "branch",    "run",    "time",         "commit",   "outcome",
    "detail", "job",       "id",     "confirmation", "excluded", "history"};

// `export` writes these as JSON. Anything else under such a name is not ours, and is ignored.
constexpr std::array<std::string_view, 9> kStructures{"params",    "counters",     "environment",
                                                      "telemetry", "verification", "command",
                                                      "decisions", "trimmed",      "commit_facts"};

bool IsStructure(std::string_view name) { return std::ranges::count(kStructures, name) > 0; }

// All but the time and the value.
Measurement Describe(const Record& record, const Source& source) {
  Json json = Json::Object({{"benchmark", source.DefaultBenchmark()}});
  for (const auto& [name, text] : record.fields) {
    if (name == "confirmation") {
      json.Set(name, Lower(text) == "true");
    } else if (name == "excluded" || name == "history") {
      const std::string word = Lower(text);
      if (word == "true" || word == "false") json.Set(name, word == "true");
    } else if (!IsStructure(name)) {
      if (name != "time") json.Set(name, text);
    } else if (BeginsJson(text) || text.starts_with("[\"")) {
      json.Set(name, Json::Parse(text, source.Place()));
    }
  }
  Measurement measurement = MeasurementFromJson(json, source.Place());
  measurement.key.params.insert(record.params.begin(), record.params.end());
  return measurement;
}

double InUnit(const Figure& figure, const std::string& unit, const std::string& place) {
  if (const auto factor = ConversionFactor(figure.unit, unit)) return figure.value * *factor;
  throw InputError(place, {"the unit " + Quote(figure.unit) + " does not convert to " + Quote(unit),
                           "give all values of a run in one unit"});
}

// The record as a result with at most one sample.
Measurement ReadRecord(const Record& record, const Notation& notation, const Source& source) {
  Measurement result = Describe(record, source);
  if (const std::string time = TextOr(record.fields, "time"); !time.empty()) {
    result.time = ReadSpelledTime(time, notation.date_order, source.Place());
  }
  if (const std::string value = TextOr(record.fields, "value"); !value.empty()) {
    const Figure figure = ReadSpelledFigure(value, notation.decimal_mark, source.Place());
    if (result.unit.empty()) result.unit = figure.unit;
    result.samples = {figure.unit.empty() ? figure.value
                                          : InUnit(figure, result.unit, source.Place())};
  } else if (result.outcome == Outcome::kOk) {
    throw source.Mistake({"the value is missing", "give one, or an outcome such as failed"});
  }
  return result;
}

bool LookLikeTwoRuns(const Measurement& a, const Measurement& b) {
  return (!a.commit.empty() && !b.commit.empty() && a.commit != b.commit) ||
         (!a.environment.empty() && !b.environment.empty() && a.environment != b.environment);
}

}  // namespace

bool IsRecordField(std::string_view name) {
  return IsStructure(name) || std::ranges::count(kScalars, name) > 0;
}

void AddSamples(const Measurement& part, const std::string& place, Measurement& run) {
  for (const double sample : part.samples) {
    run.samples.push_back(InUnit({sample, part.unit}, run.unit, place));
  }
}

void Notation::Survey(const Record& record) {
  if (!date_order) date_order = EvidentDateOrder(TextOr(record.fields, "time"));
  if (!decimal_mark) decimal_mark = EvidentDecimalMark(TextOr(record.fields, "value"));
}

void ReadRecords(const std::vector<Record>& records, const Notation& notation, bool one_run,
                 Source& source) {
  std::vector<ReadResult>& results = source.results();
  std::map<std::tuple<SeriesKey, std::string, std::string, Outcome>, std::size_t> runs;
  bool has_warned = false;
  for (const Record& record : records) {
    source.MoveTo(record.line);
    Measurement next = ReadRecord(record, notation, source);
    std::size_t position = results.size();
    if (one_run || !next.run.empty() || !next.id.empty()) {
      position =
          runs.try_emplace({next.key, next.run, next.id, next.outcome}, position).first->second;
    }
    if (position == results.size()) {
      source.Add(std::move(next));
      continue;
    }
    Measurement& run = results[position].measurement;
    if (LookLikeTwoRuns(run, next) && !std::exchange(has_warned, true)) {
      source.Warn({"this sample joins a run that has another commit or environment",
                   "give each run its own value of \"run\""});
    }
    AddSamples(next, source.Place(), run);
  }
}

}  // namespace benchwatch
