#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/analysis/hardware/fault_table.h"
#include "core/base/fitting_unit.h"
#include "core/base/lookup.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/diagnosis.h"
#include "core/model/wording/event_wording.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/rank_wording.h"
#include "core/model/wording/series_names.h"
#include "daemon/questions/device_records.h"
#include "daemon/questions/report_parts.h"
#include "daemon/questions/reports.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon/store/overview/report_queries.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostDeviceIncidents = 20;
constexpr std::size_t kMostListedDeviceEvents = 200;
constexpr std::size_t kMostDeviceSeries = 60;
constexpr std::size_t kMostDevicePlots = 6;
constexpr std::size_t kMostVersionChanges = 30;

template <typename Item>
std::span<const Item> FirstOf(const std::vector<Item>& items, std::size_t most) {
  return std::span(items).first(std::min(items.size(), most));
}

std::string NameOfSeries(const DeviceRecords& records, const DeviceSeries& one) {
  const SeriesKey& key = one.series.key;
  return Label(key) + (key.device == records.id ? "" : ", " + ShortDevice(key.device)) +
         (records.hosts.size() > 1 ? ", in " + key.host : "");
}

bool IsOwnFault(const HardwareEvent& event) {
  return !event.device.empty() && event.qualifier != kOver;
}

void AddDeviceSummary(const DeviceRecords& records, Document& document) {
  std::vector<std::string>& summary = document.summary;
  const auto open =
      std::ranges::count_if(records.incidents, [](const Incident& one) { return !one.resolved; });
  summary.push_back(
      fmt::format("Incidents: {}, of which {} still open.", records.incidents.size(), open));
  if (!records.incidents.empty()) {
    const Incident& gravest = *std::ranges::max_element(
        records.incidents, {},
        [](const Incident& one) { return std::pair(one.severity, !one.resolved); });
    summary.push_back(fmt::format("Most severe: {}.",
                                  DescribeProblem(gravest.kind, *WorstFirst(gravest).front())));
  }
  std::map<std::string, std::int64_t> counts;
  for (const HardwareEvent& event : records.events) {
    if (IsOwnFault(event)) counts[EventName(event)] += event.count;
  }
  std::vector<std::string> events;
  events.reserve(counts.size());
  for (const auto& [name, count] : counts)
    events.push_back(fmt::format("{} ({})", name, Count(count, "time")));
  summary.push_back(
      fmt::format("Hardware events: {}.", events.empty() ? "none is stored" : Join(events, ", ")));
  const auto worst = std::ranges::max_element(records.series, {}, &DeviceSeries::percent_worse);
  if (worst == records.series.end() || !worst->percent_worse) {
    summary.emplace_back("Against peers: it has no result that two like peers have too.");
    return;
  }
  summary.push_back(fmt::format("Against peers, at its worst: {} is {} than the median of {}{}.",
                                NameOfSeries(records, *worst),
                                DescribeShift(worst->series, *worst->peer_median, *worst->level),
                                Count(std::ssize(worst->peers), "like peer"),
                                worst->provisional ? " (provisional)" : ""));
}

Document::Section IdentitySection(const DeviceRecords& records) {
  const Device& device = records.device;
  const auto or_unknown = [](const std::string& text) {
    return text.empty() ? "not recorded" : text;
  };
  std::optional<TimePoint> last_run;
  for (const DeviceSeries& one : records.series)
    last_run = std::max(last_run, std::optional(one.last_run));
  constexpr double kGibibyte = 1 << 30;
  return {"Identity",
          {Document::Facts{
              {{"Model", or_unknown(device.model)},
               {"Serial number", or_unknown(device.serial)},
               {"Id", records.id},
               {"PCI address", or_unknown(device.pci_address)},
               {"Memory", device.memory_bytes == 0
                              ? ""
                              : fmt::format("{:.0f} GiB",
                                            static_cast<double>(device.memory_bytes) / kGibibyte)},
               {"Host", or_unknown(records.hosts.back())},
               {"Earlier hosts", Join({records.hosts.begin(), records.hosts.end() - 1}, ", ")},
               {"State", records.in_service ? "in service" : "retired or removed"},
               {"Last run", last_run ? FormatMinutes(*last_run) : "none"}}}}};
}

// The times at which the card's runs first recorded each version.
Document::Grid VersionChanges(Store& store, const DeviceRecords& records) {
  std::map<std::pair<std::string, std::string>, TimePoint> first_seen;
  for (const DeviceSeries& one : FirstOf(records.series, kMostDeviceSeries)) {
    for (const auto& [time, environment] :
         store.Open<ReportQueries>().Environments(one.series.id)) {
      for (const auto& [name, title] : kVersionFacts) {
        if (!environment.contains(name)) continue;
        TimePoint& first =
            first_seen.try_emplace({title, environment.at(name)}, time).first->second;
        first = std::min(first, time);
      }
    }
  }
  std::map<std::string, int> versions;
  for (const auto& [version, time] : first_seen) ++versions[version.first];
  Document::Grid grid{{{"First seen"}, {"Part"}, {"Version"}}};
  for (const auto& [version, time] : first_seen) {
    if (versions[version.first] > 1)
      grid.rows.push_back({FormatMinutes(time), version.first, version.second});
  }
  std::ranges::sort(grid.rows, std::greater());
  return grid;
}

Document::Section VersionsSection(Store& store, const DeviceRecords& records) {
  Document::Section section{"Versions"};
  if (records.environment.empty())
    return {section.heading, {Document::Paragraph{"Its results record no versions."}}};
  TextMap rest = records.environment;
  // The first three are in the identity, and the last names other machines.
  for (const char* name : {"gpu", "serial", "pci_address", "hosts"}) rest.erase(name);
  Document::Facts facts;
  for (const auto& [name, title] : kVersionFacts) {
    facts.facts.emplace_back(title, TextOr(rest, name));
    rest.erase(name);
  }
  facts.facts.insert(facts.facts.end(), rest.begin(), rest.end());
  section.blocks = {Document::Paragraph{"As its latest results recorded them:"}, std::move(facts)};
  Document::Grid changes = VersionChanges(store, records);
  const std::size_t count = changes.rows.size();
  changes.rows.resize(std::min(count, kMostVersionChanges));
  if (count > 0) section.blocks.emplace_back(Document::Subheading{"Versions that it has run with"});
  AddTable(section, std::move(changes), count, "They are older.");
  return section;
}

// The evidence of an incident, from this card's findings alone.
std::vector<std::string> EvidenceOnCard(Store& store, const DeviceRecords& records,
                                        const Incident& own) {
  std::vector<std::string> lines = MainEvidenceLines(own);
  for (const std::string& other : OtherFindingLines(own)) lines.push_back("also: " + other);
  const Incident whole = store.Open<IncidentQueries>().Get(own.id).incident;
  std::set<std::string> others;
  for (const Finding& finding : whole.findings) others.insert(finding.series.key.host);
  for (const std::string& host : records.hosts) others.erase(host);
  if (others.empty()) return lines;
  // A likely cause that is drawn from one card would leave out the others.
  if (IsAboutSeries(own.kind)) std::erase(lines, Diagnose(own).text);
  lines.push_back(
      fmt::format("the incident is also about {}, so its cause may lie outside this device",
                  Count(std::ssize(others), "other host")));
  return lines;
}

Document::Section IncidentsSection(Store& store, const DeviceRecords& records) {
  Document::Section section{"Incidents"};
  if (records.incidents.empty()) section.blocks = {Document::Paragraph{"It has had no incident."}};
  for (const Incident& incident : FirstOf(records.incidents, kMostDeviceIncidents)) {
    const Finding& worst = *WorstFirst(incident).front();
    std::vector<std::string> lines = EvidenceOnCard(store, records, incident);
    lines.push_back(incident.resolved
                        ? fmt::format("closed at {} UTC as {}", FormatSeconds(*incident.resolved),
                                      ToString(worst.closure))
                        : "it is still open");
    section.blocks.emplace_back(Document::Subheading{
        fmt::format("Incident {}, {}: {}", incident.id, ToString(incident.severity),
                    DescribeProblem(incident.kind, worst))});
    section.blocks.emplace_back(Document::List{std::move(lines)});
  }
  if (records.incidents.size() > kMostDeviceIncidents) {
    section.blocks.emplace_back(
        Document::Paragraph{fmt::format("And {} older ones, which a report with --until lists.",
                                        records.incidents.size() - kMostDeviceIncidents)});
  }
  if (!records.verdict) return section;
  const auto& [time, verdict] = *records.verdict;
  section.blocks.emplace_back(Document::Subheading{fmt::format(
      "Latest hardware check, at {}: {}", FormatMinutes(time), ToString(verdict.verdict))});
  section.blocks.emplace_back(Document::List{verdict.reasons});
  return section;
}

Document::Section EventsSection(const QuestionContext& context, const DeviceRecords& records) {
  // Faults are never crowded out by restarts or by harmless events.
  std::vector<HardwareEvent> events(records.events.rbegin(), records.events.rend());
  std::ranges::stable_sort(events, std::greater(), [](const HardwareEvent& event) {
    return std::pair(!event.device.empty(), event.incident != 0);
  });
  events.resize(std::min(events.size(), kMostListedDeviceEvents));
  std::ranges::stable_sort(events, {}, &HardwareEvent::time);
  Document::Grid grid{{{"Time"}, {"Event"}, {"Times", true}, {"Meaning"}, {"As logged"}}};
  for (const HardwareEvent& event : events) {
    grid.rows.push_back(
        {FormatSeconds(event.time), EventName(event) + (event.device.empty() ? " (host)" : ""),
         event.count > 1 ? std::to_string(event.count) : "", event.meaning, event.text});
  }
  Document::Section section{"Hardware events"};
  if (events.empty())
    section.blocks = {Document::Paragraph{"No event is stored for it or its host."}};
  AddTable(section, std::move(grid), records.events.size(),
           "A report with --since and --until lists them.");
  if (!records.reading || records.reading->values.empty()) return section;
  Document::Facts facts;
  for (const auto& [name, value] : records.reading->values)
    facts.facts.emplace_back(name, fmt::format("{:.10g}", value));
  section.blocks.emplace_back(Document::Subheading{
      fmt::format("Counters at {}, {} ago", FormatMinutes(records.reading->time),
                  FormatRoughly(context.now - records.reading->time))});
  section.blocks.emplace_back(std::move(facts));
  return section;
}

Document::Section PeersSection(Store& store, const DeviceRecords& records, const Period& period) {
  Document::Section section{
      "Against its peers",
      {Document::Paragraph{records.series.empty()
                               ? "It has no results."
                               : "Peers are other devices of the same model that ran the same "
                                 "benchmark under the same conditions."}}};
  Document::Grid grid{{{"Benchmark"},
                       {"Worse", true},
                       {"Level", true},
                       {"Peer median", true},
                       {"Peers", true},
                       {"Last run"},
                       {"Note"}}};
  for (const DeviceSeries& one : FirstOf(records.series, kMostDeviceSeries)) {
    const auto quantity = [&one](const std::optional<double>& value) {
      return value ? FormatFitted(*value, one.series.unit) : "";
    };
    std::vector<std::string> notes;
    if (one.outcome != Outcome::kOk)
      notes.push_back(fmt::format("last run {}", ToString(one.outcome)));
    if (one.level && !one.has_baseline) notes.emplace_back("no baseline");
    if (one.level && !one.peer_median) notes.emplace_back("too few peers");
    if (one.provisional && one.peer_median) notes.emplace_back("provisional");
    grid.rows.push_back({NameOfSeries(records, one),
                         one.percent_worse ? FormatPercentWorse(*one.percent_worse) : "",
                         quantity(one.level), quantity(one.peer_median),
                         std::to_string(one.peers.size()), FormatMinutes(one.last_run),
                         Join(notes, ", ")});
  }
  AddTable(section, std::move(grid), records.series.size(), "None of them is worse than these.");
  if (std::ranges::any_of(records.series, [](const DeviceSeries& one) {
        return one.provisional && one.peer_median;
      })) {
    section.blocks.emplace_back(
        Document::Paragraph{"A provisional figure rests on under 10 runs of each peer, or on peers "
                            "whose model is unknown and may differ."});
  }
  for (const DeviceSeries& one : FirstOf(records.series, kMostDevicePlots)) {
    Document::PeerPlot plot = ReadPeerPlot(store, one, period);
    if (std::ranges::count(plot.history.runs, Outcome::kOk, &RunSummary::outcome) == 0) continue;
    const std::string& unit = one.series.unit;
    section.blocks.emplace_back(Document::Subheading{
        fmt::format("{} ({}{} is better)", NameOfSeries(records, one),
                    unit.empty() ? "" : unit + ", ", ToString(one.series.better))});
    section.blocks.emplace_back(std::move(plot));
  }
  return section;
}

Document::Section ReproduceSection(const DeviceRecords& records) {
  std::vector<std::string> commands;
  const auto add = [&commands](const std::string& command) {
    if (!command.empty() && std::ranges::count(commands, command) == 0) commands.push_back(command);
  };
  for (const Incident& incident : FirstOf(records.incidents, kMostDeviceIncidents))
    add(ReproduceCommand(incident));
  for (const DeviceSeries& one : FirstOf(records.series, commands.empty() ? 1 : 0)) {
    if (one.latest)
      add(ReproduceCommand({.findings = {{.command = one.latest->measurement.command}}}));
  }
  Document::Section section{
      "How to reproduce",
      {Document::Paragraph{
           commands.empty()
               ? "Its results do not record the command that made them."
               : "These commands repeat the measurements, on the machine that holds the device:"},
       Document::Commands{commands}}};
  // An imported result may call its card by a name that means nothing on the machine.
  std::vector<std::string> check{"benchwatch", "qualify", "--level", "standard"};
  if (records.id.starts_with("GPU-") || records.id == kCpuDevice)
    check.insert(check.end(), {"--device", records.id});
  section.blocks.emplace_back(
      Document::Paragraph{"This one tests its memory, its units and its speed under load:"});
  section.blocks.emplace_back(Document::Commands{{ShellLine(check)}});
  return section;
}

std::string DescribeLimits(const Period& period) {
  if (period == Period()) return "All that is stored.";
  return fmt::format("Incidents, events and plots{}{}.",
                     period.since ? " from " + FormatMinutes(*period.since) : "",
                     period.until ? " until " + FormatMinutes(*period.until) : "");
}

}  // namespace

Document DeviceReport(const QuestionContext& context, const ReportRequest& request) {
  const DeviceRecords records = ReadDeviceRecords(context, request);
  Document document = BeginReport(
      context,
      "Device report: " + std::string(Trim(records.device.model + " " + ShortDevice(records.id))),
      DescribeLimits(request.period));
  AddDeviceSummary(records, document);
  document.sections = {IdentitySection(records),
                       VersionsSection(context.store, records),
                       IncidentsSection(context.store, records),
                       EventsSection(context, records),
                       PeersSection(context.store, records, request.period),
                       ReproduceSection(records)};
  return document;
}

}  // namespace benchwatch::daemon
