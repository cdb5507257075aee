#include "agent/memory.h"

#include <array>

namespace benchwatch {
namespace {

constexpr std::array<std::string_view, 1> kMigrations{R"sql(
CREATE TABLE identity (agent_id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(16))));

CREATE TABLE run_records (
  key TEXT PRIMARY KEY,
  runs INTEGER NOT NULL,
  last_start INTEGER NOT NULL,
  luck REAL NOT NULL
) WITHOUT ROWID;
)sql"};

}  // namespace

AgentMemory::AgentMemory(const std::string& file)
    : database_(file, {.application_id = 0x42574147, .migrations = kMigrations}) {}

std::string AgentMemory::AgentId() const {
  Query row = database_.Select("SELECT agent_id FROM identity");
  return row.Next() ? row.Text(0) : "";
}

RunRecords AgentMemory::Load() const {
  RunRecords records;
  for (Query row = database_.Select("SELECT key, runs, last_start, luck FROM run_records");
       row.Next();) {
    records[row.Text(0)] = {row.Integer(1), row.Time(2), row.Real(3)};
  }
  return records;
}

void AgentMemory::Save(const std::string& key, const RunRecord& record) {
  database_.Execute("INSERT OR REPLACE INTO run_records VALUES (?, ?, ?, ?)", key, record.runs,
                    record.last_start, record.luck);
}

}  // namespace benchwatch
