#include "agent/ordered_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/model/pattern.h"
#include "core/model/wording/series_names.h"
#include "core/qualify/judge.h"
#include "jobs/suite.h"

namespace benchwatch::agent {
namespace {

// The CPU and the GPU `id`, or all of `devices` if `id` is empty.
std::vector<Device> DevicesOfOrder(const std::string& id, const std::vector<Device>& devices) {
  std::vector<Device> chosen = devices;
  if (id.empty()) return chosen;
  std::erase_if(chosen, [&id](const Device& device) { return device.is_gpu() && device.id != id; });
  for (Device& device : chosen) device.peers.clear();
  return chosen;
}

// The devices that a check's results are about.
std::vector<std::string> SubjectsOf(const PlannedJob& job, const std::vector<Device>& devices) {
  std::vector<std::string> ids;
  if (!job.assignment.device.is_gpu()) {
    for (const Device& gpu : GpusClaimedBy(job.assignment, {}, devices)) ids.push_back(gpu.id);
  }
  return ids.empty() ? std::vector{job.assignment.device.id} : ids;
}

}  // namespace

void OrderedChecks::Update(const std::vector<CheckOrder>& orders,
                           const std::vector<Device>& devices) {
  if (devices_ != devices) {
    devices_ = devices;
    std::erase_if(states_, [](const State& state) { return !state.ready.empty(); });
  }
  std::erase_if(states_, [&orders](const State& state) {
    return std::ranges::count(orders, state.order.id, &CheckOrder::id) == 0;
  });
  for (const CheckOrder& order : orders) {
    if (std::ranges::any_of(states_,
                            [&order](const State& state) { return state.order.id == order.id; }))
      continue;
    State& state = states_.emplace_back(State{order, DevicesOfOrder(order.device, devices)});
    if (order.level != ToString(jobs::Level::kQuick) &&
        order.level != ToString(jobs::Level::kStandard)) {
      state.problem = fmt::format("its agent does not know the level \"{}\"", order.level);
      continue;
    }
    PlanRound(state);
    if (state.ready.empty())
      state.problem = "its agent has no such check, or cannot measure that device";
  }
}

void OrderedChecks::PlanRound(State& state) {
  const CheckOrder& order = state.order;
  const jobs::Level level =
      order.level == ToString(jobs::Level::kQuick) ? jobs::Level::kQuick : jobs::Level::kStandard;
  const jobs::Qualification plan =
      state.round == 0 ? jobs::PlanQualification(state.devices, level)
                       : jobs::PlanBurnIn(state.devices, order.burn_in - state.burnt_in);
  const auto add = [&](const std::vector<Assignment>& work, std::vector<PlannedJob>& list) {
    for (const Assignment& assignment : work) {
      if (!MatchesGlob(order.job, assignment.job.name) ||
          !MatchesGlob(order.device, assignment.device.id))
        continue;
      list.push_back({assignment,
                      {},
                      fmt::format("{} {} {}", order.id, state.round, ScheduleKey(assignment))});
    }
  };
  add(plan.in_turn, state.ready);
  add(plan.side_by_side, state.ready);
  add(plan.full_load, state.full_load);
  std::ranges::stable_sort(state.ready, {},
                           [](const PlannedJob& job) { return job.assignment.device.id; });
  if (state.ready.empty()) std::swap(state.ready, state.full_load);
}

std::vector<OneOffJob> OrderedChecks::Ready(const std::vector<Device>& devices,
                                            const std::vector<PlannedJob>& /*taken_over*/) {
  Update(instructions_.Checks(), devices);
  std::vector<OneOffJob> checks;
  for (const State& state : states_) {
    for (const PlannedJob& job : state.ready) {
      checks.push_back(
          {.job = job, .group = state.order.id, .obeys_sharing = state.order.obeys_sharing});
    }
  }
  return checks;
}

bool OrderedChecks::IsWithdrawn(const OneOffJob& job) const {
  return std::ranges::count(instructions_.Checks(), job.group, &CheckOrder::id) == 0;
}

bool OrderedChecks::OnResult(const OneOffJob& job, Measurement& result) {
  result.run = job.group;
  return true;
}

void OrderedChecks::OnFinished(const OneOffJob& job, Duration took, bool faulty) {
  for (State& state : states_) {
    if (std::erase_if(state.ready,
                      [&job](const PlannedJob& one) { return one.key == job.job.key; }) == 0)
      continue;
    if (state.round > 0) state.burnt_in += took;
    state.has_fault = state.has_fault || faulty;
    if (state.ready.empty()) std::swap(state.ready, state.full_load);
    if (!state.ready.empty() || state.has_fault || state.burnt_in >= state.order.burn_in) continue;
    ++state.round;
    PlanRound(state);
  }
}

void OrderedChecks::AddToReport(AgentReport& report, const WhyDeferred& why_deferred) {
  for (const State& state : states_) {
    CheckProgress& progress =
        report.checks.emplace_back(CheckProgress{.id = state.order.id, .problem = state.problem});
    const auto add = [&](const PlannedJob& job, const std::string& deferred) {
      for (std::string& device : SubjectsOf(job, state.devices)) {
        progress.waiting.push_back({.name = state.round > 0 ? kBurnInJob : job.assignment.job.name,
                                    .device = std::move(device),
                                    .deferred = deferred});
      }
    };
    std::string why_load_waits;
    for (const PlannedJob& job : state.ready) {
      const std::string deferred = why_deferred(job.key);
      add(job, deferred);
      if (deferred.empty()) continue;
      why_load_waits = fmt::format("the load on all GPUs waits for {}: {}",
                                   ShortDevice(job.assignment.device.id), deferred);
    }
    for (const PlannedJob& job : state.full_load) add(job, why_load_waits);
  }
}

}  // namespace benchwatch::agent
