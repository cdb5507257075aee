#include "daemon/store/tables/series_table.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <deque>
#include <functional>
#include <limits>

#include "core/base/unit_spellings.h"
#include "daemon/store/selection.h"
#include "daemon/store/tables/text_table.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kSeriesColumns =
    "id, benchmark, params, metric, host, device, branch, unit, better";
constexpr std::size_t kMostWords = 32;
constexpr std::int64_t kAllSeries = std::numeric_limits<std::int64_t>::max();

// Returns a LIKE pattern for any text that contains `word`.
std::string PatternOf(const std::string& word) {
  return "%" + absl::StrReplaceAll(word, {{"%", R"(\%)"}, {"_", R"(\_)"}, {R"(\)", R"(\\)"}}) + "%";
}

// Selects `columns` of the series that match `filter`. `rest` follows the conditions, and its one
// "?" is `last_value`. Only the conditions that apply are written, so that an index can be used.
Query SelectMatching(const SqlDatabase& database, std::string_view columns,
                     const SeriesFilter& filter, std::string_view rest, std::int64_t last_value) {
  if (filter.words.size() > kMostWords) {
    throw InputError(
        {fmt::format("{} words are over the limit of {}", filter.words.size(), kMostWords)});
  }
  std::string sql = fmt::format("SELECT {} FROM series WHERE NOT deleted", columns);
  std::vector<SqlValue> values;
  const auto add = [&](std::string_view text, SqlValue value) {
    sql += text;
    values.push_back(value);
  };
  if (filter.id != 0) add(" AND id = ?", filter.id);
  if (!filter.host.empty()) add(" AND host = ?", filter.host);
  const std::string like = fmt::format(R"({} ? ESCAPE '\')", database.dialect().like_ignoring_case);
  std::deque<std::string> patterns;  // `values` points into these.
  for (const std::string& word : filter.words) {
    const std::string& pattern = patterns.emplace_back(PatternOf(word));
    std::string& in_json = patterns.emplace_back(pattern);
    if (const std::size_t equals = in_json.find('='); equals != std::string::npos) {
      in_json.replace(equals, 1, R"(":")");
    }
    add(" AND (params " + like, in_json);
    for (const char* column : {"benchmark", "host", "device", "metric", "branch"}) {
      add(fmt::format(" OR {} {}", column, like), pattern);
    }
    sql += ")";
  }
  add(fmt::format(" {}", rest), last_value);
  return database.Run(sql, values, Wanted::kRowsInSteps);
}

// Visits the first `most` rows that also pass the filter's selector. `rest` ends with "LIMIT ?".
void ForEachSelected(SqlDatabase& database, std::string_view columns, const SeriesFilter& filter,
                     std::string_view rest, std::int64_t most,
                     const std::function<void(const Query&)>& visit) {
  Selection selection = SelectionQueries(database).Select(filter.selector);
  const bool selects_all = filter.selector.empty();
  Query row = SelectMatching(database, columns, filter, rest, selects_all ? most : kAllSeries);
  while (most > 0 && row.Next()) {
    if (!selects_all && !selection.Has(row.Text("host"), row.Text("device"), row.Integer("id")))
      continue;
    visit(row);
    --most;
  }
}

std::string SuffixOfDeleted(SeriesId id) { return fmt::format("\x1f{}", id); }

const char* InService(bool retired_too) { return retired_too ? "" : "AND NOT retired"; }

Better ReadBetter(const Query& row) {
  return ParseBetter(row.Bytes("better")).value_or(Better::kLower);
}

}  // namespace

Series ReadSeries(const Query& row) {
  return {.id = row.Integer("id"),
          .key = {row.Text("benchmark"), DecodeTextMap(row.Bytes("params")), row.Text("metric"),
                  row.Text("host"), row.Text("device"), row.Text("branch")},
          .unit = row.Text("unit"),
          .better = ReadBetter(row)};
}

std::optional<StoredSeries> SeriesTable::Find(const SeriesKey& key) const {
  return std::move(FindEach({&key, 1}).front());
}

std::vector<std::optional<StoredSeries>> SeriesTable::FindEach(
    std::span<const SeriesKey> keys) const {
  constexpr std::string_view kSql = R"sql(
      SELECT id, unit, better, has_samples, direction_in_doubt FROM series
      WHERE host = ?1 AND device = ?2 AND benchmark = ?3 AND params = ?4 AND metric = ?5
        AND branch = ?6
        /*postgres AND hashtext(benchmark || params || metric) = hashtext(?3 || ?4 || ?5)*/)sql";
  std::deque<std::string> params;  // `values` points into these.
  std::vector<std::vector<SqlValue>> values;
  values.reserve(keys.size());
  for (const SeriesKey& key : keys) {
    values.push_back({key.host, key.device, key.benchmark,
                      params.emplace_back(EncodeTextMap(key.params)), key.metric, key.branch});
  }
  std::vector<std::optional<StoredSeries>> found;
  found.reserve(keys.size());
  database_.SelectEach(kSql, values, [&](Query& query) {
    found.push_back(query.First([&key = keys[found.size()]](const Query& row) {
      return StoredSeries{
          .series = Series{row.Integer("id"), key, row.Text("unit"), ReadBetter(row)},
          .has_samples = row.Bool("has_samples"),
          .direction_in_doubt =
              row.Bool("direction_in_doubt") && WasRateMisreadByFirstRelease(row.Text("unit"))};
    }));
  });
  return found;
}

Series SeriesTable::Get(SeriesId id) const {
  Query row = database_.Select(
      fmt::format("SELECT {}, deleted FROM series WHERE id = ?", kSeriesColumns), id);
  if (!row.Next()) throw StoreError({fmt::format("series {} is missing from the database", id)});
  Series series = ReadSeries(row);
  std::string& metric = series.key.metric;
  if (row.Bool("deleted")) metric.resize(metric.size() - SuffixOfDeleted(id).size());
  return series;
}

SeriesId SeriesTable::Save(const StoredSeries& stored) {
  const auto& [id, key, unit, better] = stored.series;
  if (id != 0) {
    database_.Execute(
        "UPDATE series SET unit = ?, better = ?, has_samples = ?, direction_in_doubt = ? "
        "WHERE id = ?",
        unit, ToString(better), stored.has_samples, stored.direction_in_doubt, id);
    return id;
  }
  return database_.Insert(
      "INSERT INTO series (host, device, benchmark, params, metric, branch, unit, better, "
      "has_samples) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
      key.host, key.device, key.benchmark, EncodeTextMap(key.params), key.metric, key.branch, unit,
      ToString(better), stored.has_samples);
}

void SeriesTable::SetRetired(SeriesId id, bool retired) {
  database_.Execute("UPDATE series SET retired = ?1 WHERE id = ?2 AND retired != ?1", retired, id);
}

void SeriesTable::MarkDeleted(SeriesId id) {
  database_.Execute(
      "UPDATE series SET deleted = TRUE, retired = TRUE, metric = metric || ? WHERE id = ?",
      SuffixOfDeleted(id), id);
}

std::int64_t SeriesTable::Count() const {
  return database_.Integer("SELECT max(id) FROM series").value_or(0);
}

std::int64_t SeriesTable::CountInService(const std::string& host) const {
  return database_.Integer("SELECT count(*) FROM series WHERE host = ? AND NOT retired", host)
      .value_or(0);
}

std::vector<Series> SeriesTable::List(const SeriesFilter& filter, int most,
                                      bool retired_too) const {
  const std::string rest =
      fmt::format("{} ORDER BY host, device, benchmark, params, metric, branch LIMIT ?",
                  InService(retired_too));
  std::vector<Series> listed;
  ForEachSelected(database_, kSeriesColumns, filter, rest, most,
                  [&listed](const Query& row) { listed.push_back(ReadSeries(row)); });
  return listed;
}

std::int64_t SeriesTable::CountMatching(const SeriesFilter& filter, bool retired_too) const {
  const std::string rest = fmt::format("{} LIMIT ?", InService(retired_too));
  if (!filter.selector.empty()) {
    std::int64_t count = 0;
    ForEachSelected(database_, "id, host, device", filter, rest, kAllSeries,
                    [&count](const Query& /*row*/) { ++count; });
    return count;
  }
  Query row = SelectMatching(database_, "count(*) AS matching", filter, rest, 1);
  return row.Next() ? row.Integer("matching") : 0;
}

std::vector<SeriesId> SeriesTable::Ids(const SeriesFilter& filter) const {
  std::vector<SeriesId> ids;
  ForEachSelected(database_, "id, host, device", filter, "AND NOT retired ORDER BY id LIMIT ?",
                  kAllSeries, [&ids](const Query& row) { ids.push_back(row.Integer("id")); });
  return ids;
}

std::optional<Series> SeriesTable::NextMatching(const SeriesFilter& filter, SeriesId from) const {
  Selection selection = SelectionQueries(database_).Select(filter.selector);
  for (Query row =
           SelectMatching(database_, kSeriesColumns, filter, "AND id >= ? ORDER BY id", from);
       row.Next();) {
    if (selection.Has(row.Text("host"), row.Text("device"), row.Integer("id")))
      return ReadSeries(row);
  }
  return std::nullopt;
}

std::vector<Series> SeriesTable::OnOtherHosts(const Series& series, int most) const {
  std::vector<Series> others;
  for (std::string after; std::ssize(others) < most; after = others.back().key.host) {
    const auto id = database_.Integer(
        "SELECT id FROM series /*sqlite INDEXED BY series_by_benchmark*/ "
        "WHERE benchmark = ? AND host > ? AND host != ? AND NOT deleted ORDER BY host, id LIMIT 1",
        series.key.benchmark, after, series.key.host);
    if (!id) break;
    others.push_back(Get(*id));
  }
  return others;
}

std::vector<Series> SeriesTable::OfSameJob(const SeriesKey& key, int most) const {
  static const std::string sql = fmt::format(
      "SELECT {} FROM series WHERE benchmark = ? AND params = ? AND metric = ? AND branch = '' "
      "AND NOT retired ORDER BY host, id LIMIT ?",
      kSeriesColumns);
  return database_.Select(sql, key.benchmark, EncodeTextMap(key.params), key.metric, most)
      .All(ReadSeries);
}

void SeriesTable::SaveStanding(SeriesId id, const SeriesState& state, bool renew_noise) {
  if (!state.latest()) {
    database_.Execute("DELETE FROM standings WHERE series = ?", id);
    return;
  }
  const BaselineTracker& levels = state.levels();
  std::optional<double> noise;
  if (renew_noise && levels.baseline()) noise = levels.detector().NoisePercent();
  database_.Execute(R"sql(
      INSERT INTO standings (series, time, outcome, median, baseline, noise_percent, regressed)
      VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (series) DO UPDATE
      SET time = ?2, outcome = ?3, median = ?4, baseline = ?5,
          noise_percent = coalesce(?6, standings.noise_percent), regressed = ?7)sql",
                    id, state.latest()->time, state.outcome(), levels.latest(), levels.baseline(),
                    noise, levels.regression().has_value());
}

}  // namespace benchwatch::daemon
