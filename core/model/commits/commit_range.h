#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/model/incident.h"

namespace benchwatch {

// The commits among which a change lies: those after `last_good`, up to `first_bad`.
struct CommitRange {
  RunName last_good;
  RunName first_bad;
  // How many commits lie between the two. Absent unless both have positions in one history.
  std::optional<std::int64_t> unmeasured;
  // The forge's page for the one commit, or for the range. Empty if the forge is not known.
  std::string link;
};

// Returns nothing for a drift, or unless the runs on either side have two different commits.
std::optional<CommitRange> CommitRangeOf(const Change& change);

// The same for a finding's change, but nothing if the evidence shows that no commit is to blame.
std::optional<CommitRange> CommitRangeOf(const Finding& finding);

// The first 12 digits of a hash. Any other label stays whole.
std::string ShortCommit(const std::string& commit);

// Such as `1a2b3c4d5e6f (v1.2) "Unroll the inner loop"`. It says so if the checkout was dirty.
std::string DescribeCommit(const std::string& commit, const std::optional<CommitFacts>& facts);

// Names the first bad commit, or says among how many commits it is.
std::string Describe(const CommitRange& range);

}  // namespace benchwatch
