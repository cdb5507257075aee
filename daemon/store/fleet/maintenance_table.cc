#include "daemon/store/fleet/maintenance_table.h"

#include <algorithm>

#include "daemon/store/encoding/messages.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {

void MaintenanceTable::Save(const MaintenanceWindow& window) {
  static const std::string sql =
      UpsertSql("maintenance_windows", "id", "begins, ends, stage, stage_began");
  database_.Execute(sql, window.action.id, window.begins, window.ends, window.stage,
                    window.stage_began);
}

bool MaintenanceTable::AddHost(std::int64_t window, const std::string& host) {
  constexpr std::string_view kSql =
      "INSERT INTO maintained_hosts (host, maintenance) VALUES (?, ?) ON CONFLICT DO NOTHING";
  return database_.CountChanged(kSql, host, window) > 0;
}

std::vector<MaintenanceWindow> MaintenanceTable::Unfinished() const {
  // The stage is spelled out as in the index of unfinished windows.
  constexpr std::string_view kSql =
      "SELECT id, begins, ends, stage, stage_began, "
      "(SELECT message FROM actions WHERE actions.id = maintenance_windows.id) AS message "
      "FROM maintenance_windows WHERE stage < 5 ORDER BY id";
  return database_.Select(kSql).All([](const Query& row) {
    MaintenanceWindow window{DecodeAction(row.Bytes("message")), row.Time("begins"),
                             row.Time("ends"), row.As<MaintenanceWindow::Stage>("stage"),
                             row.Time("stage_began")};
    window.action.id = row.Integer("id");
    return window;
  });
}

std::vector<MaintenanceWindow> MaintenanceTable::UnfinishedOn(const std::string& host) const {
  std::vector<MaintenanceWindow> windows = Unfinished();
  std::erase_if(windows, [&](const MaintenanceWindow& window) { return !Covers(window, host); });
  return windows;
}

std::vector<std::string> MaintenanceTable::HostsOf(std::int64_t window) const {
  constexpr std::string_view kSql =
      "SELECT host FROM maintained_hosts WHERE maintenance = ? ORDER BY host";
  return database_.Select(kSql, window).All([](const Query& row) { return row.Text("host"); });
}

bool MaintenanceTable::Covers(const MaintenanceWindow& window, const std::string& host) const {
  constexpr std::string_view kSql =
      "SELECT 1 FROM maintained_hosts WHERE host = ? AND maintenance = ?";
  return database_.Select(kSql, host, window.action.id).Next() ||
         Selection(database_, window.action.pattern.selector()).HasHost(host);
}

bool MaintenanceTable::IsInMaintenance(const std::string& host, TimePoint now) const {
  return std::ranges::any_of(Unfinished(), [&](const MaintenanceWindow& window) {
    return window.IsInForce(now) && Covers(window, host);
  });
}

bool MaintenanceTable::WasInMaintenance(const std::string& host, TimePoint since,
                                        TimePoint until) const {
  constexpr std::string_view kSql =
      "SELECT 1 FROM maintained_hosts JOIN maintenance_windows ON id = maintenance "
      "WHERE host = ? AND ends > ? AND begins <= ? AND begins < ends";
  return database_.Select(kSql, host, since, until).Next();
}

}  // namespace benchwatch::daemon
