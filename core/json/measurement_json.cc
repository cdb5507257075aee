#include "core/json/measurement_json.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/json/commit_json.h"

namespace benchwatch {
namespace {

using Type = Json::Type;

// Reads the fields of one result line.
class Fields {
 public:
  Fields(const Json& json, std::string_view place) : json_(json), place_(place) {}

  [[nodiscard]] std::string Text(const std::string& name) const {
    const Json value = json_[name];
    if (value.type() == Type::kArray || value.type() == Type::kObject) {
      throw IsNot(name, value, "text", "give one value, in double quotes");
    }
    return value.AsText();
  }

  [[nodiscard]] bool Flag(const std::string& name) const {
    return Typed(name, Type::kBoolean, "true or false", "write it without quotes").AsBoolean();
  }

  // Anything but a list is passed over, since other tools' lines use such names for plain text.
  [[nodiscard]] std::vector<std::string> Words(const std::string& name) const {
    return json_[name].AsTexts();
  }

  // Anything but true or false is passed over, for the same reason.
  [[nodiscard]] std::optional<bool> Mark(const std::string& name) const {
    const Json value = json_[name];
    return value.type() == Type::kBoolean ? std::optional(value.AsBoolean()) : std::nullopt;
  }

  [[nodiscard]] std::optional<TrimmedSamples> Trimmed() const {
    const Json value = json_["trimmed"];
    if (value["sample_count"].type() != Type::kNumber) return std::nullopt;
    return TrimmedSamples{value["sample_count"].AsInteger(), value["lower_quartile"].AsNumber(),
                          value["upper_quartile"].AsNumber()};
  }

  // As with Words, anything else of this name is passed over.
  [[nodiscard]] std::optional<Partner> PartnerOfTest() const {
    const Json value = json_["partner"];
    const std::optional<TimePoint> round = ParseTime(value["round"].AsText());
    if (!round) return std::nullopt;
    return Partner{value["host"].AsText(),
                   value["device"].AsText(),
                   *round,
                   value["group"].AsText(),
                   value["own_group"].AsText(),
                   static_cast<int>(value["rail"].AsInteger()),
                   value["listens"].AsBoolean()};
  }

  [[nodiscard]] TextMap Texts(const std::string& name) const { return Object(name).AsTextMap(); }

  [[nodiscard]] NumberMap Numbers(const std::string& name) const {
    NumberMap numbers;
    for (const auto& [key, value] : Object(name).Members()) {
      if (value.type() == Type::kNull) continue;
      if (value.type() != Type::kNumber) {
        throw IsNot(fmt::format("{}.{}", name, key), value, "a number",
                    "write numbers without quotes or units, and put text in \"environment\"");
      }
      numbers[key] = value.AsNumber();
    }
    return numbers;
  }

  [[nodiscard]] std::vector<double> Samples() const {
    std::vector<double> samples;
    const Json list = Typed("samples", Type::kArray, "a list", "write one figure as [12.5]");
    for (const Json& sample : list.Items()) {
      if (sample.type() != Type::kNumber) {
        throw IsNot(fmt::format("samples[{}]", samples.size()), sample, "a number",
                    "write numbers without quotes or units");
      }
      samples.push_back(sample.AsNumber());
    }
    return samples;
  }

  // Nothing if the field is absent; otherwise what `parse` makes of it, which must be something.
  template <typename Parse>
  auto Parsed(const std::string& name, Parse parse, std::string_view what,
              std::string_view remedy) const {
    const std::string text = Lower(Trim(Text(name)));
    const auto value = parse(text);
    if (!value && !text.empty()) throw IsNot(name, json_[name], what, remedy);
    return value;
  }

 private:
  [[nodiscard]] Json Object(const std::string& name) const {
    return Typed(name, Type::kObject, "an object", R"(write it as {"name": value})");
  }

  [[nodiscard]] Json Typed(const std::string& name, Type type, std::string_view what,
                           std::string_view remedy) const {
    Json value = json_[name];
    if (value.type() != type && value.type() != Type::kNull) throw IsNot(name, value, what, remedy);
    return value;
  }

  [[nodiscard]] InputError IsNot(std::string_view name, const Json& value, std::string_view what,
                                 std::string_view remedy) const {
    constexpr std::size_t kShown = 60;
    std::string shown = value.Dump();
    if (shown.size() > kShown) shown = shown.substr(0, kShown) + "...";
    return {place_,
            {fmt::format("\"{}\" is {}, which is not {}", name, shown, what), std::string(remedy)}};
  }

  const Json& json_;
  std::string_view place_;
};

}  // namespace

Json ToJson(const Measurement& measurement) {
  Json json = Json::Object({});
  const auto set = [&json](const char* name, const auto& value) {
    if (!value.empty()) json.Set(name, value);
  };
  const SeriesKey& key = measurement.key;
  set("benchmark", key.benchmark);
  set("params", key.params);
  set("metric", key.metric);
  set("unit", measurement.unit);
  if (measurement.better) json.Set("better", ToString(*measurement.better));
  set("host", key.host);
  set("device", key.device);
  set("branch", key.branch);
  set("run", measurement.run);
  if (measurement.time) json.Set("time", *measurement.time);
  set("commit", measurement.commit);
  if (measurement.commit_facts) json.Set("commit_facts", ToJson(measurement.commit_facts));
  set("job", measurement.job);
  set("command", measurement.command);
  if (measurement.confirmation) json.Set("confirmation", true);
  set("outcome", ToString(measurement.outcome));
  set("detail", measurement.detail);
  set("samples", measurement.samples);
  set("counters", measurement.counters);
  set("environment", measurement.environment);
  set("telemetry", measurement.telemetry);
  set("verification", measurement.verification);
  if (const auto& partner = measurement.partner) {
    json.Set("partner", Json::Object({{"host", partner->host},
                                      {"device", partner->device},
                                      {"round", partner->round},
                                      {"group", partner->group},
                                      {"own_group", partner->own_group},
                                      {"rail", partner->rail},
                                      {"listens", partner->listens}}));
  }
  set("id", measurement.id);
  if (measurement.excluded) json.Set("excluded", true);
  if (measurement.history) json.Set("history", *measurement.history);
  set("decisions", DecisionNames(measurement.decisions));
  if (const auto& trimmed = measurement.trimmed) {
    json.Set("trimmed", Json::Object({{"sample_count", trimmed->count},
                                      {"lower_quartile", trimmed->lower_quartile},
                                      {"upper_quartile", trimmed->upper_quartile}}));
  }
  return json;
}

Measurement MeasurementFromJson(const Json& json, std::string_view place) {
  if (json.type() != Type::kObject) {
    throw InputError(place, {"this line is not a JSON object",
                             R"(write each result as {"benchmark": "name", "samples": [12.5]})"});
  }
  const Fields fields(json, place);
  Measurement measurement{
      .id = fields.Text("id"),
      .key = {.benchmark = fields.Text("benchmark"),
              .params = fields.Texts("params"),
              .metric = fields.Text("metric"),
              .host = fields.Text("host"),
              .device = fields.Text("device"),
              .branch = fields.Text("branch")},
      .unit = std::string(Trim(fields.Text("unit"))),
      .better = fields.Parsed("better", ParseBetter, "a direction", R"(write "lower" or "higher")"),
      .time = fields.Parsed("time", ParseTime, "an ISO 8601 time",
                            "write it like \"2026-03-01T02:00:00Z\""),
      .run = fields.Text("run"),
      .commit = fields.Text("commit"),
      .job = fields.Text("job"),
      .command = fields.Words("command"),
      .confirmation = fields.Flag("confirmation"),
      .outcome = fields
                     .Parsed("outcome", ParseOutcome, "an outcome",
                             "use one of: " + Join(OutcomeNames(), ", "))
                     .value_or(Outcome::kOk),
      .detail = fields.Text("detail"),
      .samples = fields.Samples(),
      .counters = fields.Numbers("counters"),
      .environment = fields.Texts("environment"),
      .telemetry = fields.Numbers("telemetry"),
      .verification = fields.Numbers("verification"),
      .commit_facts = CommitFactsFromJson(json["commit_facts"], place),
      .excluded = fields.Mark("excluded").value_or(false),
      .history = fields.Mark("history"),
      .decisions = ParseDecisions(fields.Words("decisions")),
      .trimmed = fields.Trimmed(),
      .partner = fields.PartnerOfTest()};
  if (measurement.key.metric.empty()) measurement.key.metric = SeriesKey().metric;
  return measurement;
}

}  // namespace benchwatch
