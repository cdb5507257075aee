#pragma once

#include "daemon/incidents/settings.h"
#include "daemon/notify/notifier_kinds.h"

namespace benchwatch::daemon {

struct Channel {
  Route route;
  std::shared_ptr<Notifier> notifier;
};

// Returns the log channel, followed by a channel for each [[notify]] table. Throws InputError.
std::vector<Channel> ReadChannels(const std::vector<Settings>& tables, const Clock& clock,
                                  const Log& log);

// For --check-config. It shows no secret.
std::string Describe(const Route& route);

}  // namespace benchwatch::daemon
