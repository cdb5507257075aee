#pragma once

#include <map>
#include <mutex>
#include <stop_token>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "daemon/notify/config.h"
#include "daemon/notify/outage.h"

namespace benchwatch::daemon {

// Tells each channel that takes critical alerts once that the database has stayed down, and once
// that it is back. It needs no store, so a restart forgets what is still to be sent. Only one
// thread may call Run or Step; the rest is thread-safe.
class OutageReporter {
 public:
  OutageReporter(std::string database, const Clock& clock, const Log& log)
      : database_(std::move(database)), clock_(clock), log_(log) {}

  // An outage that is shorter than `alert_after` is not reported.
  void Configure(std::vector<Channel> channels, Duration alert_after);

  // During an outage, this only updates its cause.
  void Begin(const std::string& cause);
  void End();

  void Run(const std::stop_token& stop);
  // Sends what is due.
  void Step(const std::stop_token& stop);

 private:
  // What one channel is being told.
  struct Delivery {
    Outage outage;
    std::optional<TimePoint> next_try;
    int failures = 0;
    bool is_finished = false;
  };

  // Brings the channel's delivery up to date with `due`, the outage that should be known now.
  Delivery* UpdateDelivery(const Channel& channel, const std::optional<Outage>& due);
  void Deliver(const Channel& channel, Delivery& delivery, const std::stop_token& stop) const;

  const std::string database_;
  const Clock& clock_;
  const Log& log_;

  std::mutex mutex_;  // Guards the next three.
  std::vector<Channel> channels_;
  Duration alert_after_{};
  std::optional<Outage> outage_;

  std::map<std::string, Delivery> deliveries_;  // By the name of the channel.
};

}  // namespace benchwatch::daemon
