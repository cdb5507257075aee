#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "daemon/notify/delivery_queue.h"

namespace benchwatch::daemon {

// A [[heartbeat]] table: an outside service that raises an alarm once it stops hearing from us.
struct HeartbeatTarget {
  std::string name;  // In the log and in `status`.
  std::string url;   // It may be secret.
  bool is_alertmanager = false;
  Duration interval{};
};

// No target gets one of the `taken` names. Throws InputError.
std::vector<HeartbeatTarget> ReadHeartbeats(const std::vector<Settings>& tables,
                                            std::vector<std::string> taken);

// For --check-config. It shows no secret.
std::string Describe(const HeartbeatTarget& target);

// Tells one target again and again that the daemon works, for only as long as it can store.
class HeartbeatSender {
 public:
  // `is_damaged` says whether the database is known to be damaged.
  HeartbeatSender(HeartbeatTarget target, DeliveryContext context,
                  std::function<bool()> is_damaged);

  // Beats after some seconds, and then at each interval, until `stop`.
  void Run(const std::stop_token& stop);

  // Sends a heartbeat if a write reaches the disk now, and none has failed since the last call.
  void Beat(const std::stop_token& stop);

 private:
  bool CanStore();
  void SaveError();
  [[nodiscard]] std::string Body() const;

  HeartbeatTarget target_;
  DeliveryContext context_;
  std::function<bool()> is_damaged_;
  TimePoint started_ = context_.clock.Now();
  std::int64_t failed_writes_ = context_.writer.failed_writes();  // As of the last beat.
  std::string error_;                                             // That of the last beat.
};

}  // namespace benchwatch::daemon
