#include <fmt/core.h>
#include <sys/stat.h>

#include "core/config/command_line.h"
#include "core/config/config_file.h"
#include "core/model/selection/selector.h"
#include "core/os/descriptor.h"
#include "core/os/state_folder.h"
#include "daemon/daemon.h"
#include "daemon/store/sqlite/backup.h"

namespace benchwatch::daemon {
namespace {

// Throws for the first rule or channel with a bad selector.
void CheckSelectorsIn(const Settings& file) {
  for (const char* key : {"rule", "notify"}) {
    for (const Settings& table : file.Tables(key)) ReadSelector(table);
  }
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

  umask(0027);
  const StateFolder folder(flags.Text("state_dir").value_or(kDaemonStateFolder), "daemon");
  if (const auto backup = flags.Text("restore")) {
    const std::string old = Restore(*backup, folder.File(kDatabaseName));
    folder.HandOver(kDatabaseName);
    fmt::print("Restored. Start the daemon again.{}\n",
               old.empty() ? "" : " The database that was here is now " + old + ".");
    return ExitStatus::kFine;
  }
  AllowManyDescriptors();  // Each agent takes one.
  Supervisor supervisor(log);
  std::optional<Daemon> daemon(std::in_place, std::move(config), folder, supervisor, clock, log);
  const ExitStatus status = supervisor.Wait([&] {
    std::optional<DaemonConfig> reread;
    if (TryOrLog(log, "keeping the old config",
                 [&] { reread = read_config(/*is_starting=*/false); })) {
      daemon->Reload(std::move(*reread));
    }
  });
  daemon.reset();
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
                   {"--check-config", "", "Say what the config means, and exit"}},
       .run = benchwatch::daemon::Main},
      argc, argv);
}
