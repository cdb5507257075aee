#include "daemon/serve.h"

#include <fmt/core.h>

#include <future>
#include <list>
#include <thread>

#include "core/os/environment.h"
#include "core/os/service.h"
#include "daemon/notify/delivery_queue.h"
#include "daemon/rpc/server.h"
#include "daemon/store/sqlite/damage_monitor.h"
#include "daemon/store/tables/counter_table.h"
#include "daemon/web/web_server.h"

namespace benchwatch::daemon {
namespace {

constexpr int kMissedHeartbeatsUntilOffline = 3;

bool IsExposed(const std::optional<Endpoint>& endpoint) {
  return endpoint && !endpoint->IsLoopback();
}

// Nothing if no listener needs any.
std::optional<Tls> ChooseTls(const DaemonConfig& config, const StateFolder& folder, TimePoint now) {
  if (config.site_tls || (!IsExposed(config.grpc) && !IsExposed(config.http)))
    return config.site_tls;
  std::vector<std::string> names{PublicHost(config)};
  for (const auto& endpoint : {config.grpc, config.http}) {
    if (endpoint && !endpoint->IsEverywhere()) names.push_back(endpoint->host);
  }
  return MakeOwnTls(folder, names, now);
}

std::vector<ChannelState> TestChannels(std::list<DeliveryQueue>& couriers, const std::string& name,
                                       const std::stop_token& stop) {
  std::vector<std::future<ChannelState>> tests;
  for (DeliveryQueue& courier : couriers) {
    if (!name.empty() && courier.channel() != name) continue;
    tests.push_back(
        std::async(std::launch::async, [&courier, stop] { return courier.Test(stop); }));
  }
  if (tests.empty()) {
    throw InputError(
        {fmt::format("there is no channel \"{}\"", name), "leave the name out to try all"});
  }
  std::vector<ChannelState> results;
  results.reserve(tests.size());
  for (auto& test : tests) results.push_back(test.get());
  return results;
}

void Patrol(const ServerContext& context, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      Effects effects;
      context.writer.Commit(
          [&](Store& store) {
            context.watcher.Patrol(store, effects);
            context.throttle.Save(store);
          },
          [&] { context.on_effects(effects); });
    } catch (const std::exception& error) {
      context.log.Warn("cannot look for silent agents: " + OneLine(error));
    }
    NotifyAlive();  // Only a writer that hangs stops this.
    SleepFor(Watcher::kPatrolPeriod, stop);
  }
}

// A write that may fail without stopping the daemon. The writer keeps the reason for `status`.
void TryToWrite(Writer& writer, const Writer::Write& write, const Log& log) {
  try {
    writer.Commit(write);
  } catch (const StoreError& error) {
    log.Warn("nothing can be stored: " + OneLine(error));
  }
}

}  // namespace

// Each part is built after those that it uses, and so ends before them.
void Serve(DaemonConfig config, const StateFolder& folder, const Clock& clock, const Log& log,
           const std::stop_token& stop) {
  const std::string database = folder.File(kDatabaseName);
  Watcher watcher(config.watch, clock);
  DamageMonitor damage(database, log);
  const OnDamage on_damage = [&damage](const DamageError& error) { damage.Report(error); };
  Writer writer(
      database, [&watcher](bool store_failed) { watcher.Forget(store_failed); }, on_damage);
  ReadPool readers(database, on_damage);
  ConnectedAgents agents;
  TokenManager tokens(writer, agents, clock);
  const AgentTerms terms;
  const Queries queries(readers, agents, config.watch,
                        kMissedHeartbeatsUntilOffline * terms.heartbeat_interval, clock);

  std::list<DeliveryQueue> couriers;
  for (auto& [route, notifier] : config.channels) {
    couriers.emplace_back(route, std::move(notifier),
                          DeliveryContext{writer, readers, clock, log, config.public_url});
  }
  const auto on_effects = [&](const Effects& effects) {
    for (const auto& [host, orders] : effects.orders) agents.Send(host, orders);
    if (!effects.queued_notices) return;
    for (DeliveryQueue& courier : couriers) courier.Wake();
  };
  const auto test_channels = [&](const std::string& name) {
    return TestChannels(couriers, name, stop);
  };

  RateLimiter throttle(config.requests_per_second, clock);
  // Noting the time is a real write, so a store that cannot write is known from the first page on.
  TryToWrite(
      writer,
      [&](Store& store) {
        throttle.Load(store);
        store.Open<CounterTable>().Replace("daemon", {{"started", ToMicros(clock.Now())}});
      },
      log);
  Trimmer trimmer(writer, config.retention, log);
  const auto store_state = [&] {
    return StoreState{writer.failure(), damage.damage(), trimmer.problem()};
  };
  const auto store_problem = [&] { return store_state().Describe(); };

  const std::optional<Tls> tls = ChooseTls(config, folder, clock.Now());
  const Listeners listeners{config.socket.value_or(Address{folder.File(kSocketName)}), config.grpc,
                            IsExposed(config.grpc) || config.site_tls ? tls : std::nullopt};
  const ServerContext context{
      writer, watcher, agents, tokens,     throttle,      readers,       queries,
      clock,  log,     terms,  on_effects, test_channels, store_problem, folder.File("backup.tmp")};

  std::optional<WebServer> web;
  if (config.http) {
    WebSettings settings{config.http->host, config.http->port, config.per_series_metrics};
    settings.public_host = PublicHost(config);
    settings.needs_token = IsExposed(config.http);
    if (settings.needs_token) {
      settings.certificate_file = tls->certificate_file;
      settings.key_file = tls->key_file;
    }
    const auto may_read = [&tokens](const std::string& secret) {
      const auto token = tokens.Check(secret);
      return token && Covers(token->role, Role::kRead);
    };
    web.emplace(settings, WebContext{readers, queries, clock, log, database, may_read,
                                     [&writer] { return writer.waiting(); }, store_state});
    const Endpoint reached{config.http->IsEverywhere() ? HostName() : settings.host, web->port()};
    log.Info(fmt::format("the dashboard is at {}://{}/", settings.needs_token ? "https" : "http",
                         reached.ToString()));
  }
  const Server server(listeners, context);

  std::vector<std::jthread> deliveries;
  deliveries.reserve(couriers.size());
  for (DeliveryQueue& courier : couriers) {
    deliveries.emplace_back([&courier](const std::stop_token& end) { courier.Run(end); });
  }
  const std::jthread trimming([&trimmer](const std::stop_token& end) { trimmer.Run(end); });
  const std::jthread checking([&damage](const std::stop_token& end) { damage.Run(end); });
  NotifyReady();
  Patrol(context, stop);
  TryToWrite(
      writer, [&throttle](Store& store) { throttle.Save(store); }, log);
}

}  // namespace benchwatch::daemon
