#include <fmt/core.h>
#include <sys/stat.h>

#include <thread>

#include "agent/runner.h"
#include "core/base/command_line.h"
#include "core/base/config_file.h"
#include "core/base/files.h"
#include "core/base/machine.h"
#include "core/base/signals.h"

namespace benchwatch {
namespace {

Address DaemonAddress(const Settings& flags, const AgentConfig& config) {
  if (config.server && !flags.Has("server")) return *config.server;
  return ChosenAddress(flags).value_or(AddressInFolder(kDaemonStateFolder));
}

void Serve(const AgentConfig& config, const Settings& flags) {
  const Address address = DaemonAddress(flags, config);
  const StopSignals signals;
  umask(0027);
  const StateFolder folder(flags.Text("state_dir").value_or("/var/lib/benchwatch-agent"), "agent");
  const SystemClock clock;
  const Log log;

  AgentMemory memory(folder.File("agent.db"));
  Outbox outbox(folder.File("outbox.db"));
  Inbox inbox;
  Schedule schedule(memory, flags.Has("run_now"));
  const Launcher launcher(SiblingProgram("benchwatch-worker"), config.host, clock);
  Uplink uplink(address, {config.host, memory.AgentId(), std::string(Version())}, outbox, inbox,
                clock, log);
  log.Info(fmt::format("benchwatch-agent {} is measuring {}", Version(), config.host));

  const std::jthread link([&uplink](const std::stop_token& stop) { uplink.Run(stop); });
  Runner(config, launcher, schedule, outbox, inbox, uplink, clock, log).Run(signals.token());
  log.Info("benchwatch-agent is stopping");
}

ExitStatus Main(const Settings& flags) {
  const auto file = flags.Text("config");
  const AgentConfig config = ReadAgentConfig(file ? ReadConfigFile(*file) : Settings());
  if (flags.Has("check_config")) {
    fmt::print("{}", DescribeConfig(config));
  } else {
    Serve(config, flags);
  }
  return ExitStatus::kFine;
}

}  // namespace
}  // namespace benchwatch

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatch-agent",
       .summary = "Benchmarks this machine on a schedule, and streams the results to the daemon.",
       .examples = {"benchwatch-agent --server unix:/var/lib/benchwatch/benchwatch.sock",
                    "benchwatch-agent --config agent.toml --check-config"},
       .options = {{"--state-dir", "DIR", "Holds the outbox (/var/lib/benchwatch-agent)"},
                   {"--config", "FILE", "A TOML file; without one, the standard suite runs hourly"},
                   {"--server", "unix:PATH", "The daemon; overrides the config"},
                   {"--run-now", "", "Run every job at once, even if it is not due"},
                   {"--check-config", "", "Say what the config means, and exit"}},
       .run = benchwatch::Main},
      argc, argv);
}
