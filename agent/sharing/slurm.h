#pragma once

#include <string>

namespace benchwatch::agent {

// Whether Slurm has a job on this node, going by its control groups under `cgroups`. That needs no
// privilege, and no call to the controller.
bool HasSlurmJob(const std::string& cgroups);

}  // namespace benchwatch::agent
