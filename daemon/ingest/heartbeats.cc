#include "daemon/ingest/heartbeats.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/series_names.h"
#include "daemon/incidents/orders.h"
#include "daemon/ingest/decisions.h"
#include "daemon/ingest/fleet/maintenance.h"
#include "daemon/ingest/hardware/host_faults.h"
#include "daemon/ingest/hardware/intake.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;
using Kind = IncidentKind;

// Hosts have no runs to count a grouping window in, so these stand for the time between two.
constexpr Duration kSuddenSpacing = 30s;
constexpr Duration kRollOutSpacing = 4min;

SubjectState HostStateAt(TimePoint now) { return {now.time_since_epoch() / 1min, now}; }

FindingReport About(Kind kind, const std::string& host, const Device& device, std::string detail,
                    TimePoint since) {
  const bool sudden = kind == Kind::kSilentAgent || kind == Kind::kMissingGpu;
  return {.kind = kind,
          .finding = {.series = SubjectOf(host, device.id),
                      .first_bad = {since},
                      .run_spacing = sudden ? kSuddenSpacing : kRollOutSpacing,
                      .detail = std::move(detail),
                      .model = device.model}};
}

bool IsSameSlot(const Device& a, const Device& b) {
  return !a.pci_address.empty() && a.pci_address == b.pci_address;
}

// Brings the expected GPUs up to date, and returns those that are not there.
std::vector<Device> FindMissingGpus(HostTable hosts, const std::string& host,
                                    const AgentReport& report) {
  const std::vector<Device> expected = hosts.Gpus(host);
  for (const Device& gpu : report.devices) {
    const bool known = std::ranges::any_of(expected, [&gpu](const Device& other) {
      return other.id == gpu.id && other.index == gpu.index && other.pci_address == gpu.pci_address;
    });
    if (gpu.is_gpu() && gpu.usable() && !known) hosts.ExpectGpu(host, gpu);
  }
  std::vector<Device> missing;
  for (const Device& gpu : expected) {
    if (std::ranges::count(report.devices, gpu.id, &Device::id) > 0) continue;
    const auto in_its_slot = std::ranges::find_if(
        report.devices, [&gpu](const Device& other) { return IsSameSlot(gpu, other); });
    const bool swapped = in_its_slot != report.devices.end() && in_its_slot->usable();
    if (swapped) hosts.AddReplacedGpu(host, gpu.id);
    if (swapped || std::ranges::count(report.ignored_gpus, gpu.id) > 0) {
      hosts.ForgetGpu(host, gpu.id);
    } else if (in_its_slot == report.devices.end()) {
      missing.push_back(gpu);
    }
  }
  return missing;
}

std::vector<FindingReport> DeviceConcerns(WriteTransaction& transaction, const std::string& host,
                                          const AgentReport& report) {
  const auto unknown = std::ranges::find(report.devices, kUnknownGpus, &Device::id);
  if (unknown != report.devices.end()) {
    return {About(Kind::kDriverDown, host, {}, unknown->problem, transaction.now)};
  }
  std::vector<FindingReport> reports;
  for (const Device& gpu : report.devices) {
    if (!gpu.usable())
      reports.push_back(About(Kind::kUnmeasuredGpu, host, gpu, gpu.problem, transaction.now));
  }
  for (const Device& gpu : FindMissingGpus(transaction.store.hosts(), host, report)) {
    const std::string detail =
        fmt::format("it was GPU {} at {}; if it is gone for good: {}", gpu.index, gpu.pci_address,
                    ShellLine({"benchwatch", "retire", host, "--device", ShortDevice(gpu.id)}));
    reports.push_back(About(Kind::kMissingGpu, host, gpu, detail, transaction.now));
  }
  return reports;
}

// A card that has left will never recover here, so its findings would stay open for ever.
void RetireReplacedGpus(WriteTransaction& transaction, SeriesStateCache& states,
                        const std::string& host, const AgentReport& report) {
  const std::vector<std::string> replaced = transaction.store.hosts().ReplacedGpus(host);
  // A card that has only been partitioned anew takes its faults along to its new name.
  if (!replaced.empty()) HostFaults(transaction, host).Review(HostFaults::Occasion::kStoredData);
  for (const std::string& gpu : replaced) {
    const std::int64_t retired = RetireDevice(transaction, states, host, gpu);
    if (retired == 0) continue;
    transaction.store.actions().Add({.kind = ActionKind::kRetire,
                                     .time = transaction.now,
                                     .who = std::string(kDaemonsName),
                                     .why = "the card was replaced, or moved to another host",
                                     .filter = {.host = host},
                                     .device = gpu,
                                     .affected = retired});
  }
  // A result that still waits in the agent's outbox would put its series back in service.
  if (!replaced.empty() && report.waiting_results == 0)
    transaction.store.hosts().ForgetReplacedGpus(host);
}

// By the agent's own clock, which may be wrong.
std::optional<FindingReport> OverdueConcern(const WriteTransaction& transaction,
                                            const std::string& host, const AgentReport& report) {
  for (const JobState& job : report.jobs) {
    const Duration late = report.time - job.next_run;
    if (!job.deferred.empty() || late < transaction.settings.overdue_after) continue;
    return About(Kind::kOverdueJob, host, {},
                 fmt::format("\"{}\" on {} has not run; look at the agent's log", job.name,
                             ShortDevice(job.device)),
                 transaction.now - late);
  }
  return std::nullopt;
}

// When `device` was last measured, by our clock, if that is too long ago and a job of it is due.
std::optional<TimePoint> FindLongWait(WriteTransaction& transaction, const std::string& host,
                                      const AgentReport& report, const std::string& device) {
  std::optional<TimePoint> last_run;
  bool is_due = false;
  for (const JobState& job : report.jobs) {
    if (job.device != device) continue;
    last_run = std::max(last_run, job.last_run);
    is_due = is_due || job.next_run <= report.time;
  }
  if (!is_due) return std::nullopt;
  const TimePoint limit = transaction.now - transaction.settings.unmeasured_after;
  DeviceTable devices = transaction.store.devices();
  TimePoint since = last_run ? transaction.now - (report.time - *last_run)
                             : devices.FirstSeen(host, device, transaction.now);
  // The agent knows of no run if its jobs are new, or if it has lost its state.
  if (!last_run && since <= limit) since = std::max(since, devices.LastResult(host, device));
  return since <= limit ? std::optional(since) : std::nullopt;
}

void AddUnmeasuredDevices(WriteTransaction& transaction, const std::string& host,
                          const AgentReport& report, std::vector<FindingReport>& reports) {
  for (const Device& device : report.devices) {
    const auto since = FindLongWait(transaction, host, report, device.id);
    if (!since || !device.usable()) continue;
    const std::string detail = fmt::format(
        "its jobs have not had a turn for over {}; `benchwatch status --unmeasured` lists all such "
        "devices",
        FormatDuration(transaction.settings.unmeasured_after));
    reports.push_back(About(Kind::kUnmeasuredDevice, host, device, detail, *since));
    if (device.is_gpu()) reports.back().finding.gpu_index = device.index;
  }
}

// A card that is off the bus is also missing or unusable, and may hang the driver.
bool FollowsFromFault(const FindingReport& problem, const AgentReport& report,
                      const IncidentFinding& open) {
  const std::optional<Fault>& fault = open.finding.fault;
  if (!fault || fault->severity != Severity::kCritical || fault->remedy < Remedy::kReboot)
    return false;
  if (problem.kind == Kind::kDriverDown) return true;
  if (problem.kind != Kind::kMissingGpu && problem.kind != Kind::kUnmeasuredGpu) return false;
  const auto listed =
      std::ranges::find(report.devices, problem.finding.series.key.device, &Device::id);
  return problem.finding.series == open.finding.series ||
         (listed != report.devices.end() &&
          IsSameSlot(*listed, {.pci_address = fault->pci_address}));
}

void SuppressEffectsOf(const IncidentFinding& open, const AgentReport& report,
                       std::vector<FindingReport>& reports) {
  for (FindingReport& problem : reports) {
    if (FollowsFromFault(problem, report, open)) problem.convincing = false;
  }
}

// An agent that has just started reports no labels until it has looked for its devices.
AgentReport WithKnownLabels(Store& store, const std::string& host, AgentReport report) {
  if (report.labels.empty()) report.labels = store.Open<SelectionQueries>().FactsOf(host).labels;
  return report;
}

// Rules may select by label, so the series of a host whose labels have changed are judged again.
void SaveReport(WriteTransaction& transaction, SeriesStateCache& states,
                const AgentIdentity& identity, const AgentReport& report) {
  Store& store = transaction.store;
  const bool changes_rules =
      transaction.settings.rules.NeedsLabels() &&
      store.Open<SelectionQueries>().FactsOf(identity.host).labels != report.labels;
  store.hosts().SaveHeartbeat(identity, report, transaction.now);
  if (!changes_rules) return;
  for (const Series& series : store.series().List(
           {.host = identity.host}, std::numeric_limits<int>::max(), /*retired_too=*/true)) {
    states.Forget(series.id);
    states.BringUpToDate(transaction, series);
  }
}

}  // namespace

void ProcessHeartbeat(WriteTransaction& transaction, SeriesStateCache& states,
                      const AgentIdentity& identity, const AgentReport& report) {
  const std::string& host = identity.host;
  if (report.devices.empty()) {
    SaveReport(transaction, states, identity, WithKnownLabels(transaction.store, host, report));
  } else {
    SaveReport(transaction, states, identity, report);
  }
  JoinMaintenance(transaction, host);
  if (WithdrawFinishedTrigger(transaction.store, host, report, transaction.now))
    transaction.requested_hosts.insert(host);
  // An agent that has just started has not looked for its devices yet.
  const bool has_looked = !report.devices.empty();
  std::vector<FindingReport> reports;
  if (has_looked) reports = DeviceConcerns(transaction, host, report);
  const bool sees_gpus = has_looked && (reports.empty() || reports[0].kind != Kind::kDriverDown);
  if (auto overdue = OverdueConcern(transaction, host, report))
    reports.push_back(std::move(*overdue));
  AddUnmeasuredDevices(transaction, host, report, reports);

  if (sees_gpus) RetireReplacedGpus(transaction, states, host, report);
  if (!report.reports_boots) RecordBootOfOldAgent(transaction, identity);

  bool has_unnamed_card = false;
  for (const IncidentFinding& open :
       transaction.store.incidents().OpenOnHost(host, /*with_series=*/false)) {
    const Kind kind = open.kind;
    const Series& subject = open.finding.series;
    if (const std::optional<Fault>& fault = open.finding.fault) {
      SuppressEffectsOf(open, report, reports);
      has_unnamed_card = has_unnamed_card || subject.key.device == fault->pci_address;
      continue;
    }
    if (kind == Kind::kFabricFault) continue;  // Only tests can end it.
    const bool holds = std::ranges::any_of(reports, [&](const FindingReport& problem) {
      return problem.kind == kind && problem.finding.series == subject;
    });
    const bool can_tell =
        kind == Kind::kSilentAgent || (subject.key.device.empty() ? has_looked : sees_gpus);
    if (!holds && can_tell) transaction.tracker.Clear(kind, subject, HostStateAt(transaction.now));
  }
  for (const FindingReport& problem : reports)
    transaction.tracker.Report(problem, HostStateAt(transaction.now));
  if (has_unnamed_card) HostFaults(transaction, host).Review(HostFaults::Occasion::kStoredData);
}

void FindSilentHosts(WriteTransaction& transaction) {
  for (const auto& [host, last_heard] :
       transaction.store.hosts().QuietSince(transaction.now - transaction.settings.silent_after)) {
    const std::string detail =
        "if it is gone for good: " + ShellLine({"benchwatch", "retire", host});
    transaction.tracker.Report(About(Kind::kSilentAgent, host, {}, detail, last_heard),
                               HostStateAt(transaction.now));
  }
}

}  // namespace benchwatch::daemon
