#include "benchwatch/v1/agent_service.pb.h"
#include "core/convert/mapping.h"

namespace benchwatch {

BENCHWATCH_MAPPING(AgentIdentity, v1::AgentIdentity) {
  FIELD(host);
  FIELD(agent_id);
  FIELD(version);
  FIELD(instance);
}

BENCHWATCH_MAPPING(Device, v1::Device) {
  FIELD(id);
  FIELD(backend);
  FIELD(index);
  FIELD(model);
  FIELD(pci_address);
  FIELD(memory_bytes);
  FIELD(problem);
  FIELD(compute_units);
  FIELD(numa_nodes);
  FIELD(peers);
  FIELD(memory_kinds);
  FIELD(serial);
  FIELD(communication_library);
}

BENCHWATCH_MAPPING(JobState, v1::JobState) {
  FIELD(name);
  FIELD(device);
  FIELD(last_run);
  FIELD(next_run);
  FIELD(deferred);
}

BENCHWATCH_MAPPING(CheckOrder, v1::CheckOrder) {
  FIELD(id);
  FIELD_UNLESS_ZERO(level);
  FIELD(device);
  FIELD(job);
  FIELD(burn_in);
  FIELD(remaining);
  FIELD(obeys_sharing);
}

BENCHWATCH_MAPPING(CheckProgress, v1::CheckProgress) {
  FIELD(id);
  FIELD(waiting);
  FIELD(problem);
}

BENCHWATCH_MAPPING(AgentReport, v1::AgentReport) {
  FIELD(time);
  FIELD(devices);
  FIELD(jobs);
  FIELD(waiting_results);
  FIELD(dropped_results);
  FIELD(ignored_gpus);
  FIELD(labels);
  FIELD(outbox_problem);
  FIELD(watch_problems);
  FIELD(reports_boots);
  FIELD(followed);
  FIELD(bisections);
  FIELD(takes_checks);
  FIELD(checks);
  FIELD(pairing);
  FIELD(suite);
  FIELD(rotates_token);
}

BENCHWATCH_MAPPING(AgentTerms, v1::Welcome) {
  FIELD(heartbeat_interval);
  FIELD(batch_results);
  FIELD(batch_bytes);
  FIELD(takes_hardware);
  FIELD(time);
  if constexpr (!mapping::kWrites<decltype(message)>) {
    value.heartbeat_interval =
        std::max<Duration>(value.heartbeat_interval, std::chrono::seconds(1));
    value.batch_results = std::max<std::size_t>(value.batch_results, 1);
  }
}

BENCHWATCH_MAPPING(ExtraRunOrder, v1::Orders::ExtraRuns) {
  FIELD(job);
  FIELD(device);
  FIELD(spacing);
}

BENCHWATCH_MAPPING(Orders::Pause, v1::Orders::Pause) {
  FIELD(remaining);
  FIELD(reason);
}

BENCHWATCH_MAPPING(Orders::PlannedPause, v1::Orders::PlannedPause) {
  FIELD(begins_in);
  FIELD(length);
  FIELD(reason);
}

BENCHWATCH_MAPPING(Orders::Trigger, v1::Orders::Trigger) {
  FIELD(age);
  FIELD(jobs);
}

BENCHWATCH_MAPPING(HostProblem, v1::Orders::Problem) {
  FIELD(incident);
  FIELD(title);
  FIELD(machine_at_fault);
  FIELD(muted);
}

BENCHWATCH_MAPPING(Orders, v1::Orders) {
  FIELD(extra_runs);
  FIELD(pause);
  FIELD(trigger);
  FIELD(bisections);
  FIELD(problems);
  FIELD(checks);
  FIELD(pairing);
  FIELD(suite);
  FIELD(planned_pauses);
  FIELD(token_to_replace);
}

}  // namespace benchwatch
