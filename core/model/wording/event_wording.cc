#include "core/model/wording/event_wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/hardware/throttling.h"

namespace benchwatch {
namespace {

std::string DescribeThrottling(double reasons) {
  const Throttling throttling = ThrottlingOf(reasons);
  std::vector<std::string> causes;
  if (throttling.thermal) causes.emplace_back("heat");
  if (throttling.power_brake) causes.emplace_back("power brake");
  if (throttling.hardware_slowdown && causes.empty()) causes.emplace_back("hardware slowdown");
  if (throttling.power_cap) causes.emplace_back("power cap");
  return causes.empty() ? "nothing" : Join(causes, ", ");
}

}  // namespace

std::string EventName(const HardwareEvent& event) {
  if (event.source == kXidSource) return "Xid " + event.code;
  if (event.source == kSxidSource) return "SXid " + event.code;
  if (event.source == kAerSource) return "AER " + event.code;
  if (event.source == kCheckSource) return event.code + " check";
  if (event.source == kSystemSource || event.source == kCounterSource) return event.code;
  return fmt::format("{} {}", event.source, event.code);
}

std::string DescribeEvent(const HardwareEvent& event) {
  constexpr std::size_t kLongestQuote = 160;
  const std::string time = FormatSeconds(event.time);
  const std::string quote = event.text.empty() ? "" : ": " + Shortened(event.text, kLongestQuote);
  if (event.source == kCheckSource)
    return fmt::format("{} at {} UTC{}", event.meaning, time, quote);
  const std::string when = event.count > 1 ? fmt::format("{} times until {} UTC", event.count, time)
                                           : fmt::format("at {} UTC", time);
  // The title of a fault has said what its events mean, and a counter's figures say it themselves.
  const bool is_explained =
      !quote.empty() &&
      (event.incident != 0 || (event.source == kCounterSource && event.qualifier.empty()));
  return fmt::format("{} {}{}", EventName(event), when,
                     is_explained ? quote : ": " + event.meaning);
}

std::vector<std::string> MainEventLines(const Incident& incident) {
  constexpr std::size_t kMostOfEach = 3;
  // The first of its own events are its cause, and the latest of the others are the news.
  std::vector<std::string> own;
  std::vector<std::string> others;
  for (HardwareEvent event : incident.events) {
    if (event.incident == incident.id) {
      if (own.size() < kMostOfEach) own.push_back(DescribeEvent(event));
      continue;
    }
    const std::string part_of = event.incident == 0 ? "" : fmt::format(" (#{})", event.incident);
    event.incident = 0;
    if (others.size() == kMostOfEach) others.erase(others.begin());
    others.push_back(DescribeEvent(event) + part_of);
  }
  own.insert(own.end(), others.begin(), others.end());
  return own;
}

std::vector<ReadingColumn> ColumnsFor(const std::vector<const NumberMap*>& readings) {
  std::vector<ReadingColumn> columns{
      {"utilisation_percent", "Busy", "%"}, {"clock_mhz", "Clock", " MHz"},
      {"power_w", "Power", " W"},           {"temperature_c", "Temperature", " °C"},
      {"throttle_reasons", "Held back by"}, {"ecc_corrected", "Corrected"},
      {"ecc_uncorrected", "Uncorrected"},   {"pcie_width", "Lanes"},
      {"pcie_replays", "Replays"},          {"links_up", "Links up"},
      {"link_errors", "Link errors"},       {"port_active", "Active"},
      {"port_rate_gbps", "Rate", " Gb/s"},  {"symbol_errors", "Symbol errors"},
      {"link_downed", "Times down"},        {"receive_errors", "Receive errors"}};
  std::erase_if(columns, [&readings](const ReadingColumn& column) {
    return std::ranges::none_of(
        readings, [&column](const NumberMap* values) { return values->contains(column.name); });
  });
  return columns;
}

std::string FormatReading(const ReadingColumn& column, const NumberMap& values) {
  const auto found = values.find(column.name);
  if (found == values.end()) return "";
  const auto& [name, value] = *found;
  if (name == "throttle_reasons") return DescribeThrottling(value);
  if (name == "port_active") return value != 0 ? "yes" : "no";
  return fmt::format("{:.0f}{}", value, column.unit);
}

std::vector<const Finding*> UnmeasuredDevices(const Status& status) {
  std::vector<const Finding*> findings;
  for (const Incident& incident : status.open_incidents) {
    if (incident.kind != IncidentKind::kUnmeasuredDevice) continue;
    std::ranges::copy(CurrentFindings(incident), std::back_inserter(findings));
  }
  std::ranges::stable_sort(findings, {}, &Finding::since);
  return findings;
}

}  // namespace benchwatch
