#include "daemon/store/facts.h"

#include <cmath>

#include "core/base/time_text.h"
#include "core/json/json.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kPlace = "stored data";

bool Has(const Json& json) { return json.type() != Json::Type::kNull; }
int AsInt(const Json& json) { return static_cast<int>(json.AsInteger()); }
std::optional<TimePoint> OptionalTime(const Json& json) { return ParseTime(json.AsText()); }
TimePoint AsTime(const Json& json) { return OptionalTime(json).value_or(TimePoint()); }

Json PlaceToJson(RunPlace place) {
  return Json::Object({{"time", place.time}, {"sequence", place.sequence}});
}
RunPlace PlaceFromJson(const Json& json) {
  return {AsTime(json["time"]), json["sequence"].AsInteger()};
}

Json NameToJson(const RunName& name) {
  return Json::Object({{"id", name.id}, {"run", name.run}, {"commit", name.commit}});
}
RunName NameFromJson(const Json& json) {
  return {json["id"].AsText(), json["run"].AsText(), json["commit"].AsText()};
}

Json ChangeToJson(const Change& change) {
  return Json::Object({{"index", change.index},
                       {"detected_at", change.detected_at},
                       {"last_before", PlaceToJson(change.last_before)},
                       {"first_after", PlaceToJson(change.first_after)},
                       {"detected_time", change.detected_time},
                       {"before", change.before},
                       {"after", change.after},
                       {"after_low", change.after_low},
                       {"after_high", change.after_high},
                       {"p_value", change.p_value},
                       {"regression", change.regression},
                       {"gradual", change.gradual},
                       {"last_run_before", NameToJson(change.last_run_before)},
                       {"first_run_after", NameToJson(change.first_run_after)}});
}

Change ChangeFromJson(const Json& json) {
  return {{.index = json["index"].AsInteger(),
           .detected_at = json["detected_at"].AsInteger(),
           .last_before = PlaceFromJson(json["last_before"]),
           .first_after = PlaceFromJson(json["first_after"]),
           .detected_time = AsTime(json["detected_time"]),
           .before = json["before"].AsNumber(),
           .after = json["after"].AsNumber(),
           .after_low = json["after_low"].AsNumber(),
           .after_high = json["after_high"].AsNumber(),
           .p_value = Has(json["p_value"]) ? json["p_value"].AsNumber() : std::nan(""),
           .regression = json["regression"].AsBoolean(),
           .gradual = json["gradual"].AsBoolean()},
          NameFromJson(json["last_run_before"]),
          NameFromJson(json["first_run_after"])};
}

Json DifferenceToJson(const Difference& difference) {
  return Json::Object({{"source", static_cast<int>(difference.source)},
                       {"name", difference.name},
                       {"before", difference.before},
                       {"after", difference.after}});
}

}  // namespace

std::string EncodeChange(const Change& change) { return ChangeToJson(change).Dump(); }
Change DecodeChange(std::string_view text) { return ChangeFromJson(Json::Parse(text, kPlace)); }

std::string EncodeFinding(const Finding& finding) {
  Json json = Json::Object({{"first_bad", PlaceToJson(finding.first_bad)},
                            {"run_spacing", finding.run_spacing.count()},
                            {"detail", finding.detail},
                            {"differences", Json::Array(finding.differences, DifferenceToJson)},
                            {"peers_compared", finding.peers.compared},
                            {"peers_moved", finding.peers.moved},
                            {"peers_spared", finding.peers.spared},
                            {"confirmation", static_cast<int>(finding.confirmation)},
                            {"extra_runs", finding.extra_runs},
                            {"model", finding.model},
                            {"gpu_index", finding.gpu_index},
                            {"command", finding.command},
                            {"relapses", finding.relapses},
                            {"calm_since", finding.calm_since},
                            {"closed", finding.closed},
                            {"closure", static_cast<int>(finding.closure)},
                            {"began", finding.began},
                            {"ended", finding.ended},
                            {"evidence_until", PlaceToJson(finding.evidence_until)},
                            {"recovering", finding.recovering},
                            {"held_back", finding.held_back},
                            {"cause_undone", finding.cause_undone}});
  if (const auto& gap = finding.gap) {
    json.Set(
        "gap",
        Json::Object({{"expected", gap->expected}, {"level", gap->level}, {"worst", gap->worst}}));
  }
  if (finding.change) json.Set("change", ChangeToJson(*finding.change));
  return json.Dump();
}

Finding DecodeFinding(std::string_view text) {
  const Json json = Json::Parse(text, kPlace);
  Finding finding{.first_bad = PlaceFromJson(json["first_bad"]),
                  .run_spacing = Duration(json["run_spacing"].AsInteger()),
                  .detail = json["detail"].AsText(),
                  .peers = {AsInt(json["peers_compared"]), AsInt(json["peers_moved"]),
                            AsInt(json["peers_spared"])},
                  .confirmation = static_cast<Confirmation>(AsInt(json["confirmation"])),
                  .extra_runs = AsInt(json["extra_runs"]),
                  .model = json["model"].AsText(),
                  .command = json["command"].AsTexts(),
                  .relapses = AsInt(json["relapses"]),
                  .closed = OptionalTime(json["closed"]),
                  .closure = static_cast<Closure>(AsInt(json["closure"])),
                  .ended = OptionalTime(json["ended"]),
                  .evidence_until = PlaceFromJson(json["evidence_until"]),
                  .recovering = json["recovering"].AsBoolean(),
                  .cause_undone = json["cause_undone"].AsBoolean(),
                  .held_back = json["held_back"].AsBoolean()};
  finding.began = OptionalTime(json["began"]).value_or(finding.since());
  if (const Json gap = json["gap"]; Has(gap)) {
    finding.gap = {gap["expected"].AsNumber(), gap["level"].AsNumber(), gap["worst"].AsNumber()};
  }
  if (Has(json["change"])) finding.change = ChangeFromJson(json["change"]);
  if (Has(json["gpu_index"])) finding.gpu_index = AsInt(json["gpu_index"]);
  if (Has(json["calm_since"])) finding.calm_since = json["calm_since"].AsInteger();
  for (const Json& item : json["differences"].Items()) {
    finding.differences.push_back({static_cast<Difference::Source>(AsInt(item["source"])),
                                   item["name"].AsText(), item["before"].AsText(),
                                   item["after"].AsText()});
  }
  return finding;
}

std::string EncodeAction(const Action& action) {
  const SeriesPattern& pattern = action.pattern;
  const SeriesFilter& filter = action.filter;
  return Json::Object(
             {{"kind", static_cast<int>(action.kind)},
              {"time", action.time},
              {"who", action.who},
              {"why", action.why},
              {"incident", action.incident},
              {"pattern", Json::Object({{"host", pattern.host},
                                        {"device", pattern.device},
                                        {"benchmark", pattern.benchmark},
                                        {"metric", pattern.metric},
                                        {"params", pattern.params}})},
              {"expires", action.expires},
              {"undoes", action.undoes},
              {"filter",
               Json::Object({{"words", filter.words}, {"host", filter.host}, {"id", filter.id}})},
              {"run", action.run},
              {"device", action.device},
              {"job", action.job},
              {"affected", action.affected}})
      .Dump();
}

Action DecodeAction(std::string_view text) {
  const Json json = Json::Parse(text, kPlace);
  const Json pattern = json["pattern"];
  const Json filter = json["filter"];
  return {.kind = static_cast<ActionKind>(AsInt(json["kind"])),
          .time = AsTime(json["time"]),
          .who = json["who"].AsText(),
          .why = json["why"].AsText(),
          .incident = json["incident"].AsInteger(),
          .pattern = {pattern["host"].AsText(), pattern["device"].AsText(),
                      pattern["benchmark"].AsText(), pattern["metric"].AsText(),
                      pattern["params"].AsTexts()},
          .expires = OptionalTime(json["expires"]),
          .undoes = json["undoes"].AsInteger(),
          .filter = {filter["words"].AsTexts(), filter["host"].AsText(), filter["id"].AsInteger()},
          .run = json["run"].AsText(),
          .device = json["device"].AsText(),
          .job = json["job"].AsText(),
          .affected = json["affected"].AsInteger()};
}

}  // namespace benchwatch::daemon
