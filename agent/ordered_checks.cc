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

std::vector<OrderedChecks::Check> OrderedChecks::Ready() const {
  std::vector<Check> checks;
  for (const State& state : states_) {
    for (const PlannedJob& job : state.ready) checks.push_back({state.order, job});
  }
  return checks;
}

void OrderedChecks::RecordRun(const std::string& key, Duration took, bool faulty) {
  for (State& state : states_) {
    if (std::erase_if(state.ready, [&key](const PlannedJob& job) { return job.key == key; }) == 0)
      continue;
    if (state.round > 0) state.burnt_in += took;
    state.has_fault = state.has_fault || faulty;
    if (state.ready.empty()) std::swap(state.ready, state.full_load);
    if (!state.ready.empty() || state.has_fault || state.burnt_in >= state.order.burn_in) continue;
    ++state.round;
    PlanRound(state);
  }
}

std::vector<CheckProgress> OrderedChecks::Progress(
    const std::function<std::string(const std::string& key)>& why_deferred) const {
  std::vector<CheckProgress> all;
  for (const State& state : states_) {
    CheckProgress& progress =
        all.emplace_back(CheckProgress{.id = state.order.id, .problem = state.problem});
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
  return all;
}

}  // namespace benchwatch::agent
