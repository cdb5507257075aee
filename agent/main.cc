#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "agent/local_machine.h"
#include "agent/node_service.h"
#include "agent/runner.h"
#include "agent/uplink.h"
#include "core/config/command_line.h"
#include "core/config/config_file.h"
#include "core/os/accounts.h"
#include "core/os/environment.h"
#include "core/os/service.h"
#include "jobs/kinds.h"

namespace benchwatch::agent {
namespace {

std::string ReadJobUser(const Settings& flags) {
  const auto name = flags.Text("job_user");
  if (!name) return "";
  const auto account = FindAccount(*name);
  if (!account) throw flags.Mistake("job_user", {"there is no such user", "run systemd-sysusers"});
  if (account->user != 0 && account->user != geteuid()) return *name;
  throw flags.Mistake("job_user",
                      {"that user could read the agent's token", "give jobs their own"});
}

// The same for two agents only if one has followed the other in the very same folder.
std::string InstanceOf(const StateFolder& folder) {
  struct stat facts {};
  stat(folder.File(".").c_str(), &facts);
  return fmt::format("{}/{}/{}", ReadSystemFile("/proc/sys/kernel/random/boot_id").value_or(""),
                     facts.st_dev, facts.st_ino);
}

// What outlasts a reload.
struct Agent {
  explicit Agent(const Settings& given) : flags(given) {}

  // Each part is built after those that it uses, and so ends before them.
  void Serve(const AgentConfig& config, const std::stop_token& stop) {
    outbox.SetCapacity(config.outbox_bytes);
    const Launcher launcher(
        {SiblingProgram("benchwatch-worker"), config.host, job_user, &stuck_workers}, clock);
    LocalMachine machine(launcher, config.sharing);
    Enrolment enrolment({flags.Has("server") ? ChosenAddress(flags) : config.server,
                         flags.Text("join").value_or(""), folder.File("enrolment.toml"),
                         config.host});
    Uplink uplink(enrolment,
                  {config.host, memory.AgentId(), std::string(Version()), InstanceOf(folder)},
                  outbox, inbox, clock, log);
    Runner runner(config,
                  {machine, memory, schedule, outbox, inbox, clock, log, [&] { uplink.Wake(); },
                   [&](AgentReport report) { uplink.Publish(std::move(report)); }});

    log.Info(fmt::format("benchwatch-agent {} is measuring {}", Version(), config.host));
    const std::jthread link([&uplink](const std::stop_token& end) { uplink.Run(end); });
    const std::jthread node([&](const std::stop_token& end) {
      ServeNode(socket, inbox, {config.host, job_user}, end);
    });
    NotifyReady();
    runner.Run(stop);
  }

  const Settings& flags;
  std::string job_user = ReadJobUser(flags);
  StateFolder folder{flags.Text("state_dir").value_or("/var/lib/benchwatch-agent"), "agent"};
  SystemClock clock;
  Log log;
  AgentState memory{SoundMemoryFile(folder.File("agent.db"), log)};
  Outbox outbox{folder.File("outbox.db"), log};
  Inbox inbox{memory, clock, log};
  Schedule schedule{memory, flags.Has("run_now")};
  StuckWorkers stuck_workers;
  LineServer socket{flags.Text("socket").value_or(folder.File("agent.sock"))};
};

ExitStatus Main(const Settings& flags) {
  const auto read_config = [path = flags.Text("config")] {
    return ReadAgentConfig(path ? ReadConfigFile(*path) : Settings(), jobs::BuiltInKinds());
  };
  const std::string description = DescribeConfig(read_config());
  if (flags.Has("server")) ChosenAddress(flags);
  if (flags.Has("check_config")) {
    fmt::print("{}", description);
    return ExitStatus::kFine;
  }

  umask(0027);
  Agent agent(flags);
  RunService(agent.log, [&]() -> Serving {
    return [&agent, config = read_config()](const std::stop_token& stop) {
      agent.Serve(config, stop);
    };
  });
  agent.log.Info("benchwatch-agent has stopped");
  return ExitStatus::kFine;
}

}  // namespace
}  // namespace benchwatch::agent

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatch-agent",
       .summary =
           "Benchmarks this machine while it is idle, and streams the results to the daemon.",
       .examples = {"benchwatch-agent --join lab.join",
                    "benchwatch-agent --server unix:/var/lib/benchwatch/benchwatch.sock",
                    "benchwatch-agent --config agent.toml --check-config"},
       .options =
           {{"--state-dir", "DIR", "Holds the outbox and the token (/var/lib/benchwatch-agent)"},
            {"--config", "FILE",
             "A TOML file, which SIGHUP reads again; without one, the standard suite runs hourly"},
            {"--join", "FILE", "From `benchwatch invite`; used once, when it turns up"},
            {"--server", "ADDRESS", "The daemon; overrides the config and the join file"},
            {"--token-file", "FILE", "With --server, in place of joining"},
            {"--authority", "FILE", "With --server: who signs its certificate"},
            {"--socket", "PATH",
             "For `benchwatch hold` and `health` (agent.sock in the state folder)"},
            {"--job-user", "NAME", "Run every worker as this user"},
            {"--run-now", "", "Run every job at once, even if it is not due"},
            {"--check-config", "", "Say what the config means, and exit"}},
       .run = benchwatch::agent::Main},
      argc, argv);
}
