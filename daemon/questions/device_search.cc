#include "daemon/questions/device_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>

#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/model/hardware/device_link.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/fleet_queries.h"
#include "daemon/store/overview/report_queries.h"

namespace benchwatch::daemon {
namespace {

// A vendor's id follows a card from host to host. A name such as "gpu0" is another card on each.
bool IsVendorsId(const std::string& id) {
  constexpr std::size_t kShortestVendorsId = 20;
  return id.size() >= kShortestVendorsId && (id.starts_with("GPU-") || id.starts_with("MIG-"));
}

// Those that match in the most exact way in which any does.
std::set<DevicePlace> BestMatches(const std::vector<KnownDevice>& known, const std::string& name,
                                  Selection& selection) {
  const std::string lower = Lower(name);
  const auto number = ParseInteger(name);
  std::array<std::set<DevicePlace>, 4> matches;
  for (const KnownDevice& device : known) {
    for (const std::string& id : DeviceLink::Parse(device.place.device).ends) {
      const std::array<bool, 4> ways{
          id == name, device.serial == name, number && device.number == number,
          Lower(id).starts_with(lower) || (!number && Lower(id).starts_with("gpu-" + lower))};
      const auto* way = std::ranges::find(ways, true);
      if (way == ways.end() || !selection.Has(device.place.host, id)) continue;
      matches.at(static_cast<std::size_t>(way - ways.begin())).insert({device.place.host, id});
    }
  }
  const auto* best =
      std::ranges::find_if(matches, [](const auto& places) { return !places.empty(); });
  return best == matches.end() ? std::set<DevicePlace>() : *best;
}

// Adds the serial numbers that results have recorded, for cards that no agent has reported.
void AddRecordedSerials(Store& store, std::vector<KnownDevice>& known) {
  constexpr int kSeriesAskedForSerial = 3;
  std::map<DevicePlace, int> asked;
  for (const Series& series :
       store.series().List({}, std::numeric_limits<int>::max(), /*retired_too=*/true)) {
    const DevicePlace place{series.key.host, series.key.device};
    if (place.device.find('>') != std::string::npos || ++asked[place] > kSeriesAskedForSerial)
      continue;
    const std::string serial =
        TextOr(store.Open<FleetQueries>().EnvironmentOf(series.id), "serial");
    if (!serial.empty()) known.push_back({place, serial});
  }
}

InputError Ambiguity(const std::string& name, const std::set<DevicePlace>& places) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> named;
  for (const auto& [host, device] : places) {
    if (named.size() < kMostNamed)
      named.push_back(DescribeLocation(SeriesKey{.host = host, .device = device}));
  }
  return InputError("--device",
                    {fmt::format("\"{}\" names {} devices: {}{}", name, places.size(),
                                 Join(named, ", "), places.size() > named.size() ? ", ..." : ""),
                     "give more of its id, or add --host"});
}

}  // namespace

FoundDevice FindDevice(Store& store, const std::string& name, const Selector& selector) {
  Selection selection = store.Open<SelectionQueries>().Select(selector);
  std::vector<KnownDevice> known = store.Open<ReportQueries>().KnownDevices();
  std::set<DevicePlace> places = BestMatches(known, name, selection);
  if (places.empty()) {
    // An agent that reads no counters gives serial numbers only in its report, which is slow to
    // read.
    for (const Host& host : store.hosts().List("")) {
      for (const Device& device : host.report.devices)
        known.push_back({{host.identity.host, device.id}, device.serial});
    }
    places = BestMatches(known, name, selection);
  }
  if (places.empty()) {
    AddRecordedSerials(store, known);
    places = BestMatches(known, name, selection);
  }
  if (places.empty()) {
    throw InputError("--device",
                     {fmt::format("no device{} is known as \"{}\"",
                                  selector.empty() ? "" : " with " + ToString(selector), name),
                      "`benchwatch status` lists the devices of each host"});
  }
  FoundDevice found{places.begin()->device};
  const bool is_one = std::ranges::all_of(
      places, [&found](const DevicePlace& place) { return place.device == found.id; });
  if (places.size() > 1 && !(is_one && IsVendorsId(found.id))) throw Ambiguity(name, places);
  if (IsVendorsId(found.id)) {
    for (const KnownDevice& device : known) {
      if (device.place.device == found.id) places.insert(device.place);
    }
  }
  for (const DevicePlace& place : places) found.hosts.push_back(place.host);
  return found;
}

}  // namespace benchwatch::daemon
