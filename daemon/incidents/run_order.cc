#include "daemon/incidents/run_order.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/analysis/order/commit_order.h"
#include "daemon/store/history/run_order_table.h"

namespace benchwatch::daemon {
namespace {

// Each takes about 16 bytes.
constexpr std::size_t kMostCommitsInMemory = 8'000'000;

}  // namespace

std::optional<Placement> RunOrder::Append(Store& store, SeriesId series, const CommitRun& run) {
  HeadTracker& head = heads_.at(series);
  if (!head.CanAdd(run)) return std::nullopt;
  const std::size_t before = head.commits();
  const HeadTracker::Verdict verdict = head.Add(run);
  commits_ += head.commits() - before;
  if (verdict == HeadTracker::Verdict::kHead) return Placement::kInOrder;
  if (verdict != HeadTracker::Verdict::kRepeat) return std::nullopt;
  const TimePoint time = run.measured.time;
  const std::array moves{RunOrderTable::Move{run.measured, time, time, Placement::kSetAside}};
  store.Open<RunOrderTable>().Apply(series, moves);
  return Placement::kSetAside;
}

std::optional<RunPlace> RunOrder::Arrange(Store& store, SeriesId series) {
  auto table = store.Open<RunOrderTable>();
  const RunOrderTable::StoredOrder stored = table.Read(series);
  CommitOrder order = OrderByCommit(stored.runs);

  std::vector<RunOrderTable::Move> moves;
  std::optional<RunPlace> first;
  for (const OrderedRun& run : order.runs) {
    const OrderedRun& was = stored.places[run.index];
    if (run.time == was.time && run.placement == was.placement) continue;
    const auto [measured, sequence] = stored.runs[run.index].measured;
    moves.push_back({{was.time, sequence}, run.time, measured, run.placement});
    const RunPlace earlier{std::min(was.time, run.time), sequence};
    first = std::min(earlier, first.value_or(earlier));
  }
  table.Apply(series, moves);

  Forget(series);
  commits_ += order.head.commits();
  heads_.emplace(series, std::move(order.head));
  return first;
}

bool RunOrder::IsBehindHead(SeriesId series, const std::string& commit) const {
  const auto found = heads_.find(series);
  return found != heads_.end() && found->second.IsBehindHead(commit);
}

void RunOrder::Forget(SeriesId series) {
  if (const auto node = heads_.extract(series)) commits_ -= node.mapped().commits();
}

void RunOrder::ForgetAll() {
  heads_.clear();
  commits_ = 0;
}

void RunOrder::Shrink() {
  while (commits_ > kMostCommitsInMemory) Forget(heads_.begin()->first);
}

}  // namespace benchwatch::daemon
