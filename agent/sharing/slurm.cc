#include "agent/sharing/slurm.h"

#include <algorithm>

#include "core/os/files.h"

namespace benchwatch::agent {
namespace {

template <typename Test>
bool AnyIn(const std::string& folder, Test test) {
  return std::ranges::any_of(ListFolder(folder), [&](const std::string& name) {
    return test(name, std::string(folder).append("/").append(name));
  });
}

// Any control group but "system" is a job's, since newer Slurm releases give jobs opaque names.
bool HasJobInVersion2(const std::string& cgroups) {
  return AnyIn(cgroups + "/system.slice", [](const std::string& scope, const std::string& path) {
    return scope.ends_with("slurmstepd.scope") &&
           AnyIn(path, [](const std::string& name, const std::string& group) {
             return name != "system" && IsFolder(group);
           });
  });
}

bool HasJobInVersion1(const std::string& controller) {
  const auto has_job = [](const std::string& name, const std::string& user) {
    return name.starts_with("uid_") && AnyIn(user, [](const std::string& job, const std::string&) {
             return job.starts_with("job_");
           });
  };
  return AnyIn(controller, [&](const std::string& name, const std::string& path) {
    return name.starts_with("slurm") && AnyIn(path, has_job);
  });
}

}  // namespace

bool HasSlurmJob(const std::string& cgroups) {
  return HasJobInVersion2(cgroups) ||
         std::ranges::any_of(
             std::initializer_list<const char*>{"/freezer", "/cpuset", "/devices"},
             [&cgroups](const char* name) { return HasJobInVersion1(cgroups + name); });
}

}  // namespace benchwatch::agent
