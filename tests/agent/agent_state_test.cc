#include "agent/agent_state.h"

#include <array>

#include "tests/support/helpers.h"

namespace benchwatch::agent::agent_state_test {
namespace {

// An agent.db of version 1, with a job that has run and a hold.
constexpr std::array<std::string_view, 1> kVersion1{R"sql(
CREATE TABLE identity (agent_id TEXT NOT NULL);
INSERT INTO identity VALUES ('5c1f02aa');
CREATE TABLE run_records (key TEXT PRIMARY KEY, runs INTEGER NOT NULL, last_start INTEGER NOT NULL,
                          luck REAL NOT NULL) WITHOUT ROWID;
INSERT INTO run_records VALUES ('cpu gemm {"geometry":"64"} g', 7, 1772323200000000, 0.5);
CREATE TABLE holds (name TEXT PRIMARY KEY, reason TEXT NOT NULL, until INTEGER NOT NULL);
INSERT INTO holds VALUES ('pause', 'paused by admin', 1772326800000000);
)sql"};

TEST(AgentState, AFileOfVersion1OpensWholeAndThenKeepsBudgetsToo) {
  const TemporaryFolder folder;
  const std::string file = folder.File("agent.db");
  SqliteDatabase(file, {.application_id = 0x42574147, .migrations = kVersion1}).CheckPages();
  const std::string key = R"(cpu gemm {"geometry":"64"} g)";

  AgentState(SetAsideIfDamaged(file, Log())).SaveBalances({{"cpu", {-3s, kStart}}});

  const AgentState saved(file);
  EXPECT_EQ(saved.AgentId(), "5c1f02aa");
  EXPECT_EQ(saved.Load(), (RunRecords{{key, {7, kStart, 0.5}}}));
  EXPECT_EQ(saved.LoadHolds().at("pause").until, kStart + 1h);
  EXPECT_EQ(saved.LoadPlan(), (PlanTimes{{key, kStart}}));
  EXPECT_THAT(saved.LoadExtraRuns(), IsEmpty());
  EXPECT_EQ(saved.LoadBalances().at("cpu").time_left, -3s);
}

}  // namespace
}  // namespace benchwatch::agent::agent_state_test
