#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/agent.h"
#include "core/config/command_line.h"
#include "core/config/config_file.h"
#include "core/os/accounts.h"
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

AgentConfig ReadConfig(const Settings& flags) {
  const auto path = flags.Text("config");
  return ReadAgentConfig(path ? ReadConfigFile(*path) : Settings(), jobs::BuiltInKinds());
}

AgentConfig WithServerFlag(AgentConfig config, const Settings& flags) {
  if (flags.Has("server")) config.server = ChosenAddress(flags);
  return config;
}

ExitStatus Main(const Settings& flags) {
  const AgentConfig in_file = ReadConfig(flags);
  AgentConfig config = WithServerFlag(in_file, flags);
  if (flags.Has("check_config")) {
    fmt::print("{}", DescribeConfig(in_file));
    return ExitStatus::kFine;
  }

  umask(0027);
  const Log log;
  Agent({.state_folder = flags.Text("state_dir").value_or("/var/lib/benchwatch-agent"),
         .socket = flags.Text("socket"),
         .join_file = flags.Text("join").value_or(""),
         .job_user = ReadJobUser(flags),
         .run_now = flags.Has("run_now"),
         .read_config = [&flags] { return WithServerFlag(ReadConfig(flags), flags); }},
        std::move(config), log)
      .Run();
  log.Info("benchwatch-agent has stopped");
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
            {"--server", "ADDRESS",
             "The daemon, or a list A,B; overrides the config and the join file"},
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
