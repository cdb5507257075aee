#include "daemon/store/series_table.h"

#include <fmt/core.h>

#include "core/json/json.h"
#include "core/json/stored_json.h"

namespace benchwatch::daemon {
namespace {

constexpr std::string_view kColumns =
    "id, benchmark, params, metric, host, device, branch, unit, better, has_samples";

Series ReadSeries(const Query& row) {
  return {.id = row.Integer(0),
          .key = {row.Text(1), DecodeTextMap(row.Text(2)), row.Text(3), row.Text(4), row.Text(5),
                  row.Text(6)},
          .unit = row.Text(7),
          .better = ParseBetter(row.Text(8)).value_or(Better::kLower)};
}

constexpr std::size_t kMostWords = 32;

// For LIKE: whatever contains `word`.
std::string PatternOf(const std::string& word) {
  std::string pattern = "%";
  for (const char c : word) {
    if (c == '%' || c == '_' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern + "%";
}

// Selects `columns` of the series that match, then applies `rest`, in which ?4 is `extra`. The
// conditions are spelled only when they apply, so that SQLite can use an index for them.
Query SelectMatching(const Database& database, std::string_view columns, const SeriesFilter& filter,
                     std::string_view rest, std::int64_t extra) {
  if (filter.words.size() > kMostWords) {
    throw InputError(
        {fmt::format("{} words are over the limit of {}", filter.words.size(), kMostWords)});
  }
  Json patterns = Json::Array();
  std::string has_all_words = "1";
  for (std::size_t word = 0; word < filter.words.size(); ++word) {
    std::string pattern = PatternOf(filter.words[word]);
    patterns.Append(pattern);
    if (const std::size_t equals = pattern.find('='); equals != std::string::npos)
      pattern.replace(equals, 1, R"(":")");
    patterns.Append(pattern);
    has_all_words += fmt::format(R"( AND (params LIKE (?3 ->> {}) ESCAPE '\')", 2 * word + 1);
    for (const char* column : {"benchmark", "host", "device", "metric", "branch"}) {
      has_all_words += fmt::format(R"( OR {} LIKE (?3 ->> {}) ESCAPE '\')", column, 2 * word);
    }
    has_all_words += ")";
  }
  return database.Select(fmt::format("SELECT {} FROM series WHERE {} AND {} AND {} {}", columns,
                                     filter.id != 0 ? "id = ?1" : "1",
                                     !filter.host.empty() ? "host = ?2" : "1", has_all_words, rest),
                         filter.id, filter.host, patterns.Dump(), extra);
}

const char* InService(bool retired_too) { return retired_too ? "" : "AND NOT retired"; }

}  // namespace

std::optional<StoredSeries> SeriesTable::Find(const SeriesKey& key) const {
  Query row = database_.Select(
      "SELECT id, unit, better, has_samples, retired, direction_in_doubt FROM series WHERE host = "
      "? AND device = ? "
      "AND benchmark = ? AND params = ? AND metric = ? AND branch = ?",
      key.host, key.device, key.benchmark, EncodeTextMap(key.params), key.metric, key.branch);
  if (!row.Next()) return std::nullopt;
  return StoredSeries{
      {row.Integer(0), key, row.Text(1), ParseBetter(row.Text(2)).value_or(Better::kLower)},
      row.Integer(3) != 0,
      row.Integer(4) != 0,
      row.Integer(5) != 0};
}

Series SeriesTable::Get(SeriesId id) const {
  Query row = database_.Select(fmt::format("SELECT {} FROM series WHERE id = ?", kColumns), id);
  if (!row.Next()) throw StoreError({fmt::format("series {} is missing from the database", id)});
  return ReadSeries(row);
}

SeriesId SeriesTable::Save(const StoredSeries& stored) {
  const auto& [id, key, unit, better] = stored.series;
  if (id != 0) {
    database_.Execute(
        "UPDATE series SET unit = ?, better = ?, has_samples = ?, direction_in_doubt = ? WHERE id "
        "= ?",
        unit, ToString(better), stored.has_samples, stored.direction_in_doubt, id);
    return id;
  }
  return database_.Insert(
      "INSERT INTO series (host, device, benchmark, params, metric, branch, unit, better, "
      "has_samples) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      key.host, key.device, key.benchmark, EncodeTextMap(key.params), key.metric, key.branch, unit,
      ToString(better), stored.has_samples);
}

void SeriesTable::SetRetired(SeriesId id, bool retired) {
  database_.Execute("UPDATE series SET retired = ?1 WHERE id = ?2 AND retired != ?1", retired, id);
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
  std::vector<Series> list;
  for (Query row = SelectMatching(
           database_, kColumns, filter,
           fmt::format("{} ORDER BY host, device, benchmark, params, metric, branch LIMIT ?4",
                       InService(retired_too)),
           most);
       row.Next();) {
    list.push_back(ReadSeries(row));
  }
  return list;
}

std::int64_t SeriesTable::CountMatching(const SeriesFilter& filter, bool retired_too) const {
  Query row = SelectMatching(database_, "count(*)", filter,
                             fmt::format("{} LIMIT ?4", InService(retired_too)), 1);
  return row.Next() ? row.Integer(0) : 0;
}

std::optional<Series> SeriesTable::NextMatching(const SeriesFilter& filter, SeriesId from) const {
  Query row = SelectMatching(database_, kColumns, filter, "AND id >= ?4 ORDER BY id LIMIT 1", from);
  return row.Next() ? std::optional(ReadSeries(row)) : std::nullopt;
}

std::vector<Series> SeriesTable::OnOtherHosts(const Series& series, int most) const {
  std::vector<Series> others;
  for (std::string after; std::ssize(others) < most; after = others.back().key.host) {
    const auto id = database_.Integer(
        "SELECT id FROM series INDEXED BY series_by_benchmark WHERE benchmark = ? AND host > ? "
        "AND host != ? ORDER BY host LIMIT 1",
        series.key.benchmark, after, series.key.host);
    if (!id) break;
    others.push_back(Get(*id));
  }
  return others;
}

void SeriesTable::SaveStanding(SeriesId id, const SeriesState& watch, bool renew_noise) {
  if (!watch.latest()) {
    database_.Execute("DELETE FROM standings WHERE series = ?", id);
    return;
  }
  const BaselineTracker& levels = watch.levels();
  std::optional<double> noise;
  if (renew_noise && levels.baseline()) noise = levels.detector().NoisePercent();
  database_.Execute(R"sql(
      INSERT INTO standings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
      SET time = ?2, outcome = ?3, median = ?4, baseline = ?5,
          noise_percent = coalesce(?6, noise_percent), regressed = ?7)sql",
                    id, watch.latest()->time, static_cast<int>(watch.outcome()), levels.latest(),
                    levels.baseline(), noise, levels.regression().has_value());
}

}  // namespace benchwatch::daemon
