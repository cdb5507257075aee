#include "benchwatch/v1/incident.pb.h"
#include "core/wire/convert.h"

namespace benchwatch {
namespace {

// These would be hidden by the overloads below.
using benchwatch::FromWire;
using benchwatch::ToWire;

static_assert(static_cast<int>(IncidentKind::kOverdueJob) == v1::INCIDENT_KIND_OVERDUE_JOB);
static_assert(static_cast<int>(Severity::kCritical) == v1::SEVERITY_CRITICAL);
static_assert(static_cast<int>(ActionKind::kRedate) == v1::Action::KIND_REDATE);
static_assert(static_cast<int>(Closure::kWithdrawn) == v1::Finding::CLOSURE_WITHDRAWN);
static_assert(static_cast<int>(Confirmation::kContradicted) ==
              v1::Finding::CONFIRMATION_CONTRADICTED);
static_assert(static_cast<int>(Difference::Source::kTelemetry) == v1::Difference::SOURCE_TELEMETRY);

void ToWire(const RunName& name, v1::RunName& out) {
  out.set_id(name.id);
  out.set_run(name.run);
  out.set_commit(name.commit);
}

RunName FromWire(const v1::RunName& in) { return {in.id(), in.run(), in.commit()}; }

void ToWire(const Finding& finding, v1::Finding& out) {
  ToWire(finding.series, *out.mutable_series());
  ToWire(finding.first_bad, *out.mutable_first_bad());
  if (const auto& gap = finding.gap) {
    out.mutable_gap()->set_expected(gap->expected);
    out.mutable_gap()->set_level(gap->level);
    out.mutable_gap()->set_worst(gap->worst);
  }
  if (finding.change) ToWire(*finding.change, *out.mutable_change());
  out.set_detail(finding.detail);
  for (const Difference& difference : finding.differences) {
    v1::Difference& added = *out.add_differences();
    added.set_source(static_cast<v1::Difference::Source>(difference.source));
    added.set_name(difference.name);
    added.set_before(difference.before);
    added.set_after(difference.after);
  }
  out.set_peers_compared(finding.peers.compared);
  out.set_peers_moved(finding.peers.moved);
  out.set_peers_spared(finding.peers.spared);
  out.set_confirmation(static_cast<v1::Finding::Confirmation>(finding.confirmation));
  out.set_extra_runs(finding.extra_runs);
  out.set_model(finding.model);
  if (finding.gpu_index) out.set_gpu_index(*finding.gpu_index);
  for (const std::string& word : finding.command) out.add_command(word);
  out.set_relapses(finding.relapses);
  if (finding.closed) out.set_closed(ToMicros(*finding.closed));
  out.set_closure(static_cast<v1::Finding::Closure>(finding.closure));
  out.set_recovering(finding.recovering);
  out.set_held_back(finding.held_back);
}

Finding FromWire(const v1::Finding& in) {
  Finding finding{
      .series = FromWire(in.series()),
      .first_bad = FromWire(in.first_bad()),
      .gap = If(in.has_gap(), Gap{in.gap().expected(), in.gap().level(), in.gap().worst()}),
      .change = If(in.has_change(), FromWire(in.change())),
      .detail = in.detail(),
      .peers = {in.peers_compared(), in.peers_moved(), in.peers_spared()},
      .confirmation = static_cast<Confirmation>(in.confirmation()),
      .extra_runs = in.extra_runs(),
      .model = in.model(),
      .gpu_index = If(in.has_gpu_index(), in.gpu_index()),
      .command = {in.command().begin(), in.command().end()},
      .relapses = in.relapses(),
      .closed = If(in.has_closed(), FromMicros(in.closed())),
      .closure = static_cast<Closure>(in.closure()),
      .recovering = in.recovering(),
      .held_back = in.held_back()};
  for (const v1::Difference& difference : in.differences()) {
    finding.differences.push_back({static_cast<Difference::Source>(difference.source()),
                                   difference.name(), difference.before(), difference.after()});
  }
  return finding;
}

}  // namespace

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
  out.set_gradual(change.gradual);
  ToWire(change.last_run_before, *out.mutable_last_run_before());
  ToWire(change.first_run_after, *out.mutable_first_run_after());
}

Change FromWire(const v1::Change& in) {
  return {{.index = in.index(),
           .detected_at = in.detected_at(),
           .last_before = FromWire(in.last_before()),
           .first_after = FromWire(in.first_after()),
           .detected_time = FromMicros(in.detected_time()),
           .before = in.before(),
           .after = in.after(),
           .after_low = in.after_low(),
           .after_high = in.after_high(),
           .p_value = in.p_value(),
           .regression = in.regression(),
           .gradual = in.gradual()},
          FromWire(in.last_run_before()),
          FromWire(in.first_run_after())};
}

void ToWire(const CounterChange& change, v1::CounterChange& out) {
  ToWire(change.place, *out.mutable_place());
  out.set_name(change.name);
  out.set_before(change.before);
  out.set_after(change.after);
}

CounterChange FromWire(const v1::CounterChange& in) {
  return {FromWire(in.place()), in.name(), in.before(), in.after()};
}

void ToWire(const Incident& incident, v1::Incident& out) {
  out.set_id(incident.id);
  out.set_kind(static_cast<v1::IncidentKind>(incident.kind));
  out.set_severity(static_cast<v1::Severity>(incident.severity));
  out.set_opened(ToMicros(incident.opened));
  if (incident.announced) out.set_announced(ToMicros(*incident.announced));
  if (incident.resolved) out.set_resolved(ToMicros(*incident.resolved));
  for (const Finding& finding : incident.findings) ToWire(finding, *out.add_findings());
  ListToWire(incident.actions, *out.mutable_actions());
}

Incident FromWire(const v1::Incident& in) {
  Incident incident{.id = in.id(),
                    .kind = static_cast<IncidentKind>(in.kind()),
                    .severity = static_cast<Severity>(in.severity()),
                    .opened = FromMicros(in.opened()),
                    .announced = If(in.has_announced(), FromMicros(in.announced())),
                    .resolved = If(in.has_resolved(), FromMicros(in.resolved())),
                    .actions = ListFromWire(in.actions())};
  for (const v1::Finding& finding : in.findings()) incident.findings.push_back(FromWire(finding));
  return incident;
}

void ToWire(const Action& action, v1::Action& out) {
  out.set_id(action.id);
  out.set_kind(static_cast<v1::Action::Kind>(action.kind));
  out.set_time(ToMicros(action.time));
  out.set_who(action.who);
  out.set_why(action.why);
  out.set_incident(action.incident);
  v1::SeriesPattern& pattern = *out.mutable_pattern();
  pattern.set_host(action.pattern.host);
  pattern.set_device(action.pattern.device);
  pattern.set_benchmark(action.pattern.benchmark);
  pattern.set_metric(action.pattern.metric);
  for (const std::string& param : action.pattern.params) pattern.add_params(param);
  if (action.expires) out.set_expires(ToMicros(*action.expires));
  out.set_undoes(action.undoes);
  ToWire(action.filter, *out.mutable_filter());
  out.set_run(action.run);
  out.set_device(action.device);
  out.set_job(action.job);
  out.set_affected(action.affected);
}

Action FromWire(const v1::Action& in) {
  const v1::SeriesPattern& pattern = in.pattern();
  return {.id = in.id(),
          .kind = static_cast<ActionKind>(in.kind()),
          .time = FromMicros(in.time()),
          .who = in.who(),
          .why = in.why(),
          .incident = in.incident(),
          .pattern = {pattern.host(),
                      pattern.device(),
                      pattern.benchmark(),
                      pattern.metric(),
                      {pattern.params().begin(), pattern.params().end()}},
          .expires = If(in.has_expires(), FromMicros(in.expires())),
          .undoes = in.undoes(),
          .filter = FromWire(in.filter()),
          .run = in.run(),
          .device = in.device(),
          .job = in.job(),
          .affected = in.affected()};
}

}  // namespace benchwatch
