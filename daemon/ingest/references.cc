#include "daemon/ingest/references.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <set>

#include "core/analysis/incidents/series_store.h"
#include "core/model/hardware/device_link.h"
#include "core/qualify/card.h"
#include "core/qualify/judge.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

constexpr int kRunsOfPeer = 5;
// With fewer peers that have a baseline, series that have none yet are searched too.
constexpr std::size_t kEnoughPeers = 16;
constexpr int kMostSearched = 1000;

// Adds the latest runs of devices like that of `result`.
void AddPeersOf(Store& store, const Measurement& result, std::vector<Measurement>& peers) {
  Series own{.key = result.key, .unit = result.unit};
  own.key.branch.clear();
  std::vector<Series> candidates;
  for (const PeerLevel& level : store.peers().Peers(PeerGroupOf(own, result))) {
    candidates.push_back(store.series().Get(level.series));
  }
  if (candidates.size() < kEnoughPeers) {
    std::ranges::move(store.series().OfSameJob(own.key, kMostSearched),
                      std::back_inserter(candidates));
  }
  const std::string likeness = LikenessOf(result);
  std::set<SeriesId> taken;
  for (const Series& series : candidates) {
    if (std::ssize(taken) == kMostPeers) break;
    const std::vector<PlacedRun> latest = store.runs().UpTo(series, kLatestPlace, 1);
    if (latest.empty() || LikenessOf(latest.back().measurement) != likeness ||
        !taken.insert(series.id).second) {
      continue;
    }
    for (PlacedRun& run : store.runs().UpTo(series, kLatestPlace, kRunsOfPeer)) {
      run.measurement.samples = {run.median};
      run.measurement.command.clear();
      if (LikenessOf(run.measurement) == likeness) peers.push_back(std::move(run.measurement));
    }
  }
}

// For a host without an agent: one card for each slot that its stored results name. A card of an
// unknown slot counts only if it was measured with the latest, since it may have been replaced.
std::vector<Device> GpusInResults(Store& store, const std::string& host) {
  std::map<std::string, PlacedRun> latest;
  TimePoint newest;
  for (const Series& series : store.series().List({.host = host}, std::numeric_limits<int>::max(),
                                                  /*retired_too=*/false)) {
    const std::string& id = series.key.device;
    if (!id.starts_with("GPU-") || DeviceLink::Parse(id).has_several_ends()) continue;
    for (PlacedRun& run : store.runs().UpTo(series, kLatestPlace, 1)) {
      newest = std::max(newest, run.place.time);
      if (latest[id].place.time <= run.place.time) latest[id] = std::move(run);
    }
  }
  std::vector<Device> gpus;
  for (auto& [id, run] : latest) {
    const std::string& slot = run.measurement.environment["pci_address"];
    if (!slot.empty() || newest - run.place.time < std::chrono::minutes(30)) {
      gpus.push_back({.id = id, .pci_address = slot});
    }
  }
  return gpus;
}

}  // namespace

References ReadReferences(Store& store, const ProcessorSettings& settings,
                          std::span<const Measurement> results) {
  std::map<std::string, TextMap> labels;
  for (const Measurement& result : results) labels.try_emplace(result.key.host);
  for (auto& [host, own] : labels) own = store.Open<SelectionQueries>().FactsOf(host).labels;
  References references{.rules = RulesFor(results, settings.rules, labels)};
  std::set<std::string> hosts;
  std::set<std::string> groups{""};
  for (const Measurement& result : results) {
    hosts.insert(result.key.host);
    if (!result.samples.empty() && groups.insert(LikenessOf(result)).second) {
      AddPeersOf(store, result, references.peers);
    }
  }
  hosts.erase("");
  for (const std::string& host : hosts) {
    const bool has_agent = !store.hosts().List(host).empty();
    references.expected.push_back(
        {host, has_agent ? store.hosts().Gpus(host) : GpusInResults(store, host)});
  }
  return references;
}

}  // namespace benchwatch::daemon
