#include <fmt/core.h>
#include <sys/stat.h>

#include <list>
#include <thread>

#include "core/base/command_line.h"
#include "core/base/config_file.h"
#include "core/base/files.h"
#include "core/base/machine.h"
#include "core/base/signals.h"
#include "daemon/config.h"
#include "daemon/notify/courier.h"
#include "daemon/rpc/server.h"

namespace benchwatch {
namespace {

constexpr int kMissedHeartbeatsUntilOffline = 3;

// Each part is built after those that it uses, and so ends before them.
void Serve(DaemonConfig config, const std::string& state_folder, const Log& log) {
  const StopSignals signals;
  umask(0027);
  const StateFolder folder(state_folder, "daemon");
  const std::string database = folder.File("benchwatch.db");
  const SystemClock clock;

  Watcher watcher(config.watch, clock);
  Writer writer(database, [&watcher](bool store_failed) { watcher.Forget(store_failed); });
  Readers readers(database);
  // A restart often comes with a mended config.
  writer.Commit([&clock](Store& store) { store.notices().RetryNow(clock.Now()); });

  std::list<Courier> couriers;
  for (std::size_t i = 0; i < config.notifiers.size(); ++i) {
    couriers.emplace_back(config.watch.routes[i].channel, std::move(config.notifiers[i]), writer,
                          readers, clock, log);
  }
  Roster roster;
  const auto on_effects = [&](const Effects& effects) {
    for (const auto& [host, orders] : effects.orders) roster.Send(host, orders);
    if (!effects.queued_notices) return;
    for (Courier& courier : couriers) courier.Wake();
  };

  const AgentTerms terms;
  const Queries queries(readers, roster, config.watch,
                        kMissedHeartbeatsUntilOffline * terms.heartbeat_interval, clock);
  const Address address = config.address.value_or(AddressInFolder(state_folder));
  const Server server(address, {writer, watcher, roster, queries, log, terms, on_effects});
  log.Info(fmt::format("benchwatchd {} is listening on {}", Version(), address.ToString()));

  std::vector<std::jthread> deliveries;
  deliveries.reserve(couriers.size());
  for (Courier& courier : couriers) {
    deliveries.emplace_back([&courier](const std::stop_token& stop) { courier.Run(stop); });
  }
  while (!signals.token().stop_requested()) {
    try {
      Effects effects;
      writer.Commit([&](Store& store) { watcher.Patrol(store, effects); },
                    [&] { on_effects(effects); });
    } catch (const std::exception& error) {
      log.Warn("cannot look for silent agents: " + OneLine(error));
    }
    SleepFor(Watcher::kPatrolPeriod, signals.token());
  }
  log.Info("benchwatchd is stopping");
}

ExitStatus Main(const Settings& flags) {
  const Log log;
  const auto file = flags.Text("config");
  DaemonConfig config = ReadDaemonConfig(file ? ReadConfigFile(*file) : Settings(), log);
  if (flags.Has("check_config")) {
    fmt::print("{}", DescribeConfig(config));
  } else {
    Serve(std::move(config), flags.Text("state_dir").value_or(kDaemonStateFolder), log);
  }
  return ExitStatus::kFine;
}

}  // namespace
}  // namespace benchwatch

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatchd",
       .summary = "Stores benchmark results, tests each series as they arrive, and sends alerts.",
       .examples = {"benchwatchd --state-dir /var/lib/benchwatch --config daemon.toml"},
       .options = {{"--state-dir", "DIR",
                    "Holds the database and the socket (/var/lib/benchwatch)"},
                   {"--config", "FILE", "A TOML file; see docs/configuration.md"},
                   {"--check-config", "", "Say what the config means, and exit"}},
       .run = benchwatch::Main},
      argc, argv);
}
