#include "daemon/questions/device_records.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <tuple>

#include "core/base/lookup.h"
#include "core/model/hardware/device_link.h"
#include "daemon/incidents/series_state_cache.h"
#include "daemon/questions/device_search.h"
#include "daemon/questions/fleet_ranking.h"
#include "daemon/questions/provisional_level.h"

namespace benchwatch::daemon {
namespace {

constexpr int kMostDeviceEvents = 5000;
constexpr int kMostPlottedRuns = 400;
constexpr std::size_t kMostPlottedPeers = 6;
constexpr std::size_t kMostRunsOfPlottedPeer = 80;

void CompareWithPeers(DeviceSeries& one) {
  const std::optional<PeerLevel> middle = MiddlePeer(one.series.id, one.peers);
  if (!middle || !one.level) return;
  one.peer_median = middle->baseline;
  one.percent_worse = PercentWorse(*one.level, middle->baseline, one.series.better);
}

// A retired card is no member of its group any more, but its runs still say which group that was.
std::optional<DeviceSeries> ReadDeviceSeries(const QuestionContext& context, const Series& series) {
  Store& store = context.store;
  const SeriesState state = ReadSeriesState(store, series, context.settings.rules);
  if (!state.latest()) return std::nullopt;
  DeviceSeries one{.series = series,
                   .last_run = state.latest()->time,
                   .outcome = state.outcome(),
                   .retired = state.retired(),
                   .has_baseline = state.settled().has_value()};
  std::vector<PlacedRun> latest = store.runs().UpTo(series, kLatestPlace, 1);
  if (latest.empty()) return one;
  one.latest = std::move(latest.back());
  const Standing standing = state.levels().standing();
  one.level = state.settled() && !standing.regressed ? state.settled()->best : standing.level;
  std::string group = store.peers().GroupOf(series.id);
  if (group.empty()) group = PeerGroupOf(series, one.latest->measurement);
  one.peers = store.peers().Peers(group);
  std::erase_if(one.peers, [&series](const PeerLevel& peer) {
    return peer.series == series.id || peer.baseline <= 0;
  });
  CompareWithPeers(one);
  return one;
}

// By group, the levels of the series that are in no stored group, in the order of their sample.
std::map<std::string, std::vector<ProvisionalLevel>> ReadProvisionalGroups(
    const QuestionContext& context) {
  std::vector<SeriesId> ids;
  context.store.Open<RankQueries>().ForEachLevel(
      [&ids](std::string_view /*host*/, std::string_view /*device*/, const SeriesLevel& series) {
        if (series.group == 0) ids.push_back(series.level.series);
      });
  std::map<std::string, std::vector<ProvisionalLevel>> groups;
  if (std::ssize(ids) > kMostProvisionalLevels) return groups;
  for (const SeriesId id : ids) {
    if (const auto found = ReadProvisionalLevel(context, id))
      groups[found->group].push_back(*found);
  }
  for (auto& [group, levels] : groups) std::ranges::sort(levels, {}, &ProvisionalLevel::order);
  return groups;
}

// A card that has too few peers with a baseline is compared with provisional levels, as in `rank`.
void AddProvisionalPeers(const QuestionContext& context, std::vector<DeviceSeries>& all) {
  const auto is_compared = [](const DeviceSeries& one) { return one.peer_median.has_value(); };
  if (all.empty() || std::ranges::any_of(all, is_compared)) return;
  auto groups = ReadProvisionalGroups(context);
  for (DeviceSeries& one : all) {
    const std::optional<ProvisionalLevel> own = ReadProvisionalLevel(context, one.series.id);
    if (!own) continue;
    std::vector<ProvisionalLevel>& sample = groups[own->group];
    if (std::ssize(sample) > kMostPeers) sample.resize(kMostPeers);
    for (const ProvisionalLevel& member : sample) {
      if (member.level.series == one.series.id) {
        one.level = member.level.best;
      } else {
        one.peers.push_back(member.level);
        one.provisional = true;
      }
    }
    CompareWithPeers(one);
  }
}

void AddSeriesOn(const QuestionContext& context, const std::string& host, DeviceRecords& records) {
  for (const Series& series : context.store.series().List(
           {.host = host}, std::numeric_limits<int>::max(), /*retired_too=*/true)) {
    if (!series.key.branch.empty() || !DeviceLink::Parse(series.key.device).Touches(records.id))
      continue;
    if (auto one = ReadDeviceSeries(context, series)) records.series.push_back(std::move(*one));
  }
}

void AddIncidentsOn(Store& store, const std::string& host, const Period& period,
                    DeviceRecords& records) {
  for (const auto& [id, device, series] : store.Open<ReportQueries>().FindingsOn(host)) {
    if (!DeviceLink::Parse(device).Touches(records.id)) continue;
    Finding finding = store.incidents().GetFinding(id, host, device, series);
    if (!finding.series.key.branch.empty() || (period.until && finding.since() >= *period.until) ||
        (period.since && finding.closed && *finding.closed < *period.since)) {
      continue;
    }
    if (records.incidents.empty() || records.incidents.back().id != id) {
      records.incidents.push_back(store.incidents().Head(id));
    }
    records.incidents.back().findings.push_back(std::move(finding));
  }
}

void AddHardwareOn(Store& store, const std::string& host, const Period& period,
                   DeviceRecords& records) {
  const auto is_wanted = [&](const HardwareEvent& event) {
    return period.Contains(event.time) && (event.device == records.id || event.device.empty());
  };
  std::ranges::move(store.events().Latest(host, kMostDeviceEvents, TimePoint::max(), is_wanted),
                    std::back_inserter(records.events));
  for (const HostVerdict& verdict : store.verdicts().Latest(host, VerdictTable::kMostOfHost)) {
    const auto own = std::ranges::find(verdict.devices, records.id, &DeviceVerdict::device);
    if (own == verdict.devices.end() ||
        (records.verdict && records.verdict->first >= verdict.began))
      continue;
    records.verdict = {verdict.began, *own};
  }
}

// Later hosts overwrite what earlier ones said.
void AddIdentityOn(Store& store, const std::string& host, DeviceRecords& records) {
  Device& own = records.device;
  const auto take = [&own](const Device& seen) {
    for (const auto field : {&Device::model, &Device::pci_address, &Device::serial}) {
      if (!(seen.*field).empty()) own.*field = seen.*field;
    }
    own.memory_bytes = std::max(own.memory_bytes, seen.memory_bytes);
  };
  for (const StoredDevice& read : store.devices().OnHost(host)) {
    if (read.name != records.id) continue;
    take({.pci_address = read.pci_address, .serial = read.serial});
    if (!read.state.latest.values.empty()) records.reading = read.state.latest;
  }
  std::vector<Device> reported = store.hosts().Gpus(host);
  for (const Host& agent : store.hosts().List(host)) {
    reported.insert(reported.end(), agent.report.devices.begin(), agent.report.devices.end());
  }
  for (const Device& device : reported) {
    if (device.id != records.id) continue;
    take(device);
    records.in_service = true;
  }
}

// Takes what the card's own runs recorded, the latest first.
void AddRecordedIdentity(DeviceRecords& records) {
  std::vector<const DeviceSeries*> measured;
  for (const DeviceSeries& one : records.series) {
    records.in_service = records.in_service || !one.retired;
    if (one.latest && CardOf(one.series.key.device) == records.id &&
        one.series.key.host == records.hosts.back()) {
      measured.push_back(&one);
    }
  }
  std::ranges::stable_sort(measured, std::greater(), [](const DeviceSeries* one) {
    return std::pair(one->series.key.device.find('>') == std::string::npos,
                     one->latest->place.time);
  });
  for (const DeviceSeries* one : measured) {
    const TextMap& recorded = one->latest->measurement.environment;
    records.environment.insert(recorded.begin(), recorded.end());
  }
  records.device.model =
      ModelOf({.key = {.device = records.id}, .environment = records.environment});
  records.device.pci_address = TextOr(records.environment, "pci_address");
  records.device.serial = TextOr(records.environment, "serial");
}

}  // namespace

DeviceRecords ReadDeviceRecords(const QuestionContext& context, const ReportRequest& request) {
  Store& store = context.store;
  const FoundDevice found = FindDevice(store, request.device, request.selector);
  DeviceRecords records{found.id, found.hosts};
  for (const std::string& host : found.hosts) {
    AddSeriesOn(context, host, records);
    AddIncidentsOn(store, host, request.period, records);
    AddHardwareOn(store, host, request.period, records);
  }
  AddProvisionalPeers(context, records.series);
  std::map<std::string, TimePoint> last_seen;
  for (const DeviceSeries& one : records.series) {
    last_seen[one.series.key.host] = std::max(last_seen[one.series.key.host], one.last_run);
  }
  for (const std::string& host : found.hosts) {
    if (std::ranges::count(store.hosts().Gpus(host), found.id, &Device::id) > 0)
      last_seen[host] = TimePoint::max();
  }
  std::ranges::stable_sort(records.hosts, {},
                           [&last_seen](const std::string& host) { return last_seen[host]; });
  AddRecordedIdentity(records);
  for (const std::string& host : records.hosts) AddIdentityOn(store, host, records);

  for (Incident& incident : records.incidents) {
    // The incident may go on elsewhere after this card's part has ended.
    incident.resolved = std::ranges::max(incident.findings, {}, [](const Finding& finding) {
                          return finding.closed.value_or(TimePoint::max());
                        }).closed;
    for (const Finding& finding : incident.findings) {
      for (DeviceSeries& one : records.series)
        one.has_finding = one.has_finding || one.series.id == finding.series.id;
    }
  }
  std::ranges::sort(records.incidents, std::greater(), &Incident::id);
  std::ranges::stable_sort(records.events, {}, &HardwareEvent::time);
  std::ranges::stable_sort(records.series, std::greater(), [](const DeviceSeries& one) {
    return std::pair(one.has_finding, one.percent_worse.value_or(-HUGE_VAL));
  });
  return records;
}

Document::PeerPlot ReadPeerPlot(Store& store, const DeviceSeries& series, const Period& period) {
  const auto runs_between = [&store](SeriesId id, TimePoint first, TimePoint last) {
    std::vector<RunSummary> runs =
        store.runs().Latest(id, kMostPlottedRuns, last, /*excluded_too=*/false);
    std::erase_if(runs, [first](const RunSummary& run) { return run.place.time < first; });
    return runs;
  };
  const SeriesId id = series.series.id;
  Document::PeerPlot plot{{.series = series.series}, series.peer_median};
  std::vector<RunSummary>& runs = plot.history.runs;
  runs = runs_between(id, period.since.value_or(TimePoint::min()),
                      period.until.value_or(TimePoint::max()) - Duration(1));
  if (runs.empty()) return plot;
  const TimePoint first = runs.front().place.time;
  const TimePoint last = runs.back().place.time;
  plot.history.changes = store.changes().Between(id, first, last);
  for (std::size_t peer = 0; peer < std::min(series.peers.size(), kMostPlottedPeers); ++peer) {
    const std::vector<RunSummary> theirs = runs_between(series.peers[peer].series, first, last);
    const std::size_t step = theirs.size() / kMostRunsOfPlottedPeer + 1;
    for (std::size_t i = 0; i < theirs.size(); i += step) plot.peer_runs.push_back(theirs[i]);
  }
  return plot;
}

}  // namespace benchwatch::daemon
