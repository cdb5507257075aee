#include "agent/agent_state.h"

#include <array>
#include <utility>

namespace benchwatch::agent {
namespace {

constexpr std::array<std::string_view, 4> kMigrations{R"sql(
CREATE TABLE identity (agent_id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(16))));

CREATE TABLE run_records (
  key TEXT PRIMARY KEY,
  runs INTEGER NOT NULL,
  last_start INTEGER NOT NULL,
  luck REAL NOT NULL
) WITHOUT ROWID;
CREATE TABLE holds (name TEXT PRIMARY KEY, reason TEXT NOT NULL, until INTEGER NOT NULL);
)sql",
                                                      R"sql(
CREATE TABLE budgets (
  device TEXT PRIMARY KEY,
  time_left INTEGER NOT NULL,
  as_of INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE extra_runs (job TEXT NOT NULL, device TEXT NOT NULL, time INTEGER NOT NULL);
CREATE TABLE planned_jobs (key TEXT PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO planned_jobs SELECT key, last_start FROM run_records;
)sql",
                                                      R"sql(
CREATE TABLE events (
  id TEXT PRIMARY KEY,
  time INTEGER NOT NULL,
  source TEXT NOT NULL,
  code TEXT NOT NULL,
  qualifier TEXT NOT NULL,
  pci_address TEXT NOT NULL,
  lines INTEGER NOT NULL,
  text TEXT NOT NULL,
  boot_id TEXT NOT NULL
);
CREATE TABLE log_position (
  path TEXT NOT NULL,
  boot_id TEXT NOT NULL,
  next INTEGER NOT NULL,
  inode INTEGER NOT NULL,
  checksum TEXT NOT NULL
);
)sql",
                                                      R"sql(
CREATE TABLE commit_queues (
  key TEXT PRIMARY KEY,
  message BLOB NOT NULL  -- an internal.CommitQueue
);
CREATE TABLE fleet_suite (
  id INTEGER PRIMARY KEY,  -- always 1
  message BLOB NOT NULL    -- a v1.FleetSuite
);
ALTER TABLE holds ADD COLUMN begins INTEGER NOT NULL DEFAULT 0;
)sql"};
constexpr Schema kSchema{.application_id = 0x42574147, .migrations = kMigrations};

}  // namespace

AgentState::AgentState(const std::string& file, Log log, Defer defer)
    : log_(std::move(log)), defer_(std::move(defer)), database_(file, kSchema) {
  for (Query row = database_.Select("SELECT key, message FROM commit_queues"); row.Next();) {
    commit_queues_[row.Text("key")] = row.Bytes("message");
  }
}

void AgentState::SaveLater(const char* what, std::function<void(AgentState&)> save) {
  const auto attempt = [this, what, save = std::move(save)] {
    try {
      save(*this);
    } catch (const StoreError& error) {
      log_.Warn(std::string("cannot save ") + what + ": " + OneLine(error));
    }
  };
  defer_ ? defer_(attempt) : attempt();
}

std::string AgentState::AgentId() const { return database_.Text("SELECT agent_id FROM identity"); }

RunRecords AgentState::Load() const {
  RunRecords records;
  for (Query row = database_.Select("SELECT key, runs, last_start, luck FROM run_records");
       row.Next();) {
    records[row.Text("key")] = {row.Integer("runs"), row.Time("last_start"), row.Real("luck")};
  }
  return records;
}

void AgentState::Save(const std::string& key, const RunRecord& record) {
  database_.Execute("INSERT OR REPLACE INTO run_records VALUES (?, ?, ?, ?)", key, record.runs,
                    record.last_start, record.jitter_fraction);
}

std::map<std::string, HoldRecord> AgentState::LoadHolds() const {
  std::map<std::string, HoldRecord> holds;
  for (Query row = database_.Select("SELECT name, reason, until, begins FROM holds"); row.Next();) {
    holds[row.Text("name")] = {row.Text("reason"), row.Time("until"), row.Time("begins")};
  }
  return holds;
}

void AgentState::SaveHolds(const std::map<std::string, HoldRecord>& holds) {
  Transaction transaction(database_);
  database_.Execute("DELETE FROM holds");
  for (const auto& [name, hold] : holds) {
    database_.Execute("INSERT INTO holds VALUES (?, ?, ?, ?)", name, hold.reason, hold.until,
                      hold.begins);
  }
  transaction.Commit();
}

BudgetBalances AgentState::LoadBalances() const {
  BudgetBalances balances;
  for (Query row = database_.Select("SELECT device, time_left, as_of FROM budgets"); row.Next();) {
    balances[row.Text("device")] = {Duration(row.Integer("time_left")), row.Time("as_of")};
  }
  return balances;
}

void AgentState::SaveBalances(const BudgetBalances& balances) {
  Transaction transaction(database_);
  for (const auto& [device, balance] : balances) {
    database_.Execute("INSERT OR REPLACE INTO budgets VALUES (?, ?, ?)", device,
                      balance.time_left.count(), balance.as_of);
  }
  transaction.Commit();
}

ExtraRunTimes AgentState::LoadExtraRuns() const {
  ExtraRunTimes runs;
  for (Query row = database_.Select("SELECT job, device, time FROM extra_runs ORDER BY time");
       row.Next();) {
    runs[{row.Text("job"), row.Text("device")}].push_back(row.Time("time"));
  }
  return runs;
}

void AgentState::SaveExtraRuns(const ExtraRunTimes& runs) {
  Transaction transaction(database_);
  database_.Execute("DELETE FROM extra_runs");
  for (const auto& [names, times] : runs) {
    for (const TimePoint time : times)
      database_.Execute("INSERT INTO extra_runs VALUES (?, ?, ?)", names.first, names.second, time);
  }
  transaction.Commit();
}

PlanTimes AgentState::LoadPlan() const {
  PlanTimes plan;
  for (Query row = database_.Select("SELECT key, since FROM planned_jobs"); row.Next();) {
    plan[row.Text("key")] = row.Time("since");
  }
  return plan;
}

void AgentState::SavePlan(const PlanTimes& plan) {
  Transaction transaction(database_);
  database_.Execute("DELETE FROM planned_jobs");
  for (const auto& [key, since] : plan)
    database_.Execute("INSERT INTO planned_jobs VALUES (?, ?)", key, since);
  transaction.Commit();
}

std::string AgentState::SavedCommitQueue(const std::string& key) const {
  return commit_queues_.contains(key) ? commit_queues_.at(key) : "";
}

void AgentState::SaveCommitQueue(const std::string& key, const std::string& message) {
  if (message == std::exchange(commit_queues_[key], message)) return;
  SaveLater("the queue of commits", [key, message](AgentState& state) {
    state.database_.Execute(UpsertSql("commit_queues", "key", "message"), key, Blob{message});
  });
}

std::optional<std::string> AgentState::LoadFleetSuite() const {
  Query row = database_.Select("SELECT message FROM fleet_suite");
  return row.Next() ? std::optional(row.Text("message")) : std::nullopt;
}

void AgentState::SaveFleetSuite(const std::string& message) {
  database_.Execute(UpsertSql("fleet_suite", "id", "message"), 1, Blob{message});
}

std::string SetAsideIfDamaged(const std::string& file, const Log& log) {
  try {
    SqliteDatabase(file, kSchema).CheckPages();
  } catch (const DamageError&) {
    const std::string damaged = FreeName(file + ".damaged");
    MoveDatabase(file, damaged);
    log.Warn("the schedule begins anew, because its file is damaged; that is now " + damaged);
  }
  return file;
}

}  // namespace benchwatch::agent
