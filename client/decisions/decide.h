#pragma once

// What the commands that carry a person's decision to the daemon share.

#include <vector>

#include "core/config/command_line.h"
#include "core/model/action.h"

namespace benchwatch::client {

// `options`, before those that Decide reads.
std::vector<Option> WithActionOptions(std::vector<Option> options);

// The argument that names an incident, as "12" or "#12".
Option IncidentOption();
IncidentId ReadIncident(const Settings& flags);

// The argument that names hosts by a pattern.
Option HostsOption();
SeriesPattern ReadHosts(const Settings& flags);

// Adds who and why, has the daemon carry `action` out, and says what it did.
ExitStatus Decide(const Settings& flags, Action action);

}  // namespace benchwatch::client
