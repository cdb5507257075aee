#pragma once

#include <string>
#include <vector>

#include "core/base/sqlite.h"
#include "core/model/host.h"

namespace benchwatch {

// The last word from each agent.
class HostTable {
 public:
  explicit HostTable(Database& database) : database_(database) {}

  void Heard(const AgentIdentity& identity, const AgentReport& report, TimePoint now);

  // By name; all of them if `name` is empty. Whether they are online is not known here.
  [[nodiscard]] std::vector<Host> List(const std::string& name) const;

 private:
  Database& database_;
};

}  // namespace benchwatch
