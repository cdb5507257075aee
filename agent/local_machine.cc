#include "agent/local_machine.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "agent/sharing/slurm.h"
#include "core/launch/foreign_processes.h"
#include "core/launch/processes.h"
#include "core/model/wording/series_names.h"
#include "core/os/event_loop.h"

namespace benchwatch::agent {
namespace {

constexpr const char* kProc = "/proc";
// The kernel counts CPU time in hundredths of a second, so a shorter period would be too coarse.
constexpr Duration kLoadPeriod = std::chrono::milliseconds(300);
// The kubelet has no watch, and serves 100 calls a second to all of its clients together.
constexpr Duration kPodPeriod = std::chrono::milliseconds(200);
constexpr int kMostFirstProbes = 18;
constexpr Duration kFabricPause = std::chrono::seconds(10);

ForeignProcessMonitor::OurWork WorkOf(std::span<const Task> tasks) {
  ForeignProcessMonitor::OurWork work;
  for (const Task& task : tasks) {
    const Claims claims = task.assignment.job.claims();
    work.managed_memory = work.managed_memory || claims.managed_memory;
    if (!claims.visible_gpus) continue;
    work.starts_programs = true;
    work.outside_processes = std::max(work.outside_processes, claims.outside_processes);
  }
  return work;
}

}  // namespace

Async<std::vector<Device>> LocalMachine::Probe(std::stop_token stop) {
  // Only the first probe can come so soon after a boot that the fabric is still starting.
  const int most_probes = std::exchange(has_probed_, true) ? 1 : kMostFirstProbes;
  devices_ = co_await launcher_.ProbeUntilReady(most_probes, kFabricPause, stop);
  co_return devices_;
}

Async<std::vector<Device>> LocalMachine::ListVisibleGpus(const TextMap& variables,
                                                         std::stop_token stop) {
  return launcher_.ListVisibleGpus(variables, std::move(stop));
}

bool LocalMachine::HasSlurmJob() {
  if (!policy_.check_idle) return false;
  const Instructions::Turn* turn = instructions_.CurrentTurn();
  return std::ranges::any_of(FindSlurmJobs("/sys/fs/cgroup"), [turn](const std::string& group) {
    return !turn || std::ranges::count(turn->control_groups, group) == 0;
  });
}

Async<Machine::Usage> LocalMachine::ReadUsage(const Claim& claim, std::stop_token stop) {
  Usage usage;
  if (claim.cpus && policy_.ChecksHostLoad()) {
    const CpuTimes before = ReadCpuTimes(kProc, getpid());
    co_await Sleep(kLoadPeriod, stop);
    usage.host_load_percent = OthersLoad(before, ReadCpuTimes(kProc, getpid()));
  }
  if (!policy_.check_idle) co_return usage;
  const auto keep_first = [&usage](const std::vector<GpuUse>& gpus) {
    usage.gpus = gpus;
    return false;
  };
  if (!claim.gpus.empty()) {
    usage.problem = co_await launcher_.WatchGpus(claim.gpus, keep_first, stop);
  }
  // This comes last, so that it is as fresh as it can be when the job starts.
  if (pods_) usage.allocations = co_await ReadAllocations(stop);
  co_return usage;
}

Async<Allocations> LocalMachine::ReadAllocations(std::stop_token stop) {
  const auto result = std::make_shared<Allocations>();
  std::function<void()> read = [result, pods = pods_, devices = devices_, stop] {
    *result = pods->Read(devices, stop);
  };
  Allocations allocations;
  try {
    co_await RunDetached(std::move(read), stop);
    if (!stop.stop_requested()) allocations = *result;
  } catch (const std::exception& error) {
    allocations.problem = "cannot ask the kubelet: " + OneLine(error);
  }
  co_return allocations;
}

Async<> LocalMachine::Run(std::span<const Task> tasks, const std::vector<Device>& devices,
                          const Claim& claim, RunControl& control) {
  Async<> run = Launch(tasks, devices, control);
  Async<> watched = RunWithHelper(std::move(run), WatchHost(claim, control), control.stop);
  Async<> shared = RunWithHelper(std::move(watched), WatchPods(claim, control), control.stop);
  return RunWithHelper(std::move(shared), WatchGpus(claim, tasks, control), control.stop);
}

Async<> LocalMachine::Launch(std::span<const Task> tasks, const std::vector<Device>& devices,
                             RunControl& control) {
  co_await launcher_.Run(tasks, devices, control.on_result, control.stop.get_token(),
                         &control.progress);
}

Async<> LocalMachine::WatchGpus(const Claim& claim, std::span<const Task> tasks,
                                RunControl& control) {
  if (claim.gpus.empty() || !policy_.check_idle || control.stop.stop_requested()) co_return;
  ForeignProcessMonitor monitor(kProc, getpid(), WorkOf(tasks));
  const auto check = [&](const std::vector<GpuUse>& gpus) {
    for (const GpuUse& use : gpus) {
      if (!monitor.Find(use)) continue;
      control.GiveWay("another process has begun to use " + ShortDevice(use.device));
    }
    return true;
  };
  // A watching worker that ends is started again. If the driver hangs, the job's timeout says so.
  while (!control.stop.stop_requested()) {
    co_await launcher_.WatchGpus(claim.gpus, check, control.stop.get_token());
    co_await Sleep(kLoadPeriod, control.stop.get_token());
  }
}

Async<> LocalMachine::WatchHost(const Claim& claim, RunControl& control) {
  const bool watches_load = claim.cpus && policy_.ChecksHostLoad();
  CpuTimes before = watches_load ? ReadCpuTimes(kProc, getpid()) : CpuTimes();
  bool was_busy = false;
  while (true) {
    co_await Sleep(kLoadPeriod, control.stop.get_token());
    if (control.stop.stop_requested()) co_return;
    if (HasSlurmJob()) control.GiveWay("Slurm has started a job here");
    if (!before.ours) continue;
    const CpuTimes after = ReadCpuTimes(kProc, getpid());
    const std::string why = WhyHostBusy(policy_, OthersLoad(std::exchange(before, after), after));
    // It takes two readings, since one is too high if a process of ours ends during it.
    if (std::exchange(was_busy, !why.empty())) control.GiveWay(why);
  }
}

Async<> LocalMachine::WatchPods(const Claim& claim, RunControl& control) {
  if (!pods_ || !policy_.check_idle) co_return;
  const std::stop_token stop = control.stop.get_token();
  while (!stop.stop_requested()) {
    co_await Sleep(kPodPeriod, stop);
    const Allocations allocations = co_await ReadAllocations(stop);
    control.GiveWay(allocations.WhyTaken(claim.gpus, claim.cpus, claim.network));
  }
}

}  // namespace benchwatch::agent
