#pragma once

// What GitHub Actions and GitLab CI tell a job, through its environment variables.

#include <cstdint>
#include <optional>
#include <string>

namespace benchwatch::client {

enum class Forge { kGitHub, kGitLab };

// Each text is a hash, or is empty.
struct CiCommits {
  std::string commit;          // The one that the CI checks out.
  bool is_test_merge = false;  // That commit merges the request into its target branch.
  std::string base;            // The merge base, if the CI knows it.
};

CiCommits ReadCiCommits();

struct CiJob {
  Forge forge = Forge::kGitHub;
  std::string api;  // The address of the REST API, with no slash at its end.
  std::string
      project;  // "owner/name" on GitHub, and the number of the request's project on GitLab.
  std::int64_t request = 0;  // 0 if the job is not for a pull request.
  bool is_fork = false;
  std::string head;  // The request's newest commit.
  std::string name;
  std::int64_t run = 0;  // It is higher for a later push.
};

// Returns nothing outside both systems. Throws InputError if a variable is missing or malformed.
std::optional<CiJob> ReadCiJob();

}  // namespace benchwatch::client
