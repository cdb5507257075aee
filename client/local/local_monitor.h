#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "core/os/process.h"
#include "core/rpc/address.h"

namespace benchwatch::client {

// A real daemon and a real agent for this machine, running as children until this object ends.
class LocalMonitor {
 public:
  struct Options {
    std::string folder;         // For the state of both.
    std::string daemon_config;  // The text of each one's config file.
    bool with_dashboard = true;
    std::string agent_config;
    ChildProcess::Options output;
    std::optional<int> port;  // Of the dashboard. 0 is any free port.
  };

  // Returns once the daemon answers. Throws Error if it does not start.
  LocalMonitor(const Options& options, const std::stop_token& stop);
  LocalMonitor(const LocalMonitor&) = delete;
  LocalMonitor& operator=(const LocalMonitor&) = delete;
  ~LocalMonitor();

  [[nodiscard]] const Address& address() const { return address_; }

  [[nodiscard]] const std::string& dashboard() const { return dashboard_; }

  // These throw Error if either program has ended.
  void CheckRunning();
  void KeepRunning(const std::stop_token& stop);

 private:
  Address address_;
  std::string dashboard_;  // Its URL.
  std::optional<ChildProcess> daemon_;
  std::optional<ChildProcess> agent_;
};

}  // namespace benchwatch::client
