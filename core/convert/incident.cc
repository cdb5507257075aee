#include "benchwatch/v1/incident.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch {

static_assert(static_cast<int>(IncidentKind::kUnmeasuredDevice) ==
              v1::INCIDENT_KIND_UNMEASURED_DEVICE);
static_assert(static_cast<int>(Remedy::kReturn) == v1::Fault::REMEDY_RETURN);
static_assert(static_cast<int>(Severity::kCritical) == v1::SEVERITY_CRITICAL);
static_assert(static_cast<int>(ActionKind::kUndoImport) == v1::Action::KIND_UNDO_IMPORT);
static_assert(static_cast<int>(Closure::kWithdrawn) == v1::Finding::CLOSURE_WITHDRAWN);
static_assert(static_cast<int>(Confirmation::kContradicted) ==
              v1::Finding::CONFIRMATION_CONTRADICTED);
static_assert(static_cast<int>(Difference::Source::kTelemetry) == v1::Difference::SOURCE_TELEMETRY);

BENCHWATCH_MAPPING(RunName, v1::RunName) {
  FIELD(id);
  FIELD(run);
  FIELD(commit);
  FIELD(commit_facts);
  FIELD(measured);
}

BENCHWATCH_MAPPING(Change, v1::Change) {
  FIELD(index);
  FIELD(detected_at);
  FIELD(last_before);
  FIELD(first_after);
  FIELD(detected_time);
  FIELD(before);
  FIELD(after);
  FIELD(after_low);
  FIELD(after_high);
  FIELD(p_value);
  FIELD(regression);
  FIELD(gradual);
  FIELD(last_run_before);
  FIELD(first_run_after);
}

BENCHWATCH_MAPPING(CounterChange, v1::CounterChange) {
  FIELD(place);
  FIELD(name);
  FIELD(before);
  FIELD(after);
}

BENCHWATCH_MAPPING(Difference, v1::Difference) {
  FIELD(source);
  FIELD(name);
  FIELD(before);
  FIELD(after);
}

BENCHWATCH_MAPPING(Gap, v1::Finding::Gap) {
  FIELD(expected);
  FIELD(level);
  FIELD(worst);
}

BENCHWATCH_MAPPING(Fault, v1::Fault) {
  FIELD(what);
  FIELD(source);
  FIELD(code);
  FIELD(remedy);
  FIELD(severity);
  FIELD(pci_address);
  FIELD(serial);
  FIELD(last_seen);
  FIELD(reset);
  FIELD(check);
}

BENCHWATCH_MAPPING(Finding, v1::Finding) {
  FIELD(series);
  FIELD(first_bad);
  FIELD(gap);
  FIELD(change);
  FIELD(detail);
  FIELD(differences);
  FIELD_AS(peers.compared, peers_compared);
  FIELD_AS(peers.moved, peers_moved);
  FIELD_AS(peers.spared, peers_spared);
  FIELD(confirmation);
  FIELD(extra_runs);
  FIELD(model);
  FIELD(gpu_index);
  FIELD(command);
  FIELD(relapses);
  FIELD(closed);
  FIELD(closure);
  FIELD(recovering);
  FIELD(held_back);
  FIELD(ended);
  FIELD(cause_undone);
  FIELD(fault);
  FIELD(not_the_code);
  FIELD(fabric);
}

BENCHWATCH_MAPPING(SeriesPattern, v1::SeriesPattern) {
  FIELD(host);
  FIELD(device);
  FIELD(benchmark);
  FIELD(metric);
  FIELD(params);
  FIELD(labels);
  FIELD(model);
}

BENCHWATCH_MAPPING(Action, v1::Action) {
  FIELD(id);
  FIELD(kind);
  FIELD(time);
  FIELD(who);
  FIELD(why);
  FIELD(incident);
  FIELD(pattern);
  FIELD(expires);
  FIELD(undoes);
  FIELD(filter);
  FIELD(run);
  FIELD(device);
  FIELD(job);
  FIELD(affected);
  FIELD(benchmark);
  FIELD(new_name);
  FIELD(series_count);
  FIELD(series_names);
  FIELD(merged);
  FIELD(preview);
  FIELD(starts);
}

BENCHWATCH_MAPPING(Incident, v1::Incident) {
  FIELD(id);
  FIELD(kind);
  FIELD(severity);
  FIELD(opened);
  FIELD(announced);
  FIELD(resolved);
  FIELD(findings);
  FIELD(actions);
  FIELD(events);
  FIELD(bisections);
}

}  // namespace benchwatch
