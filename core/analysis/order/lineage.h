#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/commits/commit_facts.h"

namespace benchwatch {

// Which commit is at each of the latest positions of a branch, as far as its heads have shown.
class Lineage {
 public:
  // Whether a commit is on the same line of first parents, judging by the highest position that
  // both know. Returns nothing if they know no position in common. The commit must have a position.
  [[nodiscard]] std::optional<bool> Agrees(const std::string& commit,
                                           const CommitFacts& facts) const;

  // Makes the commit the head, and forgets what may not be in its history.
  void MoveHeadTo(const std::string& commit, const CommitFacts& facts);

 private:
  [[nodiscard]] std::uint32_t At(std::int64_t position) const;

  std::int64_t first_ = 1;              // The position of the first digest.
  std::vector<std::uint32_t> digests_;  // The last is the head's. An unknown commit has 0.
};

}  // namespace benchwatch
