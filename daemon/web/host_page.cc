// The values for host.html.

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/hardware/device_link.h"
#include "core/model/host.h"
#include "core/model/wording/series_names.h"
#include "daemon/web/fabric_page.h"
#include "daemon/web/fleet.h"
#include "daemon/web/host_hardware.h"
#include "daemon/web/questions/question_pages.h"
#include "daemon_web_assets.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kMostCardsOfHost = 10;
constexpr std::size_t kSeriesInPage = 200;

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

void AddSeries(const PageContext& context, const Fleet& fleet, Json& values) {
  const FleetHost& host = fleet.hosts.front();
  std::vector<const SeriesStanding*> all;
  for (const FleetDevice& device : host.devices) {
    for (const SeriesStanding& series : device.series) all.push_back(&series);
  }
  const auto assess = [&fleet](const SeriesStanding* series, bool against_peers) {
    return Assess(*series, fleet.benchmarks[series->benchmark].better, against_peers);
  };
  std::stable_partition(all.begin(), all.end(), [&](const SeriesStanding* series) {
    return assess(series, false).condition == Condition::kAlarm;
  });
  const PageRange range = Paginate(context.request, all.size(), kSeriesInPage);
  Json rows = Json::Array();
  for (const SeriesStanding* listed : range.Of(all)) {
    const SeriesStanding& series = *listed;
    const Series& benchmark = fleet.benchmarks[series.benchmark];
    const Assessment own = assess(&series, false);
    const Assessment among_peers = assess(&series, true);
    rows.Append(Json::Object(
        {{"link", SeriesLink(series.id)},
         {"benchmark", Label(benchmark.key)},
         {"device", NameOf(series.device, host)},
         {"value", series.median ? FormatQuantity(*series.median, benchmark.unit) : ""},
         {"tone", AppearanceOf(own.condition).tone},
         {"text", Describe(own, series)},
         {"peers_tone", AppearanceOf(among_peers.condition).tone},
         {"peers_text", series.peers_level ? Describe(among_peers, series) : ""},
         {"when", Ago(series.time, context.now)}}));
  }
  values.Set("has_series", !all.empty());
  values.Set("series", rows);
  values.Set("pager", range.pager);
}

}  // namespace

Page HostPage(const PageContext& context) {
  const std::string name = context.request.Param("name");
  const Fleet fleet = ReadFleet(context, name);
  const Json verdicts = VerdictRows(context, name);
  const bool has_verdicts = !verdicts.Items().empty();
  // A new machine may have been qualified before it has an agent or a result.
  if (fleet.hosts.empty() && has_verdicts) {
    return {name, kHostPage,
            Json::Object({{"host", name}, {"has_verdicts", true}, {"verdicts", verdicts}})};
  }
  if (fleet.hosts.empty()) {
    throw NotFound({fmt::format("there is no host \"{}\" in service", name),
                    "it may have been retired; the fleet page lists the others"});
  }
  const FleetHost& host = fleet.hosts.front();
  const std::vector<Host> agents =
      host.last_heard ? context.store.hosts().List(name) : std::vector<Host>();
  const AgentReport report = agents.empty() ? AgentReport() : agents.front().report;
  Json values = Json::Object(
      {{"host", HostName(name)},
       {"labels",
        Json::Array(host.labels,
                    [](const auto& label) {
                      const std::string text = label.first + "=" + label.second;
                      return Json::Object({{"text", text}, {"link", Link("", {{"label", text}})}});
                    })},
       {"cards", IncidentCards(context, OpenIncidentIds(context.store, name, kMostCardsOfHost))},
       {"devices", Json::Array(host.devices, [&](const FleetDevice& device) {
          return DeviceJson(context, device, report);
        })}});
  if (!agents.empty()) AddAgent(context, agents.front(), host, values);
  AddHardware(context, host, values);
  AddLinks(context, name, values);
  AddSeries(context, fleet, values);
  values.Set("has_verdicts", has_verdicts);
  values.Set("verdicts", verdicts);
  return {HostName(name), kHostPage, values};
}

}  // namespace benchwatch::daemon
