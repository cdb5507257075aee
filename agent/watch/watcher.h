#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/watch/counter_watch.h"
#include "agent/watch/gpu_locator.h"
#include "agent/watch/hardware_outbox.h"
#include "agent/watch/kernel_log.h"
#include "agent/watch/settings.h"
#include "agent/watch/watched_cards.h"
#include "core/base/log.h"
#include "core/launch/launcher.h"
#include "core/os/event_loop.h"

namespace benchwatch::agent {

// Watches the machine whether or not it is busy: follows the kernel log, reads the counters, and
// keeps what they show for the uplink.
class Watcher {
 public:
  // Everything here must outlive the watcher.
  struct Context {
    const Launcher& launcher;
    // It is used only on the disk thread, once the constructor has returned.
    SqlDatabase& database;
    std::string cards_file;  // For WatchedCards.
    DiskThread& disk;
    const Clock& clock;
    const Log& log;
    std::function<bool()> is_paused;
    // Called when there is something new to send, or the problems have changed.
    std::function<void()> on_change;
  };

  explicit Watcher(Context context);

  // Call this before Run, and at each reload. Events that may be of one of `ignored_gpus` wait for
  // the first list of devices.
  void Configure(const WatchSettings& settings, const std::vector<std::string>& ignored_gpus);

  // `watched` is `all` without the ignored GPUs.
  void SetDevices(const std::vector<Device>& all, const std::vector<Device>& watched);

  // Returns only at `stop`, when all that was read from the log is on disk.
  Async<> Run(std::stop_token stop);

  // Both give the same until it is confirmed.
  [[nodiscard]] std::vector<HardwareEvent> PeekEvents() const;
  [[nodiscard]] std::vector<HostReading> PeekReadings() const { return outbox_.PeekReadings(); }
  void Confirm(const HardwareBatch& sent) { outbox_.Confirm(sent); }

  // Says whether the daemon is recent enough to store events and readings.
  void SetDaemonTakesHardware(bool takes);

  // What cannot be watched, each with its cause and its remedy.
  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }

 private:
  Async<> FollowLogs(std::stop_token stop);
  // Returns false if a read has hung, so that `log` is still in use.
  Async<bool> Follow(std::shared_ptr<KernelLog> log, std::stop_token stop);
  void ReportHungLog();
  [[nodiscard]] bool NeedsSaving(const LogUpdate& update) const;
  Async<> Save(LogUpdate update);
  void OnReading(std::vector<DeviceCounters> counters);
  void ReviewProblems();

  Context context_;
  Boot boot_;
  WatchSettings settings_;
  HardwareOutbox outbox_;
  GpuLocator locator_;
  CounterWatch counters_;
  WatchedCards cards_;
  std::stop_source following_;  // Stops the following of the current log.
  TimePoint last_save_;
  bool has_gpus_ = false;
  bool daemon_takes_hardware_ = true;
  std::string log_problem_;
  std::vector<std::string> problems_;
};

}  // namespace benchwatch::agent
