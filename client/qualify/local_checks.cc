#include "client/qualify/local_checks.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <list>

#include "client/admin/local_agent.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/launch/foreign_processes.h"
#include "core/launch/launcher.h"
#include "core/model/hardware/device_link.h"
#include "core/model/wording/series_names.h"
#include "core/os/environment.h"
#include "core/os/event_loop.h"
#include "core/qualify/judge.h"
#include "jobs/suite.h"

namespace benchwatch::client {
namespace {

using namespace std::chrono_literals;

// Stands for all the checks of a device that did not run.
constexpr const char* kAllChecks = "qualification";

// Keeps this machine's agent from measuring while it lives.
class AgentHold {
 public:
  explicit AgentHold(const Settings& flags) : flags_(flags) {
    try {
      host_ = AskLocalAgent(flags, {}).host;
    } catch (const Error&) {
      if (flags.Has("agent_socket")) throw;
    }
    Renew();
  }
  AgentHold(const AgentHold&) = delete;
  AgentHold& operator=(const AgentHold&) = delete;
  ~AgentHold() { Ask(NodeRequest::Kind::kRelease); }

  // The hold expires by itself, in case this program is killed.
  void Renew() { Ask(NodeRequest::Kind::kHold); }

  // Empty if there is no agent.
  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  void Ask(NodeRequest::Kind kind) {
    if (host_.empty()) return;
    try {
      AskLocalAgent(flags_, {kind, fmt::format("{}{}", kQualifyHold, getpid()), 10min});
    } catch (const Error& error) {
      problem_ = error.problem().cause;
    }
  }

  const Settings& flags_;
  std::string host_;
  std::string problem_;
};

// The variable that hides some GPUs from us, as Slurm's does in an epilog. Null if there is none.
const char* VariableThatHidesGpus() {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"}) {
    if (std::getenv(name) != nullptr) return name;
  }
  return nullptr;
}

std::string WhyTaken(const GpuUse& use) {
  constexpr std::int64_t kMostIdleBytes = std::int64_t{1} << 30;
  constexpr int kMostIdlePercent = 5;
  return WhyInUse(use, kMostIdleBytes, kMostIdlePercent);
}

class LocalChecks {
 public:
  LocalChecks(const Settings& flags, ProgressLine& progress, std::stop_token stop)
      : hold_(flags),
        host_(hold_.host().empty() ? HostName() : hold_.host()),
        launcher_({SiblingProgram("benchwatch-worker"), host_}, clock_),
        progress_(progress),
        stop_(std::move(stop)) {}

  void FindDevices(const Settings& flags, const std::vector<std::string>& names) {
    progress_.SetStage("Looking for GPUs");
    std::vector<Device> found = RunLoop(launcher_.Probe(kProbeTimeout, stop_));
    const char* variable = VariableThatHidesGpus();
    // With such a variable the probe cannot tell a hidden card from one whose driver is down.
    if (std::ranges::none_of(found, &Device::is_gpu) &&
        (variable != nullptr || EnvironmentVariable("NVIDIA_VISIBLE_DEVICES"))) {
      const TextMap no_variables;
      AddNewGpus(RunLoop(launcher_.ListVisibleGpus(no_variables, stop_)), found);
    }
    if (variable != nullptr) {
      outcome_.notes.push_back(fmt::format("Only the GPUs that {} allows were checked.", variable));
    }
    if (!names.empty()) outcome_.notes.emplace_back("Only the devices in --device were checked.");
    outcome_.is_partial = variable != nullptr || !names.empty();
    if (!names.empty() && !stop_.stop_requested()) KeepChosen(flags, names, found);
    outcome_.cards = CountCards(found);
    outcome_.results = UnusableDeviceResults(found, host_);
    checks_gpus_ = std::ranges::any_of(found, &Device::is_gpu);
    std::ranges::copy_if(found, std::back_inserter(free_), &Device::usable);
    found_ = std::move(found);
  }

  // The processes of a job that has just ended, or of the agent, may take a moment to go.
  void LeaveBusyGpus() {
    constexpr int kAttempts = 4;
    const std::vector<Device> gpus = FreeGpus();
    std::vector<GpuUse> uses;
    std::string problem;
    const auto keep = [&uses](const std::vector<GpuUse>& read) {
      uses = read;
      return false;
    };
    const auto is_idle = [](const GpuUse& use) { return WhyTaken(use).empty(); };
    for (int attempt = 1; !gpus.empty(); ++attempt) {
      problem = RunLoop(launcher_.WatchGpus(gpus, keep, stop_));
      if (attempt == kAttempts || std::ranges::all_of(uses, is_idle)) break;
      SleepFor(500ms, stop_);
    }
    for (const GpuUse& use : uses) {
      if (!is_idle(use)) Leave(use.device, WhyTaken(use));
    }
    if (!problem.empty()) {
      for (const Device& gpu : gpus) Leave(gpu.id, "cannot see who uses the GPU: " + problem);
    } else if (!std::ranges::all_of(uses, &GpuUse::known)) {
      outcome_.notes.emplace_back(
          "The driver does not say who uses the GPUs, so they were taken to be idle.");
    }
  }

  void Run(jobs::Level level) {
    progress_.SetStage(fmt::format("Running the {} checks", ToString(level)));
    RunRound([level](const std::vector<Device>& devices) {
      return jobs::PlanQualification(devices, level);
    });
    if (!stop_.stop_requested()) return;
    for (const Device& device : checks_gpus_ ? FreeGpus() : free_) {
      outcome_.results.push_back(UnfinishedResult(kAllChecks, device, host_, "it was stopped"));
    }
  }

  void BurnIn(Duration length) {
    using Steady = std::chrono::steady_clock;
    const Steady::time_point start = Steady::now();
    Duration spent{};
    if (length <= 0s) return;
    progress_.SetStage("Burning in for " + FormatDuration(length));
    while (spent < length && HasWork() && !stop_.stop_requested() && !has_fault_) {
      RunRound([left = length - spent](const std::vector<Device>& devices) {
        return jobs::PlanBurnIn(devices, left);
      });
      spent = std::chrono::duration_cast<Duration>(Steady::now() - start);
    }
    outcome_.notes.push_back(spent >= length
                                 ? fmt::format("The burn-in ran for {}.", FormatDuration(length))
                                 : fmt::format("The burn-in was stopped after {} of {}.",
                                               FormatRoughly(spent), FormatDuration(length)));
  }

  LocalResults Finish() {
    if (!hold_.problem().empty()) {
      outcome_.notes.push_back(
          fmt::format("This machine's agent could not be held: {}.", hold_.problem()));
    }
    DescribeDevices(outcome_.results, found_);
    for (Measurement& result : outcome_.results) {
      if (!result.time) result.time = clock_.Now();
    }
    return std::move(outcome_);
  }

 private:
  // Tasks that run one after another, and give way together.
  struct Lane {
    std::vector<Task> tasks;
    std::vector<Device> gpus;
    std::stop_source stop;
    Launcher::Progress progress;
  };

  static void KeepChosen(const Settings& flags, const std::vector<std::string>& names,
                         std::vector<Device>& found) {
    const std::vector<Device> chosen = SelectDevices(names, found);
    for (const Device& device : chosen) {
      // A GPU may be missing only because its driver is down, which is a verdict and not a mistake.
      if (std::ranges::count(found, device) > 0) continue;
      if (!std::ranges::all_of(found, &Device::usable)) return;
      throw flags.Mistake("device", {DescribeDevice(device),
                                     "see which there are with `benchwatch run --dry-run`"});
    }
    std::erase_if(found, [&chosen](const Device& device) {
      return device.is_gpu() && std::ranges::count(chosen, device) == 0;
    });
  }

  [[nodiscard]] std::vector<Device> FreeGpus() const {
    std::vector<Device> gpus;
    std::ranges::copy_if(free_, std::back_inserter(gpus), &Device::is_gpu);
    return gpus;
  }

  [[nodiscard]] bool HasWork() const { return !checks_gpus_ || !FreeGpus().empty(); }

  void Leave(const std::string& id, const std::string& why) {
    const auto gpu = std::ranges::find(free_, id, &Device::id);
    if (gpu == free_.end()) return;
    outcome_.results.push_back(UnfinishedResult(kAllChecks, *gpu, host_, why));
    free_.erase(gpu);
  }

  // Each stage is planned for the GPUs that are free when it begins.
  void RunRound(const std::function<jobs::Qualification(const std::vector<Device>&)>& plan) {
    using jobs::Qualification;
    for (const auto stage :
         {&Qualification::in_turn, &Qualification::side_by_side, &Qualification::full_load}) {
      if (!HasWork() || stop_.stop_requested()) return;
      std::vector<Device> devices = free_;
      for (Device& device : devices) {
        std::erase_if(device.peers, [this](int peer) { return FindGpu(free_, peer) == nullptr; });
      }
      std::list<Lane> lanes = LanesOf(plan(devices).*stage, devices);
      if (lanes.empty()) continue;
      hold_.Renew();
      EventLoop loop;
      for (Lane& lane : lanes) {
        if (stage == &Qualification::side_by_side) {
          loop.Spawn(RunLane(lane, devices));
        } else {
          RunLoop(RunLane(lane, devices));
        }
      }
      loop.Run();
    }
  }

  static std::list<Lane> LanesOf(const std::vector<Assignment>& work,
                                 const std::vector<Device>& devices) {
    std::list<Lane> lanes;
    for (const Assignment& assignment : work) {
      if (lanes.empty() || lanes.back().tasks.back().assignment.device != assignment.device) {
        lanes.emplace_back();
      }
      lanes.back().tasks.push_back({.assignment = assignment});
      AddNewGpus(GpusClaimedBy(assignment, {}, devices), lanes.back().gpus);
    }
    return lanes;
  }

  Async<> RunLane(Lane& lane, const std::vector<Device>& devices) {
    DropTasksOnTakenGpus(lane, devices);
    std::stop_source stop_lane = lane.stop;
    const std::stop_callback on_stop(stop_, [&stop_lane] { stop_lane.request_stop(); });
    lane.progress.on_step = [this, &lane](std::size_t task) {
      const Assignment& assignment = lane.tasks[task].assignment;
      progress_.SetDetail(fmt::format("{} on {}", assignment.job.name,
                                      assignment.device.is_gpu() || lane.gpus.empty()
                                          ? ShortDevice(assignment.device.id)
                                          : "all GPUs"));
    };
    co_await RunWithHelper(Launch(lane, devices), Watch(lane), lane.stop);
  }

  // A user may have come while an earlier lane of the same stage ran.
  void DropTasksOnTakenGpus(Lane& lane, const std::vector<Device>& devices) const {
    const auto is_taken = [this](const Device& gpu) {
      return std::ranges::count(free_, gpu.id, &Device::id) == 0;
    };
    std::erase_if(lane.tasks, [&](const Task& task) {
      return std::ranges::any_of(GpusClaimedBy(task.assignment, {}, devices), is_taken);
    });
    std::erase_if(lane.gpus, is_taken);
  }

  Async<> Launch(Lane& lane, const std::vector<Device>& devices) {
    const Launcher::ResultSink keep = [this](std::size_t /*task*/, const Measurement& result) {
      outcome_.results.push_back(result);
      has_fault_ = has_fault_ || result.outcome == Outcome::kWrong ||
                   result.outcome == Outcome::kFailed || result.outcome == Outcome::kTimeout;
    };
    co_await launcher_.Run(lane.tasks, devices, keep, lane.stop.get_token(), &lane.progress);
  }

  Async<> Watch(Lane& lane) {
    ForeignProcessMonitor monitor("/proc", getpid(), {});
    const Launcher::GpuUseSink check = [&](const std::vector<GpuUse>& uses) {
      for (const GpuUse& use : uses) {
        if (monitor.Find(use)) GiveWay(lane, use.device);
      }
      return true;
    };
    while (!lane.gpus.empty() && !lane.stop.stop_requested()) {
      co_await launcher_.WatchGpus(lane.gpus, check, lane.stop.get_token());
      co_await Sleep(300ms, lane.stop.get_token());
    }
  }

  void GiveWay(Lane& lane, const std::string& gpu) {
    const std::string why = "another process has begun to use " + ShortDevice(gpu);
    lane.progress.disturbance = why;
    lane.stop.request_stop();
    // The user was there a little before we saw it, and may have slowed the latest results.
    for (Measurement& result : outcome_.results) {
      if (result.outcome == Outcome::kOk && result.time > clock_.Now() - 1s &&
          DeviceLink::Parse(result.key.device).Touches(gpu)) {
        result.outcome = Outcome::kDisturbed;
        result.detail = why;
      }
    }
    Leave(gpu, why);
  }

  SystemClock clock_;
  AgentHold hold_;
  std::string host_;
  Launcher launcher_;
  ProgressLine& progress_;
  std::stop_token stop_;
  std::vector<Device> found_;
  std::vector<Device> free_;  // The CPU, and the usable GPUs that nobody else is on.
  bool checks_gpus_ = false;
  bool has_fault_ = false;  // A check has been wrong or has crashed, which ends the burn-in.
  LocalResults outcome_;
};

}  // namespace

LocalResults RunLocalChecks(const Settings& flags, jobs::Level level, Duration burn_in,
                            ProgressLine& progress, const std::stop_token& stop) {
  const std::vector<std::string> names = ReadDeviceNames(flags, "device");
  if (names.size() > 1 && std::ranges::count(names, kCpuDevice) > 0) {
    throw flags.Mistake(
        "device", {"the host and its GPUs are checked separately", "name either cpu or GPUs"});
  }
  LocalChecks checks(flags, progress, stop);
  checks.FindDevices(flags, names);
  checks.LeaveBusyGpus();
  checks.Run(level);
  checks.BurnIn(burn_in);
  return checks.Finish();
}

}  // namespace benchwatch::client
