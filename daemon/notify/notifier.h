#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "core/model/incident.h"

namespace benchwatch::daemon {

struct DeliveryFailure {
  std::string reason;      // It is logged and shown in `status`, so it holds no secret.
  Duration retry_after{};  // How long the receiver is to be left alone.
  bool lasting = false;    // Trying the same again soon would be of no use.
  // The receiver has read the message and turned it down, so it may well take another.
  bool about_notice = false;
};

// A day in the fleet.
struct Digest {
  TimePoint time;
  std::int64_t hosts = 0;
  std::vector<Incident> open;
  std::vector<Incident> resolved;  // In the last day.
};

// Tells one channel of incidents. It is called from one thread at a time. A call returns nothing
// once the receiver has accepted it all, and gives up soon after `stop`.
class Notifier {
 public:
  using Result = std::optional<DeliveryFailure>;

  struct ChannelLimits {
    std::size_t most_at_once = 1;
    Duration pause{};  // Between two messages.
    // If set, the latest notice of each incident that is open, or was lately, is repeated this
    // often.
    std::optional<Duration> repeat_every;
    std::optional<Duration> digest_at;  // The time of day, in UTC.
  };

  virtual ~Notifier() = default;

  [[nodiscard]] virtual ChannelLimits habits() const { return {}; }

  // The address and the login. A channel's backoff ends when they change. They may be secret.
  [[nodiscard]] virtual std::string destination() const { return ""; }

  // At least one notice, and at most `most_at_once`.
  virtual Result Send(std::span<const Notice> notices, const std::stop_token& stop) = 0;

  // Only for one whose habits have a time for it.
  virtual Result SendDigest(const Digest& /*digest*/, const std::stop_token& /*stop*/) {
    return {};
  }
};

}  // namespace benchwatch::daemon
