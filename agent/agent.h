#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "agent/delivery/uplink.h"
#include "agent/following/follower.h"
#include "agent/kubernetes/module.h"
#include "agent/local_machine.h"
#include "agent/node_socket.h"
#include "agent/ordered_checks.h"
#include "agent/pairing/paired_jobs.h"
#include "agent/runner.h"
#include "agent/scheduling/fleet_jobs.h"
#include "agent/watch/watcher.h"
#include "core/os/event_loop.h"
#include "core/os/state_folder.h"

namespace benchwatch::agent {

// All parts of the agent, on one event loop. Only the disk thread waits for the state folder's
// disk.
class Agent {
 public:
  // These come from the command line, and no reload changes them.
  struct Options {
    std::string state_folder;
    std::optional<std::string> socket;
    std::string join_file;
    std::string job_user;
    bool run_now = false;
    std::function<AgentConfig()> read_config;
  };

  // Throws Error if the state folder, the socket or the module for Kubernetes cannot be used.
  Agent(Options options, AgentConfig config, const Log& log);

  // Runs until SIGTERM or SIGINT, and reloads the config at SIGHUP.
  void Run();

 private:
  void OnSignal(int number);
  Async<> Reload();
  void ApplyConfig();
  void OnSuite(const FleetSuite& suite);
  Async<> RunJobs();
  Async<> ReportLiveness();
  Async<> FollowNode();
  void Publish(AgentReport report);
  Async<NodeState> Answer(const NodeRequest& request, uid_t user);
  void SaveResult(const Measurement& result);
  void SaveUnmeasured(Measurement result);
  Async<bool> FlushResults();

  // Each member is declared after those that it uses, and so is destroyed before them.
  EventLoop loop_;
  std::stop_source stop_;
  Options options_;
  AgentConfig config_;
  const Log& log_;
  SystemClock clock_;
  StateFolder folder_;
  AgentState state_;
  Outbox outbox_;
  bool outbox_writable_ = true;
  DiskThread disk_;
  Instructions instructions_{state_, clock_};
  Schedule schedule_{state_, options_.run_now};
  ExtraRunLimiter extra_runs_{state_};
  Launcher launcher_;
  KubernetesModule kubernetes_;  // Its parts are null outside Kubernetes.
  NodeReporter::View node_;
  Timer node_timer_;
  AgentReport report_;  // The runner's latest.
  LocalMachine machine_{launcher_, config_.sharing, instructions_, kubernetes_.pods};
  Watcher watcher_;
  Uplink uplink_;
  OrderedChecks checks_{instructions_};
  JobKinds kinds_;
  FleetJobs fleet_jobs_{state_, kinds_, log_};
  Timer suite_timer_;
  Follower follower_;
  PairedJobs paired_jobs_{config_, instructions_, schedule_, clock_};
  Runner runner_;
  NodeSocket socket_;
};

}  // namespace benchwatch::agent
