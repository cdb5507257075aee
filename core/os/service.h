#pragma once

// The life of a long-running program, under systemd or not.

#include <functional>
#include <stop_token>

#include "core/base/log.h"

namespace benchwatch {

// Serves until its token asks it to stop. It calls NotifyReady once it works, and throws if it
// cannot start.
using Serving = std::function<void(const std::stop_token&)>;

// Runs what `load` gives until SIGTERM or SIGINT. At SIGHUP it loads again, and stops the old in
// favour of the new; if the new cannot be loaded or started, the old goes on. Call it before any
// other thread exists. Only the first load and start may throw out of it.
void RunService(const Log& log, const std::function<Serving()>& load);

// Raises this process's limit, usually 1024, as far as it may.
void AllowManyDescriptors();

// These tell systemd, if it is listening.
void NotifyReady();
void NotifyAlive();

}  // namespace benchwatch
