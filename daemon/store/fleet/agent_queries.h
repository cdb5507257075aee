#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/fleet/fleet_suite.h"
#include "core/model/series.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// What an agent last said about its own software and config.
struct AgentSetup {
  std::string host;
  std::string version;
  TextMap labels;
  std::optional<SuiteState> suite;  // Absent if the agent is from before the fleet's suite.
  bool rotates_token = false;
};

class AgentQueries : public TableBase {
 public:
  using TableBase::TableBase;

  // That of the host in service with this name, or all of them by name if `host` is empty.
  [[nodiscard]] std::vector<AgentSetup> Setups(const std::string& host = "") const;
};

}  // namespace benchwatch::daemon
