#pragma once

#include <map>
#include <mutex>
#include <string>

#include "core/model/host.h"

namespace benchwatch {

// Which agents are connected now. Thread-safe.
class Roster {
 public:
  // False if another agent holds the host's name. One agent may hold it twice, since it can
  // reconnect before its old stream is known to be dead.
  [[nodiscard]] bool Join(const AgentIdentity& identity);

  // Once for each Join that succeeded.
  void Leave(const std::string& host);

  [[nodiscard]] bool Has(const std::string& host) const;

 private:
  struct Presence {
    std::string agent_id;
    int streams = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Presence> hosts_;
};

}  // namespace benchwatch
