#include "agent/local_machine.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "agent/sharing/foreign_processes.h"
#include "agent/sharing/processes.h"
#include "agent/sharing/slurm.h"
#include "core/model/wording.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;

constexpr const char* kProc = "/proc";
constexpr Duration kGlance = 100ms;
// The kernel counts CPU time in hundredths of a second, so a shorter look would be too coarse.
constexpr int kGlancesForLoad = 3;

ForeignProcessMonitor::OurWork WorkOf(std::span<const Task> tasks) {
  ForeignProcessMonitor::OurWork work;
  for (const Task& task : tasks) {
    const Claims claims = task.assignment.job.claims();
    if (!claims.visible_gpus) continue;
    work.starts_programs = true;
    work.outside_processes = std::max(work.outside_processes, claims.outside_processes);
  }
  return work;
}

}  // namespace

bool LocalMachine::HasSlurmJob() {
  return sharing_.check_idle && benchwatch::agent::HasSlurmJob("/sys/fs/cgroup");
}

Machine::Use LocalMachine::Look(const Claim& claim, const std::stop_token& stop) {
  Use use;
  if (claim.cpus && sharing_.ChecksHostLoad()) {
    const CpuTimes before = ReadCpuTimes(kProc, getpid());
    SleepFor(kGlancesForLoad * kGlance, stop);
    use.host_load_percent = OthersLoad(before, ReadCpuTimes(kProc, getpid()));
  }
  if (claim.gpus.empty() || !sharing_.check_idle) return use;
  use.problem = launcher_.WatchGpus(
      claim.gpus,
      [&use](const std::vector<GpuUse>& gpus) {
        use.gpus = gpus;
        return false;
      },
      stop);
  return use;
}

void LocalMachine::Run(std::span<const Task> tasks, const std::vector<Device>& devices,
                       const Claim& claim, const YieldCheck& must_yield,
                       const Launcher::ResultSink& sink, const std::stop_token& stop) {
  std::stop_source halt;
  const std::stop_callback on_stop(stop, [&halt] { halt.request_stop(); });
  std::mutex mutex;
  std::string reason;
  const auto give_way = [&](std::string why) {
    if (why.empty()) return;
    const std::lock_guard lock(mutex);
    if (reason.empty()) reason = std::move(why);
    halt.request_stop();
  };
  // Apart, so that a driver that hangs cannot delay a hold.
  const std::jthread gpus(
      [&](const std::stop_token& end) { give_way(WatchGpus(claim, tasks, end)); });
  const std::jthread host(
      [&](const std::stop_token& end) { give_way(WatchHost(claim, must_yield, end)); });
  launcher_.Run(tasks, devices, sink, halt.get_token(), [&] {
    const std::lock_guard lock(mutex);
    return reason;
  });
}

std::string LocalMachine::WatchGpus(const Claim& claim, std::span<const Task> tasks,
                                    const std::stop_token& stop) {
  if (claim.gpus.empty() || !sharing_.check_idle) return "";
  ForeignProcessMonitor monitor(kProc, getpid(), WorkOf(tasks));
  std::string reason;
  // If the driver stops answering, the job's own timeout says so.
  launcher_.WatchGpus(
      claim.gpus,
      [&](const std::vector<GpuUse>& gpus) {
        for (const GpuUse& use : gpus) {
          if (!monitor.Find(use)) continue;
          reason = "another process has begun to use " + ShortDevice(use.device);
        }
        return reason.empty();
      },
      stop);
  return reason;
}

std::string LocalMachine::WatchHost(const Claim& claim, const YieldCheck& must_yield,
                                    const std::stop_token& stop) {
  const bool watches_load = claim.cpus && sharing_.ChecksHostLoad();
  CpuTimes before = watches_load ? ReadCpuTimes(kProc, getpid()) : CpuTimes();
  std::string last_load;
  for (int glance = 1; !stop.stop_requested(); ++glance) {
    if (std::string why = must_yield(); !why.empty()) return why;
    SleepFor(kGlance, stop);
    if (glance % kGlancesForLoad != 0) continue;
    if (HasSlurmJob()) return "Slurm has started a job here";
    if (!before.ours) continue;
    const CpuTimes after = ReadCpuTimes(kProc, getpid());
    std::string load = WhyHostBusy(sharing_, OthersLoad(std::exchange(before, after), after));
    // One reading can be off, when a process of ours ends in the middle of it.
    if (!load.empty() && !last_load.empty()) return load;
    last_load = std::move(load);
  }
  return "";
}

}  // namespace benchwatch::agent
