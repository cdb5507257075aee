#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"

namespace benchwatch {

// What git says of the commit of a result. Each member may be unknown.
struct CommitFacts {
  static constexpr std::size_t kMostAncestors = 16;

  // How many commits lead to it by first parents, itself included. It is 0 if that is not known, as
  // in a shallow clone.
  std::int64_t position = 0;
  std::optional<TimePoint> date;  // The committer's date.
  std::string subject;
  std::vector<std::string> tags;
  // The starts of the hashes of its first parent, of that commit's first parent, and so on. They
  // tell an older commit of the same history from a commit that was force-pushed.
  std::vector<std::string> ancestors;
  std::string repository;  // Its web address, which has no credentials.
  bool dirty = false;      // Tracked files had uncommitted changes.
  // Whether it was the head of its branch when it was measured. Only a program that has fetched the
  // branch, or that chose an old commit on purpose, can know this.
  std::optional<bool> tip;

  bool operator==(const CommitFacts&) const = default;
};

// How a run came to its place in its series. The numbers are stored, and sent as they are.
enum class Placement {
  kInOrder = 0,
  kBackfill = 1,  // A later commit had been measured already.
  // It repeats an old commit, or its commit is not in the branch's history. It is not analysed.
  kSetAside = 2,
  kBackfillOfHistory = 3,  // A backfill that lies within imported history, and counts as that.
};

constexpr bool IsBackfill(Placement placement) {
  return placement == Placement::kBackfill || placement == Placement::kBackfillOfHistory;
}

}  // namespace benchwatch
