#include <algorithm>

#include "benchwatch/v1/agent_service.pb.h"
#include "core/base/machine.h"
#include "core/wire/convert.h"

namespace benchwatch {

void ToWire(const AgentIdentity& identity, v1::AgentIdentity& out) {
  out.set_host(identity.host);
  out.set_agent_id(identity.agent_id);
  out.set_version(identity.version);
  out.set_instance(identity.instance);
}

AgentIdentity FromWire(const v1::AgentIdentity& in) {
  return {in.host(), in.agent_id(), in.version(), in.instance()};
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
    added.set_deferred(job.deferred);
  }
  out.set_outbox_problem(report.outbox_problem);
  out.set_waiting_results(report.waiting_results);
  out.set_dropped_results(report.dropped_results);
  for (const std::string& id : report.ignored_gpus) out.add_ignored_gpus(id);
  out.mutable_labels()->insert(report.labels.begin(), report.labels.end());
}

AgentReport FromWire(const v1::AgentReport& in) {
  AgentReport report{.time = FromMicros(in.time()),
                     .waiting_results = in.waiting_results(),
                     .dropped_results = in.dropped_results(),
                     .ignored_gpus = {in.ignored_gpus().begin(), in.ignored_gpus().end()},
                     .labels = {in.labels().begin(), in.labels().end()},
                     .outbox_problem = in.outbox_problem()};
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
                           FromMicros(job.next_run()), job.deferred()});
  }
  return report;
}

void ToWire(const AgentTerms& terms, v1::Welcome& out) {
  out.set_version(std::string(Version()));
  out.set_heartbeat_interval(terms.heartbeat_interval.count());
  out.set_batch_results(static_cast<std::uint32_t>(terms.batch_results));
  out.set_batch_bytes(static_cast<std::uint32_t>(terms.batch_bytes));
  out.set_time(ToMicros(terms.time));
}

AgentTerms FromWire(const v1::Welcome& in) {
  return {.heartbeat_interval =
              std::max<Duration>(Duration(in.heartbeat_interval()), std::chrono::seconds(1)),
          .batch_results = std::max<std::size_t>(in.batch_results(), 1),
          .batch_bytes = in.batch_bytes(),
          .time = FromMicros(in.time())};
}

void ToWire(const Orders& orders, v1::Orders& out) {
  for (const ExtraRunOrder& order : orders.extra_runs) {
    v1::Orders::ExtraRuns& added = *out.add_extra_runs();
    added.set_job(order.job);
    added.set_device(order.device);
    added.set_spacing(order.spacing.count());
  }
  if (orders.pause) {
    out.mutable_pause()->set_remaining(orders.pause->remaining.count());
    out.mutable_pause()->set_reason(orders.pause->reason);
  }
  if (orders.trigger) {
    out.mutable_trigger()->set_age(orders.trigger->age.count());
    out.mutable_trigger()->set_jobs(orders.trigger->jobs);
  }
  for (const HostProblem& problem : orders.problems) {
    v1::Orders::Problem& added = *out.add_problems();
    added.set_incident(problem.incident);
    added.set_title(problem.title);
    added.set_machine_at_fault(problem.machine_at_fault);
  }
}

Orders FromWire(const v1::Orders& in) {
  Orders orders;
  for (const v1::Orders::ExtraRuns& order : in.extra_runs()) {
    orders.extra_runs.push_back({order.job(), order.device(), Duration(order.spacing())});
  }
  if (in.has_pause()) orders.pause = {Duration(in.pause().remaining()), in.pause().reason()};
  if (in.has_trigger()) orders.trigger = {Duration(in.trigger().age()), in.trigger().jobs()};
  for (const v1::Orders::Problem& problem : in.problems()) {
    orders.problems.push_back({problem.incident(), problem.title(), problem.machine_at_fault()});
  }
  return orders;
}

}  // namespace benchwatch
