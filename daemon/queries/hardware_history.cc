#include "daemon/queries/hardware_history.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/model/hardware/device_link.h"
#include "core/model/wording/event_wording.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

constexpr int kEventsBesideSeries = 20;
constexpr int kMostListedEvents = 10'000;
constexpr int kMostListedSummaries = 10'000;

bool HasAllWords(const std::vector<std::string>& words, const std::vector<std::string>& fields) {
  const std::string text = Lower(Join(fields, " "));
  return std::ranges::all_of(words, [&text](const std::string& word) {
    return text.find(Lower(word)) != std::string::npos;
  });
}

std::vector<HardwareEvent> EventsBesideSeries(Store& store, const HistoryQuery& query,
                                              const Histories& histories) {
  std::map<std::string, std::set<std::string>> devices;  // By host.
  for (const SeriesHistory& history : histories.series) {
    std::set<std::string>& of_host = devices[history.series.key.host];
    of_host.insert("");
    for (std::string& end : DeviceLink::Parse(history.series.key.device).ends)
      of_host.insert(std::move(end));
  }
  const bool wants_all =
      query.filter.words.empty() && query.filter.id == 0 && query.filter.selector.model.empty();
  std::vector<HardwareEvent> events;
  for (const auto& of_host : devices) {
    const auto is_wanted = [&](const HardwareEvent& event) {
      return wants_all || of_host.second.contains(event.device);
    };
    std::ranges::move(store.events().Latest(of_host.first, kEventsBesideSeries,
                                            query.until.value_or(TimePoint::max()), is_wanted),
                      std::back_inserter(events));
  }
  std::ranges::stable_sort(events, {}, &HardwareEvent::time);
  if (std::ssize(events) > kEventsBesideSeries)
    events.erase(events.begin(), events.end() - kEventsBesideSeries);
  return events;
}

}  // namespace

void AddHardwareHistory(Store& store, const HistoryQuery& query, Histories& histories) {
  if (!histories.series.empty()) {
    histories.events = EventsBesideSeries(store, query, histories);
    return;
  }
  const SeriesFilter& filter = query.filter;
  if (filter.id != 0) return;
  const TimePoint until = query.until.value_or(TimePoint::max());
  Selection selection = store.Open<SelectionQueries>().Select(filter.selector);
  histories.events = store.events().Latest(
      filter.host.empty() ? std::nullopt : std::optional(filter.host),
      query.hardware ? std::min(query.most_runs, kMostListedEvents) : kEventsBesideSeries, until,
      [&](const HardwareEvent& event) {
        return selection.Has(event.host, event.device) &&
               HasAllWords(filter.words, {event.host, event.device, event.pci_address,
                                          EventName(event), event.meaning, event.text});
      });
  if (!query.hardware || filter.host.empty()) return;
  std::vector<StoredDevice> devices = store.devices().OnHost(filter.host);
  std::erase_if(devices, [&](const StoredDevice& device) {
    return !selection.Has(device.host, device.name) ||
           !HasAllWords(filter.words,
                        {device.host, device.name, device.pci_address, device.serial});
  });
  for (const StoredDevice& device : devices) {
    const int most =
        std::min(query.most_runs, kMostListedSummaries / static_cast<int>(devices.size()));
    histories.devices.push_back({device.host, device.name, device.pci_address, device.serial,
                                 device.state.latest,
                                 store.devices().Summaries(device, most, until)});
  }
}

}  // namespace benchwatch::daemon
