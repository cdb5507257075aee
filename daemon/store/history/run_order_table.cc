#include "daemon/store/history/run_order_table.h"

#include <memory>
#include <unordered_map>
#include <utility>

#include "core/convert/packing.h"
#include "daemon/store/tables/run_table.h"

namespace benchwatch::daemon {

RunOrderTable::StoredOrder RunOrderTable::Read(SeriesId series) const {
  StoredOrder order;
  std::unordered_map<std::int64_t, std::shared_ptr<const CommitFacts>> facts_by_id;
  for (Query row = database_.Select(
           "SELECT time, sequence, measured, placement, commit_id, facts, median, outcome, origin, "
           "confirmation, excluded FROM runs WHERE series = ?",
           series);
       row.Next();) {
    const RunPlace place = ReadPlace(row);
    CommitRun run{.measured = {row.OptionalTime("measured").value_or(place.time), place.sequence},
                  .commit = row.Text("commit_id"),
                  .confirmation = row.Bool("confirmation"),
                  .excluded = row.Bool("excluded"),
                  .history = row.As<Origin>("origin") == Origin::kImported};
    if (row.As<Outcome>("outcome") == Outcome::kOk) run.median = row.Real("median");
    if (!row.IsNull("facts") && !run.commit.empty()) {
      auto& facts = facts_by_id[row.Integer("facts")];
      if (!facts) {
        facts = std::make_shared<const CommitFacts>(UnpackCommitFacts(
            database_.Text("SELECT message FROM commit_facts WHERE id = ?", row.Integer("facts"))));
      }
      run.facts = facts;
      run.tip = facts->tip;
    }
    order.places.push_back({order.runs.size(), place.time, row.As<Placement>("placement")});
    order.runs.push_back(std::move(run));
  }
  return order;
}

void RunOrderTable::Apply(SeriesId series, std::span<const Move> moves) {
  // Runs may share an id, so each first goes to a time of its own, where no key can clash.
  const auto waiting_time = [](const Move& move) {
    return move.to == move.from.time ? move.to : TimePoint::min() + Duration(move.from.sequence);
  };
  for (const Move& move : moves) {
    if (move.to == move.from.time) continue;
    database_.Execute("UPDATE runs SET time = ? WHERE series = ? AND time = ? AND sequence = ?",
                      waiting_time(move), series, move.from.time, move.from.sequence);
  }
  for (const Move& move : moves) {
    database_.Execute(
        "UPDATE runs SET time = ?, measured = ?, placement = ? "
        "WHERE series = ? AND time = ? AND sequence = ?",
        move.to, move.to == move.measured ? std::nullopt : std::optional(move.measured),
        move.placement, series, waiting_time(move), move.from.sequence);
  }
}

}  // namespace benchwatch::daemon
