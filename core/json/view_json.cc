#include "core/json/view_json.h"

#include <array>

#include "core/base/text.h"
#include "core/json/bisection_json.h"
#include "core/json/commit_json.h"
#include "core/model/diagnosis.h"
#include "core/model/wording/event_wording.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/notice_wording.h"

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

Json NameToJson(const RunName& name) {
  return Json::Object({{"id", name.id},
                       {"run", TextOrNull(name.run)},
                       {"commit", TextOrNull(name.commit)},
                       {"commit_facts", ToJson(name.commit_facts)}});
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
                       {"p_value", change.p_value},
                       {"gradual", change.gradual},
                       {"last_run_before", NameToJson(change.last_run_before)},
                       {"first_run_after", NameToJson(change.first_run_after)},
                       {"commit_range", ToJson(CommitRangeOf(change))}});
}

Json CounterChangeToJson(const CounterChange& change) {
  return Json::Object({{"time", change.place.time},
                       {"name", change.name},
                       {"before", change.before},
                       {"after", change.after}});
}

Json DifferenceToJson(const Difference& difference) {
  return Json::Object({{"source", ToString(difference.source)},
                       {"name", difference.name},
                       {"before", TextOrNull(difference.before)},
                       {"after", difference.after}});
}

Json FaultToJson(const Fault& fault) {
  return Json::Object({{"what", fault.what},
                       {"source", fault.source},
                       {"code", fault.code},
                       {"remedy", ToString(fault.remedy)},
                       {"pci_address", TextOrNull(fault.pci_address)},
                       {"serial", TextOrNull(fault.serial)},
                       {"last_seen", fault.last_seen},
                       {"reset", fault.reset},
                       {"check", TextOrNull(fault.check)}});
}

Json EventToJson(const HardwareEvent& event) {
  return Json::Object({{"time", event.time},
                       {"host", event.host},
                       {"device", TextOrNull(event.device)},
                       {"pci_address", TextOrNull(event.pci_address)},
                       {"name", EventName(event)},
                       {"source", event.source},
                       {"code", event.code},
                       {"qualifier", TextOrNull(event.qualifier)},
                       {"count", event.count},
                       {"meaning", event.meaning},
                       {"text", TextOrNull(event.text)},
                       {"boot_id", TextOrNull(event.boot_id)},
                       {"incident", event.incident == 0 ? Json() : Json(event.incident)}});
}

Json ReadingsToJson(const DeviceHistory& device) {
  const auto timed = [](const TimedValues& reading) {
    return Json::Object({{"time", reading.time}, {"values", reading.values}});
  };
  return Json::Object({{"host", device.host},
                       {"device", device.device},
                       {"pci_address", TextOrNull(device.pci_address)},
                       {"serial", TextOrNull(device.serial)},
                       {"latest", device.latest ? timed(*device.latest) : Json()},
                       {"summaries", Json::Array(device.summaries, timed)}});
}

Json UnmeasuredToJson(const Finding* finding) {
  return Json::Object({{"host", finding->series.key.host},
                       {"device", finding->series.key.device},
                       {"since", finding->since()}});
}

Json FabricFaultToJson(const FabricFault& fault) {
  constexpr std::array<std::string_view, 4> kScopes{"nic", "pair", "group", "shared"};
  return Json::Object({{"scope", NameOf(fault.scope, kScopes)},
                       {"place", TextOrNull(fault.place)},
                       {"what", fault.what}});
}

Json FindingToJson(const Finding& finding) {
  const auto& gap = finding.gap;
  const SeriesKey& key = finding.series.key;
  return Merged(
      finding.series.id != 0
          ? SeriesFields(finding.series)
          : Json::Object({{"series_id", Json()}, {"host", key.host}, {"device", key.device}}),
      Json::Object(
          {{"since", finding.since()},
           {"ended", finding.ended},
           {"closed", finding.closed},
           {"closure", finding.closed ? Json(ToString(finding.closure)) : Json()},
           {"expected", gap ? Json(gap->expected) : Json()},
           {"level", gap ? Json(gap->level) : Json()},
           {"worst_level", gap ? Json(gap->worst) : Json()},
           {"change_percent", gap ? Json(PercentChange(gap->expected, gap->level)) : Json()},
           {"change", finding.change ? ChangeToJson(*finding.change) : Json()},
           {"commit_range", ToJson(CommitRangeOf(finding))},
           {"not_the_code", TextOrNull(finding.not_the_code)},
           {"detail", TextOrNull(finding.detail)},
           {"differences", Json::Array(finding.differences, DifferenceToJson)},
           {"peers_compared", finding.peers.compared},
           {"peers_moved", finding.peers.moved},
           {"confirmation", ToString(finding.confirmation)},
           {"extra_runs", finding.extra_runs},
           {"relapses", finding.relapses},
           {"held_back", finding.held_back},
           {"model", TextOrNull(finding.model)},
           {"gpu_index", finding.gpu_index},
           {"fault", finding.fault ? FaultToJson(*finding.fault) : Json()},
           {"fabric", finding.fabric ? FabricFaultToJson(*finding.fabric) : Json()},
           {"command", finding.command}}));
}

Json ActionsToJson(const std::vector<Action>& actions) {
  return Json::Array(actions, [](const Action& action) { return ToJson(action); });
}

template <typename What>
Json FoundToJson(const Detection::Found<What>& found, const Json& change) {
  Json json = Merged(SeriesFields(found.series), change);
  for (const auto& [name, value] : change.Members()) {
    if (!found.has_times && name.ends_with("time")) json.Set(name, Json());
  }
  return json;
}

Json RunToJson(const RunSummary& run) {
  const auto figure = [&run](double value) { return run.sample_count > 0 ? Json(value) : Json(); };
  return Json::Object({{"id", run.id},
                       {"time", run.measured.value_or(run.place.time)},
                       {"place_time", run.place.time},
                       {"outcome", ToString(run.outcome)},
                       {"detail", TextOrNull(run.detail)},
                       {"run", TextOrNull(run.run)},
                       {"commit", TextOrNull(run.commit)},
                       {"commit_facts", ToJson(run.commit_facts)},
                       {"backfill", IsBackfill(run.placement)},
                       {"set_aside", run.placement == Placement::kSetAside},
                       {"confirmation", run.confirmation},
                       {"excluded", run.excluded},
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
                              {"noise_percent", standing.noise_percent},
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
  json.Set("counter_changes", Json::Array(history.counter_changes, CounterChangeToJson));
  return json;
}

Json DeviceToJson(const Device& device) {
  const auto number = [](int integer) { return Json(integer); };
  return Json::Object({{"id", device.id},
                       {"backend", device.backend},
                       {"index", device.index},
                       {"model", device.model},
                       {"pci_address", device.pci_address},
                       {"serial", TextOrNull(device.serial)},
                       {"memory_bytes", device.memory_bytes},
                       {"problem", device.problem},
                       {"compute_units", device.compute_units},
                       {"numa_nodes", Json::Array(device.numa_nodes, number)},
                       {"peers", Json::Array(device.peers, number)},
                       {"memory_kinds", device.memory_kinds}});
}

Json JobToJson(const JobState& job) {
  return Json::Object({{"name", job.name},
                       {"device", job.device},
                       {"last_run", job.last_run},
                       {"next_run", job.next_run},
                       {"deferred", TextOrNull(job.deferred)}});
}

Json HostToJson(const Host& host) {
  const AgentReport& report = host.report;
  return Json::Object(
      {{"name", host.identity.host},
       {"online", host.online},
       {"last_heard", host.last_heard},
       {"version", host.identity.version},
       {"warnings", WarningsAbout(host)},
       {"agent_time", report.time},
       {"devices", Json::Array(report.devices, DeviceToJson)},
       {"jobs", Json::Array(report.jobs, JobToJson)},
       {"followed",
        Json::Array(report.followed, [](const FollowedBranch& one) { return ToJson(one); })},
       {"waiting_results", report.waiting_results},
       {"dropped_results", report.dropped_results},
       {"ignored_gpus", report.ignored_gpus},
       {"labels", report.labels},
       {"outbox_problem", TextOrNull(report.outbox_problem)}});
}

Json DeviationToJson(const Deviation& deviation) {
  return Json::Object(
      {{"topic", deviation.topic}, {"what", deviation.what}, {"hosts", deviation.hosts}});
}

Json ChannelToJson(const ChannelState& channel) {
  return Json::Object(
      {{"name", channel.name}, {"waiting", channel.waiting}, {"error", TextOrNull(channel.error)}});
}

}  // namespace

Json ToJson(const Incident& incident) {
  const std::vector<std::string> hosts = HostsOf(incident);
  Cause cause = IsAboutSeries(incident.kind) ? Diagnose(incident).cause : Cause::kMachine;
  const std::optional<FabricFault>& fabric = WorstFirst(incident).front()->fabric;
  if (fabric && fabric->scope != FaultScope::kNic) cause = Cause::kUnknown;
  return Json::Object(
      {{"id", incident.id},
       {"title", Title(incident)},
       {"state", incident.resolved ? "resolved" : "open"},
       {"kind", ToString(incident.kind)},
       {"severity", ToString(incident.severity)},
       {"host", hosts.size() == 1 ? Json(hosts.front()) : Json()},
       {"hosts", hosts},
       {"likely_cause", ToString(cause)},
       {"evidence", TextOf({.incident = incident}).evidence},
       {"reproduce", TextOrNull(ReproduceCommand(incident))},
       {"since", Since(incident)},
       {"opened", incident.opened},
       {"announced", incident.announced},
       {"acknowledged", FindAcknowledgement(incident) != nullptr},
       {"resolved", incident.resolved},
       {"findings", Json::Array(WorstFirst(incident),
                                [](const Finding* finding) { return FindingToJson(*finding); })},
       {"bisections",
        Json::Array(incident.bisections, [](const Bisection& one) { return ToJson(one); })},
       {"events", Json::Array(incident.events, EventToJson)},
       {"actions", ActionsToJson(incident.actions)}});
}

Json ToJson(const Action& action) {
  return Json::Object({{"id", action.id},
                       {"kind", ToString(action.kind)},
                       {"time", action.time},
                       {"who", action.who},
                       {"why", TextOrNull(action.why)},
                       {"summary", Describe(action)},
                       {"incident", action.incident == 0 ? Json() : Json(action.incident)},
                       {"starts", action.starts},
                       {"expires", action.expires},
                       {"affected", action.affected},
                       {"series_count", action.series_count},
                       {"series_names", action.series_names},
                       {"preview", action.preview}});
}

Json ToJson(const Token& token) {
  return Json::Object({{"id", token.id},
                       {"name", token.name},
                       {"role", ToString(token.role)},
                       {"created", token.created},
                       {"expires", token.expires},
                       {"revoked", token.revoked},
                       {"rotation_asked", token.rotation_asked},
                       {"replaces", token.replaces == 0 ? Json() : Json(token.replaces)}});
}

Json ToJson(const Detection& detection) {
  const auto change_to_json = [](const Detection::Found<Change>& found) {
    Json json = FoundToJson(found, ChangeToJson(found.change));
    json.Set("withdrawn", found.withdrawn);
    return json;
  };
  const auto counter_to_json = [](const Detection::Found<CounterChange>& found) {
    return FoundToJson(found, CounterChangeToJson(found.change));
  };
  const auto incident_to_json = [](const Detection::Announced& announced) {
    Json json = ToJson(announced.incident);
    json.Set("changes", Json::Array(announced.changes, [](std::size_t position) {
               return Json(static_cast<std::int64_t>(position));
             }));
    return json;
  };
  return Json::Object({{"changes", Json::Array(detection.changes, change_to_json)},
                       {"counter_changes", Json::Array(detection.counter_changes, counter_to_json)},
                       {"incidents", Json::Array(detection.incidents, incident_to_json)},
                       {"series", Json::Array(detection.series, StandingFields)}});
}

Json ToJson(const Notice& notice) {
  return Json::Object(
      {{"id", notice.id},
       {"event", ToString(notice.event)},
       {"summary", Join(NoticeLines(notice), "\n")},
       {"link", TextOrNull(notice.link)},
       {"incident", notice.event == IncidentEvent::kTest ? Json() : ToJson(notice.incident)}});
}

Json ToJson(const Status& status) {
  return Json::Object(
      {{"version", status.version},
       {"time", status.time},
       {"main_branch", status.main_branch},
       {"measurements", status.measurements},
       {"store_problem", TextOrNull(status.store_problem)},
       {"host_count", status.host_count},
       {"hosts", Json::Array(status.hosts, HostToJson)},
       {"open_incidents", Json::Array(status.open_incidents,
                                      [](const Incident& incident) { return ToJson(incident); })},
       {"unmeasured", Json::Array(UnmeasuredDevices(status), UnmeasuredToJson)},
       {"series_count", status.latest.matching},
       {"series", Json::Array(status.latest.series, LatestToJson)},
       {"channels", Json::Array(status.channels, ChannelToJson)},
       {"mutes", ActionsToJson(status.mutes)},
       {"maintenance", ActionsToJson(status.maintenance)},
       {"deviations", Json::Array(status.deviations, DeviationToJson)}});
}

Json ToJson(const Histories& histories) {
  return Json::Object({{"series_count", histories.matching},
                       {"series", Json::Array(histories.series, HistoryToJson)},
                       {"events", Json::Array(histories.events, EventToJson)},
                       {"devices", Json::Array(histories.devices, ReadingsToJson)}});
}

}  // namespace benchwatch
