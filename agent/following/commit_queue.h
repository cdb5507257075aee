#pragma once

#include <string>
#include <vector>

#include "core/bisect/commit_search.h"

namespace benchwatch::agent {

// The newest commits of a branch, and which of them have yet to be measured on which device. A call
// that returns a hash returns "" if there is no such commit.
class CommitQueue {
 public:
  struct Entry {
    std::string hash;
    bool waiting = false;
    std::vector<std::string> measured_on;  // The devices that are done, while it is waiting.
    bool unbuildable = false;
  };

  // `saved` is what Save gave, or empty. `recipe` stands for the way in which commits are built. If
  // that has changed, commits that did not build are tried again.
  CommitQueue(const std::string& saved, std::string recipe);

  [[nodiscard]] std::string Save() const;

  // Takes the branch as it is now, oldest first. Commits that have left it are dropped. The first
  // time, only the head and `history` commits before it are queued.
  void Update(const std::vector<ListedCommit>& commits, int history);

  void MarkMeasured(const std::string& hash, const std::string& device,
                    const std::vector<std::string>& all_devices);
  // A commit that does not build leaves the queue. Returns whether it was waiting.
  bool MarkBuilt(const std::string& hash, bool succeeded);

  [[nodiscard]] std::string Head() const { return entries_.empty() ? "" : entries_.front().hash; }
  [[nodiscard]] std::string NewestBuildable() const;
  [[nodiscard]] std::string NewestWaitingFor(const std::string& device) const;
  [[nodiscard]] int CountWaiting() const;
  [[nodiscard]] int CountUnbuildable() const;

 private:
  std::string recipe_;
  std::vector<Entry> entries_;  // Newest first.
};

}  // namespace benchwatch::agent
