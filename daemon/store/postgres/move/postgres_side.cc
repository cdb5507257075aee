#include "daemon/store/postgres/move/postgres_side.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/text.h"
#include "daemon/store/postgres/postgres_store.h"
#include "daemon/store/postgres/sample_partitions.h"
#include "daemon/store/postgres/schema.h"

namespace benchwatch::daemon {

PostgresSide::PostgresSide(const MoveRequest& request)
    : request_(request),
      connection_(postgres::ConnectionString(request.server),
                  postgres::Connection::Access::kWrite) {
  ReadPostgresVersion(connection_);
  TakeWriterLock(connection_);
  // A move reads whole tables. If it is killed during a long statement, the server must notice and
  // free the lock.
  connection_.RunScript(
      "SET enable_seqscan = on; SET work_mem = '64MB'; "
      "SET client_connection_check_interval = '500ms'; SET application_name = 'benchwatch-move'");
}

std::optional<std::string> PostgresSide::ReadAuthority() {
  return sql().Select("SELECT pem FROM benchwatch_authority").First([](const Query& row) {
    return row.Text("pem");
  });
}

bool PostgresSide::Exists() const { return ReadPostgresVersion(connection_) != 0; }

SqlDatabase& PostgresSide::sql() {
  if (!std::exchange(is_migrated_, true)) MigratePostgres(connection_);
  return connection_;
}

// The move empties the tables in the transaction that marks them as its target.
void PostgresSide::RetireOldCopy() {
  request_.say("The out-of-date copy of this store in PostgreSQL will be replaced.");
}

void PostgresSide::Read(const TableLayout& table, std::optional<std::int64_t> skipped,
                        const std::function<void(TableRow)>& read) {
  const std::string order =
      skipped ? fmt::format(" ORDER BY {} OFFSET {}", Join(table.key, ", "), *skipped) : "";
  std::vector<postgres::ColumnType> types;
  types.reserve(table.columns.size());
  for (const TableLayout::Column& column : table.columns) types.push_back(column.type);
  postgres::CopyDecoder decoder(std::move(types));
  connection_.CopyOut(fmt::format("COPY (SELECT {} FROM {}{}) TO STDOUT (FORMAT binary)",
                                  table.ColumnList(), table.postgres_name, order),
                      [&](std::string_view message) {
                        if (decoder.Decode(message)) read(decoder.row());
                      });
}

void PostgresSide::Add(const TableLayout& table, TableRow row) {
  const bool is_sample = table.name == "samples";
  added_.BeginRow(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    added_.Add(row[i], table.columns[i].type);
    if (is_sample && table.columns[i].name == "received") {
      received_.insert(std::get<std::int64_t>(row[i]));
    }
  }
}

void PostgresSide::Flush(const TableLayout& table) {
  if (!received_.empty()) CoverAddedSamples();
  connection_.CopyIn(fmt::format("COPY {} ({}) FROM STDIN (FORMAT binary)", table.postgres_name,
                                 table.ColumnList()),
                     added_.Finish());
}

std::int64_t PostgresSide::Uptime() const {
  return connection_.Integer("SELECT value FROM counters WHERE name = 'uptime'").value_or(0);
}

// Tables are copied in the order of their names, so the counters are there before the samples.
void PostgresSide::CoverAddedSamples() {
  const std::int64_t uptime = Uptime();
  std::int64_t covered_until = std::numeric_limits<std::int64_t>::min();
  for (const std::int64_t received : std::exchange(received_, {})) {
    if (received < covered_until) continue;
    // Samples that are long overdue would otherwise get thousands of short partitions.
    Retention retention = request_.retention;
    retention.keep_samples =
        std::max<Duration>(retention.keep_samples, std::chrono::seconds(uptime - received));
    covered_until = SamplePartitions(connection_).Cover(received, retention);
  }
}

void PostgresSide::Empty(const TableLayout& table) {
  connection_.RunScript("TRUNCATE " + table.postgres_name);
}

void PostgresSide::Complete(std::span<const TableLayout> tables) {
  SamplePartitions(connection_).Cover(Uptime(), request_.retention);
  if (request_.authority) {
    connection_.Execute("DELETE FROM benchwatch_authority");
    connection_.Execute("INSERT INTO benchwatch_authority (pem) VALUES (?)", *request_.authority);
  }
  for (const TableLayout& table : tables) connection_.RunScript("ANALYZE " + table.postgres_name);
}

}  // namespace benchwatch::daemon
