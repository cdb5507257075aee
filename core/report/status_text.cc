#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/wording/bisection_wording.h"
#include "core/model/wording/incident_wording.h"
#include "core/model/wording/series_names.h"
#include "core/report/table.h"
#include "core/report/terminal.h"

namespace benchwatch {
namespace {

// The default of the daemon's `unmeasured_after`, which a status does not carry.
constexpr Duration kResultStaleAfter = std::chrono::days(7);

std::string Ago(TimePoint then, TimePoint now) {
  return then > now + std::chrono::minutes(1) ? "in " + FormatRoughly(then - now)
                                              : FormatRoughly(now - then) + " ago";
}

// "8 x NVIDIA H200", or the CPU of a machine without GPUs.
std::string Hardware(const std::vector<Device>& devices) {
  std::map<std::string, int> gpus;
  std::string cpu;
  for (const Device& device : devices) {
    if (device.is_gpu() && device.usable()) ++gpus[device.model];
    if (!device.is_gpu()) cpu = device.model;
  }
  std::vector<std::string> parts;
  parts.reserve(gpus.size());
  for (const auto& [model, count] : gpus) parts.push_back(fmt::format("{} x {}", count, model));
  return parts.empty() ? cpu : Join(parts, ", ");
}

std::string NextRun(const Host& host, TimePoint now) {
  const AgentReport& report = host.report;
  if (!host.online || report.jobs.empty()) return "";
  if (std::ranges::none_of(report.jobs, &std::string::empty, &JobState::deferred))
    return "deferred";
  const TimePoint next = std::ranges::min(report.jobs, {}, &JobState::next_run).next_run;
  const Duration wait = (next - report.time) - (now - host.last_heard);
  return wait < std::chrono::seconds(1) ? "now" : "in " + FormatRoughly(wait);
}

// How long it is since any job ran on `device`, by the agent's own clock.
std::string Unmeasured(const Host& host, const std::string& device, TimePoint now) {
  std::optional<TimePoint> last;
  for (const JobState& job : host.report.jobs) {
    if (job.device == device) last = std::max(last, job.last_run);
  }
  return last ? FormatRoughly(host.report.time - *last + (now - host.last_heard)) : "always";
}

void AddHost(Table& table, const Host& host, TimePoint now) {
  const AgentReport& report = host.report;
  std::vector<std::string> unmeasured;
  std::map<std::string, std::vector<std::string>> waiting;
  for (const Device& device : report.devices) {
    if (std::ranges::count(report.jobs, device.id, &JobState::device) == 0) continue;
    unmeasured.push_back(Unmeasured(host, device.id, now));
    const auto deferred = std::ranges::find_if(report.jobs, [&device](const JobState& job) {
      return job.device == device.id && !job.deferred.empty();
    });
    if (deferred == report.jobs.end() || !host.online) continue;
    waiting[deferred->deferred].push_back(device.is_gpu() ? fmt::format("GPU {}", device.index)
                                                          : device.id);
  }
  table.AddRow({host.identity.host, host.online ? "online" : "OFFLINE", Ago(host.last_heard, now),
                NextRun(host, now), Join(unmeasured, " "), Hardware(report.devices)});
  for (const auto& [why, devices] : waiting) {
    table.AddNote(fmt::format("{} deferred: {}", Join(devices, ", "), why));
  }
  for (const Device& device : report.devices) {
    if (!device.usable()) table.AddNote(DescribeDevice(device));
  }
  for (const FollowedBranch& branch : report.followed) table.AddNote(Describe(branch));
  for (const std::string& warning : WarningsAbout(host)) table.AddNote(warning);
}

std::string Hosts(const Status& status) {
  if (status.hosts.empty()) return "No agent has connected.\n";
  Table table({{"HOST"}, {"AGENT"}, {"HEARD"}, {"NEXT RUN"}, {"UNMEASURED FOR"}, {"DEVICES"}});
  for (const Host& host : status.hosts) AddHost(table, host, status.time);
  const std::int64_t more = status.host_count - std::ssize(status.hosts);
  if (more <= 0) return table.Render();
  return fmt::format(
      "{}and {} more hosts, after any in trouble; choose with --host, or raise --limit\n",
      table.Render(), more);
}

std::string Deviations(const Status& status) {
  constexpr std::size_t kMostNamed = 12;
  std::string text;
  for (const auto& [topic, what, hosts] : status.deviations) {
    std::vector<std::string> named = hosts;
    named.resize(std::min(hosts.size(), kMostNamed));
    std::string list = Join(named, ", ");
    if (hosts.size() > kMostNamed) {
      list += fmt::format(" and {} more, which --json lists", hosts.size() - kMostNamed);
    }
    text += Printable(fmt::format("The {} differs on {}: {}", topic, list, what)) + "\n";
  }
  return text;
}

// For each series with an open finding, the latest such incident.
std::map<SeriesId, const Incident*> IncidentsBySeries(const Status& status) {
  std::map<SeriesId, const Incident*> incidents;
  for (const Incident& incident : status.open_incidents) {
    for (const Finding& finding : incident.findings) {
      if (!finding.closed) incidents.try_emplace(finding.series.id, &incident);
    }
  }
  return incidents;
}

std::string Verdict(const Series& series, const Standing& standing, const RunSummary& run,
                    const Incident* incident, TimePoint now) {
  if (run.outcome != Outcome::kOk) return std::string(ToString(run.outcome));
  if (standing.regressed) return "REGRESSED";
  if (incident != nullptr) return fmt::format("{} #{}", KindName(*incident), incident->id);
  if (standing.baseline) return now - run.place.time > kResultStaleAfter ? "stale" : "ok";
  if (IsPairedSeries(series.key)) return "see `fabric`";
  return fmt::format("learning, {} of {}", standing.runs, standing.runs + standing.runs_needed);
}

std::string AgainstBaseline(const Standing& standing, const RunSummary& run) {
  if (run.outcome != Outcome::kOk || !standing.baseline) return "";
  const auto percent = PercentChange(*standing.baseline, run.samples.median);
  return percent ? (*percent < 0 ? "-" : "+") + FormatPercent(*percent) : "";
}

std::string LastResults(const Status& status) {
  if (status.latest.series.empty()) {
    return status.measurements > 0
               ? "No series matches.\n"
               : "No results yet. Start benchwatch-agent, or send some with `benchwatch submit`.\n";
  }
  Table table({{"HOST"},
               {"DEVICE"},
               {"BENCHMARK"},
               {"LAST", true},
               {"VS BASELINE", true},
               {"WHEN", true},
               {"STATE"}});
  auto incidents = IncidentsBySeries(status);
  for (const auto& [series, standing, runs, changes, counter_changes] : status.latest.series) {
    if (runs.empty()) continue;
    const RunSummary& run = runs.back();
    const bool ok = run.outcome == Outcome::kOk;
    table.AddRow({series.key.host, ShortDevice(series.key.device), Label(series.key),
                  ok ? FormatQuantity(run.samples.median, series.unit) : "",
                  AgainstBaseline(standing, run), Ago(run.place.time, status.time),
                  Verdict(series, standing, run, incidents[series.id], status.time)});
    if (!ok && !run.detail.empty()) table.AddNote(run.detail);
    if (run.place.time > status.time + kClockTolerance) {
      table.AddNote(
          fmt::format("this run is dated in the future, and hides later ones; repair it with "
                      "`benchwatch redate --series {}`",
                      series.id));
    }
  }
  std::string text = table.Render();
  if (const auto more = status.latest.matching - std::ssize(status.latest.series); more > 0) {
    text +=
        fmt::format("and {} more series; choose with words or --host, or raise --limit\n", more);
  }
  return text;
}

}  // namespace

std::string RenderStatus(const Status& status) {
  std::string text = Hosts(status) + Deviations(status) + "\n";
  if (!status.store_problem.empty()) text += Printable("STORE: " + status.store_problem) + "\n";
  text += status.open_incidents.empty() ? "No open incidents.\n"
                                        : RenderIncidents(status.open_incidents);
  for (const Action& mute : status.mutes) {
    text += Printable(fmt::format("{} {}", mute.who, Describe(mute))) + "\n";
  }
  for (const Action& window : status.maintenance) text += Printable(Sentence(window)) + "\n";
  for (const ChannelState& channel : status.channels) {
    if (channel.error.empty()) continue;
    text += Printable(fmt::format("Cannot notify \"{}\": {} ({} waiting)", channel.name,
                                  channel.error, channel.waiting)) +
            "\n";
  }
  return text + "\n" + LastResults(status);
}

}  // namespace benchwatch
