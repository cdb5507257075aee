#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/model/incident.h"

namespace benchwatch {
struct Document;
}

namespace benchwatch::daemon {

struct Outage;

struct DeliveryFailure {
  std::string reason;      // It is logged and shown in `status`, so it holds no secret.
  Duration retry_after{};  // How long to wait before any further request.
  bool permanent = false;  // Sending the same message again soon would fail too.
  // The receiver has read this message and rejected it, so it may still accept others.
  bool notice_rejected = false;
};

// The content of the daily summary.
struct Digest {
  TimePoint time;
  std::int64_t hosts = 0;
  std::vector<Incident> open;
  std::vector<Incident> resolved;  // In the last day.
};

struct WeeklyReport {
  std::string id;  // The same each time its delivery is tried.
  TimePoint since;
  TimePoint until;
  const Document& document;
  std::string link;  // To the same report on the dashboard. May be empty.
};

// Sends notices to one channel. It is called from one thread at a time. A call returns no failure
// once the receiver has accepted everything, and gives up soon after `stop`.
class Notifier {
 public:
  using Result = std::optional<DeliveryFailure>;

  struct ChannelLimits {
    std::size_t max_batch = 1;
    Duration pause{};  // Between two messages.
    // How often to send again the latest notice of each open or recently resolved incident.
    std::optional<Duration> repeat_every;
    std::optional<Duration> digest_at;  // The time of day, in UTC.
    // How many notices one message may list while many machines report faults. 0 if it is not read
    // by people, and so always takes `max_batch` as fast as it can.
    std::size_t storm_batch = 0;
  };

  virtual ~Notifier() = default;

  [[nodiscard]] virtual ChannelLimits limits() const { return {}; }

  // The address and the login. A channel's backoff ends when they change. They may be secret.
  [[nodiscard]] virtual std::string destination() const { return ""; }

  // `notices` has from one to `max_batch` or `storm_batch` elements.
  virtual Result Send(std::span<const Notice> notices, const std::stop_token& stop) = 0;

  // This is called only if `digest_at` is set.
  virtual Result SendDigest(const Digest& /*digest*/, const std::stop_token& /*stop*/) {
    return {};
  }

  // This is called only for a kind of channel that has the key "report".
  virtual Result SendReport(const WeeklyReport& /*report*/, const std::stop_token& /*stop*/) {
    return {};
  }

  // Tells of the start or the end of `outage`. This may be called during one of the other calls.
  [[nodiscard]] virtual Result SendOutage(const Outage& /*outage*/,
                                          const std::stop_token& /*stop*/) const {
    return {};
  }
};

}  // namespace benchwatch::daemon
