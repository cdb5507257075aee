#include "daemon/ingest/housekeeping/housekeeping.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/model/wording/series_names.h"
#include "daemon/ingest/hardware/intake.h"
#include "daemon/store/history/history_editor.h"
#include "daemon/store/history/import_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::size_t kSeriesNamed = 10;

// "series 3 (rig-07 GPU-5c1f02aa: gemm bf16)"
std::string NameWithNumber(const Series& series) {
  const std::string where = DescribeLocation(series.key);
  return Shortened(fmt::format("series {} ({}{}{})", series.id, where, where.empty() ? "" : ": ",
                               Label(series.key)),
                   kLongestName);
}

std::vector<Series> ChooseSeries(Store& store, const Action& action, bool retired_too) {
  if (action.filter == SeriesFilter() && action.benchmark.empty()) {
    throw InputError({"no series is named", "give --series or --benchmark"});
  }
  std::vector<Series> chosen =
      store.series().List(action.filter, std::numeric_limits<int>::max(), retired_too);
  if (!action.benchmark.empty()) {
    std::erase_if(chosen, [&](const Series& one) { return one.key.benchmark != action.benchmark; });
  }
  if (!chosen.empty()) return chosen;
  const std::string of_benchmark =
      action.benchmark.empty() ? "" : fmt::format(" of the benchmark \"{}\"", action.benchmark);
  throw InputError(
      {fmt::format("no series{}{} matches", of_benchmark, retired_too ? "" : " in service"),
       "`benchwatch history --json` gives the number and benchmark of each series"});
}

// Names the series in `action`. Throws if they are not as many as its sender was shown.
void NoteSeries(std::span<const Series> chosen, Action& action) {
  if (action.series_count != 0 && action.series_count != std::ssize(chosen)) {
    throw InputError({fmt::format("this would now change {} series, and not {}", chosen.size(),
                                  action.series_count),
                      "run the command again"});
  }
  action.series_count = std::ssize(chosen);
  action.series_names.clear();
  for (const Series& series : chosen.first(std::min(chosen.size(), kSeriesNamed))) {
    action.series_names.push_back(NameWithNumber(series));
  }
}

std::int64_t CountAllRuns(Store& store, std::span<const Series> chosen) {
  std::int64_t runs = 0;
  for (const Series& series : chosen) runs += store.Open<HistoryEditor>().CountRuns(series.id);
  return runs;
}

// Closes the findings of a series, and deletes all else that is stored about it.
void RemoveSeries(WriteTransaction& transaction, SeriesStateCache& states, const Series& series,
                  Closure closure) {
  using enum IncidentKind;
  for (const IncidentKind kind :
       {kRegression, kWrongAnswer, kFailingJob, kSlowerThanPeers, kCounterChange}) {
    transaction.tracker.Clear(kind, series, {.time = transaction.now}, closure);
  }
  transaction.peers.Update(series, SeriesState(series.better, {}));
  transaction.series_store.Confirm(series, std::nullopt);
  transaction.store.Open<HistoryEditor>().DeleteSeries(series.id);
  states.Forget(series.id);
}

// The series that has the key which `series` would get.
std::optional<StoredSeries> FindNamesake(Store& store, const Series& series,
                                         const std::string& name) {
  SeriesKey key = series.key;
  key.benchmark = name;
  return store.series().Find(key);
}

void CheckCanJoin(const StoredSeries& renamed, const StoredSeries& namesake) {
  const Series& a = renamed.series;
  const Series& b = namesake.series;
  if (!renamed.has_samples || !namesake.has_samples) return;
  if (a.better == b.better && ConversionFactor(b.unit, a.unit)) return;
  const auto describe = [](const Series& series) {
    return fmt::format("{} is in {}, where {} is better", NameWithNumber(series),
                       series.unit.empty() ? "no unit" : series.unit, ToString(series.better));
  };
  throw InputError(
      {fmt::format("two series cannot be joined: {}, and {}", describe(a), describe(b)),
       "choose another name, or leave that series out with --series or --host"});
}

// The renamed series keeps its number, and takes over the history of its namesake.
void RenameOne(WriteTransaction& transaction, SeriesStateCache& states, const Series& series,
               const std::string& name) {
  Store& store = transaction.store;
  StoredSeries renamed = store.series().Find(series.key).value();
  const std::optional<StoredSeries> namesake = FindNamesake(store, series, name);
  if (namesake) {
    if (!renamed.has_samples) {
      renamed = *namesake;
      renamed.series.id = series.id;
      store.series().Save(renamed);
    }
    store.Open<HistoryEditor>().MoveHistory(namesake->series, renamed.series);
    RemoveSeries(transaction, states, namesake->series, Closure::kWithdrawn);
  }
  store.Open<HistoryEditor>().Rename(series.id, name);
  renamed.series.key.benchmark = name;
  // A finding is stored with the name of its job, by which others are grouped with it.
  for (const IncidentFinding& entry :
       store.incidents().FindingsEndingFrom(renamed.series, TimePoint::min())) {
    store.incidents().SaveFinding(entry);
  }
  states.Rearrange(transaction, renamed.series, namesake ? kEarliestPlace : kLatestPlace);
}

}  // namespace

void RenameBenchmark(WriteTransaction& transaction, SeriesStateCache& states, Action& action) {
  Store& store = transaction.store;
  if (action.benchmark.empty() || Trim(action.new_name).empty() ||
      action.new_name.size() > kLongestName || action.new_name == action.benchmark) {
    throw InputError({"a rename needs the old name and a different new one",
                      fmt::format("give both, each of 1 to {} bytes", kLongestName)});
  }
  const std::vector<Series> chosen = ChooseSeries(store, action, /*retired_too=*/true);
  NoteSeries(chosen, action);
  action.affected = CountAllRuns(store, chosen);
  action.merged = 0;
  for (const Series& series : chosen) {
    if (const auto namesake = FindNamesake(store, series, action.new_name)) {
      CheckCanJoin(store.series().Find(series.key).value(), *namesake);
      ++action.merged;
    }
  }
  if (action.preview) return;
  for (const Series& series : chosen) RenameOne(transaction, states, series, action.new_name);
}

void RetireSeries(WriteTransaction& transaction, SeriesStateCache& states, Action& action) {
  const std::vector<Series> chosen = ChooseSeries(transaction.store, action, /*retired_too=*/false);
  NoteSeries(chosen, action);
  action.affected = action.series_count;
  if (action.preview) return;
  Decisions retirement;
  retirement.Add(Decision::kRetire);
  for (const Series& series : chosen) states.Decide(transaction, series, retirement);
}

void DeleteSeries(WriteTransaction& transaction, SeriesStateCache& states, Action& action) {
  const std::vector<Series> chosen = ChooseSeries(transaction.store, action, /*retired_too=*/true);
  NoteSeries(chosen, action);
  action.affected = CountAllRuns(transaction.store, chosen);
  if (action.preview) return;
  for (const Series& series : chosen) RemoveSeries(transaction, states, series, Closure::kRetired);
}

void UndoImport(WriteTransaction& transaction, SeriesStateCache& states, Action& action) {
  auto imports = transaction.store.Open<ImportTable>();
  auto editor = transaction.store.Open<HistoryEditor>();
  if (const auto undone = imports.Get(action.undoes).undone) {
    throw InputError(
        {fmt::format("import {} was undone at {} UTC", action.undoes, FormatSeconds(*undone))});
  }
  std::vector<Series> chosen;
  for (const SeriesId id : imports.SeriesOf(action.undoes)) {
    const std::int64_t runs = editor.CountImportedRuns(id, action.undoes);
    if (runs > 0) chosen.push_back(transaction.store.series().Get(id));
    action.affected += runs;
  }
  NoteSeries(chosen, action);
  if (action.preview) return;
  for (const Series& series : chosen) {
    const RunPlace first = editor.DeleteImportedRuns(series.id, action.undoes).first;
    const bool is_empty = editor.CountRuns(series.id) == 0;
    if (is_empty) {
      RemoveSeries(transaction, states, series, Closure::kWithdrawn);
    } else {
      states.Rearrange(transaction, series, first);
    }
    ReviseRunEvents(transaction, states, series, first);
  }
  imports.MarkUndone(action.undoes, transaction.now);
}

}  // namespace benchwatch::daemon
