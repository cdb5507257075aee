#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/base/digest.h"
#include "tests/support/helpers.h"

namespace benchwatch::daemon {

// The first-parent history of an imagined branch. Positions count from 1.
class CommitLine {
 public:
  // It begins with `commits` commits, a minute apart and all before kStart.
  explicit CommitLine(int commits = 0) {
    for (int left = commits; left > 0; --left) Add(kStart - std::chrono::minutes(left));
  }

  void Add(TimePoint date) {
    commits_.push_back({Sha256(std::to_string(++made_)).substr(0, 40), date});
  }
  // Takes commits off its end, as a force-push does.
  void Drop(int commits) { commits_.erase(commits_.end() - commits, commits_.end()); }

  [[nodiscard]] int size() const { return static_cast<int>(commits_.size()); }
  [[nodiscard]] const std::string& HashAt(int position) const { return At(position).hash; }

  // As RunAt, with the facts that git would give.
  [[nodiscard]] Measurement RunOf(int position, int hour, double micros) const {
    Measurement run = RunAt(hour, micros);
    run.commit = HashAt(position);
    run.commit_facts = {.position = position,
                        .date = At(position).date,
                        .subject = "change " + std::to_string(position),
                        .repository = "https://forge.example/lab/kernels"};
    const int oldest = std::max(1, position - static_cast<int>(CommitFacts::kMostAncestors));
    for (int older = position - 1; older >= oldest; --older) {
      run.commit_facts->ancestors.push_back(HashAt(older).substr(0, 8));
    }
    return run;
  }

 private:
  struct Commit {
    std::string hash;
    TimePoint date;
  };

  [[nodiscard]] const Commit& At(int position) const {
    return commits_.at(static_cast<std::size_t>(position) - 1);
  }

  std::vector<Commit> commits_;
  int made_ = 0;
};

}  // namespace benchwatch::daemon
