#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/action.h"
#include "daemon/store/tables/table_base.h"

namespace benchwatch::daemon {

// A time in which some hosts are being worked on.
struct MaintenanceWindow {
  // The periodic checks move a window through these. The numbers are stored.
  enum class Stage {
    kPlanned = 1,
    kActive = 2,
    kEnded = 3,     // The agents have yet to look at their devices again.
    kSettling = 4,  // Their first checks and measurements have yet to come.
    kOver = 5,
  };

  Action action;  // It has the id and the selection.
  TimePoint begins;
  TimePoint ends;  // Earlier than the action says if the window was ended by hand.
  Stage stage = Stage::kPlanned;
  TimePoint stage_began;

  // Whether it holds back all alerts. That goes on until the daemon has seen its end.
  [[nodiscard]] bool IsInForce(TimePoint now) const {
    return stage == Stage::kActive || (stage == Stage::kPlanned && begins <= now && begins < ends);
  }
};

// Maintenance windows, and their hosts. A host that a window's selector has once selected stays in
// it, since the work may well change its labels or its cards.
class MaintenanceTable : public TableBase {
 public:
  using TableBase::TableBase;

  // The window's action must be stored already.
  void Save(const MaintenanceWindow& window);
  // Returns false if the window has this host already.
  bool AddHost(std::int64_t window, const std::string& host);

  // The windows that are not over, oldest first.
  [[nodiscard]] std::vector<MaintenanceWindow> Unfinished() const;
  [[nodiscard]] std::vector<MaintenanceWindow> UnfinishedOn(const std::string& host) const;

  // By name.
  [[nodiscard]] std::vector<std::string> HostsOf(std::int64_t window) const;
  // This is also true for a host that the window selects, and that has not been added yet.
  [[nodiscard]] bool Covers(const MaintenanceWindow& window, const std::string& host) const;
  [[nodiscard]] bool IsInMaintenance(const std::string& host, TimePoint now) const;
  // Whether any window has had `host` at some time between these two.
  [[nodiscard]] bool WasInMaintenance(const std::string& host, TimePoint since,
                                      TimePoint until) const;
};

}  // namespace benchwatch::daemon
