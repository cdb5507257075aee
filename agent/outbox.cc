#include "agent/outbox.h"

#include <array>

#include "core/formats/measurement_json.h"

namespace benchwatch {
namespace {

constexpr std::array<std::string_view, 1> kMigrations{R"sql(
CREATE TABLE results (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  line TEXT NOT NULL  -- a result line
);

CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO counters VALUES ('dropped', 0);
)sql"};

}  // namespace

Outbox::Outbox(const std::string& file)
    : database_(file, {.application_id = 0x42574F42, .migrations = kMigrations}) {}

void Outbox::Append(const Measurement& result) {
  const std::string line = ToJson(result).Dump();
  const std::lock_guard lock(mutex_);
  database_.Execute("INSERT INTO results (line) VALUES (?)", line);
}

PendingResults Outbox::Peek(std::size_t most_results, std::size_t most_bytes) const {
  const std::lock_guard lock(mutex_);
  PendingResults pending;
  std::size_t bytes = 0;
  for (Query row = database_.Select("SELECT sequence, line FROM results ORDER BY sequence LIMIT ?",
                                    static_cast<std::int64_t>(most_results));
       row.Next();) {
    try {
      Measurement next = MeasurementFromJson(Json::Parse(row.Text(1), "outbox"), "outbox");
      bytes += ApproximateBytes(next);
      if (bytes > most_bytes && !pending.measurements.empty()) break;
      pending.measurements.push_back(std::move(next));
    } catch (const InputError&) {
      ++pending.unreadable;
    }
    pending.last = row.Integer(0);
  }
  return pending;
}

void Outbox::Confirm(std::int64_t last, std::int64_t dropped) {
  const std::lock_guard lock(mutex_);
  Transaction transaction(database_);
  database_.Execute("DELETE FROM results WHERE sequence <= ?", last);
  if (dropped > 0) {
    database_.Execute("UPDATE counters SET value = value + ? WHERE name = 'dropped'", dropped);
  }
  transaction.Commit();
}

OutboxCounts Outbox::Counts() const {
  const std::lock_guard lock(mutex_);
  // Only the oldest are ever removed, so the sequence has no gaps.
  const auto waiting = database_.Integer(
      "SELECT (SELECT max(sequence) FROM results) - (SELECT min(sequence) FROM results) + 1");
  const auto dropped = database_.Integer("SELECT value FROM counters WHERE name = 'dropped'");
  return {waiting.value_or(0), dropped.value_or(0)};
}

}  // namespace benchwatch
