#include "benchwatch/v1/monitor_service.pb.h"
#include "core/wire/convert.h"

namespace benchwatch {
namespace {

// These would be hidden by the overloads below.
using benchwatch::FromWire;
using benchwatch::ToWire;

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
  out.set_confirmation(run.confirmation);
  out.set_excluded(run.excluded);
  out.mutable_counters()->insert(run.counters.begin(), run.counters.end());
}

RunSummary FromWire(const v1::RunSummary& in) {
  return {.id = in.id(),
          .place = FromWire(in.place()),
          .outcome = static_cast<Outcome>(in.outcome()),
          .detail = in.detail(),
          .run = in.run(),
          .commit = in.commit(),
          .sample_count = in.sample_count(),
          .samples = {in.lower_quartile(), in.median(), in.upper_quartile()},
          .confirmation = in.confirmation(),
          .excluded = in.excluded(),
          .counters = {in.counters().begin(), in.counters().end()}};
}

void ToWire(const Standing& standing, v1::Standing& out) {
  out.set_runs(standing.runs);
  out.set_runs_needed(standing.runs_needed);
  if (standing.baseline) out.set_baseline(*standing.baseline);
  if (standing.level) out.set_level(*standing.level);
  if (standing.noise_percent) out.set_noise_percent(*standing.noise_percent);
  if (standing.visible_percent) out.set_visible_percent(*standing.visible_percent);
  out.set_regressed(standing.regressed);
}

Standing FromWire(const v1::Standing& in) {
  return {.runs = in.runs(),
          .runs_needed = in.runs_needed(),
          .baseline = If(in.has_baseline(), in.baseline()),
          .level = If(in.has_level(), in.level()),
          .noise_percent = If(in.has_noise_percent(), in.noise_percent()),
          .visible_percent = If(in.has_visible_percent(), in.visible_percent()),
          .regressed = in.regressed()};
}

}  // namespace

void ToWire(const Histories& histories, v1::Histories& out) {
  for (const SeriesHistory& history : histories.series) {
    v1::SeriesHistory& added = *out.add_series();
    ToWire(history.series, *added.mutable_series());
    ToWire(history.standing, *added.mutable_standing());
    for (const RunSummary& run : history.runs) ToWire(run, *added.add_runs());
    ListToWire(history.changes, *added.mutable_changes());
    ListToWire(history.counter_changes, *added.mutable_counter_changes());
  }
  out.set_matching(histories.matching);
}

Histories FromWire(const v1::Histories& in) {
  Histories histories{.matching = in.matching()};
  for (const v1::SeriesHistory& message : in.series()) {
    SeriesHistory history{FromWire(message.series()), FromWire(message.standing())};
    for (const v1::RunSummary& run : message.runs()) history.runs.push_back(FromWire(run));
    history.changes = ListFromWire(message.changes());
    history.counter_changes = ListFromWire(message.counter_changes());
    histories.series.push_back(std::move(history));
  }
  return histories;
}

void ToWire(const HistoryQuery& query, v1::GetHistoryRequest& out) {
  ToWire(query.filter, *out.mutable_filter());
  out.set_series_limit(query.most_series);
  out.set_run_limit(query.most_runs);
  if (query.until) out.set_until(ToMicros(*query.until));
}

HistoryQuery FromWire(const v1::GetHistoryRequest& in) {
  return {FromWire(in.filter()), in.series_limit(), in.run_limit(),
          If(in.has_until(), FromMicros(in.until()))};
}

void ToWire(const IncidentQuery& query, v1::ListIncidentsRequest& out) {
  out.set_open_only(query.open_only);
  out.set_host(query.host);
  out.set_before_id(query.before);
  out.set_limit(query.most);
  out.set_id(query.id);
}

IncidentQuery FromWire(const v1::ListIncidentsRequest& in) {
  return {in.open_only(), in.host(), in.before_id(), in.limit(), in.id()};
}

void ToWire(const ExportQuery& query, v1::ExportRequest& out) {
  ToWire(query.filter, *out.mutable_filter());
  out.set_commit(query.commit);
  out.set_run(query.run);
  if (query.since) out.set_since(ToMicros(*query.since));
  if (query.until) out.set_until(ToMicros(*query.until));
}

ExportQuery FromWire(const v1::ExportRequest& in) {
  return {FromWire(in.filter()), in.commit(), in.run(), If(in.has_since(), FromMicros(in.since())),
          If(in.has_until(), FromMicros(in.until()))};
}

void ToWire(const ChannelState& channel, v1::ChannelState& out) {
  out.set_name(channel.name);
  out.set_waiting(channel.waiting);
  out.set_error(channel.error);
}

ChannelState FromWire(const v1::ChannelState& in) { return {in.name(), in.waiting(), in.error()}; }

void ToWire(const Status& status, v1::GetStatusResponse& out) {
  out.set_version(status.version);
  out.set_time(ToMicros(status.time));
  out.set_main_branch(status.main_branch);
  ListToWire(status.mutes, *out.mutable_mutes());
  out.set_measurements(status.measurements);
  out.set_host_count(status.host_count);
  out.set_store_problem(status.store_problem);
  for (const Host& host : status.hosts) {
    v1::Host& added = *out.add_hosts();
    ToWire(host.identity, *added.mutable_identity());
    added.set_online(host.online);
    added.set_has_rival(host.has_rival);
    added.set_last_heard(ToMicros(host.last_heard));
    ToWire(host.report, *added.mutable_report());
  }
  ListToWire(status.open_incidents, *out.mutable_open_incidents());
  ToWire(status.latest, *out.mutable_latest());
  ListToWire(status.channels, *out.mutable_channels());
}

Status FromWire(const v1::GetStatusResponse& in) {
  Status status{.version = in.version(),
                .time = FromMicros(in.time()),
                .main_branch = in.main_branch(),
                .measurements = in.measurements(),
                .open_incidents = ListFromWire(in.open_incidents()),
                .latest = FromWire(in.latest()),
                .mutes = ListFromWire(in.mutes()),
                .host_count = in.host_count(),
                .store_problem = in.store_problem()};
  for (const v1::Host& host : in.hosts()) {
    status.hosts.push_back({FromWire(host.identity()), host.online(), FromMicros(host.last_heard()),
                            FromWire(host.report()), host.has_rival()});
  }
  status.channels = ListFromWire(in.channels());
  return status;
}

}  // namespace benchwatch
