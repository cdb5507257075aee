#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/base/log.h"
#include "core/base/settings.h"
#include "core/wire/address.h"
#include "daemon/notify/notifier.h"
#include "daemon/watch/settings.h"

namespace benchwatch {

// docs/configuration.md describes the file.
struct DaemonConfig {
  std::optional<Address> address;
  WatchSettings watch;
  std::vector<std::unique_ptr<Notifier>> notifiers;  // One for each of `watch.routes`.
};

// The first route is always `log`. Throws InputError.
DaemonConfig ReadDaemonConfig(const Settings& file, const Log& log);

// For --check-config. It shows no secret.
std::string DescribeConfig(const DaemonConfig& config);

}  // namespace benchwatch
