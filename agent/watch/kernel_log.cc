#include "agent/watch/kernel_log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <cerrno>
#include <ctime>
#include <utility>

#include "agent/watch/file_source.h"
#include "agent/watch/kmsg_source.h"
#include "agent/watch/settings.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/os/files.h"

namespace benchwatch::agent {
namespace {

constexpr Duration kRepeatPollPeriod = std::chrono::milliseconds(500);
// A line that nothing announces must still become an alert within five seconds.
constexpr Duration kLogPollPeriod = std::chrono::milliseconds(1500);
constexpr Duration kLongestLogWait = std::chrono::minutes(1);
constexpr unsigned kKmsgMajor = 1;
constexpr unsigned kKmsgMinor = 11;

}  // namespace

Boot CurrentBoot(const Clock& clock) {
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  const TimePoint time =
      clock.Now() - std::chrono::seconds(uptime.tv_sec) - Duration(uptime.tv_nsec / 1000);
  // Some sandboxes have no boot id. The minute of the boot is nearly as good.
  const auto minute = std::chrono::floor<std::chrono::minutes>(time.time_since_epoch()).count();
  return {ReadSystemFile("/proc/sys/kernel/random/boot_id").value_or(std::to_string(minute)), time};
}

KernelLog::KernelLog(std::string path, Boot boot, std::optional<LogPosition> resume,
                     const Clock& clock)
    : path_(std::move(path)), boot_(std::move(boot)), resume_(std::move(resume)), clock_(clock) {
  if (resume_ && resume_->path != path_) resume_.reset();
}

std::unique_ptr<LogSource> KernelLog::Open() const {
  struct stat about {};
  const bool exists = stat(path_.c_str(), &about) == 0;
  if (exists && S_ISCHR(about.st_mode) && about.st_rdev == makedev(kKmsgMajor, kKmsgMinor)) {
    Descriptor device(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (device) return std::make_unique<KmsgSource>(std::move(device), path_, boot_, resume_);
  } else if (exists || path_ != kKmsgPath) {
    return std::make_unique<FileSource>(path_, boot_, resume_);
  }
  throw Error({SystemMessage(errno),
               "give the agent that device and CAP_SYSLOG, or name a text file as kernel_log in "
               "its [watch]"});
}

LogUpdate KernelLog::Read() {
  if (path_ == kNoKernelLog) return {};
  const TimePoint now = clock_.Now();
  has_more_ = false;
  try {
    if (!source_) source_ = Open();
    has_more_ = source_->Read(now, [&](const KernelMessage& message) { Add(message, now); });
    problem_.clear();
  } catch (const Error& error) {
    problem_ = fmt::format("cannot read the kernel log {}, so faults may go unseen: {}; {}",
                           Printable(path_), error.problem().cause, error.problem().remedy);
  }
  return TakeUpdate();
}

LogUpdate KernelLog::Finish() {
  repeats_.Flush();
  return TakeUpdate();
}

void KernelLog::Add(const KernelMessage& message, TimePoint now) {
  std::optional<HardwareEvent> event;
  if (message.lost_lines > 0) {
    event = HardwareEvent{.source = std::string(kSystemSource),
                          .code = std::string(kLinesLostCode),
                          .count = message.lost_lines};
  } else {
    event = parser_.Parse(message.text);
  }
  if (!event) return;
  event->id = message.id;
  event->boot_id = message.boot_id;
  // Only their times tell the daemon whether a reset came after a fault, so no two are the same.
  const bool is_tie =
      message.time <= last_time_ && last_time_ - message.time < std::chrono::seconds(1);
  event->time = last_time_ = is_tie ? last_time_ + Duration(1) : message.time;
  repeats_.Add(std::move(*event), now);
}

LogUpdate KernelLog::TakeUpdate() {
  LogUpdate update{.events = repeats_.TakeDue(clock_.Now())};
  update.waiting = repeats_.Waiting();
  if (source_) update.position = source_->position();
  return update;
}

Duration KernelLog::longest_wait() const {
  if (has_more_) return {};
  if (repeats_.has_waiting()) return kRepeatPollPeriod;
  return source_ && source_->needs_polling() ? kLogPollPeriod : kLongestLogWait;
}

std::vector<int> KernelLog::descriptors() const {
  // A descriptor that gives an error may stay readable for ever.
  if (!source_ || source_->descriptor() < 0 || !problem_.empty()) return {};
  return {source_->descriptor()};
}

}  // namespace benchwatch::agent
