#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/base/synchronized.h"
#include "core/model/verdict.h"
#include "daemon/incidents/write_transaction.h"
#include "daemon/ingest/fabric/assessed_fabric.h"
#include "daemon/ingest/fabric/pairing_scheduler.h"

namespace benchwatch::daemon {

// Has the agents test each other, and after each round turns the results into findings and into the
// plan of the next. What it believes follows from the store. For the writer's thread only.
class FabricMonitor {
 public:
  void OnHeartbeat(WriteTransaction& transaction, const std::string& host,
                   const AgentReport& report);
  void OnPeriodicCheck(WriteTransaction& transaction);
  // Call this at the end of each write. It adds the hosts that need new orders to the
  // transaction's.
  void FinishWrite(WriteTransaction& transaction);
  // The stored data or the settings may differ from what it has seen, and orders may have been
  // lost.
  void Invalidate();

  [[nodiscard]] std::optional<PairOrder> OrderFor(const std::string& host) const {
    return scheduler_.OrderFor(host);
  }

  // What the findings were last brought in line with, or null. Any thread may call this.
  [[nodiscard]] std::shared_ptr<const AssessedFabric> Latest() const { return latest_.Get(); }

  // Has the NICs of the verdict's host tested, and adds them to `verdict`. Returns false, and
  // changes nothing, until that is done or no partner can be had; call it again at the next
  // heartbeat.
  bool Qualify(WriteTransaction& transaction, HostVerdict& verdict);

 private:
  struct Qualification {
    TimePoint began;
    int rounds = 0;
  };

  void Proceed(WriteTransaction& transaction, bool is_periodic);
  // Returns false if the assessment is out of date, and it is too soon for another.
  bool Assess(WriteTransaction& transaction);

  Synchronized<std::shared_ptr<const AssessedFabric>> latest_;
  FabricAssessment assessment_;  // A copy of the latest, to which the scheduler can refer.
  PairingScheduler scheduler_{assessment_};
  bool is_stale_ = true;
  TimePoint assessed_;
  std::map<std::string, Qualification> qualifications_;  // By host.
};

}  // namespace benchwatch::daemon
