#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/event_wording.h"
#include "core/model/wording/series_names.h"
#include "core/report/table.h"
#include "core/report/terminal.h"

namespace benchwatch {
namespace {

Table::Column ReadingHeading(const ReadingColumn& column) {
  std::string title = column.title;
  for (char& letter : title) letter = static_cast<char>(std::toupper(letter));
  return {title, true};
}

}  // namespace

std::string RenderEvents(const std::vector<HardwareEvent>& events) {
  if (events.empty()) return "";
  Table table({{"TIME (UTC)"}, {"WHERE"}, {"EVENT"}, {"LINES", true}, {"INCIDENT"}, {"MEANING"}});
  for (const HardwareEvent& event : events) {
    const bool has_lines = event.count > 1 && event.source != kCheckSource;
    table.AddRow({FormatSeconds(event.time),
                  DescribeLocation(SeriesKey{.host = event.host, .device = event.device}),
                  EventName(event), has_lines ? std::to_string(event.count) : "",
                  event.incident == 0 ? "" : fmt::format("#{}", event.incident), event.meaning});
    if (!event.text.empty()) table.AddNote(event.text);
  }
  return table.Render();
}

std::string RenderReadings(const DeviceHistory& device, std::size_t listed) {
  std::vector<std::string> facts{
      DescribeLocation(SeriesKey{.host = device.host, .device = device.device})};
  if (!device.pci_address.empty()) facts.push_back("PCI address " + device.pci_address);
  if (!device.serial.empty()) facts.push_back("serial number " + device.serial);

  const auto summaries =
      std::span(device.summaries).last(std::min(listed, device.summaries.size()));
  std::vector<const NumberMap*> all =
      Collect(summaries, [](const TimedValues& one) { return &one.values; });
  if (device.latest) all.push_back(&device.latest->values);
  const std::vector<ReadingColumn> columns = ColumnsFor(all);
  std::vector<Table::Column> headings = Collect(columns, ReadingHeading);
  headings.insert(headings.begin(), {"TIME (UTC)"});
  Table table(headings);
  const auto add = [&](const std::string& when, const NumberMap& values) {
    std::vector<std::string> cells{when};
    for (const ReadingColumn& column : columns) cells.push_back(FormatReading(column, values));
    table.AddRow(cells);
    if (values.empty()) table.AddNote("nothing could be read");
    if (values.contains("on_bus") && values.at("on_bus") == 0) table.AddNote("off the bus");
  };
  for (const auto& [time, values] : summaries) add(FormatUtc("%F %H:%M", time) + " +15m", values);
  if (device.latest) add(FormatSeconds(device.latest->time), device.latest->values);
  return Printable(Join(facts, ", ")) + "\n" + table.Render();
}

std::string RenderUnmeasured(const Status& status) {
  const std::vector<const Finding*> findings = UnmeasuredDevices(status);
  if (findings.empty()) return "No device has gone unmeasured for too long.\n";
  Table table({{"HOST"}, {"DEVICE"}, {"MODEL"}, {"UNMEASURED FOR", true}});
  for (const Finding* finding : findings) {
    const SeriesKey& key = finding->series.key;
    table.AddRow({key.host, ShortDevice(key.device), finding->model,
                  FormatRoughly(status.time - finding->since())});
  }
  return table.Render();
}

}  // namespace benchwatch
