#pragma once

// What `benchwatch-worker repository` is asked to do, and its answer. Git and builds run in a
// worker so that they have a deadline, run as the jobs' user, and leave no process behind.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/bisect/commit_search.h"

namespace benchwatch {

struct RepositoryTask {
  enum class Kind {
    kFetch = 1,     // Brings `branch` of `url` into `repository`, and lists its newest commits.
    kListLine = 2,  // Lists the commits between `ends`, which must be hashes on `branch`.
    kBuild = 3,     // Checks `commit` out in `checkout` and builds it, unless that is done.
  };

  Kind kind = Kind::kFetch;
  std::string repository;  // The agent's clone, or a folder of the user's, which is only read.
  std::string url;         // Of the agent's repository.
  std::string branch;      // Empty for the default branch.
  std::string known_head;  // If a fetch finds this head, it lists nothing.
  LineEnds ends;

  std::string commit;
  std::string checkout;
  std::string subfolder;  // Where in the checkout `build` runs.
  std::string build;
  TextMap environment;

  // The folder that holds the agent's clones and checkouts. To stay within `cache_bytes`, those
  // that were used longest ago are removed, apart from the ones in `kept`. Empty for no limit.
  std::string cache;
  std::uint64_t cache_bytes = 0;
  std::vector<std::string> kept;
  bool in_background = false;  // It runs at the lowest priority, and a build sees no GPU.
};

struct RepositoryReply {
  Problem problem;  // Its cause is empty if all went well. It holds no credentials.
  bool branch_is_missing = false;
  std::vector<ListedCommit> commits;  // Oldest first.
  std::string web_address;
  std::optional<CommitFacts> facts;  // Of the commit that was to be built, or of a new head.
  std::vector<std::string> cached;   // The finished checkouts that are in the cache now.

  [[nodiscard]] bool failed() const { return !problem.cause.empty(); }
};

std::string Encode(const RepositoryTask& task);
std::string Encode(const RepositoryReply& reply);
// Both throw Error.
RepositoryTask DecodeRepositoryTask(const std::string& bytes);
RepositoryReply DecodeRepositoryReply(const std::string& bytes);

}  // namespace benchwatch
