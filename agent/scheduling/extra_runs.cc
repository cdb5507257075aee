#include "agent/scheduling/extra_runs.h"

#include <algorithm>

#include "core/model/hardware/device_link.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLeastSpacing = 10ms;

bool IsFor(const ExtraRunOrder& order, const Assignment& assignment) {
  // A link's result names both of its ends, and belongs to the job of the first.
  return order.job == assignment.job.name &&
         (assignment.job.claims().devices == DeviceUse::kNamesItsOwn ||
          DeviceLink::Parse(order.device).from() == assignment.device.id);
}

}  // namespace

std::optional<TimePoint> ExtraRunLimiter::NextRun(const PlannedJob& job, const JobState& state,
                                                  std::span<const ExtraRunOrder> orders) const {
  const auto order = std::ranges::find_if(
      orders, [&job](const ExtraRunOrder& one) { return IsFor(one, job.assignment); });
  if (order == orders.end() || !state.last_run || state.next_run <= *state.last_run) {
    return std::nullopt;
  }
  // Cap the spacing at a third of the interval, or scheduled runs would confirm the change first.
  const Duration spacing =
      std::max(kLeastSpacing, std::min(order->spacing, (state.next_run - *state.last_run) / 3));
  const auto found = starts_.find({state.name, state.device});
  if (found == starts_.end()) return *state.last_run + spacing;
  const std::vector<TimePoint>& starts = found->second;
  const TimePoint next = std::max(*state.last_run, starts.back()) + spacing;
  return starts.size() < kMostInAnHour ? next : std::max<TimePoint>(next, starts.front() + 1h);
}

void ExtraRunLimiter::RecordRun(const PlannedJob& job, TimePoint start) {
  std::vector<TimePoint>& starts = starts_[{job.assignment.job.name, job.assignment.device.id}];
  if (starts.size() == kMostInAnHour) starts.erase(starts.begin());
  starts.push_back(start);
  state_.SaveLater("the extra runs",
                   [runs = starts_](AgentState& state) { state.SaveExtraRuns(runs); });
}

void ExtraRunLimiter::AdvanceTo(TimePoint now) {
  for (auto& [names, starts] : starts_) {
    for (TimePoint& start : starts) start = std::min(start, now);
    std::erase_if(starts, [now](TimePoint start) { return now - start > 1h; });
  }
  std::erase_if(starts_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace benchwatch::agent
