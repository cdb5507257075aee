#include "agent/agent.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "agent/kubernetes/loader.h"
#include "core/base/text.h"
#include "core/os/accounts.h"
#include "core/os/environment.h"
#include "core/os/files.h"
#include "jobs/kinds.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestHold = std::chrono::days(366);
// How long the answer to a hold waits for the worker to end, and then for the hold to be saved.
constexpr Duration kWorkerEndTimeout = 3s;
constexpr Duration kSaveTimeout = 100ms;
// A turn ends if its job has not renewed it for this long.
constexpr Duration kTurnLease = 10s;
// An agent that has never heard the fleet's suite waits this long for it, before it runs its
// default.
constexpr Duration kFirstSuiteWait = 3s;
// The labels select the jobs, so an agent waits this long for those of its Node.
constexpr Duration kFirstLabelsWait = 3s;
// How often the agent and the thread that reports to its Node hear from each other.
constexpr Duration kNodePeriod = 250ms;

// Two agents have the same instance only if one has followed the other in the very same folder.
std::string InstanceOf(const StateFolder& folder) {
  struct stat about {};
  stat(folder.File(".").c_str(), &about);
  return fmt::format("{}/{}/{}", ReadSystemFile("/proc/sys/kernel/random/boot_id").value_or(""),
                     about.st_dev, about.st_ino);
}

// The jobs' user, who builds, cannot enter the state folder.
std::string DefaultBuildFolder(const StateFolder& folder, const std::string& job_user) {
  const auto account = job_user.empty() ? std::nullopt : FindAccount(job_user);
  return account ? account->home + "/builds" : folder.File("builds");
}

// Anybody may ask for the state, but only root and the agent's own user may change it.
// This is also what keeps a user's Slurm job from passing for the agent's turn.
void CheckRequest(const NodeRequest& request, uid_t user) {
  if (request.kind == NodeRequest::Kind::kState) return;
  if (user != 0 && user != geteuid()) {
    throw Error(
        {"only root may hold the agent back, release it, give it a turn or drain its node"});
  }
  if (request.kind == NodeRequest::Kind::kRecordDrains) return;
  if (request.name.empty() || request.name.size() > kLongestName) {
    throw Error({"a hold needs a short name"});
  }
}

}  // namespace

Agent::Agent(Options options, AgentConfig config, const Log& log)
    : options_(std::move(options)),
      config_(std::move(config)),
      log_(log),
      folder_(options_.state_folder, "agent"),
      state_(SetAsideIfDamaged(folder_.File("agent.db"), log), log,
             [this](std::function<void()> save) { disk_.Post(std::move(save)); }),
      outbox_(folder_.File("outbox.db"), log),
      launcher_({.worker_program = SiblingProgram("benchwatch-worker"), .user = options_.job_user},
                clock_),
      kubernetes_(config_.kubernetes
                      ? StartKubernetes(
                            {*config_.kubernetes, folder_.File("node-labels.json"), clock_, log})
                      : KubernetesModule()),
      watcher_({launcher_, state_.database(), folder_.File("watched-cards"), disk_, clock_, log,
                std::bind_front(&Instructions::IsPaused, &instructions_),
                [this] { uplink_.Wake(); }}),
      uplink_({config_.host, state_.AgentId(), std::string(Version()), InstanceOf(folder_)},
              {loop_, disk_, outbox_, watcher_, instructions_, clock_, log,
               std::bind_front(&Agent::OnSuite, this)}),
      kinds_(jobs::BuiltInKinds()),
      follower_({state_, schedule_, extra_runs_, instructions_, clock_, log, kinds_,
                 std::bind_front(&Agent::SaveUnmeasured, this)},
                {machine_, config_.sharing, instructions_, clock_},
                {SiblingProgram("benchwatch-worker"), options_.job_user},
                DefaultBuildFolder(folder_, options_.job_user)),
      runner_(config_, {machine_,
                        state_,
                        schedule_,
                        extra_runs_,
                        instructions_,
                        clock_,
                        log,
                        {&paired_jobs_, &follower_, &checks_},
                        std::bind_front(&Agent::SaveResult, this),
                        std::bind_front(&Agent::FlushResults, this),
                        std::bind_front(&Agent::Publish, this),
                        std::bind_front(&Watcher::SetDevices, &watcher_)}),
      socket_(loop_, options_.socket.value_or(folder_.File("agent.sock")),
              std::bind_front(&Agent::Answer, this)) {}

void Agent::Run() {
  // With these signals ignored, the write fails and says why.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  loop_.OnSignals({SIGINT, SIGTERM, SIGHUP}, std::bind_front(&Agent::OnSignal, this));
  ApplyConfig();
  loop_.Spawn(ReportLiveness());
  loop_.Spawn(uplink_.Run(stop_.get_token()));
  loop_.Spawn(watcher_.Run(stop_.get_token()));
  loop_.Spawn(follower_.Run(stop_.get_token()));
  if (kubernetes_.node) loop_.Spawn(FollowNode());
  loop_.Spawn(RunJobs());
  sd_notify(0, "READY=1");
  loop_.Run();
}

void Agent::OnSignal(int number) {
  // Whoever sends a signal reads the log next, so nothing in it may be held back.
  log_.ReportAllCounts();
  if (number == SIGHUP) return loop_.Spawn(Reload());
  sd_notify(0, "STOPPING=1");
  stop_.request_stop();
}

Async<> Agent::Reload() {
  try {
    AgentConfig config;
    co_await disk_.Run([&] { config = options_.read_config(); });
    if (config.kubernetes != config_.kubernetes) {
      throw Error({"[kubernetes] has changed", "restart the agent"});
    }
    config_ = std::move(config);
  } catch (const std::exception& error) {
    log_.Warn("keeping the old config: " + OneLine(error));
    co_return;
  }
  log_.Info("reloading");
  ApplyConfig();
}

void Agent::ApplyConfig() {
  disk_.Post([this, bytes = config_.outbox_bytes] { outbox_.SetCapacity(bytes); });
  launcher_.SetHost(config_.host);
  fleet_jobs_.Configure(config_);
  AgentConfig combined = config_;
  combined.jobs = fleet_jobs_.jobs();
  runner_.Configure(std::move(combined));
  uplink_.PublishSuite(fleet_jobs_.state());
  follower_.Configure(config_);
  watcher_.Configure(config_.watch, config_.ignored_gpus);
  uplink_.Configure(
      {config_.server, options_.join_file, folder_.File("enrolment.toml"), config_.host});
  log_.Info(fmt::format("benchwatch-agent {} is measuring {}", Version(), config_.host));
}

void Agent::OnSuite(const FleetSuite& suite) {
  suite_timer_.Wake();
  if (!fleet_jobs_.Update(suite)) return;
  runner_.ConfigureJobs(fleet_jobs_.jobs());
  uplink_.PublishSuite(fleet_jobs_.state());
}

Async<> Agent::RunJobs() {
  const std::stop_token stop = stop_.get_token();
  if (kubernetes_.node) co_await node_timer_.Sleep(kFirstLabelsWait, stop);
  if (fleet_jobs_.awaits_suite()) co_await suite_timer_.Sleep(kFirstSuiteWait, stop);
  co_await runner_.Run(stop);
}

Async<> Agent::ReportLiveness() {
  while (!stop_.stop_requested()) {
    sd_notify(0, "WATCHDOG=1");
    log_.ReportDueCounts();
    instructions_.CheckPlannedPauses();
    co_await Sleep(10s, stop_.get_token());
  }
}

Async<> Agent::FollowNode() {
  while (!stop_.stop_requested()) {
    kubernetes_.node->SetVerdict(uplink_.state());
    if (NodeReporter::View view = kubernetes_.node->view(); view != node_) {
      node_ = std::move(view);
      if (node_.has_asked) node_timer_.Wake();
      Publish(report_);
    }
    co_await Sleep(kNodePeriod, stop_.get_token());
  }
}

// A label in the config wins over the Node's.
void Agent::Publish(AgentReport report) {
  if (kubernetes_.node) {
    report_ = report;
    report.labels.insert(config_.labels.begin(), config_.labels.end());
    report.labels.insert(node_.labels.begin(), node_.labels.end());
    report.watch_problems = node_.problems;
  }
  uplink_.Publish(std::move(report));
}

Async<NodeState> Agent::Answer(const NodeRequest& request, uid_t user) {
  CheckRequest(request, user);
  if (request.kind == NodeRequest::Kind::kRelease) instructions_.Release(request.name);
  if (request.kind == NodeRequest::Kind::kHold) {
    instructions_.Hold(request.name, std::clamp<Duration>(request.duration, 0s, kLongestHold));
  }
  if (request.kind == NodeRequest::Kind::kRecordDrains) instructions_.RecordDrains(request.drains);
  if (request.kind == NodeRequest::Kind::kTurn) {
    if (!instructions_.CurrentTurn()) log_.Info("taking a turn in " + Printable(request.name));
    instructions_.GiveTurn(request.name, request.control_groups, kTurnLease);
  } else if (request.kind != NodeRequest::Kind::kState) {
    std::stop_source saved;
    disk_.Post([saved]() mutable { saved.request_stop(); });
    if (request.kind == NodeRequest::Kind::kHold) {
      const bool idle = co_await runner_.WaitUntilIdle(kWorkerEndTimeout);
      if (!idle) throw Error({"the hold stands, but a worker has not gone yet"});
    }
    co_await Sleep(kSaveTimeout, saved.get_token());
  }
  NodeState state = uplink_.state();
  state.host = config_.host;
  state.job_user = options_.job_user;
  state.watch_problems = watcher_.problems();
  state.watch_problems.insert(state.watch_problems.end(), node_.problems.begin(),
                              node_.problems.end());
  state.drains = instructions_.Drains();
  state.longest_wait = runner_.LongestWait();
  state.since_turn = instructions_.TimeSinceTurnBegan();
  state.turn = runner_.ProgressOfTurn();
  co_return state;
}

void Agent::SaveResult(const Measurement& result) {
  disk_.Post([this, result] { outbox_.Append(result); });
  uplink_.Wake();
}

void Agent::SaveUnmeasured(Measurement result) {
  result.key.host = config_.host;
  result.time = clock_.Now();
  SaveResult(result);
}

Async<bool> Agent::FlushResults() {
  bool writable = false;
  co_await disk_.Run([&] { writable = outbox_.Flush(); });
  if (writable != std::exchange(outbox_writable_, writable)) uplink_.Wake();
  co_return writable;
}

}  // namespace benchwatch::agent
