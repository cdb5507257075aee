#pragma once

// The settings with which a job measures each commit of a repository. A kind that has these keys
// must also have "folder", "env", "checkout" and "branch".

#include <optional>
#include <string>
#include <vector>

#include "core/job/job.h"

namespace benchwatch {

inline constexpr const char* kRepositoryKey = "repo";
inline constexpr const char* kFollowKey = "follow";

struct Following {
  std::string repository;             // A URL or a path.
  std::vector<std::string> branches;  // Empty for the repository's default branch.
  std::string build;                  // A line for /bin/sh. Empty if there is nothing to build.
  Duration build_timeout = std::chrono::hours(1);
  Duration poll = std::chrono::minutes(1);
  int history = 0;  // How many commits before the head are measured when following begins.
  TextMap environment;
};

// A branch's queue holds no more commits than this.
inline constexpr int kMostQueuedCommits = 1000;

std::vector<JobKey> FollowingKeys();

// Nothing if `settings` name no repository. Throws InputError.
std::optional<Following> ReadFollowing(const Settings& settings);

// One job for each branch that `job` follows. That is `job` itself unless it follows several.
std::vector<Job> SplitByBranch(const JobKinds& kinds, const Job& job);

// `job` as it is run by hand in a checkout, without the keys above.
Job WithoutFollowing(const JobKinds& kinds, const Job& job);

// The job that measures the commit which is built in the folder `checkout`.
Job InCheckout(const JobKinds& kinds, const Job& job, const std::string& checkout);

// `text` without the user, the password and the query of any URL in it. Those of `url` are removed
// wherever they occur, even if they hold characters that a URL should not.
std::string WithoutCredentials(std::string text, const std::string& url = "");

}  // namespace benchwatch
