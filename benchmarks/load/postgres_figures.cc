#include "benchmarks/load/postgres_figures.h"

#include <libpq-fe.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include "core/sql/postgres/connection.h"
#include "core/sql/postgres/values.h"

namespace benchwatch {
namespace {

using postgres::Connection;
using postgres::ConnectionString;

class BareConnection {
 public:
  explicit BareConnection(const std::string& server)
      : handle_(PQconnectdb(server.c_str()), PQfinish) {}

  void Run(const char* sql) { Check(PQexec(handle_.get(), sql)); }

  void Prepare(const char* name, const char* sql) {
    Check(PQprepare(handle_.get(), name, sql, 0, nullptr));
  }

  void RunPrepared(const char* name, std::span<const SqlValue> values) {
    parameters_.Set(values);
    Check(PQexecPrepared(handle_.get(), name, parameters_.count(), parameters_.data(),
                         parameters_.lengths(), parameters_.formats(), 1));
  }

 private:
  void Check(PGresult* result) const {
    const postgres::Rows answer(result);
    if (PQresultStatus(result) != PGRES_COMMAND_OK) throw Error({PQerrorMessage(handle_.get())});
  }

  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_;
  postgres::Parameters parameters_;
};

}  // namespace

void RequireEmptyPostgres(const std::string& server) {
  const Connection store(ConnectionString(server), Connection::Access::kRead);
  if (store.Integer("SELECT 1 FROM pg_tables WHERE schemaname = current_schema()")) {
    throw InputError(store.place(), {"has tables already", "name an empty database"});
  }
}

DiskUse MeasurePostgresDisk(const std::string& server) {
  const Connection store(ConnectionString(server), Connection::Access::kRead);
  const auto bytes = [&store](std::string_view pattern) {
    return static_cast<double>(
        store
            .Integer("SELECT CAST(sum(pg_total_relation_size(CAST(tablename AS text))) AS bigint) "
                     "FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE ?",
                     pattern)
            .value_or(0));
  };
  const auto count = [&store](const char* sql) {
    return static_cast<double>(store.Integer(sql).value_or(1));
  };
  const double runs = count("SELECT value FROM counters WHERE name = 'measurements'");
  const double state = bytes("checkpoints");
  const double rest = bytes("%") - state;
  return {rest / runs, (rest - bytes("samples%")) / runs,
          state / count("SELECT max(id) FROM series")};
}

double MeasureBarePostgresLoop(const std::string& server, std::int64_t measurements, int per_sync) {
  const Connection store(ConnectionString(server), Connection::Access::kRead);
  std::vector<std::int64_t> series = store.Integers("SELECT id FROM series");
  std::int64_t sequence = store.Integer("SELECT max(sequence) FROM samples").value();
  const std::int64_t uptime = store.Integer("SELECT max(received) FROM samples").value();
  Query model =
      store.Select("SELECT * FROM runs WHERE series = ? AND outcome = 1 ORDER BY time DESC LIMIT 1",
                   series.at(series.size() / 2));
  model.Next();
  // The first three are the series, the time and the sequence.
  std::vector<SqlValue> run{Null(),
                            Null(),
                            Null(),
                            model.Bytes("id"),
                            model.Integer("flags"),
                            model.Real("median"),
                            model.Real("lower_quartile"),
                            model.Real("upper_quartile"),
                            model.Integer("sample_count"),
                            model.Integer("context"),
                            Blob{model.Bytes("unusual_readings")},
                            model.Bytes("packed_run"),
                            model.Bytes("commit_id"),
                            model.Bytes("detail")};
  BareConnection bare(server);
  bare.Prepare(
      "run",
      "INSERT INTO packed_runs (series, time, sequence, id, flags, median, lower_quartile, "
      "upper_quartile, sample_count, context, unusual_readings, packed_run, commit_id, "
      "detail) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)");
  bare.Prepare("samples", "INSERT INTO samples (sequence, received, data) VALUES ($1, $2, $3)");
  const std::string samples(30 * sizeof(double), 'x');
  std::minstd_rand random(1);
  const auto start = std::chrono::steady_clock::now();
  const TimePoint time = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  for (std::int64_t written = 0; written < measurements;) {
    bare.Run("BEGIN");
    for (int row = 0; row < per_sync && written < measurements; ++row, ++written) {
      const std::size_t position = written % std::ssize(series);
      if (position == 0) std::ranges::shuffle(series, random);
      run[0] = series[position];
      run[1] = ToMicros(time) + written;
      run[2] = ++sequence;
      bare.RunPrepared("run", run);
      bare.RunPrepared("samples", std::array<SqlValue, 3>{sequence, uptime, Blob{samples}});
    }
    bare.Run("COMMIT");
  }
  return static_cast<double>(measurements) /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void WhilePostgresRunsAreLocked(const std::string& server, const std::function<void()>& work) {
  BareConnection other(server);
  other.Run("BEGIN; LOCK TABLE packed_runs IN SHARE MODE");
  work();
}

}  // namespace benchwatch
