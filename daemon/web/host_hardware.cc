#include "daemon/web/host_hardware.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "core/base/time_text.h"
#include "core/model/wording/event_wording.h"
#include "core/model/wording/series_names.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kEventsOnPage = 50;
constexpr std::size_t kSummariesOnPage = 24;
// A device that the host's readings have lacked for this long has left it.
constexpr Duration kGoneAfter = std::chrono::days(1);

std::string PageNameOf(const std::string& device, const FleetHost& host) {
  const auto known = std::ranges::find(host.devices, device, &FleetDevice::id);
  return known == host.devices.end() ? ShortDevice(device) : known->name;
}

std::string ProblemIn(const NumberMap& values) {
  if (values.empty()) return "unreadable";
  return FindValue(values, "on_bus") == 0 ? "off the bus" : "";
}

Json ReadingTable(const PageContext& context, const FleetHost& host, const char* title,
                  const std::vector<StoredDevice>& devices) {
  std::vector<std::vector<TimedValues>> summaries;
  summaries.reserve(devices.size());
  const auto most = static_cast<int>(ItemsToRead(context.request, kSummariesOnPage, "readings"));
  std::size_t longest = 0;
  std::vector<const NumberMap*> all;
  for (const StoredDevice& device : devices) {
    summaries.push_back(context.store.devices().Summaries(device, most, TimePoint::max()));
    std::ranges::reverse(summaries.back());
    longest = std::max(longest, summaries.back().size());
    all.push_back(&device.state.latest.values);
    for (const TimedValues& summary : summaries.back()) all.push_back(&summary.values);
  }
  const PageRange range = PaginateRead(context.request, longest, kSummariesOnPage, "readings");
  const std::vector<ReadingColumn> columns = ColumnsFor(all);
  const auto cells = [&columns](const NumberMap& values) {
    return Json::Array(columns, [&values](const ReadingColumn& column) {
      return Json::Object({{"text", FormatReading(column, values)}});
    });
  };
  const auto summary_row = [&cells](const TimedValues& summary) {
    return Json::Object({{"time", FormatSeconds(summary.time)}, {"cells", cells(summary.values)}});
  };
  Json rows = Json::Array();
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const TimedValues& latest = devices[i].state.latest;
    const auto shown =
        std::span(summaries[i]) | std::views::take(range.end) | std::views::drop(range.first);
    rows.Append(Json::Object({{"device", PageNameOf(devices[i].name, host)},
                              {"serial", devices[i].serial},
                              {"when", Ago(latest.time, context.now)},
                              {"problem", ProblemIn(latest.values)},
                              {"cells", cells(latest.values)},
                              {"summaries", Json::Array(shown, summary_row)}}));
  }
  return Json::Object(
      {{"title", title},
       {"columns", Json::Array(columns, [](const ReadingColumn& one) { return Json(one.title); })},
       {"is_earlier", range.first > 0},
       {"pager", range.pager},
       {"rows", rows}});
}

Json ReadingTables(const PageContext& context, const FleetHost& host) {
  std::vector<StoredDevice> devices = context.store.devices().OnHost(host.name);
  TimePoint last_read;
  for (const StoredDevice& device : devices)
    last_read = std::max(last_read, device.state.latest.time);
  std::vector<StoredDevice> cards;
  std::vector<StoredDevice> ports;
  for (StoredDevice& device : devices) {
    if (last_read - device.state.latest.time > kGoneAfter) continue;
    (device.is_port ? ports : cards).push_back(std::move(device));
  }
  Json tables = Json::Array();
  if (!cards.empty()) tables.Append(ReadingTable(context, host, "GPU readings", cards));
  if (!ports.empty()) tables.Append(ReadingTable(context, host, "InfiniBand ports", ports));
  return tables;
}

}  // namespace

void AddHardware(const PageContext& context, const FleetHost& host, Json& values) {
  values.Set("readings", ReadingTables(context, host));
  const auto most = static_cast<int>(ItemsToRead(context.request, kEventsOnPage, "events"));
  std::vector<HardwareEvent> events = context.store.events().Latest(
      host.name, most, TimePoint::max(), [](const HardwareEvent& /*event*/) { return true; });
  std::ranges::reverse(events);
  values.Set("has_events", !events.empty());
  const PageRange range = PaginateRead(context.request, events.size(), kEventsOnPage, "events");
  values.Set("event_pages", range.Part());
  values.Set("events", Json::Array(range.Of(events), [&host](const HardwareEvent& event) {
               return Json::Object(
                   {{"time", FormatSeconds(event.time)},
                    {"device", PageNameOf(event.device, host)},
                    {"event", EventName(event)},
                    {"lines", std::to_string(event.count)},
                    {"meaning", event.meaning},
                    {"text", event.text},
                    {"incident", event.incident == 0 ? "" : std::to_string(event.incident)}});
             }));
}

}  // namespace benchwatch::daemon
