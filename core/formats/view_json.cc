#include "core/formats/view_json.h"

#include "core/base/text.h"
#include "core/formats/stored_json.h"
#include "core/model/wording.h"

namespace benchwatch {
namespace {

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json Merged(Json object, const Json& more) {
  for (const auto& [key, value] : more.Members()) object.Set(key, value);
  return object;
}

Json SeriesFields(const Series& series) {
  const SeriesKey& key = series.key;
  return Json::Object({{"series_id", series.id},
                       {"benchmark", key.benchmark},
                       {"params", key.params},
                       {"metric", key.metric},
                       {"host", key.host},
                       {"device", key.device},
                       {"branch", TextOrNull(key.branch)},
                       {"unit", series.unit},
                       {"better", ToString(series.better)}});
}

Json ChangeToJson(const Change& change) {
  return Json::Object({{"kind", change.regression ? "regression" : "improvement"},
                       {"index", change.index},
                       {"detected_at", change.detected_at},
                       {"time", change.first_after.time},
                       {"previous_time", change.last_before.time},
                       {"detected_time", change.detected_time},
                       {"before", change.before},
                       {"after", change.after},
                       {"change_percent", PercentChange(change.before, change.after)},
                       {"change_percent_low", PercentChange(change.before, change.after_low)},
                       {"change_percent_high", PercentChange(change.before, change.after_high)},
                       {"p_value", change.p_value}});
}

Json FindingToJson(const Finding& finding) {
  const auto& change = finding.change;
  return Merged(
      SeriesFields(finding.series),
      Json::Object({{"since", finding.since},
                    {"recovered", finding.recovered},
                    {"baseline", change ? Json(finding.baseline) : Json()},
                    {"level", change ? Json(change->after) : Json()},
                    {"change_percent",
                     change ? Json(PercentChange(finding.baseline, change->after)) : Json()},
                    {"change", change ? ChangeToJson(*change) : Json()},
                    {"detail", TextOrNull(finding.detail)},
                    {"last_good_commit", TextOrNull(finding.last_good_commit)},
                    {"first_bad_commit", TextOrNull(finding.first_bad_commit)}}));
}

Json RunToJson(const RunSummary& run) {
  const auto figure = [&run](double value) { return run.sample_count > 0 ? Json(value) : Json(); };
  return Json::Object({{"id", run.id},
                       {"time", run.place.time},
                       {"outcome", ToString(run.outcome)},
                       {"detail", TextOrNull(run.detail)},
                       {"run", TextOrNull(run.run)},
                       {"commit", TextOrNull(run.commit)},
                       {"sample_count", run.sample_count},
                       {"median", figure(run.samples.median)},
                       {"lower_quartile", figure(run.samples.lower)},
                       {"upper_quartile", figure(run.samples.upper)}});
}

Json StandingFields(const SeriesHistory& history) {
  const Standing& standing = history.standing;
  return Merged(SeriesFields(history.series),
                Json::Object({{"ok_runs", standing.runs},
                              {"runs_needed", standing.runs_needed},
                              {"baseline", standing.baseline},
                              {"level", standing.level},
                              {"visible_percent", standing.visible_percent},
                              {"regressed", standing.regressed}}));
}

Json LatestToJson(const SeriesHistory& history) {
  Json json = StandingFields(history);
  json.Set("last_run", history.runs.empty() ? Json() : RunToJson(history.runs.back()));
  return json;
}

Json HistoryToJson(const SeriesHistory& history) {
  Json json = StandingFields(history);
  json.Set("runs", Json::Array(history.runs, RunToJson));
  json.Set("changes", Json::Array(history.changes, ChangeToJson));
  return json;
}

Json HostToJson(const Host& host) {
  return Merged(Json::Object({{"name", host.identity.host},
                              {"online", host.online},
                              {"last_heard", host.last_heard},
                              {"version", host.identity.version}}),
                ToJson(host.report));
}

Json ChannelToJson(const ChannelState& channel) {
  return Json::Object(
      {{"name", channel.name}, {"waiting", channel.waiting}, {"error", TextOrNull(channel.error)}});
}

}  // namespace

Json ToJson(const Incident& incident) {
  return Json::Object({{"id", incident.id},
                       {"title", Title(incident)},
                       {"state", incident.resolved ? "resolved" : "open"},
                       {"kind", ToString(incident.kind)},
                       {"severity", ToString(incident.severity)},
                       {"host", incident.host},
                       {"branch", TextOrNull(incident.branch)},
                       {"detail", TextOrNull(incident.detail)},
                       {"since", incident.since},
                       {"opened", incident.opened},
                       {"resolved", incident.resolved},
                       {"findings", Json::Array(incident.findings, FindingToJson)}});
}

Json ToJson(const Notice& notice) {
  return Json::Object({{"id", notice.id},
                       {"event", ToString(notice.event)},
                       {"summary", Join(NoticeLines(notice), "\n")},
                       {"incident", ToJson(notice.incident)}});
}

Json ToJson(const Status& status) {
  return Json::Object(
      {{"version", status.version},
       {"time", status.time},
       {"measurements", status.measurements},
       {"hosts", Json::Array(status.hosts, HostToJson)},
       {"open_incidents", Json::Array(status.open_incidents,
                                      [](const Incident& incident) { return ToJson(incident); })},
       {"series_count", status.latest.matching},
       {"series", Json::Array(status.latest.series, LatestToJson)},
       {"channels", Json::Array(status.channels, ChannelToJson)}});
}

Json ToJson(const Histories& histories) {
  return Json::Object({{"series_count", histories.matching},
                       {"series", Json::Array(histories.series, HistoryToJson)}});
}

}  // namespace benchwatch
