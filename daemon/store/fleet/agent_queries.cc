#include "daemon/store/fleet/agent_queries.h"

#include <fmt/core.h>

#include "benchwatch/internal/host_facts.pb.h"
#include "core/convert/convert.h"

namespace benchwatch::daemon {
namespace {

AgentSetup ReadAgentSetup(const Query& row) {
  AgentSetup setup{.host = row.Text("name"), .version = row.Text("version")};
  internal::HostFacts facts;
  if (!facts.ParseFromString(row.Text("message"))) {
    throw StoreError({fmt::format("the stored report of {} cannot be read", setup.host)});
  }
  for (const auto& label : facts.labels()) setup.labels.emplace(label.first, label.second);
  if (facts.has_suite()) setup.suite = FromMessage<SuiteState>(facts.suite());
  setup.rotates_token = facts.rotates_token();
  return setup;
}

}  // namespace

std::vector<AgentSetup> AgentQueries::Setups(const std::string& host) const {
  const std::string sql = "SELECT name, version, message FROM hosts WHERE NOT retired ";
  if (host.empty()) return database_.Select(sql + "ORDER BY name").All(ReadAgentSetup);
  return database_.Select(sql + "AND name = ?", host).All(ReadAgentSetup);
}

}  // namespace benchwatch::daemon
