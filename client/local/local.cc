#include <fmt/core.h>

#include "client/commands.h"
#include "client/common.h"
#include "client/local/local_monitor.h"
#include "client/local/sign_in_link.h"
#include "core/base/text.h"
#include "core/os/signals.h"

namespace benchwatch::client {
namespace {

// Ten runs make a baseline, and the next twenty improve its estimate of the noise.
constexpr const char* kAgentConfig = R"([schedule]
interval = "10m"
learning_runs = 30
learning_interval = "10s"

[sharing]
max_host_load = "100%"  # Whoever starts this is the machine's user, and waits for results.

[[job]]
kind = "suite"
)";

ExitStatus Local(const Settings& flags) {
  const std::string folder = AbsolutePath(flags.Text("state_dir").value_or(LocalStateFolder()));
  const StopSignals signals;
  LocalMonitor monitor(
      {.folder = folder, .agent_config = kAgentConfig, .port = flags.Integer("port", 0, 65535)},
      signals.token());
  const std::string server =
      flags.Has("state_dir") ? "--server " + Printable(monitor.address().ToString()) + " " : "";
  Print(fmt::format(
      "\nWatching this machine; the data is in {}.\n"
      "The first 30 runs come every 10 seconds, and later ones every 10 minutes.\n"
      "Alerts appear here, and the dashboard is at {}\n{}\nIn another terminal, try:\n\n"
      "  benchwatch {}status\n  benchwatch {}history gemm\n\nCtrl-C stops.\n\n",
      Printable(folder), monitor.dashboard(), OfferSignIn(monitor, folder), server, server));
  monitor.KeepRunning(signals.token());
  return ExitStatus::kFine;
}

}  // namespace

Command LocalCommand() {
  return {.name = "local",
          .summary = "Watch this one machine: a daemon and an agent, with no configuration",
          .examples = {"benchwatch local", "benchwatch local --port 8080"},
          .options = {{"--state-dir", "DIR", "Where the data is kept (~/.local/state/benchwatch)"},
                      {"--port", "N", "The dashboard's port, or 0 for any (7412 if that is free)"}},
          .run = Local};
}

}  // namespace benchwatch::client
