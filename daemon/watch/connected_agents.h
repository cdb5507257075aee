#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "core/model/host.h"

namespace benchwatch::daemon {

// Which agents are connected now. Thread-safe.
class ConnectedAgents {
 public:
  // One agent's stream. Its calls must not block, nor call ConnectedAgents.
  class Line {
   public:
    virtual ~Line() = default;
    virtual void Send(const Orders& orders) = 0;
    virtual void Cut() = 0;
  };

  // False if another agent holds the host's name. One that reconnects before its old stream is
  // known to be dead ends that one.
  [[nodiscard]] bool Join(const AgentIdentity& identity, Line& line);

  // Call this once for each Join that succeeded. `line` is not used afterwards.
  void Leave(const std::string& host, const Line& line);

  // The fingerprints of the agents that were refused this name since the last call.
  std::set<std::string> TakeRivals(const std::string& host);

  [[nodiscard]] bool Has(const std::string& host) const;
  [[nodiscard]] std::vector<std::string> Hosts() const;

  // Does nothing if the host is not connected; it is told when it next connects.
  void Send(const std::string& host, const Orders& orders);

  // Ends the streams of `host`.
  void Cut(const std::string& host);

 private:
  struct Presence {
    std::string fingerprint;
    std::vector<Line*> lines;
    std::set<std::string> rivals;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Presence> hosts_;
};

}  // namespace benchwatch::daemon
