#include "daemon/ingest/processor.h"

#include "daemon/incidents/orders.h"
#include "daemon/ingest/bisecting/bisections.h"
#include "daemon/ingest/checks.h"
#include "daemon/ingest/decisions.h"
#include "daemon/ingest/fabric/fabric_monitor.h"
#include "daemon/ingest/fleet/maintenance.h"
#include "daemon/ingest/hardware/host_faults.h"
#include "daemon/ingest/hardware/intake.h"
#include "daemon/ingest/hardware/suspect_cards.h"
#include "daemon/ingest/heartbeats.h"
#include "daemon/ingest/housekeeping/housekeeping.h"
#include "daemon/ingest/ingest.h"

namespace benchwatch::daemon {
namespace {

// Periodic checks that are further apart than this mean that the daemon was not listening, or that
// the clock jumped.
constexpr Duration kLongestGap = std::chrono::minutes(1);
// One periodic check brings no more than this up to date, so that results do not wait long for it.
constexpr int kMostSeriesInCheck = 2000;
constexpr int kMostRunsInCheck = 20'000;
constexpr Duration kFaultReviewPeriod = std::chrono::minutes(5);

}  // namespace

Processor::Processor(ProcessorSettings settings, const Clock& clock)
    : settings_(std::move(settings)), clock_(clock), fabric_(std::make_shared<FabricMonitor>()) {}

Receipt Processor::Ingest(Store& store, const Batch& batch, Effects& effects) {
  states_.BeginWrite(store);
  WriteTransaction transaction(store, settings_, clock_.Now(),
                               /*holds_back=*/batch.origin == Origin::kImported);
  if (!batch.hardware.empty()) IngestHardware(transaction, batch);
  Receipt receipt = IngestBatch(transaction, states_, batch);
  effects = Finish(transaction);
  return receipt;
}

void Processor::RecordHeartbeat(Store& store, const AgentIdentity& identity,
                                const AgentReport& report, Effects& effects) {
  states_.BeginWrite(store);
  WriteTransaction transaction(store, settings_, clock_.Now());
  ProcessHeartbeat(transaction, states_, identity, report);
  fabric_->OnHeartbeat(transaction, identity.host, report);
  JudgeFinishedChecks(transaction, *fabric_, identity.host, report);
  ReviewBisections(transaction, identity.host, report);
  effects = Finish(transaction);
}

Action Processor::Act(Store& store, const Action& action, Effects& effects) {
  states_.BeginWrite(store);
  WriteTransaction transaction(store, settings_, clock_.Now());
  Action done = ApplyAction(transaction, states_, action);
  states_.known_series().Clear();
  if (EditsSeries(done.kind)) fabric_->Invalidate();
  if (done.kind == ActionKind::kMute) {
    mutes_.reset();
    transaction.incident_store.AnnounceAll();  // The agents learn of the mute at once.
  }
  effects = Finish(transaction);
  return done;
}

void Processor::Write(Store& store, const std::function<void(WriteTransaction&)>& write,
                      Effects& effects) {
  states_.BeginWrite(store);
  WriteTransaction transaction(store, settings_, clock_.Now());
  write(transaction);
  effects = Finish(transaction);
}

void Processor::RunPeriodicChecks(Store& store, Effects& effects) {
  states_.BeginWrite(store);
  WriteTransaction transaction(store, settings_, clock_.Now());
  const bool woke = !last_check_ || std::chrono::abs(transaction.now - *last_check_) > kLongestGap;
  if (woke) listening_since_ = transaction.now;
  last_check_ = transaction.now;

  if (transaction.now - listening_since_ >= settings_.silent_after) FindSilentHosts(transaction);
  for (const SeriesId id :
       store.suspicions().AskedBefore(transaction.now - settings_.confirm_within)) {
    const Series series = store.series().Get(id);
    transaction.analyzer.Reconcile(series, states_.Get(transaction, series));
  }
  BringSomeUpToDate(transaction);
  EndExpiredChecks(transaction);
  fabric_->OnPeriodicCheck(transaction);
  if (woke || transaction.now - faults_reviewed_ >= kFaultReviewPeriod) {
    faults_reviewed_ = transaction.now;
    for (const std::string& host : store.incidents().HostsWithFaults()) {
      HostFaults(transaction, host).Review(HostFaults::Occasion::kStoredData);
    }
  }
  AdvanceMaintenance(transaction, listening_since_);
  std::vector<Action> mutes = store.actions().Mutes(transaction.now);
  if (woke || mutes != mutes_) transaction.incident_store.AnnounceAll();
  transaction.incident_store.Remind();
  mutes_ = std::move(mutes);
  effects = Finish(transaction);
}

void Processor::BringSomeUpToDate(WriteTransaction& transaction) {
  // Series that are added from here on are judged by the present rules from their first run.
  if (!last_series_) last_series_ = transaction.store.series().Count();
  const SeriesId end = std::min(*last_series_, up_to_date_ + kMostSeriesInCheck);
  for (std::int64_t runs = 0; up_to_date_ < end && runs < kMostRunsInCheck;) {
    runs += states_.BringUpToDate(transaction, transaction.store.series().Get(++up_to_date_));
  }
}

void Processor::SetSettings(ProcessorSettings settings) {
  settings_ = std::move(settings);
  fabric_->Invalidate();
  ClearCaches();
}

std::shared_ptr<const AssessedFabric> Processor::LatestFabric() const { return fabric_->Latest(); }

void Processor::AfterRollback(RollbackCause cause) {
  mutes_.reset();
  fabric_->Invalidate();
  if (cause == RollbackCause::kBadWrite) return states_.ForgetUsed();
  ClearCaches();
  last_check_.reset();  // Heartbeats may have been lost.
}

void Processor::ClearCaches() {
  states_.ForgetAll();
  faults_reviewed_ = {};
  mutes_.reset();
  last_series_.reset();
  up_to_date_ = 0;
}

Effects Processor::Finish(WriteTransaction& transaction) {
  transaction.peers.Compare();
  states_.Shrink();
  CheckSuspectCards(transaction);
  fabric_->FinishWrite(transaction);
  Effects effects{.queued_notices = transaction.incident_store.queued_notices()};
  std::set<std::string> hosts = transaction.requested_hosts;
  hosts.insert(transaction.series_store.reordered().begin(),
               transaction.series_store.reordered().end());
  hosts.insert(transaction.incident_store.hosts().begin(),
               transaction.incident_store.hosts().end());
  for (const std::string& host : hosts) {
    effects.orders[host] =
        OrdersFor(transaction.store, transaction.settings, host, transaction.now);
    effects.orders[host].pairing = fabric_->OrderFor(host);
  }
  return effects;
}

}  // namespace benchwatch::daemon
