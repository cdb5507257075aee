#include "benchmarks/load/store_figures.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <random>

#include "core/sql/sqlite.h"
#include "daemon/store/sqlite/schema.h"

namespace benchwatch {

std::map<std::string, double> MeasureTables(const std::string& database) {
  const SqliteDatabase store(database);
  std::map<std::string, double> bytes;
  // dbstat's own sum of bytes wraps at 2 GiB.
  for (Query row =
           store.Select("SELECT name, pageno * page_size AS bytes FROM dbstat, pragma_page_size "
                        "WHERE aggregate = TRUE");
       row.Next();) {
    bytes[row.Text("name")] = row.Real("bytes");
  }
  return bytes;
}

DiskUse MeasureDisk(const std::string& database) {
  const SqliteDatabase store(database);
  std::map<std::string, double> bytes = MeasureTables(database);
  double all = 0;
  for (const auto& [name, size] : bytes) all += size;
  const auto count = [&store](const char* sql) {
    return static_cast<double>(store.Integer(sql).value_or(1));
  };
  const double runs = count("SELECT value FROM counters WHERE name = 'measurements'");
  const double state = bytes["checkpoints"];
  return {(all - state) / runs, (all - state - bytes["samples"]) / runs,
          state / count("SELECT max(id) FROM series")};
}

double MeasureBareLoop(const std::string& database, std::int64_t measurements, int per_sync) {
  SqliteDatabase store = daemon::OpenForWriting(database);
  std::vector<std::int64_t> series = store.Integers("SELECT id FROM series");
  std::int64_t sequence = store.Integer("SELECT max(sequence) FROM samples").value();
  store.Execute("PRAGMA temp_store = MEMORY");
  store.Execute(
      "CREATE TEMP TABLE model AS SELECT * FROM runs WHERE series = ? AND outcome = 1 "
      "ORDER BY time DESC LIMIT 1",
      series.at(series.size() / 2));
  const std::string samples(30 * sizeof(double), 'x');
  std::minstd_rand random(1);
  const auto start = std::chrono::steady_clock::now();
  const TimePoint time = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  for (std::int64_t written = 0; written < measurements;) {
    Transaction transaction(store);
    for (int row = 0; row < per_sync && written < measurements; ++row, ++written) {
      const std::size_t position = written % std::ssize(series);
      if (position == 0) std::ranges::shuffle(series, random);
      store.Execute(R"sql(
          INSERT INTO runs (series, time, id, sequence, flags, median, lower_quartile,
          upper_quartile, sample_count, context, unusual_readings, packed_run, commit_id, detail)
          SELECT ?, ?, id, ?, flags, median, lower_quartile, upper_quartile,
          sample_count, context, unusual_readings, packed_run, commit_id, detail FROM model)sql",
                    series[position], time + Duration(written), ++sequence);
      store.Execute("INSERT INTO samples VALUES (?, 0, ?)", sequence, Blob{samples});
    }
    transaction.Commit();
  }
  return static_cast<double>(measurements) /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace benchwatch
