#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "daemon/daemon.h"
#include "daemon/failover/standby.h"
#include "daemon/notify/outage_reporter.h"
#include "daemon/store/postgres_module.h"
#include "daemon/store/store_lease.h"

namespace benchwatch::daemon {

// A daemon on PostgreSQL. It runs a Daemon while it holds the store's lease, and a Standby
// otherwise. Nothing that a Daemon has cached outlasts its lease.
class LeaderElection {
 public:
  // Throws Error if the database cannot be reached or used. Later it connects again for ever.
  LeaderElection(DaemonConfig config, const StateFolder& folder, Supervisor& supervisor,
                 const Clock& clock, const Log& log);
  ~LeaderElection();

  // As Daemon::Reload.
  void Reload(DaemonConfig config);

 private:
  void ConnectAtStart();
  void Run(const std::stop_token& stop);
  // Throws if the lease has ended. Writes that keep failing count as an outage too.
  void WatchStore();
  // Leads if it can, and otherwise waits.
  void TryToLead(const std::stop_token& stop);
  void Lead(const std::stop_token& stop);
  // Returns the store's authority, after storing one if there is none.
  std::string EstablishAuthority(StoreConnection& writer) const;
  void WaitFor(const std::string& leader);
  void StepDown(const StoreError& why);

  const StateFolder& folder_;
  Supervisor& supervisor_;
  const Clock& clock_;
  const Log& log_;
  const PostgresModule& module_;
  const std::string server_;
  OutageReporter outages_;
  std::unique_ptr<StoreLease> lease_;
  int tries_behind_leader_ = 0;  // In a row.

  std::mutex mutex_;  // A reload holds it, and so does the election while it changes the next four.
  DaemonConfig config_;
  std::string authority_;  // Empty until it has been read from the store.
  Standby standby_{folder_, clock_, log_};
  std::optional<Daemon> daemon_;

  std::jthread outage_thread_;
  std::jthread election_thread_;
};

}  // namespace benchwatch::daemon
