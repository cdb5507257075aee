#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/log.h"
#include "core/sql/sqlite.h"

namespace benchwatch::agent {

// How often and when a job has run on a device.
struct RunRecord {
  std::int64_t runs = 0;
  TimePoint last_start;
  double jitter_fraction = 0;  // From -1 to 1. This much of the jitter shifts the next run.

  bool operator==(const RunRecord&) const = default;
};

using RunRecords = std::map<std::string, RunRecord>;

// Why nothing is to be measured, and until when.
struct HoldRecord {
  std::string reason;
  TimePoint until;
  TimePoint begins;  // It is in force at once unless this is in the future.
};

// How much of its budget a device had left at some time.
struct BudgetBalance {
  Duration time_left{};
  TimePoint as_of;
};

using BudgetBalances = std::map<std::string, BudgetBalance>;

// The times of the latest extra runs, oldest first, by the names of the job and of its device.
using ExtraRunTimes = std::map<std::pair<std::string, std::string>, std::vector<TimePoint>>;

// Since when each job has been in the agent's plan without a break, by the key of its RunRecord.
using PlanTimes = std::map<std::string, TimePoint>;

// What the agent remembers across restarts, apart from results. Its users load their part when the
// agent starts, work from memory, and write through SaveLater. The other calls wait for the disk
// and throw StoreError.
class AgentState {
 public:
  // Has a function called on the disk thread.
  using Defer = std::function<void(std::function<void()>)>;

  // Without `defer`, SaveLater saves at once.
  explicit AgentState(const std::string& file, Log log = {}, Defer defer = {});

  // Queues `save`, which must own its data. If it fails, the log says that `what` was not saved,
  // and the agent goes on.
  void SaveLater(const char* what, std::function<void(AgentState&)> save);

  // Drawn when the file was created.
  [[nodiscard]] std::string AgentId() const;

  [[nodiscard]] RunRecords Load() const;
  void Save(const std::string& key, const RunRecord& record);

  [[nodiscard]] std::map<std::string, HoldRecord> LoadHolds() const;
  void SaveHolds(const std::map<std::string, HoldRecord>& holds);

  [[nodiscard]] BudgetBalances LoadBalances() const;
  // Leaves the balances of other devices as they are.
  void SaveBalances(const BudgetBalances& balances);

  [[nodiscard]] ExtraRunTimes LoadExtraRuns() const;
  void SaveExtraRuns(const ExtraRunTimes& runs);

  [[nodiscard]] PlanTimes LoadPlan() const;
  void SavePlan(const PlanTimes& plan);

  // These two work from memory, and never wait for the disk. An unknown queue is empty.
  [[nodiscard]] std::string SavedCommitQueue(const std::string& key) const;
  void SaveCommitQueue(const std::string& key, const std::string& message);

  // The bytes of a v1.FleetSuite. Nothing if no daemon has sent orders yet.
  [[nodiscard]] std::optional<std::string> LoadFleetSuite() const;
  void SaveFleetSuite(const std::string& message);

  // For the tables of the HardwareOutbox.
  [[nodiscard]] SqlDatabase& database() { return database_; }

 private:
  Log log_;
  Defer defer_;
  SqliteDatabase database_;
  std::map<std::string, std::string> commit_queues_;
};

// Moves `file` aside if it is damaged, and returns its name. The agent goes on with a new one,
// which begins the schedule anew and reads the kernel log of this boot again.
std::string SetAsideIfDamaged(const std::string& file, const Log& log);

}  // namespace benchwatch::agent
