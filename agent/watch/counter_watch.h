#pragma once

#include <deque>
#include <functional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "agent/watch/settings.h"
#include "core/base/time.h"
#include "core/model/hardware/device_counters.h"
#include "core/model/host.h"
#include "core/os/event_loop.h"

namespace benchwatch::agent {

// The processor time that all ended children of this process have used.
Duration ProcessorTimeOfChildren();

// Reads the counters of the cards and ports at intervals, one reading at a time, whoever uses them.
class CounterWatch {
 public:
  using Counters = std::vector<DeviceCounters>;

  struct Context {
    // Works as Launcher::ReadCounters does.
    std::function<Async<Counters>(const std::vector<Device>&, std::stop_token)> read;
    // During a pause no reading starts, and one that is under way is abandoned.
    std::function<bool()> is_paused;
    std::function<void(Counters)> on_reading;
    std::string sysfs;
    std::function<Duration()> workers_time = ProcessorTimeOfChildren;
  };

  explicit CounterWatch(Context context) : context_(std::move(context)) {}

  void Configure(const WatchSettings& settings);

  // Nothing is read before the first call. After a probe that failed, the earlier cards stay.
  void SetDevices(std::vector<Device> devices);

  // Returns only at `stop`.
  Async<> Run(std::stop_token stop);

  // Takes one reading if it may, and returns the time from its start to that of the next.
  Async<Duration> Step(std::stop_token stop);

  // What the last reading lacked, and why.
  [[nodiscard]] const std::vector<std::string>& problems() const { return problems_; }

 private:
  [[nodiscard]] bool HasAnythingToRead() const;
  [[nodiscard]] Duration IntervalAfter(const Counters& counters) const;
  Async<> Read(Counters& counters, std::stop_token stop);
  Async<> AbandonAtPause(std::stop_source reading, bool& abandoned);

  Context context_;
  WatchSettings settings_;
  std::vector<Device> devices_;
  std::vector<std::string> problems_;
  std::deque<Duration> costs_;  // The processor time of each of the latest readings.
  Timer timer_;
};

}  // namespace benchwatch::agent
