#include "agent/watch/watcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "agent/watch/blocking_call.h"
#include "core/base/text.h"
#include "core/base/try_or_log.h"
#include "core/os/environment.h"
#include "core/os/files.h"

namespace benchwatch::agent {
namespace {

// Lines are read no more often than this, so that a storm is read many lines at a time.
constexpr Duration kShortestLogWait = std::chrono::milliseconds(20);
// Lines that gave no event to send are only read again after a crash, so their position can wait.
constexpr Duration kPositionSavePeriod = std::chrono::minutes(1);

std::string SysfsFolder() { return EnvironmentVariable("BENCHWATCH_SYSFS").value_or("/sys"); }

LogUpdate UpdateForBoot(const Boot& boot) {
  return {.events = {{.id = "boot:" + boot.id,
                      .time = boot.time,
                      .source = std::string(kSystemSource),
                      .code = std::string(kBootCode),
                      .boot_id = boot.id}}};
}

}  // namespace

Watcher::Watcher(Context context)
    : context_(std::move(context)),
      boot_(CurrentBoot(context_.clock)),
      outbox_(context_.database, context_.disk),
      locator_(SysfsFolder()),
      counters_({.read =
                     [this](const std::vector<Device>& devices, std::stop_token stop) {
                       return context_.launcher.ReadCounters(devices, std::move(stop));
                     },
                 .is_paused = context_.is_paused,
                 .on_reading = std::bind_front(&Watcher::OnReading, this),
                 .sysfs = SysfsFolder()}),
      cards_(context_.cards_file) {}

void Watcher::Configure(const WatchSettings& settings,
                        const std::vector<std::string>& ignored_gpus) {
  if (settings.kernel_log != settings_.kernel_log) {
    following_.request_stop();
    log_problem_.clear();
  }
  settings_ = settings;
  cards_.SetIgnored(ignored_gpus);
  counters_.Configure(settings);
  ReviewProblems();
}

void Watcher::SetDevices(const std::vector<Device>& all, const std::vector<Device>& watched) {
  if (cards_.Update(watched)) {
    context_.disk.Post([&log = context_.log, file = cards_.file(), text = cards_.text()] {
      TryOrLog(log, "cannot save the list of watched cards", [&] { WriteFile(file, text); });
    });
  }
  has_gpus_ = std::ranges::any_of(watched, &Device::is_gpu);
  locator_.Update(all, watched);
  counters_.SetDevices(watched);
  ReviewProblems();
  context_.on_change();
}

void Watcher::SetDaemonTakesHardware(bool takes) {
  daemon_takes_hardware_ = takes;
  ReviewProblems();
}

Async<> Watcher::Run(std::stop_token stop) {
  const std::stop_source log_ended;
  co_await RunWithHelper(FollowLogs(stop), counters_.Run(log_ended.get_token()), log_ended);
}

Async<> Watcher::FollowLogs(std::stop_token stop) {
  LogUpdate update = UpdateForBoot(boot_);
  co_await Save(std::move(update));
  while (!stop.stop_requested()) {
    following_ = std::stop_source();
    const std::stop_callback on_stop(stop, [this] { following_.request_stop(); });
    const auto log = std::make_shared<KernelLog>(settings_.kernel_log, boot_, outbox_.position(),
                                                 context_.clock);
    const bool is_free = co_await Follow(log, following_.get_token());
    if (!is_free) continue;
    update = log->Finish();
    if (!update.events.empty() || (update.position && update.position != outbox_.position()))
      co_await Save(std::move(update));
  }
}

// The log is read off the loop and off the disk thread, so that neither a storm nor a slow file
// delays results.
Async<bool> Watcher::Follow(std::shared_ptr<KernelLog> log, std::stop_token stop) {
  const auto update = std::make_shared<LogUpdate>();
  const BlockingCall read{.work = [log, update] { *update = log->Read(); },
                          .on_slow = std::bind_front(&Watcher::ReportHungLog, this)};
  while (!stop.stop_requested()) {
    const bool has_returned = co_await RunBlockingCall(read, stop);
    if (!has_returned) co_return false;
    if (NeedsSaving(*update)) co_await Save(std::move(*update));
    log_problem_ = log->problem();
    ReviewProblems();
    if (log->longest_wait() == Duration()) continue;
    const auto start = std::chrono::steady_clock::now();
    co_await WaitUntilReadable(log->descriptors(), log->longest_wait(), stop);
    if (std::chrono::steady_clock::now() - start < kShortestLogWait)
      co_await Sleep(kShortestLogWait, stop);
  }
  co_return true;
}

void Watcher::ReportHungLog() {
  log_problem_ = fmt::format(
      "cannot read the kernel log {}, so faults may go unseen: its file system does not answer; "
      "check that mount, or change kernel_log in the agent's [watch]",
      Printable(settings_.kernel_log));
  ReviewProblems();
}

bool Watcher::NeedsSaving(const LogUpdate& update) const {
  if (!update.events.empty()) return true;
  const std::optional<LogPosition>& saved = outbox_.position();
  const bool has_moved = update.position && update.position != saved;
  // Without a position in this very file, a restart could take new lines for old ones.
  if (has_moved &&
      (!saved || saved->path != update.position->path || saved->inode != update.position->inode)) {
    return true;
  }
  return (has_moved || !outbox_.is_saved()) &&
         std::chrono::abs(context_.clock.Now() - last_save_) >= kPositionSavePeriod;
}

Async<> Watcher::Save(LogUpdate update) {
  const bool has_events = !update.events.empty();
  last_save_ = context_.clock.Now();
  co_await outbox_.Save(std::move(update));
  if (has_events) context_.on_change();
}

std::vector<HardwareEvent> Watcher::PeekEvents() const {
  std::vector<HardwareEvent> events = outbox_.PeekEvents();
  std::erase_if(events, [this](const HardwareEvent& event) { return !cards_.MaySend(event); });
  for (HardwareEvent& event : events) locator_.Locate(event);
  return events;
}

void Watcher::OnReading(std::vector<DeviceCounters> counters) {
  outbox_.Add({context_.clock.Now(), boot_.id, std::move(counters)});
  ReviewProblems();
  context_.on_change();
}

void Watcher::ReviewProblems() {
  std::vector<std::string> problems = outbox_.Problems();
  // Without a GPU there is little to miss, unless somebody has asked for this log.
  const bool matters = has_gpus_ || settings_.kernel_log_was_named;
  if (matters && !log_problem_.empty()) problems.push_back(log_problem_);
  if (matters && !daemon_takes_hardware_) {
    problems.emplace_back(
        "the daemon is too old to take hardware events, so they wait on this machine; upgrade it");
  }
  problems.insert(problems.end(), counters_.problems().begin(), counters_.problems().end());
  if (problems == problems_) return;
  for (const std::string& problem : problems) {
    if (std::ranges::count(problems_, problem) == 0) context_.log.Warn(problem);
  }
  problems_ = std::move(problems);
  context_.on_change();
}

}  // namespace benchwatch::agent
