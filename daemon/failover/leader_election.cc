#include "daemon/failover/leader_election.h"

#include <systemd/sd-daemon.h>

#include "core/os/environment.h"
#include "core/os/files.h"
#include "daemon/failover/store_location.h"
#include "daemon/store/tables/authority_table.h"

namespace benchwatch::daemon {
namespace {

constexpr Duration kElectionPeriod = std::chrono::milliseconds(500);
constexpr Duration kLongestStop = std::chrono::seconds(10);
constexpr int kTriesWhileServerStarts = 20;
// A daemon that takes the lease and fails holds it for a moment, which does not end an outage.
constexpr int kTriesThatProveLeader = 4;

// libpq gives no error code for a refused connection.
bool IsServerStarting(const ConnectionError& error) {
  return error.problem().cause.find("the database system is") != std::string::npos;
}

}  // namespace

LeaderElection::LeaderElection(DaemonConfig config, const StateFolder& folder,
                               Supervisor& supervisor, const Clock& clock, const Log& log)
    : folder_(folder),
      supervisor_(supervisor),
      clock_(clock),
      log_(log),
      module_(LoadPostgresModule(BackendFolder())),
      server_(config.postgres.value()),
      outages_(module_.Describe(server_), clock, log),
      config_(std::move(config)) {
  ConnectAtStart();
  lease_->CheckStore();
  CheckSwitchToPostgres(folder_, module_.Describe(server_), lease_->IsStoreUsed());
  outages_.Configure(config_.channels, config_.outage_alert_after);
  TryToLead({});
  outage_thread_ = supervisor_.Start("reporting outages of the database",
                                     [this](const std::stop_token& stop) { outages_.Run(stop); });
  election_thread_ =
      supervisor_.Start("the leader election", [this](const std::stop_token& stop) { Run(stop); });
}

LeaderElection::~LeaderElection() {
  election_thread_ = {};
  if (!daemon_) return;
  // A Daemon finishes its writes, and a server can hold one up for ever.
  const std::jthread deadline([this](const std::stop_token& stopped) {
    SleepFor(kLongestStop, stopped);
    lease_->End("the daemon is stopping");
  });
  daemon_.reset();
}

void LeaderElection::Reload(DaemonConfig config) {
  const std::lock_guard lock(mutex_);
  if (daemon_) {
    if (!daemon_->Reload(config)) return;
  } else {
    log_.Info("reloading");
    if (!TryOrLog(log_, "going back to the old config",
                  [&] { standby_.Listen(config, authority_); })) {
      return standby_.Listen(config_, authority_);
    }
    log_.Info("the new config is in force");
  }
  config_ = std::move(config);
  outages_.Configure(config_.channels, config_.outage_alert_after);
}

void LeaderElection::ConnectAtStart() {
  for (int tries = 1; !lease_; ++tries) {
    try {
      lease_ = module_.NewLease(server_, HostName());
    } catch (const ConnectionError& error) {
      if (!IsServerStarting(error) || tries == kTriesWhileServerStarts) throw;
      SleepFor(kElectionPeriod, {});
    }
  }
}

void LeaderElection::Run(const std::stop_token& stop) {
  while (true) {
    daemon_ ? lease_->AwaitEnd(kElectionPeriod, stop) : SleepFor(kElectionPeriod, stop);
    if (stop.stop_requested()) return;
    if (!daemon_) sd_notify(0, "WATCHDOG=1");  // A Daemon does this while its writer works.
    try {
      if (!lease_) lease_ = module_.NewLease(server_, HostName());
      daemon_ ? WatchStore() : TryToLead(stop);
    } catch (const StoreError& error) {
      if (!stop.stop_requested()) StepDown(error);
    }
  }
}

void LeaderElection::WatchStore() {
  lease_->Require();
  const std::string problem = daemon_->WhyNothingIsStored();
  problem.empty() ? outages_.End() : outages_.Begin(problem);
}

void LeaderElection::TryToLead(const std::stop_token& stop) {
  if (const auto leader = lease_->TryToTake()) return WaitFor(*leader);
  try {
    Lead(stop);
  } catch (const StoreInUse&) {
    WaitFor("another session is still writing to the store");
  }
}

void LeaderElection::Lead(const std::stop_token& stop) {
  // The standby still answers probes while the store is opened, which may take a long migration.
  const auto writer = std::make_shared<std::unique_ptr<StoreConnection>>();
  {
    const std::stop_callback abandon(stop, [this] { lease_->End("the daemon is stopping"); });
    *writer = lease_->Open(StoreAccess::kWrite);
  }
  const std::string authority = EstablishAuthority(**writer);
  const auto open = [this, writer](StoreAccess access) {
    return access == StoreAccess::kWrite ? std::move(*writer) : lease_->Open(access);
  };

  const std::lock_guard lock(mutex_);
  authority_ = authority;
  standby_.Stop();
  log_.Info("this daemon leads, on " + module_.Describe(server_), Log::Repeats::kWrite);
  daemon_.emplace(config_, SharedStore{open, [this] { lease_->Require(); }, authority}, folder_,
                  supervisor_, clock_, log_);
}

std::string LeaderElection::EstablishAuthority(StoreConnection& writer) const {
  const std::string file = folder_.File(kAuthorityFile);
  Transaction transaction(writer.sql());
  AuthorityTable table(writer.sql());
  std::string pem = table.Get();
  if (pem.empty()) {
    pem = StampOf(file) ? ReadAuthorityPem(file) : NewAuthorityPem(clock_.Now());
    table.Add(pem);
  } else if (StampOf(file) && ReadTextFile(file) != pem) {
    log_.Warn(file + " is not used, because the database has another certificate authority");
  }
  transaction.Commit();
  return pem;
}

void LeaderElection::WaitFor(const std::string& leader) {
  if (++tries_behind_leader_ == kTriesThatProveLeader) outages_.End();
  const std::string authority = authority_.empty() ? lease_->ReadAuthority() : authority_;
  const std::lock_guard lock(mutex_);
  standby_.SetState({.leader = leader});
  if (standby_.is_listening() && authority == authority_) return;
  authority_ = authority;
  standby_.Listen(config_, authority_);
}

void LeaderElection::StepDown(const StoreError& why) {
  tries_behind_leader_ = 0;
  outages_.Begin(OneLine(why));
  const std::lock_guard lock(mutex_);
  if (daemon_) log_.Warn("this daemon no longer leads", Log::Repeats::kWrite);
  daemon_.reset();
  lease_.reset();
  standby_.SetState({.problem = OneLine(why)});
  if (!standby_.is_listening()) standby_.Listen(config_, authority_);
}

}  // namespace benchwatch::daemon
