#pragma once

// What the commands that send a person's decision to the daemon share.

#include <vector>

#include "core/config/command_line.h"
#include "core/model/action.h"

namespace benchwatch::client {

// `options`, followed by the options that Decide reads.
std::vector<Option> WithActionOptions(std::vector<Option> options);

// The argument that names an incident, as "12" or "#12".
Option IncidentOption();
IncidentId ReadIncident(const Settings& flags);

// The name of a benchmark under `key`. It is empty only if the key is absent.
std::string ReadBenchmarkName(const Settings& flags, const char* key);

// Sends `action` to the daemon with the user's name and reason, and prints what it did.
ExitStatus Decide(const Settings& flags, Action action);

}  // namespace benchwatch::client
