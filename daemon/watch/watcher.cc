#include "daemon/watch/watcher.h"

#include "daemon/watch/decisions.h"
#include "daemon/watch/host_watch.h"
#include "daemon/watch/ingest.h"
#include "daemon/watch/orders.h"

namespace benchwatch {
namespace {

// Patrols further apart than this mean that the daemon was not listening, or that the clock jumped.
constexpr Duration kLongestGap = std::chrono::minutes(1);

}  // namespace

Receipt Watcher::Take(Store& store, const Batch& batch, Effects& effects) {
  Pass pass(store, settings_, clock_.Now());
  Receipt receipt = Ingest(pass, watches_, batch);
  watches_.Shrink();
  effects = EffectsOf(pass);
  return receipt;
}

void Watcher::Hear(Store& store, const AgentIdentity& identity, const AgentReport& report,
                   Effects& effects) {
  Pass pass(store, settings_, clock_.Now());
  TakeHeartbeat(pass, identity, report);
  effects = EffectsOf(pass);
}

Action Watcher::Act(Store& store, const Action& action, Effects& effects) {
  Pass pass(store, settings_, clock_.Now());
  Action done = CarryOut(pass, watches_, action);
  if (done.kind == ActionKind::kMute) mutes_.reset();
  effects = EffectsOf(pass);
  return done;
}

void Watcher::Patrol(Store& store, Effects& effects) {
  Pass pass(store, settings_, clock_.Now());
  const bool woke = !last_patrol_ || std::chrono::abs(pass.now - *last_patrol_) > kLongestGap;
  if (woke) awake_since_ = pass.now;
  last_patrol_ = pass.now;

  if (pass.now - awake_since_ >= settings_.silent_after) FindSilentHosts(pass);
  for (const SeriesId id : store.suspicions().AskedBefore(pass.now - settings_.confirm_within)) {
    const Series series = store.series().Get(id);
    pass.judge.Reconcile(series, watches_.Get(pass, series));
  }
  std::vector<Action> mutes = store.actions().Mutes(pass.now);
  if (woke || mutes != mutes_) pass.casebook.AnnounceAll();
  pass.casebook.Remind();
  mutes_ = std::move(mutes);
  effects = EffectsOf(pass);
}

void Watcher::Forget(bool store_failed) {
  watches_.ForgetAll();
  mutes_.reset();
  if (store_failed) last_patrol_.reset();
}

Effects Watcher::EffectsOf(Pass& pass) {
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
