#include <fmt/core.h>
#include <sys/stat.h>

#include "core/config/command_line.h"
#include "core/config/config_file.h"
#include "core/model/selection/selector.h"
#include "core/os/descriptor.h"
#include "core/os/state_folder.h"
#include "daemon/daemon.h"
#include "daemon/failover/leader_election.h"
#include "daemon/failover/store_location.h"
#include "daemon/move_command.h"
#include "daemon/store/sqlite/backup.h"

namespace benchwatch::daemon {
namespace {

// Throws for the first rule or channel with a bad selector.
void CheckSelectorsIn(const Settings& file) {
  for (const char* key : {"rule", "notify"}) {
    for (const Settings& table : file.Tables(key)) ReadSelector(table);
  }
}

// Runs until a signal or a failure. `service` is a Daemon or a LeaderElection.
template <typename Service>
ExitStatus Serve(Service& service, Supervisor& supervisor, const Log& log,
                 const std::function<DaemonConfig()>& read_again) {
  return supervisor.Wait([&] {
    std::optional<DaemonConfig> reread;
    if (TryOrLog(log, "keeping the old config", [&] { reread = read_again(); })) {
      service.Reload(std::move(*reread));
    }
  });
}

ExitStatus Main(const Settings& flags) {
  const Log log;
  const SystemClock clock;
  const auto path = flags.Text("config");
  const auto read_config = [&](bool is_starting) {
    const Settings file = path ? ReadConfigFile(*path) : Settings();
    // An upgrade must not stop the daemon over a pattern that earlier releases took.
    if (is_starting) {
      TryOrLog(log, "reading a bad selector as a shell pattern", [&] { CheckSelectorsIn(file); });
    } else {
      CheckSelectorsIn(file);
    }
    return ReadDaemonConfig(file, clock, log);
  };
  DaemonConfig config = read_config(!flags.Has("check_config"));
  if (flags.Has("check_config")) {
    fmt::print("{}", DescribeConfig(config));
    return ExitStatus::kFine;
  }

  if (config.postgres && flags.Has("restore")) {
    throw InputError("--restore",
                     {"this daemon keeps its store in PostgreSQL, which restores its own backups",
                      "stop every daemon, and use pg_restore; nothing was changed"});
  }
  const auto target = flags.Choice("move_to", {"postgres", "sqlite"});

  umask(0027);
  const StateFolder folder(flags.Text("state_dir").value_or(kDaemonStateFolder), "daemon");
  if (target) {
    MoveStoreTo(target == "sqlite" ? StoreKind::kSqlite : StoreKind::kPostgres, config, folder);
    return ExitStatus::kFine;
  }
  if (const auto backup = flags.Text("restore")) {
    const std::string old = Restore(*backup, folder.File(kDatabaseName));
    folder.HandOver(kDatabaseName);
    fmt::print("Restored. Start the daemon again.{}\n",
               old.empty() ? "" : " The database that was here is now " + old + ".");
    return ExitStatus::kFine;
  }
  AllowManyDescriptors();  // Each agent takes one.
  Supervisor supervisor(log);
  const auto read_again = [&, postgres = config.postgres] {
    DaemonConfig reread = read_config(/*is_starting=*/false);
    if (reread.postgres != postgres) {
      log.Warn("postgres under [storage] has changed, which takes effect only after a restart");
    }
    return reread;
  };
  ExitStatus status = ExitStatus::kFine;
  if (config.postgres) {
    LeaderElection election(std::move(config), folder, supervisor, clock, log);
    status = Serve(election, supervisor, log, read_again);
  } else {
    CheckSwitchToSqlite(folder);
    Daemon daemon(std::move(config), std::nullopt, folder, supervisor, clock, log);
    status = Serve(daemon, supervisor, log, read_again);
  }
  log.Info("benchwatchd has stopped");
  return status;
}

}  // namespace
}  // namespace benchwatch::daemon

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatchd",
       .summary = "Stores benchmark results, tests each series as they arrive, and sends alerts.",
       .examples = {"benchwatchd --state-dir /var/lib/benchwatch --config daemon.toml"},
       .options = {{"--state-dir", "DIR",
                    "Holds the database and the socket (/var/lib/benchwatch)"},
                   {"--config", "FILE", "A TOML file, which SIGHUP reads again"},
                   {"--restore", "FILE",
                    "Replace the database with one from `benchwatch backup`, and exit"},
                   {"--move-to", "STORE",
                    "Move the whole store to postgres or to sqlite, check the copy, and exit"},
                   {"--check-config", "", "Say what the config means, and exit"}},
       .run = benchwatch::daemon::Main},
      argc, argv);
}
