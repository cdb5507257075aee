#include "client/local/local_monitor.h"

#include <fmt/core.h>

#include "core/base/clock.h"
#include "core/os/environment.h"
#include "core/os/state_folder.h"

namespace benchwatch::client {
namespace {

using namespace std::chrono_literals;

constexpr int kDashboardPort = 7412;

int ChooseDashboardPort(std::optional<int> wanted) {
  const int port = FindFreePort(wanted.value_or(kDashboardPort));
  if (wanted.value_or(0) == 0 || port == wanted) return port;
  throw InputError("--port", {fmt::format("port {} is in use, or only root may use it", *wanted),
                              "choose another, or 0 for any free one"});
}

void ThrowIfEnded(std::optional<ChildProcess>& process, std::string_view name) {
  if (const auto ending = process ? process->Wait(0s) : std::nullopt) {
    throw Error({fmt::format("{} {}", name, ToString(*ending))});
  }
}

}  // namespace

LocalMonitor::LocalMonitor(const Options& options, const std::stop_token& stop)
    : address_(AddressInFolder(options.folder)) {
  if (WhyUnreachable(address_).empty()) {
    throw Error(options.folder,
                {"a daemon is running here already", "see it with `benchwatch status`"});
  }
  const int port = ChooseDashboardPort(options.port);
  MakePrivateFolder(options.folder);
  const auto command = [&options](const std::string& program, const std::string& config) {
    const std::string file = fmt::format("{}/generated-{}.toml", options.folder, program);
    WriteFile(file, "# Written anew at each start.\n" + config);
    return std::vector<std::string>{SiblingProgram(program), "--state-dir", options.folder,
                                    "--config", file};
  };

  std::string daemon_config = options.daemon_config;
  if (options.with_dashboard) {
    const std::string endpoint = fmt::format("127.0.0.1:{}", port);
    dashboard_ = "http://" + endpoint;
    daemon_config = fmt::format("public_url = \"{}\"\n{}[listen]\nhttp = \"{}\"\n", dashboard_,
                                daemon_config, endpoint);
  }
  daemon_.emplace(command("benchwatchd", daemon_config), options.output);
  while (!WhyUnreachable(address_).empty() && !stop.stop_requested()) {
    CheckRunning();
    SleepFor(10ms, stop);
  }
  std::vector<std::string> agent = command("benchwatch-agent", options.agent_config);
  agent.insert(agent.end(), {"--server", address_.ToString(), "--run-now"});
  agent_.emplace(agent, options.output);
}

LocalMonitor::~LocalMonitor() {
  agent_->Terminate(10s);
  daemon_->Terminate(10s);
}

void LocalMonitor::CheckRunning() {
  ThrowIfEnded(daemon_, "benchwatchd");
  ThrowIfEnded(agent_, "benchwatch-agent");
}

void LocalMonitor::KeepRunning(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    CheckRunning();
    SleepFor(1s, stop);
  }
}

}  // namespace benchwatch::client
