#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "core/model/incident.h"

namespace benchwatch {

struct DeliveryFailure {
  std::string reason;      // It is logged and shown in `status`, so it holds no secret.
  Duration retry_after{};  // How long the receiver asked to be left alone.
};

// Tells one channel of incidents. It is called from one thread.
class Notifier {
 public:
  virtual ~Notifier() = default;

  // Nothing means that the receiver has accepted the notice. Gives up soon after `stop`.
  virtual std::optional<DeliveryFailure> Send(const Notice& notice,
                                              const std::stop_token& stop) = 0;
};

}  // namespace benchwatch
