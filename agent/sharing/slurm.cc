#include "agent/sharing/slurm.h"

#include <fnmatch.h>

#include <filesystem>
#include <initializer_list>
#include <utility>

#include "core/os/files.h"

namespace benchwatch::agent {
namespace {

// The control groups under `root` whose paths match `patterns`, which has one for each level.
std::vector<std::filesystem::path> MatchingGroups(const std::string& root,
                                                  std::initializer_list<const char*> patterns) {
  std::vector<std::filesystem::path> groups{root};
  for (const char* pattern : patterns) {
    for (const std::filesystem::path& parent : std::exchange(groups, {})) {
      for (const std::string& name : ListFolder(parent)) {
        if (fnmatch(pattern, name.c_str(), 0) == 0 && IsFolder(parent / name)) {
          groups.push_back(parent / name);
        }
      }
    }
  }
  return groups;
}

}  // namespace

std::vector<std::string> FindSlurmJobs(const std::string& cgroups) {
  std::vector<std::string> jobs;
  // In version 2, newer releases of Slurm give jobs opaque names, and a site may choose the slice.
  // Only two groups in the scope are no job's: "system", where each slurmstepd starts, and
  // "slurmd", where a slurmd lives that systemd has not started.
  for (const auto& group : MatchingGroups(cgroups, {"*.slice", "*slurmstepd.scope", "*"})) {
    const std::string name = group.filename();
    // A slurmstepd that was killed leaves its job's group behind, without a process in it.
    const bool is_empty =
        ReadSystemFile(group / "cgroup.events").value_or("").starts_with("populated 0");
    if (name != "system" && name != "slurmd" && !is_empty) jobs.push_back(name);
  }
  for (const char* controller : {"/freezer", "/cpuset", "/devices"}) {
    for (const auto& group : MatchingGroups(cgroups + controller, {"slurm*", "uid_*", "job_*"})) {
      jobs.push_back(group.filename());
    }
  }
  return jobs;
}

}  // namespace benchwatch::agent
