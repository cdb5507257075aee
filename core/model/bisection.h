#pragma once

// Following a repository, and searching it for the commit that caused a regression.

#include <string>
#include <vector>

#include "core/model/series.h"

namespace benchwatch {

// Asks an agent to bisect a job that follows a repository. The agent refuses a commit that is not
// on the job's branch.
struct BisectOrder {
  std::string id;
  std::string job;
  Series series;
  std::string good;
  std::string bad;
  // The start of a faint change may be placed a few runs off. These ends are tried if the two above
  // show no step.
  std::string earlier_good;
  std::string later_bad;
  double before = 0;  // The levels that the series had.
  double after = 0;

  bool operator==(const BisectOrder&) const = default;
};

// The numbers are stored, and sent as they are.
enum class BisectOutcome {
  kRunning = 1,
  kFound = 2,
  kRange = 3,           // Commits that cannot be measured hide which one it is.
  kMachineChanged = 4,  // The good commit is slow now too.
  kNoStep = 5,          // The bad commit is no worse than the good one.
  kUndecided = 6,       // The runs are too noisy, or no single commit makes the difference.
  kFailed = 7,
};

struct NamedCommit {
  std::string hash;
  std::string subject;
  std::string link;  // To the forge. May be empty.

  bool operator==(const NamedCommit&) const = default;
};

// How far a bisection has come, or what it found.
struct Bisection {
  std::string id;
  std::string host;
  BisectOutcome outcome = BisectOutcome::kRunning;
  // The step is after `good`, and no later than `bad`. With kFound, `bad` is the first bad commit.
  NamedCommit good;
  NamedCommit bad;
  int commits = 0;         // How many that leaves.
  std::string range_link;  // To those commits on the forge. May be empty.
  double good_level = 0;   // As the bisection measured them.
  double bad_level = 0;
  Series series;
  int steps = 0;  // The commits between the ends that were tried.
  int runs = 0;
  bool same_program = false;  // `good` and `bad` run the same binary.
  std::string detail;         // Why it failed or is undecided, or what it waits for.

  bool operator==(const Bisection&) const = default;
};

// The queue of one job on one branch.
struct FollowedBranch {
  std::string job;
  std::string repository;  // Without credentials.
  std::string branch;
  NamedCommit head;
  int waiting = 0;      // Commits that have yet to be measured.
  int unbuildable = 0;  // Recent commits that were passed over.
  std::string activity;
  std::string problem;

  bool operator==(const FollowedBranch&) const = default;
};

}  // namespace benchwatch
