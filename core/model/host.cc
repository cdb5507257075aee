#include "core/model/host.h"

#include <fmt/core.h>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/wording/series_names.h"

namespace benchwatch {

std::string DescribeDevice(const Device& device) {
  std::vector<std::string> facts;
  if (!device.model.empty()) facts.push_back(device.model);
  if (device.memory_bytes > 0) {
    facts.push_back(fmt::format("{:.0f} GiB", static_cast<double>(device.memory_bytes) / 0x1p30));
  }
  if (!device.usable()) facts.push_back("NOT MEASURED: " + device.problem);
  return ShortDevice(device.id) + (facts.empty() ? "" : ": " + Join(facts, ", "));
}

std::vector<std::string> WarningsAbout(const Host& host) {
  const AgentReport& report = host.report;
  std::vector<std::string> warnings;
  if (report.dropped_results > 0) {
    warnings.push_back(Count(report.dropped_results, "result") +
                       " dropped; the agent's log says why");
  }
  if (!report.outbox_problem.empty()) warnings.push_back(report.outbox_problem);
  warnings.insert(warnings.end(), report.watch_problems.begin(), report.watch_problems.end());
  for (const FollowedBranch& branch : report.followed) {
    if (branch.problem.empty()) continue;
    warnings.push_back(fmt::format("job \"{}\": {}", branch.job, branch.problem));
  }
  const Duration lead = report.time - host.last_heard;
  if (report.time != TimePoint() && std::chrono::abs(lead) > kClockTolerance) {
    warnings.push_back(fmt::format("its clock is {} {} the daemon's; check NTP on both",
                                   FormatRoughly(std::chrono::abs(lead)),
                                   lead > Duration() ? "ahead of" : "behind"));
  }
  if (host.has_duplicate) {
    warnings.push_back(
        "a second agent claims this name, and is kept out; once it has its own, run " +
        ShellLine({"benchwatch", "retire", host.identity.host}));
  }
  return warnings;
}

}  // namespace benchwatch
