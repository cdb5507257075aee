#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/bisect/bisector.h"
#include "core/model/measurement.h"

namespace benchwatch {

struct ListedCommit {
  NamedCommit name;
  std::vector<std::string> parents;
};

// The revisions at the two ends of a line of commits.
struct LineEnds {
  std::string good;
  std::string bad;
  bool from_merge_base = false;  // The line starts where `bad` forked from `good`.
};

// A whole bisection in terms of commits and results, for the agent and for `benchwatch bisect`.
// Like Bisector it has no I/O and no clock. It tries the wider ends of its order if the narrow ones
// show no step, and goes on into the merged branch if the first bad commit is a merge.
class CommitSearch {
 public:
  using Selector = std::function<bool(const SeriesKey&)>;

  // Only results that `selector` accepts count. The order's series and levels may be empty.
  CommitSearch(BisectOrder order, Selector selector);

  [[nodiscard]] const Bisection& progress() const { return progress_; }
  [[nodiscard]] bool done() const { return progress_.outcome != BisectOutcome::kRunning; }

  // Until it is done, the search waits for exactly one of these two.
  [[nodiscard]] const std::optional<LineEnds>& line_to_list() const { return range_; }
  [[nodiscard]] std::optional<NamedCommit> CommitToRun() const;

  // The hashes of the commits that will run again soon, whose builds should be kept.
  [[nodiscard]] std::vector<std::string> CommitsInUse() const;

  // `commits` go from the good end to the bad one, and each is a parent of the next.
  // `web_address` is the repository's page on its forge, if it has one.
  void RecordList(std::vector<ListedCommit> commits, std::string web_address);
  // Takes all results of one run of CommitToRun.
  void RecordRun(const std::vector<Measurement>& results);
  // CommitToRun does not build.
  void PassOver(const std::string& why);
  // The search cannot go on. What it has found so far stands.
  void Fail(const std::string& why);

 private:
  [[nodiscard]] std::optional<Bisector::Recorded> RecordedCosts() const;
  void Update();
  void EndStage();

  BisectOrder order_;
  Selector selector_;
  Bisection progress_;
  std::optional<Bisection> earlier_;  // The verdict of the stages before this one.
  bool is_widened_ = false;
  std::optional<LineEnds> range_;
  std::vector<ListedCommit> commits_;
  std::string web_address_;
  std::optional<Bisector> bisector_;
  std::map<std::string, Series> series_;  // By the names that the bisector knows.
};

}  // namespace benchwatch
