#include "core/analysis/order/commit_order.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <list>
#include <map>
#include <numeric>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "core/model/commits/forge.h"

namespace benchwatch {
namespace {

// A backfilled commit goes this long before the next one. Its time then follows from its position,
// and so stays as it is when its neighbours are filled in.
constexpr Duration kBackfillSpacing = std::chrono::milliseconds(1);
constexpr std::int64_t kFarthestBackfill = 1'000'000;
constexpr Duration kTick{1};

// Gives every run of a commit the most precise facts that any of them has.
void ShareFacts(std::vector<CommitRun>& runs) {
  std::unordered_map<std::string_view, const CommitRun*> best;
  for (const CommitRun& run : runs) {
    if (run.precision() == 0) continue;
    const CommitRun*& known = best.try_emplace(run.commit, &run).first->second;
    if (std::pair(-run.precision(), run.measured) < std::pair(-known->precision(), known->measured))
      known = &run;
  }
  if (best.empty()) return;
  for (CommitRun& run : runs) {
    if (const auto found = best.find(run.commit); found != best.end()) {
      run.facts = found->second->facts;
    }
  }
}

// The runs of a series in the order of their commits, built up in the order of their measuring.
class CommitSequence {
 public:
  explicit CommitSequence(const std::vector<CommitRun>& runs) : runs_(runs) {}

  void Add(std::size_t index, HeadTracker::Verdict verdict) {
    using enum HeadTracker::Verdict;
    const CommitRun& run = runs_[index];
    if (verdict == kHead) return Append(index, Placement::kInOrder);
    const auto group = verdict == kRepeat ? groups_.end() : GroupOfOld(run);
    if (group == groups_.end()) return Append(index, Placement::kSetAside);
    const Placement backfill =
        group->is_history ? Placement::kBackfillOfHistory : Placement::kBackfill;
    group->members.push_back(
        {{index, group->time, verdict == kRerun ? Placement::kSetAside : backfill}, true});
  }

  [[nodiscard]] std::vector<OrderedRun> Finish() const {
    std::vector<OrderedRun> order;
    order.reserve(runs_.size());
    for (const Group& group : groups_) {
      for (auto [run, is_moved] : group.members) {
        if (is_moved && !order.empty()) run.time = std::max(run.time, order.back().time + kTick);
        run.time = std::min(run.time, runs_[run.index].measured.time);
        order.push_back(run);
      }
    }
    // Where there was no room, earlier runs give way.
    const auto place = [this](const OrderedRun& run) {
      return RunPlace{run.time, runs_[run.index].measured.sequence};
    };
    for (std::size_t i = order.size(); i > 1; --i) {
      if (place(order[i - 2]) > place(order[i - 1])) order[i - 2].time = order[i - 1].time - kTick;
    }
    return order;
  }

 private:
  struct Member {
    OrderedRun run;
    bool is_moved = false;
  };
  // Runs of one commit that follow each other.
  struct Group {
    std::string_view commit;
    std::int64_t position = 0;
    TimePoint time;  // Of its first run's place, if there is room.
    bool is_history = false;
    std::vector<Member> members;
  };
  using GroupAt = std::list<Group>::iterator;

  void Append(std::size_t index, Placement placement) {
    const CommitRun& run = runs_[index];
    if (groups_.empty() || groups_.back().commit != run.commit) {
      groups_.push_back({run.commit, run.position(), run.measured.time, run.history});
    }
    const auto group = std::prev(groups_.end());
    group->members.push_back({{index, run.measured.time, placement}});
    if (placement != Placement::kInOrder || run.excluded || run.commit.empty()) return;
    if (std::exchange(head_, run.commit) != run.commit) ForgetAbandoned(run);
    Index(run, group);
  }

  // No backfill goes among the commits that a new head has left behind.
  void ForgetAbandoned(const CommitRun& head) {
    if (const auto date = head.date()) by_date_.erase(by_date_.upper_bound(*date), by_date_.end());
    std::int64_t position = head.position();
    if (position == 0) return;
    by_position_.erase(by_position_.upper_bound(position), by_position_.end());
    const auto keep_only = [&](std::string_view commit) {
      const auto found = by_position_.find(position--);
      if (found != by_position_.end() && !IsSameCommit(found->second->commit, commit)) {
        by_position_.erase(found);
      }
    };
    keep_only(head.commit);
    for (const std::string& ancestor : head.facts->ancestors) keep_only(ancestor);
  }

  void Index(const CommitRun& run, GroupAt group) {
    by_commit_[run.commit] = group;
    if (run.position() > 0) by_position_.try_emplace(run.position(), group);
    if (const auto date = run.date()) by_date_.try_emplace(*date, group);
    if (run.precision() == 0) without_facts_.try_emplace(group->time, group);
  }

  // The group of a commit that is not the head. It is the end if no later commit has a group.
  GroupAt GroupOfOld(const CommitRun& run) {
    if (const auto own = by_commit_.find(run.commit); own != by_commit_.end()) return own->second;
    const auto next = NextAfter(run);
    if (next == groups_.end()) return next;
    const std::int64_t distance =
        run.position() == 0
            ? 1
            : std::clamp<std::int64_t>(next->position - run.position(), 1, kFarthestBackfill);
    const auto group = groups_.insert(
        next,
        {run.commit, run.position(), next->time - distance * kBackfillSpacing, next->is_history});
    Index(run, group);
    return group;
  }

  // The first group of a later commit.
  GroupAt NextAfter(const CommitRun& run) {
    auto next = groups_.end();
    const TimePoint date = run.date().value_or(TimePoint::max());
    TimePoint earliest = date;
    const auto higher = by_position_.upper_bound(run.position());
    if (run.position() > 0 && higher != by_position_.begin()) {
      earliest = std::max(earliest, std::prev(higher)->second->time);
    }
    if (run.position() > 0 && higher != by_position_.end()) {
      next = higher->second;
    } else if (const auto later = by_date_.upper_bound(date); later != by_date_.end()) {
      next = later->second;
    }
    // A commit without facts is taken to be later if it was measured after this one was made.
    const auto other = without_facts_.upper_bound(earliest);
    const bool is_sooner =
        other != without_facts_.end() && (next == groups_.end() || other->first < next->time);
    return is_sooner ? other->second : next;
  }

  const std::vector<CommitRun>& runs_;
  std::list<Group> groups_;
  std::string_view head_;
  std::unordered_map<std::string_view, GroupAt> by_commit_;  // The latest group of each.
  // These three have the first group of each commit in the head's history.
  std::map<std::int64_t, GroupAt> by_position_;
  std::map<TimePoint, GroupAt> by_date_;
  std::map<TimePoint, GroupAt> without_facts_;  // By the time of their first runs.
};

}  // namespace

CommitOrder OrderByCommit(std::vector<CommitRun> runs) {
  ShareFacts(runs);
  std::vector<std::size_t> turns(runs.size());
  std::iota(turns.begin(), turns.end(), 0);
  const auto turn_of = [&runs](std::size_t index) { return runs[index].turn(); };
  if (!std::ranges::is_sorted(turns, {}, turn_of)) std::ranges::sort(turns, {}, turn_of);

  CommitOrder order;
  CommitSequence sequence(runs);
  for (const std::size_t index : turns) sequence.Add(index, order.head.Add(runs[index]));
  order.runs = sequence.Finish();
  return order;
}

}  // namespace benchwatch
