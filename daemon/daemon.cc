#include "daemon/daemon.h"

#include <systemd/sd-daemon.h>

#include <future>

#include "core/os/state_folder.h"
#include "daemon/store/tables/counter_table.h"

namespace benchwatch::daemon {
namespace {

constexpr Duration kOfflineAfter = 3 * AgentTerms().heartbeat_interval;
constexpr Duration kWriterHangsAfter = 6 * Processor::kCheckPeriod;
// A fleet that joined on one day does not rotate its tokens in one moment.
constexpr int kMostRotationsInCheck = 20;

}  // namespace

Daemon::Daemon(DaemonConfig config, const std::optional<SharedStore>& shared,
               const StateFolder& folder, Supervisor& supervisor, const Clock& clock,
               const Log& log)
    : config_(std::move(config)),
      supervisor_(supervisor),
      clock_(clock),
      log_(log),
      open_store_(shared ? shared->open : SqliteStore(folder.File(kDatabaseName))),
      damage_(shared ? nullptr : std::make_unique<DamageMonitor>(folder.File(kDatabaseName), log)),
      writer_(
          open_store_, [this](RollbackCause cause) { processor_.AfterRollback(cause); },
          [this](const DamageError& error) { ReportDamage(error); }),
      readers_(
          open_store_, [this](const DamageError& error) { ReportDamage(error); },
          shared ? shared->require_lease : nullptr),
      queries_(readers_, agents_, config_.processing, kOfflineAfter, clock,
               [this] { return processor_.LatestFabric(); }),
      context_{writer_,
               processor_,
               agents_,
               tokens_,
               rate_limiter_,
               readers_,
               queries_,
               clock,
               log,
               [this](const Effects& effects) { ApplyEffects(effects); },
               [this](const std::string& name) { return dispatcher_.Test(name); },
               [this] { return GetStoreState().Describe(); },
               [this] { return listeners_.public_address(); },
               folder.File("backup.tmp")},
      listeners_(folder, shared ? shared->authority : "", context_,
                 {readers_, queries_, clock, log,
                  [this](const std::string& secret) {
                    const auto token = tokens_.Check(secret);
                    return token && Covers(token->role, Role::kRead);
                  },
                  [this] { return writer_.waiting(); }, [this] { return GetStoreState(); },
                  [this](const std::string& secret) {
                    const auto token = tokens_.Check(secret);
                    return token && Covers(token->role, Role::kAdmin) ? token->name : "";
                  },
                  [this](const Action& action) { return context_.Act(action); }}) {
  // Storing the start time shows at once whether the store can write. If it cannot, the daemon
  // still serves what it has, and `status` gives the reason.
  TryOrLog(log_, "nothing can be stored", [this] {
    writer_.Commit([this](Store& store) {
      rate_limiter_.Load(store);
      store.Open<CounterTable>().Replace("daemon", {{"started", ToMicros(clock_.Now())}});
    });
  });
  if (damage_) {
    damage_thread_ = supervisor_.Start("checking the database for damage",
                                       [this](const std::stop_token& stop) { damage_->Run(stop); });
  }
  ApplyConfig();
  listeners_.Apply(config_);
}

Daemon::~Daemon() {
  dispatcher_.Stop();  // The listeners wait for their calls, which may be testing a channel.
  TryOrLog(log_, "nothing can be stored",
           [this] { writer_.Commit([this](Store& store) { rate_limiter_.Save(store); }); });
}

bool Daemon::Reload(DaemonConfig config) {
  log_.Info("reloading");
  if (!TryOrLog(log_, "going back to the old config", [&] { listeners_.Apply(config); })) {
    listeners_.Apply(config_);
    return false;
  }
  config_ = std::move(config);
  ApplyConfig();
  TryOrLog(log_, "cannot send the agents their new orders", [this] { SendOrdersToAllAgents(); });
  log_.Info("the new config is in force");
  return true;
}

std::string Daemon::WhyNothingIsStored() {
  if (std::chrono::steady_clock::now() - last_check_.load() < kWriterHangsAfter) {
    return writer_.failure();
  }
  return "a write does not return; look for a lock, or for a synchronous replica that is down";
}

void Daemon::ApplyConfig() {
  // The processor belongs to the writer's thread. A write's callback runs there between
  // transactions, even while the store is failing.
  const auto configured = std::make_shared<std::promise<void>>();
  const auto configure = [this, configured](const std::exception_ptr& /*error*/) {
    supervisor_.Run("changing the rules", [this] { processor_.SetSettings(config_.processing); });
    configured->set_value();
  };
  writer_.Post([](Store& /*store*/) {}, configure);
  configured->get_future().wait();

  queries_.SetSettings(config_.processing);
  rate_limiter_.SetRate(config_.requests_per_second);
  dispatcher_.Start(std::move(config_.channels),
                    {writer_, readers_, clock_, log_, config_.public_url, config_.processing,
                     [this] { return GetStoreState().Describe(); }});
  const auto trimmer = std::make_shared<Trimmer>(writer_, config_.retention, log_);
  trimmer_.Set(trimmer);
  trimmer_thread_ = supervisor_.Start(
      "trimming old samples", [trimmer](const std::stop_token& stop) { trimmer->Run(stop); });
  periodic_thread_ = supervisor_.Start(
      "the periodic checks", [this, age = config_.rotate_tokens_every](
                                 const std::stop_token& stop) { RunPeriodicChecks(age, stop); });
  StartHeartbeats();
}

void Daemon::StartHeartbeats() {
  heartbeat_threads_.clear();
  for (const HeartbeatTarget& target : config_.heartbeats) {
    const auto sender = std::make_shared<HeartbeatSender>(
        target, DeliveryContext{writer_, readers_, clock_, log_, config_.public_url},
        [this] { return damage_ && !damage_->damage().empty(); });
    heartbeat_threads_.push_back(supervisor_.Start(
        "sending a heartbeat", [sender](const std::stop_token& stop) { sender->Run(stop); }));
  }
}

void Daemon::SendOrdersToAllAgents() {
  context_.Commit([this](Store& store, Effects& effects) {
    const auto ask_for_all = [this](WriteTransaction& transaction) {
      for (const std::string& host : agents_.Hosts()) transaction.requested_hosts.insert(host);
    };
    processor_.Write(store, ask_for_all, effects);
  });
}

void Daemon::RunPeriodicChecks(std::optional<Duration> token_age, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    TryOrLog(log_, "cannot look for silent agents", [this] {
      context_.Commit([this](Store& store, Effects& effects) {
        processor_.RunPeriodicChecks(store, effects);
        rate_limiter_.Save(store);
        // Only a write that changes a row shows that a server's failure has passed.
        if (!damage_ && !writer_.failure().empty()) {
          store.Open<CounterTable>().Set("write retried", ToMicros(clock_.Now()));
        }
      });
    });
    last_check_ = std::chrono::steady_clock::now();
    TryOrLog(log_, "cannot rotate tokens", [&] { TendTokens(token_age); });
    sd_notify(0, "WATCHDOG=1");  // If the writer hangs, systemd stops hearing this.
    SleepFor(Processor::kCheckPeriod, stop);
  }
}

void Daemon::TendTokens(std::optional<Duration> age) {
  tokens_.RevokeReplaced();
  if (!age) return;
  const TimePoint limit = clock_.Now() - *age;
  int room = kMostRotationsInCheck;
  context_.SendRotationOrders(tokens_.AskForRotation([&](const Token& token) {
    return !token.rotation_asked && token.created <= limit && room-- > 0;
  }));
}

void Daemon::ApplyEffects(const Effects& effects) {
  supervisor_.Run("sending orders and notices", [&] {
    for (const auto& [host, orders] : effects.orders) agents_.Send(host, orders);
    if (effects.queued_notices) dispatcher_.Wake();
  });
}

StoreState Daemon::GetStoreState() {
  const std::string size_problem = trimmer_.Get()->problem();
  if (!damage_) return {WhyNothingIsStored(), "", size_problem};
  return {writer_.failure(), damage_->damage(), size_problem};
}

void Daemon::ReportDamage(const DamageError& error) {
  if (damage_) damage_->Report(error);
}

}  // namespace benchwatch::daemon
