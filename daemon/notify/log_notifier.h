#pragma once

#include "core/base/log.h"
#include "daemon/notify/notifier.h"

namespace benchwatch::daemon {

// Writes each notice to the daemon's log, as one line.
class LogNotifier final : public Notifier {
 public:
  explicit LogNotifier(const Log& log) : log_(log) {}

  Result Send(std::span<const Notice> notices, const std::stop_token& stop) override;

 private:
  const Log& log_;
};

}  // namespace benchwatch::daemon
