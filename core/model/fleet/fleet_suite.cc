#include "core/model/fleet/fleet_suite.h"

#include <fmt/core.h>

#include "core/base/digest.h"
#include "core/model/selection/host_list.h"

namespace benchwatch {

FleetSuite SuiteFor(const FleetSuite& suite, const std::string& host,
                    const std::map<std::string, std::string>& labels) {
  FleetSuite part{.schedule = suite.schedule};
  for (const FleetJob& job : suite.jobs) {
    if (MatchesLabels(job.selector.labels, labels) && MatchesHosts(job.selector.hosts, host)) {
      part.jobs.push_back({.settings = job.settings});
    }
  }
  return part;
}

// Agents and daemons of different releases compare this, so its form must never change.
std::string DigestOf(const FleetSuite& suite) {
  constexpr std::size_t kDigestLength = 16;
  if (suite.empty()) return "";
  std::string text;
  const auto add = [&text](const std::map<std::string, std::string>& table) {
    for (const auto& [key, value] : table)
      text += fmt::format("{}={}:{}", key, value.size(), value);
    text += '\n';
  };
  add(suite.schedule);
  for (const FleetJob& job : suite.jobs) add(job.settings);
  return Sha256(text).substr(0, kDigestLength);
}

}  // namespace benchwatch
