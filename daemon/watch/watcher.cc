#include "daemon/watch/watcher.h"

#include "daemon/watch/decisions.h"
#include "daemon/watch/host_watch.h"
#include "daemon/watch/ingest.h"
#include "daemon/watch/orders.h"

namespace benchwatch {
namespace {

// Patrols further apart than this mean that the daemon was not listening, or that the clock jumped.
constexpr Duration kLongestGap = std::chrono::minutes(1);
// One patrol brings no more than this up to date, so that results do not wait long for it.
constexpr int kMostSeriesInPatrol = 2000;
constexpr int kMostRunsInPatrol = 20'000;

}  // namespace

Receipt Watcher::Take(Store& store, const Batch& batch, Effects& effects) {
  watches_.BeginWrite(store);
  Pass pass(store, settings_, clock_.Now(), /*holds_back=*/batch.origin == Origin::kImported);
  Receipt receipt = Ingest(pass, watches_, batch);
  effects = Finish(pass);
  return receipt;
}

void Watcher::Hear(Store& store, const AgentIdentity& identity, const AgentReport& report,
                   Effects& effects) {
  watches_.BeginWrite(store);
  Pass pass(store, settings_, clock_.Now());
  TakeHeartbeat(pass, watches_, identity, report);
  effects = Finish(pass);
}

Action Watcher::Act(Store& store, const Action& action, Effects& effects) {
  watches_.BeginWrite(store);
  Pass pass(store, settings_, clock_.Now());
  Action done = CarryOut(pass, watches_, action);
  if (done.kind == ActionKind::kMute) mutes_.reset();
  effects = Finish(pass);
  return done;
}

void Watcher::Patrol(Store& store, Effects& effects) {
  watches_.BeginWrite(store);
  Pass pass(store, settings_, clock_.Now());
  const bool woke = !last_patrol_ || std::chrono::abs(pass.now - *last_patrol_) > kLongestGap;
  if (woke) awake_since_ = pass.now;
  last_patrol_ = pass.now;

  if (pass.now - awake_since_ >= settings_.silent_after) FindSilentHosts(pass);
  for (const SeriesId id : store.suspicions().AskedBefore(pass.now - settings_.confirm_within)) {
    const Series series = store.series().Get(id);
    pass.judge.Reconcile(series, watches_.Get(pass, series));
  }
  BringSomeUpToDate(pass);
  std::vector<Action> mutes = store.actions().Mutes(pass.now);
  if (woke || mutes != mutes_) pass.casebook.AnnounceAll();
  pass.casebook.Remind();
  mutes_ = std::move(mutes);
  effects = Finish(pass);
}

void Watcher::BringSomeUpToDate(Pass& pass) {
  // Series that are added from here on are judged by the present rules from their first run.
  if (!last_series_) last_series_ = pass.store.series().Count();
  const SeriesId end = std::min(*last_series_, up_to_date_ + kMostSeriesInPatrol);
  for (std::int64_t runs = 0; up_to_date_ < end && runs < kMostRunsInPatrol;) {
    runs += watches_.BringUpToDate(pass, pass.store.series().Get(++up_to_date_));
  }
}

void Watcher::Forget(bool store_failed) {
  mutes_.reset();
  if (!store_failed) return watches_.ForgetUsed();
  watches_.ForgetAll();
  last_patrol_.reset();
  last_series_.reset();
  up_to_date_ = 0;
}

Effects Watcher::Finish(Pass& pass) {
  pass.peers.Compare();
  watches_.Shrink();
  Effects effects{.queued_notices = pass.casebook.queued_notices()};
  std::set<std::string> hosts = pass.steered;
  hosts.insert(pass.records.reordered().begin(), pass.records.reordered().end());
  hosts.insert(pass.casebook.hosts().begin(), pass.casebook.hosts().end());
  for (const std::string& host : hosts) {
    effects.orders[host] = OrdersFor(pass.store, pass.settings, host, pass.now);
  }
  return effects;
}

}  // namespace benchwatch
