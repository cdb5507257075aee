#include "core/wire/convert.h"

#include <algorithm>

#include "benchwatch/v1/agent_service.pb.h"
#include "benchwatch/v1/monitor_service.pb.h"
#include "core/base/machine.h"

namespace benchwatch {
namespace {

static_assert(static_cast<int>(Outcome::kSkipped) == v1::OUTCOME_SKIPPED);
static_assert(static_cast<int>(IncidentKind::kUnmeasuredGpu) == v1::INCIDENT_KIND_UNMEASURED_GPU);
static_assert(static_cast<int>(Severity::kCritical) == v1::SEVERITY_CRITICAL);

template <typename Value>
std::optional<Value> If(bool present, Value value) {
  return present ? std::optional(value) : std::nullopt;
}

v1::Better BetterToWire(Better better) {
  return better == Better::kLower ? v1::BETTER_LOWER : v1::BETTER_HIGHER;
}

Better BetterFromWire(v1::Better in) {
  return in == v1::BETTER_HIGHER ? Better::kHigher : Better::kLower;
}

Outcome OutcomeFromWire(v1::Outcome in) {
  return in == v1::OUTCOME_UNSPECIFIED ? Outcome::kOk : static_cast<Outcome>(in);
}

void ToWire(const SeriesKey& key, v1::SeriesKey& out) {
  out.set_benchmark(key.benchmark);
  out.mutable_params()->insert(key.params.begin(), key.params.end());
  out.set_metric(key.metric);
  out.set_host(key.host);
  out.set_device(key.device);
  out.set_branch(key.branch);
}

SeriesKey FromWire(const v1::SeriesKey& in) {
  return {.benchmark = in.benchmark(),
          .params = {in.params().begin(), in.params().end()},
          .metric = in.metric().empty() ? SeriesKey().metric : in.metric(),
          .host = in.host(),
          .device = in.device(),
          .branch = in.branch()};
}

void ToWire(const Series& series, v1::Series& out) {
  out.set_id(series.id);
  ToWire(series.key, *out.mutable_key());
  out.set_unit(series.unit);
  out.set_better(BetterToWire(series.better));
}

Series FromWire(const v1::Series& in) {
  return {in.id(), FromWire(in.key()), in.unit(), BetterFromWire(in.better())};
}

void ToWire(const RunPlace& place, v1::RunPlace& out) {
  out.set_time(ToMicros(place.time));
  out.set_sequence(place.sequence);
}

RunPlace FromWire(const v1::RunPlace& in) { return {FromMicros(in.time()), in.sequence()}; }

void ToWire(const Change& change, v1::Change& out) {
  out.set_index(change.index);
  out.set_detected_at(change.detected_at);
  ToWire(change.last_before, *out.mutable_last_before());
  ToWire(change.first_after, *out.mutable_first_after());
  out.set_detected_time(ToMicros(change.detected_time));
  out.set_before(change.before);
  out.set_after(change.after);
  out.set_after_low(change.after_low);
  out.set_after_high(change.after_high);
  out.set_p_value(change.p_value);
  out.set_regression(change.regression);
}

Change FromWire(const v1::Change& in) {
  return {.index = in.index(),
          .detected_at = in.detected_at(),
          .last_before = FromWire(in.last_before()),
          .first_after = FromWire(in.first_after()),
          .detected_time = FromMicros(in.detected_time()),
          .before = in.before(),
          .after = in.after(),
          .after_low = in.after_low(),
          .after_high = in.after_high(),
          .p_value = in.p_value(),
          .regression = in.regression()};
}

void ToWire(const Finding& finding, v1::Finding& out) {
  ToWire(finding.series, *out.mutable_series());
  out.set_since(ToMicros(finding.since));
  if (finding.change) ToWire(*finding.change, *out.mutable_change());
  out.set_baseline(finding.baseline);
  out.set_detail(finding.detail);
  out.set_last_good_commit(finding.last_good_commit);
  out.set_first_bad_commit(finding.first_bad_commit);
  if (finding.recovered) out.set_recovered(ToMicros(*finding.recovered));
}

Finding FromWire(const v1::Finding& in) {
  return {.series = FromWire(in.series()),
          .since = FromMicros(in.since()),
          .change = If(in.has_change(), FromWire(in.change())),
          .baseline = in.baseline(),
          .detail = in.detail(),
          .last_good_commit = in.last_good_commit(),
          .first_bad_commit = in.first_bad_commit(),
          .recovered = If(in.has_recovered(), FromMicros(in.recovered()))};
}

void ToWire(const RunSummary& run, v1::RunSummary& out) {
  out.set_id(run.id);
  ToWire(run.place, *out.mutable_place());
  out.set_outcome(static_cast<v1::Outcome>(run.outcome));
  out.set_detail(run.detail);
  out.set_run(run.run);
  out.set_commit(run.commit);
  out.set_sample_count(run.sample_count);
  out.set_lower_quartile(run.samples.lower);
  out.set_median(run.samples.median);
  out.set_upper_quartile(run.samples.upper);
}

RunSummary FromWire(const v1::RunSummary& in) {
  return {.id = in.id(),
          .place = FromWire(in.place()),
          .outcome = OutcomeFromWire(in.outcome()),
          .detail = in.detail(),
          .run = in.run(),
          .commit = in.commit(),
          .sample_count = in.sample_count(),
          .samples = {in.lower_quartile(), in.median(), in.upper_quartile()}};
}

void ToWire(const Standing& standing, v1::Standing& out) {
  out.set_runs(standing.runs);
  out.set_runs_needed(standing.runs_needed);
  if (standing.baseline) out.set_baseline(*standing.baseline);
  if (standing.level) out.set_level(*standing.level);
  if (standing.visible_percent) out.set_visible_percent(*standing.visible_percent);
  out.set_regressed(standing.regressed);
}

Standing FromWire(const v1::Standing& in) {
  return {.runs = in.runs(),
          .runs_needed = in.runs_needed(),
          .baseline = If(in.has_baseline(), in.baseline()),
          .level = If(in.has_level(), in.level()),
          .visible_percent = If(in.has_visible_percent(), in.visible_percent()),
          .regressed = in.regressed()};
}

}  // namespace

void ToWire(const AgentIdentity& identity, v1::AgentIdentity& out) {
  out.set_host(identity.host);
  out.set_agent_id(identity.agent_id);
  out.set_version(identity.version);
}

AgentIdentity FromWire(const v1::AgentIdentity& in) {
  return {in.host(), in.agent_id(), in.version()};
}

void ToWire(const AgentReport& report, v1::AgentReport& out) {
  out.set_time(ToMicros(report.time));
  for (const Device& device : report.devices) {
    v1::Device& added = *out.add_devices();
    added.set_id(device.id);
    added.set_backend(device.backend);
    added.set_index(device.index);
    added.set_model(device.model);
    added.set_pci_address(device.pci_address);
    added.set_memory_bytes(device.memory_bytes);
    added.set_problem(device.problem);
    added.set_compute_units(device.compute_units);
    added.mutable_numa_nodes()->Add(device.numa_nodes.begin(), device.numa_nodes.end());
    added.mutable_peers()->Add(device.peers.begin(), device.peers.end());
    added.set_memory_kinds(device.memory_kinds);
  }
  for (const JobState& job : report.jobs) {
    v1::JobState& added = *out.add_jobs();
    added.set_name(job.name);
    added.set_device(job.device);
    if (job.last_run) added.set_last_run(ToMicros(*job.last_run));
    added.set_next_run(ToMicros(job.next_run));
  }
  out.set_waiting_results(report.waiting_results);
  out.set_dropped_results(report.dropped_results);
}

AgentReport FromWire(const v1::AgentReport& in) {
  AgentReport report{.time = FromMicros(in.time()),
                     .waiting_results = in.waiting_results(),
                     .dropped_results = in.dropped_results()};
  for (const v1::Device& device : in.devices()) {
    report.devices.push_back({device.id(),
                              device.backend(),
                              device.index(),
                              device.model(),
                              device.pci_address(),
                              device.memory_bytes(),
                              device.problem(),
                              device.compute_units(),
                              {device.numa_nodes().begin(), device.numa_nodes().end()},
                              {device.peers().begin(), device.peers().end()},
                              device.memory_kinds()});
  }
  for (const v1::JobState& job : in.jobs()) {
    report.jobs.push_back({job.name(), job.device(),
                           If(job.has_last_run(), FromMicros(job.last_run())),
                           FromMicros(job.next_run())});
  }
  return report;
}

void ToWire(const AgentTerms& terms, v1::Welcome& out) {
  out.set_version(std::string(Version()));
  out.set_heartbeat_interval(terms.heartbeat_interval.count());
  out.set_batch_results(static_cast<std::uint32_t>(terms.batch_results));
  out.set_batch_bytes(static_cast<std::uint32_t>(terms.batch_bytes));
}

AgentTerms FromWire(const v1::Welcome& in) {
  return {.heartbeat_interval =
              std::max<Duration>(Duration(in.heartbeat_interval()), std::chrono::seconds(1)),
          .batch_results = std::max<std::size_t>(in.batch_results(), 1),
          .batch_bytes = in.batch_bytes()};
}

void ToWire(const Histories& histories, v1::Histories& out) {
  for (const SeriesHistory& history : histories.series) {
    v1::SeriesHistory& added = *out.add_series();
    ToWire(history.series, *added.mutable_series());
    ToWire(history.standing, *added.mutable_standing());
    for (const RunSummary& run : history.runs) ToWire(run, *added.add_runs());
    for (const Change& change : history.changes) ToWire(change, *added.add_changes());
  }
  out.set_matching(histories.matching);
}

Histories FromWire(const v1::Histories& in) {
  Histories histories{.matching = in.matching()};
  for (const v1::SeriesHistory& message : in.series()) {
    SeriesHistory history{FromWire(message.series()), FromWire(message.standing())};
    for (const v1::RunSummary& run : message.runs()) history.runs.push_back(FromWire(run));
    for (const v1::Change& change : message.changes()) history.changes.push_back(FromWire(change));
    histories.series.push_back(std::move(history));
  }
  return histories;
}

void ToWire(const HistoryQuery& query, v1::GetHistoryRequest& out) {
  ToWire(query.filter, *out.mutable_filter());
  out.set_series_limit(query.most_series);
  out.set_run_limit(query.most_runs);
}

HistoryQuery FromWire(const v1::GetHistoryRequest& in) {
  return {FromWire(in.filter()), in.series_limit(), in.run_limit()};
}

void ToWire(const Incident& incident, v1::Incident& out) {
  out.set_id(incident.id);
  out.set_kind(static_cast<v1::IncidentKind>(incident.kind));
  out.set_severity(static_cast<v1::Severity>(incident.severity));
  out.set_host(incident.host);
  out.set_branch(incident.branch);
  out.set_detail(incident.detail);
  out.set_since(ToMicros(incident.since));
  out.set_opened(ToMicros(incident.opened));
  if (incident.resolved) out.set_resolved(ToMicros(*incident.resolved));
  for (const Finding& finding : incident.findings) ToWire(finding, *out.add_findings());
}

Incident FromWire(const v1::Incident& in) {
  Incident incident{.id = in.id(),
                    .kind = static_cast<IncidentKind>(in.kind()),
                    .severity = static_cast<Severity>(in.severity()),
                    .host = in.host(),
                    .branch = in.branch(),
                    .detail = in.detail(),
                    .since = FromMicros(in.since()),
                    .opened = FromMicros(in.opened()),
                    .resolved = If(in.has_resolved(), FromMicros(in.resolved()))};
  for (const v1::Finding& finding : in.findings()) incident.findings.push_back(FromWire(finding));
  return incident;
}

void ToWire(const IncidentQuery& query, v1::ListIncidentsRequest& out) {
  out.set_open_only(query.open_only);
  out.set_host(query.host);
  out.set_before_id(query.before);
  out.set_limit(query.most);
}

IncidentQuery FromWire(const v1::ListIncidentsRequest& in) {
  return {in.open_only(), in.host(), in.before_id(), in.limit()};
}

void ToWire(const Measurement& measurement, v1::Measurement& out) {
  const auto copy = [](const auto& from, auto* to) { to->insert(from.begin(), from.end()); };
  out.set_id(measurement.id);
  ToWire(measurement.key, *out.mutable_key());
  out.set_unit(measurement.unit);
  if (measurement.better) out.set_better(BetterToWire(*measurement.better));
  if (measurement.time) out.set_time(ToMicros(*measurement.time));
  out.set_run(measurement.run);
  out.set_commit(measurement.commit);
  out.set_job(measurement.job);
  out.set_confirmation(measurement.confirmation);
  out.set_outcome(static_cast<v1::Outcome>(measurement.outcome));
  out.set_detail(measurement.detail);
  out.mutable_samples()->Add(measurement.samples.begin(), measurement.samples.end());
  copy(measurement.counters, out.mutable_counters());
  copy(measurement.environment, out.mutable_environment());
  copy(measurement.telemetry, out.mutable_telemetry());
  copy(measurement.verification, out.mutable_verification());
}

Measurement FromWire(const v1::Measurement& in) {
  return {.id = in.id(),
          .key = FromWire(in.key()),
          .unit = in.unit(),
          .better = If(in.better() != v1::BETTER_UNSPECIFIED, BetterFromWire(in.better())),
          .time = If(in.has_time(), FromMicros(in.time())),
          .run = in.run(),
          .commit = in.commit(),
          .job = in.job(),
          .confirmation = in.confirmation(),
          .outcome = OutcomeFromWire(in.outcome()),
          .detail = in.detail(),
          .samples = {in.samples().begin(), in.samples().end()},
          .counters = {in.counters().begin(), in.counters().end()},
          .environment = {in.environment().begin(), in.environment().end()},
          .telemetry = {in.telemetry().begin(), in.telemetry().end()},
          .verification = {in.verification().begin(), in.verification().end()}};
}

void ToWire(const Receipt& receipt, v1::Receipt& out) {
  out.set_stored(receipt.stored);
  out.set_repeats(receipt.repeats);
  for (const Refusal& refusal : receipt.refusals) {
    v1::Receipt::Refusal& added = *out.add_refusals();
    added.set_position(static_cast<std::uint32_t>(refusal.position));
    added.set_cause(refusal.problem.cause);
    added.set_remedy(refusal.problem.remedy);
  }
}

Receipt FromWire(const v1::Receipt& in) {
  Receipt receipt{.stored = in.stored(), .repeats = in.repeats()};
  for (const v1::Receipt::Refusal& refusal : in.refusals()) {
    receipt.refusals.push_back({refusal.position(), {refusal.cause(), refusal.remedy()}});
  }
  return receipt;
}

void ToWire(const SeriesFilter& filter, v1::SeriesFilter& out) {
  for (const std::string& word : filter.words) out.add_words(word);
  out.set_host(filter.host);
  out.set_id(filter.id);
}

SeriesFilter FromWire(const v1::SeriesFilter& in) {
  return {{in.words().begin(), in.words().end()}, in.host(), in.id()};
}

void ToWire(const Status& status, v1::GetStatusResponse& out) {
  out.set_version(status.version);
  out.set_time(ToMicros(status.time));
  out.set_measurements(status.measurements);
  for (const Host& host : status.hosts) {
    v1::Host& added = *out.add_hosts();
    ToWire(host.identity, *added.mutable_identity());
    added.set_online(host.online);
    added.set_last_heard(ToMicros(host.last_heard));
    ToWire(host.report, *added.mutable_report());
  }
  ListToWire(status.open_incidents, *out.mutable_open_incidents());
  ToWire(status.latest, *out.mutable_latest());
  for (const ChannelState& channel : status.channels) {
    v1::ChannelState& added = *out.add_channels();
    added.set_name(channel.name);
    added.set_waiting(channel.waiting);
    added.set_error(channel.error);
  }
}

Status FromWire(const v1::GetStatusResponse& in) {
  Status status{.version = in.version(),
                .time = FromMicros(in.time()),
                .measurements = in.measurements(),
                .open_incidents = ListFromWire(in.open_incidents()),
                .latest = FromWire(in.latest())};
  for (const v1::Host& host : in.hosts()) {
    status.hosts.push_back({FromWire(host.identity()), host.online(), FromMicros(host.last_heard()),
                            FromWire(host.report())});
  }
  for (const v1::ChannelState& channel : in.channels()) {
    status.channels.push_back({channel.name(), channel.waiting(), channel.error()});
  }
  return status;
}

}  // namespace benchwatch
