#include "daemon/ingest/decisions.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/model/hardware/device_link.h"
#include "daemon/ingest/dating.h"
#include "daemon/ingest/fabric/findings.h"
#include "daemon/ingest/fleet/maintenance.h"
#include "daemon/ingest/hardware/host_faults.h"
#include "daemon/ingest/hardware/intake.h"
#include "daemon/ingest/housekeeping/housekeeping.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

using Kind = IncidentKind;

constexpr int kAll = std::numeric_limits<int>::max();
constexpr std::size_t kLongestReason = 4096;

Incident OpenIncident(WriteTransaction& transaction, IncidentId id) {
  Incident incident = transaction.store.incidents().Get(id);
  if (incident.resolved) throw InputError({fmt::format("incident #{} is resolved already", id)});
  return incident;
}

Decisions AcceptanceOf(Kind kind) {
  Decisions decisions;
  if (kind == Kind::kRegression) decisions.Add(Decision::kAcceptLevel);
  if (kind == Kind::kRegression || kind == Kind::kSlowerThanPeers)
    decisions.Add(Decision::kAcceptPeers);
  if (kind == Kind::kWrongAnswer || kind == Kind::kFailingJob)
    decisions.Add(Decision::kAcceptOutcomes);
  if (kind == Kind::kCounterChange) decisions.Add(Decision::kAcceptCounters);
  return decisions;
}

std::int64_t Accept(WriteTransaction& transaction, SeriesStateCache& states,
                    const Incident& incident) {
  if (incident.kind == Kind::kFabricFault) return AcceptFabricFault(transaction, states, incident);
  if (IsAboutEvents(incident.kind)) {
    AcceptFaults(transaction, incident);
    return 0;
  }
  if (!IsAboutSeries(incident.kind)) {
    throw InputError({fmt::format("incident #{} is about a machine, and has no level", incident.id),
                      "mend it, mute it, or use `benchwatch retire`"});
  }
  std::int64_t accepted = 0;
  for (const Finding& finding : incident.findings) {
    if (finding.closed) continue;
    ++accepted;
    states.Decide(transaction, finding.series, AcceptanceOf(incident.kind));
  }
  return accepted;
}

std::int64_t SetExcluded(WriteTransaction& transaction, SeriesStateCache& states,
                         const Action& action) {
  if (action.run.empty() ||
      (action.filter.host.empty() && action.filter.id == 0 && action.filter.selector.empty())) {
    throw InputError({"a run must be named with its host or its series", "add --host or --series"});
  }
  const bool excluded = action.kind == ActionKind::kExclude;
  std::int64_t affected = 0;
  for (const Series& series :
       transaction.store.series().List(action.filter, kAll, /*retired_too=*/true)) {
    const ChangedRuns changed =
        transaction.store.runs().SetExcluded(series.id, action.run, excluded);
    if (changed.count == 0) continue;
    states.Rearrange(transaction, series, changed.first);
    ReviseRunEvents(transaction, states, series, changed.first);
    affected += changed.count;
  }
  if (affected > 0) return affected;
  throw InputError({fmt::format("there is no run \"{}\" there that is {}excluded", action.run,
                                excluded ? "not yet " : ""),
                    "`benchwatch history` lists the runs of a series"});
}

std::int64_t Redate(WriteTransaction& transaction, SeriesStateCache& states,
                    const SeriesFilter& filter) {
  std::int64_t affected = 0;
  for (const Series& series : transaction.store.series().List(filter, kAll, /*retired_too=*/true)) {
    affected += RedateFutureRuns(transaction, states, series);
  }
  if (affected > 0) return affected;
  throw InputError({"no run there is dated in the future",
                    "`benchwatch status` says which series have such a run"});
}

bool IsOn(const SeriesKey& key, const std::string& device) {
  return device.empty() || DeviceLink::Parse(key.device).Touches(device);
}

// The whole id of the one card of the host that `name` stands for.
std::string FindCard(const std::vector<Device>& gpus, const std::vector<Series>& series,
                     const std::string& name) {
  std::set<std::string> ids;
  for (const Device& gpu : gpus) ids.insert(gpu.id);
  for (const Series& one : series) {
    for (std::string& end : DeviceLink::Parse(one.key.device).ends) ids.insert(std::move(end));
  }
  if (ids.contains(name)) return name;
  std::vector<std::string> matches;
  std::ranges::copy_if(ids, std::back_inserter(matches),
                       [&name](const std::string& id) { return id.starts_with(name); });
  if (matches.size() == 1) return matches.front();
  throw InputError({fmt::format("\"{}\" names {} of that host's devices", name,
                                matches.empty() ? "none" : "several"),
                    "it has: " + Join({ids.begin(), ids.end()}, ", ")});
}

std::int64_t RetireOnHost(WriteTransaction& transaction, SeriesStateCache& states,
                          const std::string& host, std::string& device) {
  HostTable hosts = transaction.store.hosts();
  const auto all = transaction.store.series().List({.host = host}, kAll, /*retired_too=*/false);
  if (host.empty() || (all.empty() && hosts.List(host).empty())) {
    throw InputError({fmt::format("no host \"{}\" is in service", host),
                      "see which are with `benchwatch status`"});
  }
  if (device.empty()) {
    hosts.Retire(host);
    transaction.store.verdicts().Forget(host);
    transaction.requested_hosts.insert(host);
  } else {
    device = FindCard(hosts.Gpus(host), all, device);
    hosts.ForgetGpu(host, device);
  }
  return RetireDevice(transaction, states, host, device);
}

// The devices in service on `host` that `selection` has.
std::set<std::string> SelectedDevices(Store& store, Selection& selection, const std::string& host) {
  std::set<std::string> devices;
  for (const Device& gpu : store.hosts().Gpus(host)) {
    if (selection.Has(host, gpu.id)) devices.insert(gpu.id);
  }
  std::set<std::string> others{""};
  for (const Series& series : store.series().List({.host = host}, kAll, /*retired_too=*/false)) {
    if (DeviceLink::Parse(series.key.device).has_several_ends()) continue;
    (selection.Has(series) ? devices : others).insert(series.key.device);
  }
  // A device is retired as a whole, so all of its series must be selected.
  for (const std::string& other : others) devices.erase(other);
  return devices;
}

std::int64_t Retire(WriteTransaction& transaction, SeriesStateCache& states, Action& action) {
  const SeriesFilter& filter = action.filter;
  if (filter.selector.empty()) return RetireOnHost(transaction, states, filter.host, action.device);
  Selection selection = transaction.store.Open<SelectionQueries>().Select(filter.selector);
  std::vector<std::pair<std::string, std::string>> targets;  // Each is a host and a device.
  for (const std::string& host : selection.Hosts()) {
    if (!filter.host.empty() && host != filter.host) continue;
    for (const std::string& device : filter.selector.model.empty()
                                         ? std::set{action.device}
                                         : SelectedDevices(transaction.store, selection, host)) {
      targets.emplace_back(host, device);
    }
  }
  if (!action.device.empty() && (targets.size() > 1 || !filter.selector.model.empty())) {
    throw InputError({"--device names a card of one host", "name that host alone"});
  }
  if (targets.empty()) {
    throw InputError({"nothing in service matches " + ToString(filter.selector),
                      "see what is in service with `benchwatch status`"});
  }
  std::int64_t retired = 0;
  for (auto& [host, device] : targets) retired += RetireOnHost(transaction, states, host, device);
  if (!action.device.empty()) action.device = targets.front().second;
  return retired;
}

// A host may have a name such as "n1,n2". A decision on that name is about that host alone.
void PreferWholeName(Store& store, SeriesFilter& filter) {
  std::string& hosts = filter.selector.hosts;
  if (filter.host.empty() && !hosts.empty() && store.Open<SelectionQueries>().IsKnown(hosts)) {
    filter.host = std::exchange(hosts, "");
  }
}

std::int64_t CountMuted(Store& store, const SeriesPattern& pattern) {
  SeriesPattern rest = pattern;
  rest.host.clear();
  return std::ranges::count_if(
      store.series().List({.selector = pattern.selector()}, kAll, /*retired_too=*/false),
      [&rest](const Series& series) { return MatchesKey(rest, series.key); });
}

std::int64_t RecordHostRequests(WriteTransaction& transaction, const Action& action) {
  if (action.kind == ActionKind::kPause && action.expires <= transaction.now) {
    throw InputError({"a pause must end, and in the future"});
  }
  HostTable hosts = transaction.store.hosts();
  const Selector selector = action.pattern.selector();
  Selection selection = transaction.store.Open<SelectionQueries>().Select(selector);
  for (const Host& host : hosts.List("")) {
    const std::string& name = host.identity.host;
    const bool has_job = std::ranges::any_of(host.report.jobs, [&action](const JobState& job) {
      return MatchesGlob(action.job, job.name);
    });
    if (!selection.HasHost(name) || (!action.job.empty() && !has_job)) continue;
    HostRequests requests = hosts.RequestsFor(name);
    if (action.kind == ActionKind::kTrigger) {
      requests.triggered = transaction.now;
      requests.triggered_jobs = action.job;
    } else {
      requests.paused_until = action.kind == ActionKind::kPause ? *action.expires : TimePoint();
      requests.pause_reason =
          fmt::format("paused by {}{}{}", action.who, action.why.empty() ? "" : ": ", action.why);
    }
    hosts.SaveRequests(name, requests);
    transaction.requested_hosts.insert(name);
  }
  if (!transaction.requested_hosts.empty()) return std::ssize(transaction.requested_hosts);
  const bool by_name_alone = selector.labels.empty() && selector.model.empty();
  throw InputError(
      {fmt::format("no host matches \"{}\"{}", by_name_alone ? selector.hosts : ToString(selector),
                   action.job.empty() ? "" : " and has such a job"),
       "`benchwatch status --json` lists the hosts and their jobs"});
}

}  // namespace

void RecordCarriedDecisions(WriteTransaction& transaction, const Series& series, const Point& run) {
  for (const Kind kind : {Kind::kRegression, Kind::kWrongAnswer, Kind::kFailingJob,
                          Kind::kSlowerThanPeers, Kind::kCounterChange}) {
    if ((AcceptanceOf(kind).bits & run.decisions.bits) == 0) continue;
    for (const IncidentFinding& entry : transaction.incident_store.FindingsOf(series, kind)) {
      const Finding& finding = entry.finding;
      if (finding.closed || finding.held_back || run.place.time < finding.began) continue;
      transaction.store.actions().Add({.kind = ActionKind::kAccept,
                                       .time = transaction.now,
                                       .who = std::string(kDaemonsName),
                                       .why = "a result line carried this in its \"decisions\"",
                                       .incident = entry.incident,
                                       .affected = 1});
    }
  }
}

std::int64_t RetireDevice(WriteTransaction& transaction, SeriesStateCache& states,
                          const std::string& host, const std::string& device) {
  for (const IncidentFinding& entry :
       transaction.store.incidents().OpenOnHost(host, /*with_series=*/false)) {
    const Series& subject = entry.finding.series;
    if (!IsOn(subject.key, device)) continue;
    transaction.tracker.Clear(entry.kind, subject, {.time = transaction.now}, Closure::kRetired);
  }
  transaction.store.devices().ForgetConditions(host, device, transaction.now);
  Decisions retirement;
  retirement.Add(Decision::kRetire);
  std::int64_t retired = 0;
  for (const Series& series :
       transaction.store.series().List({.host = host}, kAll, /*retired_too=*/false)) {
    if (!IsOn(series.key, device)) continue;
    ++retired;
    states.Decide(transaction, series, retirement);
  }
  return retired;
}

Action ApplyAction(WriteTransaction& transaction, SeriesStateCache& states, Action action) {
  if (action.who.empty() || action.who.size() > kLongestName ||
      action.why.size() > kLongestReason) {
    throw InputError(
        {fmt::format("an action needs a name of at most {} bytes, and its reason can "
                     "have at most {}",
                     kLongestName, kLongestReason)});
  }
  action.time = transaction.now;
  action.affected = 0;
  if (action.preview && !EditsSeries(action.kind)) {
    throw InputError({"that action cannot be previewed"});
  }
  PreferWholeName(transaction.store, action.filter);
  if (action.kind != ActionKind::kAcknowledge && action.kind != ActionKind::kAccept)
    action.incident = 0;
  switch (action.kind) {
    case ActionKind::kAcknowledge:
      OpenIncident(transaction, action.incident);
      break;
    case ActionKind::kAccept:
      action.affected = Accept(transaction, states, OpenIncident(transaction, action.incident));
      break;
    case ActionKind::kMute:
      if (action.expires <= transaction.now)
        throw InputError({"a mute must end, and in the future"});
      action.affected = CountMuted(transaction.store, action.pattern);
      break;
    case ActionKind::kUnmute:
      if (!transaction.store.actions().EndMute(action.undoes, transaction.now)) {
        throw InputError({fmt::format("no mute {} is in force", action.undoes),
                          "`benchwatch status` lists those that are"});
      }
      transaction.incident_store.AnnounceAll();
      break;
    case ActionKind::kExclude:
    case ActionKind::kInclude:
      action.affected = SetExcluded(transaction, states, action);
      break;
    case ActionKind::kRetire:
      action.affected = Retire(transaction, states, action);
      break;
    case ActionKind::kRedate:
      action.affected = Redate(transaction, states, action.filter);
      break;
    case ActionKind::kMaintenance:
      return PlanMaintenance(transaction, std::move(action));
    case ActionKind::kEndMaintenance:
      return EndMaintenance(transaction, std::move(action));
    case ActionKind::kPause:
    case ActionKind::kResume:
    case ActionKind::kTrigger:
      action.affected = RecordHostRequests(transaction, action);
      break;
    case ActionKind::kRename:
      RenameBenchmark(transaction, states, action);
      break;
    case ActionKind::kRetireSeries:
      RetireSeries(transaction, states, action);
      break;
    case ActionKind::kDeleteSeries:
      DeleteSeries(transaction, states, action);
      break;
    case ActionKind::kUndoImport:
      UndoImport(transaction, states, action);
      break;
    default:
      throw InputError({"this daemon does not know that action", "upgrade it"});
  }
  if (!action.preview) action.id = transaction.store.actions().Add(action);
  return action;
}

}  // namespace benchwatch::daemon
