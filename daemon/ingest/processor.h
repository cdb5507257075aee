#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "core/base/clock.h"
#include "daemon/incidents/series_state_cache.h"
#include "daemon/ingest/batch.h"

namespace benchwatch::daemon {

class FabricMonitor;
struct AssessedFabric;

// What is to be done once a write is on disk.
struct Effects {
  bool queued_notices = false;
  std::map<std::string, Orders> orders;  // The new orders, by host.
};

// Keeps results, incidents and notices in step, each call within the caller's transaction. Every
// call replaces `effects`. For the writer's thread only.
class Processor {
 public:
  // Call RunPeriodicChecks about this often.
  static constexpr Duration kCheckPeriod = std::chrono::seconds(5);

  Processor(ProcessorSettings settings, const Clock& clock);

  [[nodiscard]] const ProcessorSettings& settings() const { return settings_; }
  // The next periodic checks announce open incidents to new routes, and judge series by new rules.
  void SetSettings(ProcessorSettings settings);

  Receipt Ingest(Store& store, const Batch& batch, Effects& effects);
  void RecordHeartbeat(Store& store, const AgentIdentity& identity, const AgentReport& report,
                       Effects& effects);
  // Throws InputError if it cannot be done.
  Action Act(Store& store, const Action& action, Effects& effects);
  // Does any other write that may change agents' orders.
  void Write(Store& store, const std::function<void(WriteTransaction&)>& write, Effects& effects);
  // Notices what only the passing of time shows: silence, missing extra runs, expired mutes,
  // maintenance and reminders. After a start, it also judges again the series whose rules or
  // release have changed, a few at a time.
  void RunPeriodicChecks(Store& store, Effects& effects);

  // What the fabric's incidents rest on. It is null until the first periodic check. Unlike the
  // rest, this may be called from any thread.
  [[nodiscard]] std::shared_ptr<const AssessedFabric> LatestFabric() const;

  // Drops what is held in memory and may now be ahead of the database.
  void AfterRollback(RollbackCause cause);

 private:
  // Drops every state, and has the periodic checks go over all series and incidents again.
  void ClearCaches();
  void BringSomeUpToDate(WriteTransaction& transaction);
  Effects Finish(WriteTransaction& transaction);

  ProcessorSettings settings_;
  const Clock& clock_;
  SeriesStateCache states_;
  std::shared_ptr<FabricMonitor> fabric_;
  // No heartbeat arrives while the daemon is down, frozen or unable to write.
  std::optional<TimePoint> last_check_;
  TimePoint listening_since_;
  TimePoint faults_reviewed_;
  std::optional<std::vector<Action>> mutes_;  // As of the last periodic check, if unchanged.
  // The series up to the first of these ids are up to date. The second id is the last to check.
  SeriesId up_to_date_ = 0;
  std::optional<SeriesId> last_series_;
};

}  // namespace benchwatch::daemon
