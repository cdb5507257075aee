// The values for host.html.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/fitting_unit.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/hardware/device_link.h"
#include "core/model/host.h"
#include "core/model/selection/host_list.h"
#include "core/model/wording/series_names.h"
#include "daemon/store/overview/incident_queries.h"
#include "daemon/web/decisions/history.h"
#include "daemon/web/decisions/in_force.h"
#include "daemon/web/fabric_page.h"
#include "daemon/web/fleet.h"
#include "daemon/web/host_hardware.h"
#include "daemon/web/questions/question_pages.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kCardsInHostPage = 10;
constexpr std::size_t kSeriesInPage = 200;
constexpr std::size_t kRetiredInPage = 50;

// "GPU 3", or "GPU 3 → GPU 5" for a link.
std::string NameOf(const std::string& device, const FleetHost& host) {
  std::vector<std::string> ends = DeviceLink::Parse(device).ends;
  for (std::string& end : ends) {
    const auto known = std::ranges::find(host.devices, end, &FleetDevice::id);
    end = known == host.devices.end() ? ShortDevice(end) : known->name;
  }
  return Join(ends, " → ");
}

// Each job records only the libraries that it uses, so the latest runs of several are combined.
TextMap EnvironmentOf(const PageContext& context, const FleetDevice& device) {
  constexpr std::size_t kMostConsulted = 32;
  std::multimap<TimePoint, SeriesId, std::greater<>> latest;
  for (const SeriesStanding& series : device.series) {
    latest.emplace(series.time, series.id);
    if (latest.size() > kMostConsulted) latest.erase(std::prev(latest.end()));
  }
  TextMap environment;
  for (const auto& [time, id] : latest) {
    environment.merge(context.store.Open<FleetQueries>().EnvironmentOf(id));
  }
  return environment;
}

Json DeviceJson(const PageContext& context, const FleetDevice& device, const AgentReport& report) {
  TextMap environment = EnvironmentOf(context, device);
  Json json =
      Json::Object({{"device", device.name},
                    {"id", device.id == device.name ? "" : ShortDevice(device.id)},
                    {"report_link", DeviceReportLink(context.request.Param("name"), device.id)},
                    {"model", device.model},
                    {"problem", device.problem},
                    {"has_facts", !environment.empty()},
                    {"facts", Facts(environment)}});
  for (const char* name : {"driver", "runtime", "blas"}) json.Set(name, environment[name]);
  for (const Device& reported : report.devices) {
    if (reported.id != device.id) continue;
    json.Set("slot", reported.pci_address);
    json.Set("serial", reported.serial);
    if (reported.memory_bytes == 0) continue;
    json.Set("memory",
             fmt::format("{:.0f} GiB", static_cast<double>(reported.memory_bytes) / 0x1p30));
  }
  return json;
}

void AddAgent(const PageContext& context, const Host& agent, const FleetHost& host, Json& values) {
  const AgentReport& report = agent.report;
  // The agent's clock may differ from ours.
  const TimePoint agent_now = report.time + (context.now - agent.last_heard);
  Json counts = Json::Array();
  const char* state = host.deferred.empty() ? "online" : "busy";
  counts.Append(Tile("agent", host.silent ? "silent" : state, host.silent ? "bad" : ""));
  counts.Append(Tile("last heard", Ago(agent.last_heard, context.now)));
  counts.Append(Tile("agent's version", agent.identity.version));
  counts.Append(Tile("results waiting", std::to_string(report.waiting_results)));
  counts.Append(Tile("results dropped", std::to_string(report.dropped_results),
                     report.dropped_results > 0 ? "bad" : ""));
  values.Set("has_agent", true);
  values.Set("counts", counts);
  values.Set("warnings", WarningsAbout(agent));
  values.Set("has_jobs", !report.jobs.empty());
  values.Set("ignored", Join(report.ignored_gpus, ", "));
  values.Set(
      "jobs", Json::Array(report.jobs, [&](const JobState& job) {
        const std::string next = job.next_run > agent_now ? Ago(job.next_run, agent_now) : "due";
        return Json::Object({{"job", job.name},
                             {"device", NameOf(job.device, host)},
                             {"last", job.last_run ? Ago(*job.last_run, agent_now) : "never"},
                             {"next", host.silent ? "unknown" : next},
                             {"deferred", job.deferred}});
      }));
}

void AddSeries(const PageContext& context, const FleetReader& fleet, const FleetHost& host,
               DecisionsInForce& in_force, Json& values) {
  std::vector<const SeriesStanding*> all;
  for (const FleetDevice& device : host.devices) {
    for (const SeriesStanding& series : device.series) all.push_back(&series);
  }
  std::ranges::stable_sort(all, {}, [&fleet](const SeriesStanding* series) {
    return std::pair(!fleet.benchmarks()[series->benchmark].key.branch.empty(),
                     fleet.Assess(*series, /*against_peers=*/false).condition != Condition::kAlarm);
  });
  const PageRange range = Paginate(context.request, all.size(), kSeriesInPage);
  const auto row = [&](const SeriesStanding* listed) {
    const SeriesStanding& series = *listed;
    const Series whole = fleet.SeriesOf(series);
    const Assessment own = fleet.Assess(series, /*against_peers=*/false);
    const Assessment among_peers = fleet.Compare(series, /*against_peers=*/true);
    const bool is_compared = series.peers_level && among_peers.loss;
    return Json::Object({{"link", SeriesLink(series.id)},
                         {"benchmark", Label(whole.key)},
                         {"device", NameOf(series.device, host)},
                         {"value", series.median ? FormatFitted(*series.median, whole.unit) : ""},
                         {"tone", AppearanceOf(own.condition).tone},
                         {"text", fleet.Describe(own, series)},
                         {"words", WordsOf(in_force.On(whole))},
                         {"peers_tone", AppearanceOf(among_peers.condition).tone},
                         {"peers_text", is_compared ? fleet.Describe(among_peers, series) : ""},
                         {"when", Ago(series.time, context.now)}});
  };
  values.Set("has_series", !all.empty());
  values.Set("series", Json::Array(range.Of(all), row));
  values.Set("pager", range.pager);
  values.Set("anchor", "#results");
}

void AddHostDecisions(const PageContext& context, const FleetReader& fleet, const FleetHost& host,
                      const AgentReport& report, DecisionsInForce& in_force, Json& values) {
  std::vector<Series> subjects{SubjectOf(host.name, "")};
  for (const FleetDevice& device : host.devices) {
    subjects.push_back(SubjectOf(host.name, device.id));
    for (const SeriesStanding& series : device.series) subjects.push_back(fleet.SeriesOf(series));
  }
  values.Set("in_force", InForceValues(in_force.On(host.name, subjects), context.now, host.name));
  if (host.name.empty()) return;  // No pattern names it.
  std::set<std::string> jobs;
  for (const JobState& job : report.jobs) jobs.insert(job.name);
  values.Set("forms",
             FormValues(HostForms(host.name, {{"name", host.name}}, host.last_heard.has_value(),
                                  {jobs.begin(), jobs.end()})));
}

void AddInService(const PageContext& context, const FleetReader& fleet, const FleetHost& host,
                  Json& values) {
  const std::vector<Host> agents =
      host.last_heard ? context.store.hosts().List(host.name) : std::vector<Host>();
  const AgentReport report = agents.empty() ? AgentReport() : agents.front().report;
  values.Set("in_service", true);
  values.Set("labels", Json::Array(host.labels, [](const auto& label) {
               const std::string text = label.first + "=" + label.second;
               return Json::Object({{"text", text}, {"link", Link("", {{"label", text}})}});
             }));
  values.Set("devices", Json::Array(host.devices, [&](const FleetDevice& device) {
               return DeviceJson(context, device, report);
             }));
  AddPagedCards(context, OpenIncidentIds(context.store, host.name), kCardsInHostPage, values);
  if (!agents.empty()) AddAgent(context, agents.front(), host, values);
  AddHardware(context, host, values);
  AddLinks(context, host.name, values);
  DecisionsInForce in_force(context);
  AddSeries(context, fleet, host, in_force, values);
  AddHostDecisions(context, fleet, host, report, in_force, values);
}

void AddRetiredSeries(const PageContext& context, const std::string& host, Json& values) {
  const std::vector<Series> all = context.store.Open<DecisionQueries>().RetiredSeries(host);
  const PageRange range = Paginate(context.request, all.size(), kRetiredInPage, "retired");
  values.Set("has_retired", !all.empty());
  values.Set("retired_pages", range.Part());
  values.Set("retired", Json::Array(range.Of(all), [](const Series& series) {
               return Json::Object({{"link", SeriesLink(series.id)},
                                    {"benchmark", Label(series.key)},
                                    {"device", ShortDevice(series.key.device)}});
             }));
}

void AddRetiredHost(const PageContext& context, const Series& subject, Json& values) {
  values.Set(
      "retirement",
      DecisionHistory(context.store, subject).WhoRetired("None of its series is in service."));
  AddPagedCards(context, context.store.Open<IncidentQueries>().About(subject), kCardsInHostPage,
                values);
  AddHardware(context, {.name = subject.key.host}, values);
}

}  // namespace

Page HostPage(const PageContext& context) {
  const std::string name = context.request.Param("name");
  const Series subject = SubjectOf(name, "");
  FleetReader fleet(context);
  Json values = Json::Object({{"host", HostName(name)}});
  // A new machine may have been qualified before it has an agent or a result.
  const bool has_verdicts = AddVerdicts(context, name, values);
  if (const std::optional<FleetHost> host = fleet.ReadHost(name)) {
    AddInService(context, fleet, *host, values);
  } else if (context.store.Open<SelectionQueries>().IsKnown(name)) {
    AddRetiredHost(context, subject, values);
  } else if (!has_verdicts) {
    throw NotFound({fmt::format("there is no host \"{}\"", name), "the fleet page lists them"});
  }
  AddRetiredSeries(context, name, values);
  if (!name.empty()) {
    const TextMap selection{{"host", HostListOf({name})}};
    values.Set("incidents_link", Link("incidents", selection));
    values.Set("rank_link", Link("rank", selection));
    values.Set("decided", RecentDecisions(context, subject));
  }
  return {HostName(name), kHostPage, values};
}

}  // namespace benchwatch::daemon
