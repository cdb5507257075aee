#pragma once

// The jobs of the fleet's suite. The daemon reads them with these functions, and each agent does so
// again, because it does not trust the daemon.

#include <string>
#include <vector>

#include "core/model/fleet/fleet_suite.h"
#include "jobs/job_entry.h"

namespace benchwatch::jobs {

// The same as ReadJobEntry, but it also throws InputError for a job that names a command, a path or
// an address. It does so before any file is opened.
JobEntry ReadFleetEntry(const Settings& table, const Timing& defaults, const JobKinds& kinds,
                        std::vector<std::string> other_keys = {});

// Reads [schedule] and the [[job]] tables of the daemon's file. Throws InputError.
FleetSuite ReadFleetSuite(const Settings& file, const JobKinds& kinds);

// A table of a FleetSuite, as if it had been read from a file.
Settings SettingsOfTable(const TextMap& table);

// Lines for --check-config. `suite` must be one that ReadFleetSuite gave.
std::string DescribeFleetSuite(const FleetSuite& suite, const JobKinds& kinds);

}  // namespace benchwatch::jobs
