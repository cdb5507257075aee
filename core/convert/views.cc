#include "benchwatch/v1/access_service.pb.h"
#include "benchwatch/v1/monitor_service.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch {

static_assert(static_cast<int>(Role::kJoin) == v1::ROLE_JOIN);

BENCHWATCH_MAPPING(Token, v1::Token) {
  FIELD(id);
  FIELD(name);
  FIELD(role);
  FIELD(created);
  FIELD(expires);
  FIELD(revoked);
  FIELD(rotation_asked);
  FIELD(replaces);
}

BENCHWATCH_MAPPING(RunSummary, v1::RunSummary) {
  FIELD(id);
  FIELD(place);
  FIELD(outcome);
  FIELD(detail);
  FIELD(run);
  FIELD(commit);
  FIELD(sample_count);
  FIELD_AS(samples.lower, lower_quartile);
  FIELD_AS(samples.median, median);
  FIELD_AS(samples.upper, upper_quartile);
  FIELD(confirmation);
  FIELD(excluded);
  FIELD(counters);
  FIELD(commit_facts);
  FIELD(measured);
  FIELD(placement);
}

BENCHWATCH_MAPPING(Standing, v1::Standing) {
  FIELD(runs);
  FIELD(runs_needed);
  FIELD(baseline);
  FIELD(level);
  FIELD(noise_percent);
  FIELD(visible_percent);
  FIELD(regressed);
}

BENCHWATCH_MAPPING(SeriesHistory, v1::SeriesHistory) {
  FIELD(series);
  FIELD(standing);
  FIELD(runs);
  FIELD(changes);
  FIELD(counter_changes);
}

BENCHWATCH_MAPPING(Histories, v1::Histories) {
  FIELD(series);
  FIELD(matching);
  FIELD(events);
  FIELD(devices);
}

BENCHWATCH_MAPPING(HistoryQuery, v1::GetHistoryRequest) {
  FIELD(filter);
  FIELD_AS(most_series, series_limit);
  FIELD_AS(most_runs, run_limit);
  FIELD(until);
  FIELD(hardware);
}

BENCHWATCH_MAPPING(IncidentQuery, v1::ListIncidentsRequest) {
  FIELD(open_only);
  FIELD(host);
  FIELD_AS(before, before_id);
  FIELD_AS(most, limit);
  FIELD(selector);
  FIELD(id);
}

BENCHWATCH_MAPPING(ExportQuery, v1::ExportRequest) {
  FIELD(filter);
  FIELD(commit);
  FIELD(run);
  FIELD(since);
  FIELD(until);
  FIELD(environment);
  FIELD(latest);
}

BENCHWATCH_MAPPING(ImportLabel, v1::ImportLabel) {
  FIELD(token);
  FIELD(who);
  FIELD(source);
}

BENCHWATCH_MAPPING(ImportRecord, v1::ImportRecord) {
  FIELD(id);
  FIELD(time);
  FIELD(who);
  FIELD(source);
  FIELD(results);
  FIELD(series);
  FIELD(undone);
}

BENCHWATCH_MAPPING(ChannelState, v1::ChannelState) {
  FIELD(name);
  FIELD(waiting);
  FIELD(error);
}

BENCHWATCH_MAPPING(Host, v1::Host) {
  FIELD(identity);
  FIELD(online);
  FIELD(last_heard);
  FIELD(report);
  FIELD_AS(has_duplicate, has_rival);
}

BENCHWATCH_MAPPING(Status, v1::GetStatusResponse) {
  FIELD(version);
  FIELD(time);
  FIELD(main_branch);
  FIELD(measurements);
  FIELD(hosts);
  FIELD(open_incidents);
  FIELD(latest);
  FIELD(channels);
  FIELD(mutes);
  FIELD(host_count);
  FIELD(store_problem);
  FIELD(maintenance);
  FIELD(deviations);
}

}  // namespace benchwatch
