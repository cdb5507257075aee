#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/order/commit_run.h"
#include "core/analysis/order/lineage.h"

namespace benchwatch {

// Follows which commit is the head of one series, and says what each run is in relation to it. It
// is a pure function of the runs so far, and keeps a few bytes for each commit.
// docs/reference/commits.md gives the rules.
class HeadTracker {
 public:
  enum class Verdict {
    kHead,      // The run goes at the end of the series.
    kBackfill,  // It goes where its commit belongs.
    kRerun,     // It goes where its commit belongs, and is set aside.
    kRepeat,    // It repeats an old commit that has no facts. It goes at the end, and is set aside.
  };

  // Takes runs in the order of their turns. All runs of a commit must have equally precise facts.
  Verdict Add(const CommitRun& run);

  // Whether `run` may be given to Add, after the runs so far.
  [[nodiscard]] bool CanAdd(const CommitRun& run) const;

  // Whether the series is ordered by ancestry, and `commit` is not its head.
  [[nodiscard]] bool IsBehindHead(const std::string& commit) const;

  [[nodiscard]] std::size_t commits() const { return commits_.size(); }

 private:
  using Key = std::uint64_t;  // Stands for a commit's label.

  struct KnownCommit {
    Key key = 0;
    float median = 0;  // Of its latest ok run that was not set aside, if it has one.
    bool has_median = false;
    std::uint8_t precision = 0;
  };
  // Runs of one commit with no run of another in between.
  struct Visit {
    Key key = 0;
    TimePoint began;
    std::int64_t runs = 0;
    bool is_return = false;  // The commit had an ok run before.
  };
  // The latest head that had a position or a date.
  struct PlacedHead {
    Key key = 0;
    std::int64_t position = 0;
    std::optional<TimePoint> date;
  };
  enum class Relation { kNewer, kOlder, kElsewhere, kUnknown };

  [[nodiscard]] const KnownCommit* Find(Key key) const;
  [[nodiscard]] Verdict Judge(const CommitRun& run, const Visit& visit) const;
  [[nodiscard]] Relation RelationOf(const CommitRun& run, Key key) const;
  [[nodiscard]] Relation RelationByPosition(const CommitRun& run, bool is_known) const;
  [[nodiscard]] bool RepeatsOldLevel(const CommitRun& run, Key key) const;
  [[nodiscard]] bool MayBeRollback(const CommitRun& run, const Visit& visit) const;
  void MoveHeadTo(const CommitRun& run, Key key);
  void Remember(const CommitRun& run, Key key, bool counts);

  std::optional<CommitRun::Turn> latest_turn_;
  std::vector<KnownCommit> commits_;  // In the order of their keys.
  Visit visit_;
  std::optional<TimePoint> repeats_since_;  // Each run from this time on was a kRepeat.
  Key head_ = 0;
  TimePoint head_since_;
  std::optional<double> head_median_;
  // The two latest commits that were new when they became the head.
  Key newest_ = 0;
  Key second_newest_ = 0;
  std::optional<PlacedHead> placed_head_;
  Lineage lineage_;
};

}  // namespace benchwatch
