#pragma once

#include <atomic>
#include <chrono>

#include "core/os/state_folder.h"
#include "daemon/listeners.h"
#include "daemon/notify/dispatcher.h"
#include "daemon/store/sqlite/damage_monitor.h"
#include "daemon/store/sqlite/sqlite_store.h"
#include "daemon/supervisor.h"

namespace benchwatch::daemon {

inline constexpr const char* kDatabaseName = "benchwatch.db";

// A store in PostgreSQL, which this daemon leads for now.
struct SharedStore {
  StoreOpener open;
  std::function<void()> require_lease;  // Throws once this daemon no longer leads.
  std::string authority;                // Its PEM.
};

// All the parts of a running daemon. It serves for as long as it lives.
class Daemon {
 public:
  // Without `shared`, the store is the SQLite file in `folder`. Throws Error if it cannot start.
  Daemon(DaemonConfig config, const std::optional<SharedStore>& shared, const StateFolder& folder,
         Supervisor& supervisor, const Clock& clock, const Log& log);
  ~Daemon();

  // Puts `config` in force, and keeps the store and the agents' streams. If one of its listeners
  // cannot start, the old config stays in force and this returns false. Throws only if the old one
  // cannot be restored.
  bool Reload(DaemonConfig config);

  // Empty unless writes fail or hang. Thread-safe.
  [[nodiscard]] std::string WhyNothingIsStored();

 private:
  // Applies everything in `config_` except the listeners' settings.
  void ApplyConfig();
  void SendOrdersToAllAgents();
  void StartHeartbeats();
  void RunPeriodicChecks(std::optional<Duration> token_age, const std::stop_token& stop);
  // Ends the tokens that have been replaced, and asks for the rotation of some that are older than
  // `age`.
  void TendTokens(std::optional<Duration> age);
  void ApplyEffects(const Effects& effects);
  StoreState GetStoreState();
  void ReportDamage(const DamageError& error);

  // Each part comes after the parts that it uses, and so ends before them.
  DaemonConfig config_;
  Supervisor& supervisor_;
  const Clock& clock_;
  const Log& log_;
  StoreOpener open_store_;
  Processor processor_{config_.processing, clock_};
  std::unique_ptr<DamageMonitor> damage_;  // Only for SQLite.
  Writer writer_;
  ReadPool readers_;
  ConnectedAgents agents_;
  TokenManager tokens_{writer_, agents_, clock_};
  Queries queries_;
  RateLimiter rate_limiter_{config_.requests_per_second, clock_};
  Dispatcher dispatcher_;
  Synchronized<std::shared_ptr<Trimmer>> trimmer_;
  std::atomic<std::chrono::steady_clock::time_point> last_check_{std::chrono::steady_clock::now()};
  ServerContext context_;
  Listeners listeners_;
  std::jthread damage_thread_;
  std::jthread trimmer_thread_;
  std::jthread periodic_thread_;
  std::vector<std::jthread> heartbeat_threads_;
};

}  // namespace benchwatch::daemon
