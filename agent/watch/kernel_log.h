#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/watch/event_parser.h"
#include "agent/watch/log_source.h"
#include "agent/watch/repeat_limiter.h"
#include "core/base/clock.h"
#include "core/model/hardware/hardware_event.h"

namespace benchwatch::agent {

Boot CurrentBoot(const Clock& clock);

// What has been read from the log. Every line before `position` is counted in exactly one event of
// an earlier update or of this one, so saving all three together loses and repeats nothing.
struct LogUpdate {
  std::vector<HardwareEvent> events;   // To be sent.
  std::vector<HardwareEvent> waiting;  // Repeats that a later update will have among its events.
  std::optional<LogPosition> position;
};

// Turns the kernel log into events. Read may wait for a disk, so the agent calls it off its loop.
class KernelLog {
 public:
  // `path` may be kNoKernelLog. `resume` is ignored if it is of another path.
  KernelLog(std::string path, Boot boot, std::optional<LogPosition> resume, const Clock& clock);

  // Reads a limited amount. If the log cannot be read, problem() says so until it can.
  LogUpdate Read();

  // Reads nothing, and gives the waiting repeats as events.
  LogUpdate Finish();

  // Read is to be called again after this time, or once one of the descriptors is readable.
  [[nodiscard]] Duration longest_wait() const;
  [[nodiscard]] std::vector<int> descriptors() const;

  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  [[nodiscard]] std::unique_ptr<LogSource> Open() const;
  void Add(const KernelMessage& message, TimePoint now);
  LogUpdate TakeUpdate();

  std::string path_;
  Boot boot_;
  std::optional<LogPosition> resume_;
  const Clock& clock_;
  std::unique_ptr<LogSource> source_;
  EventParser parser_;
  RepeatLimiter repeats_;
  TimePoint last_time_;
  bool has_more_ = false;
  std::string problem_;
};

}  // namespace benchwatch::agent
