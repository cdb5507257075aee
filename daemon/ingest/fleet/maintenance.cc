#include "daemon/ingest/fleet/maintenance.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "daemon/store/fleet/maintenance_table.h"
#include "daemon/store/selection.h"

namespace benchwatch::daemon {
namespace {

using WindowStage = MaintenanceWindow::Stage;

// An agent that is running connects, or looks at its devices, within this time.
constexpr Duration kTimeToReport = std::chrono::seconds(30);
// A card gets this long after a window to pass the check that closes its fault.
constexpr Duration kTimeToSettle = std::chrono::minutes(10);
constexpr Duration kLongestMaintenance = std::chrono::days(366);

WindowStage NextStageOf(const MaintenanceWindow& window, TimePoint now, TimePoint listening_since) {
  const Duration age = std::chrono::abs(now - window.stage_began);
  switch (window.stage) {
    case WindowStage::kPlanned:
      return window.begins <= now ? WindowStage::kActive : window.stage;
    case WindowStage::kActive: {
      // A daemon that has just started does not know yet which hosts have come back.
      const bool is_up_to_date =
          listening_since <= window.begins || now - listening_since >= kTimeToReport;
      return window.ends <= now && is_up_to_date ? WindowStage::kEnded : window.stage;
    }
    case WindowStage::kEnded:
      return age >= kTimeToReport ? WindowStage::kSettling : window.stage;
    default:
      return age >= kTimeToSettle ? WindowStage::kOver : window.stage;
  }
}

// Saves `window` in `stage`, and has new orders sent to its hosts, which it returns.
std::vector<std::string> EnterStage(WriteTransaction& transaction, MaintenanceWindow& window,
                                    WindowStage stage) {
  auto table = transaction.store.Open<MaintenanceTable>();
  window.stage = stage;
  window.stage_began = transaction.now;
  table.Save(window);
  std::vector<std::string> hosts = table.HostsOf(window.action.id);
  transaction.requested_hosts.insert(hosts.begin(), hosts.end());
  return hosts;
}

}  // namespace

Action PlanMaintenance(WriteTransaction& transaction, Action action) {
  const TimePoint begins = std::max(action.starts.value_or(transaction.now), transaction.now);
  if (!action.expires || *action.expires <= begins) {
    throw InputError({"maintenance must end after it begins, and in the future",
                      "check --from and --for; a time without a zone is UTC"});
  }
  if (*action.expires > transaction.now + kLongestMaintenance) {
    throw InputError({"maintenance must end within a year",
                      "use `benchwatch retire` for a machine that is gone for good"});
  }
  const Selector selector = action.pattern.selector();
  const std::vector<std::string> hosts =
      transaction.store.Open<SelectionQueries>().Select(selector).Hosts();
  if (selector.empty() || hosts.empty()) {
    throw InputError({selector.empty() ? "no hosts are selected"
                                       : "no host in service matches " + ToString(selector),
                      "`benchwatch status --json` lists the hosts and their labels"});
  }
  action.pattern = PatternFor(selector);
  action.starts = begins;
  action.affected = std::ssize(hosts);
  action.id = transaction.store.actions().Add(action);

  MaintenanceWindow window{action, begins, *action.expires};
  auto table = transaction.store.Open<MaintenanceTable>();
  table.Save(window);
  for (const std::string& host : hosts) table.AddHost(action.id, host);
  EnterStage(transaction, window,
             begins > transaction.now ? WindowStage::kPlanned : WindowStage::kActive);
  return action;
}

Action EndMaintenance(WriteTransaction& transaction, Action action) {
  for (MaintenanceWindow& window : transaction.store.Open<MaintenanceTable>().Unfinished()) {
    if (window.action.id != action.undoes || window.ends <= transaction.now) continue;
    const bool has_begun = window.IsInForce(transaction.now);
    window.ends = transaction.now;
    // The next periodic check takes an active window further.
    action.affected = std::ssize(
        EnterStage(transaction, window, has_begun ? WindowStage::kActive : WindowStage::kOver));
    action.pattern = window.action.pattern;
    action.id = transaction.store.actions().Add(action);
    return action;
  }
  throw InputError({fmt::format("no maintenance {} is planned or in force", action.undoes),
                    "`benchwatch maintenance --list` shows those that are"});
}

void JoinMaintenance(WriteTransaction& transaction, const std::string& host) {
  auto table = transaction.store.Open<MaintenanceTable>();
  for (const MaintenanceWindow& window : table.UnfinishedOn(host)) {
    if (window.ends > transaction.now && table.AddHost(window.action.id, host)) {
      transaction.requested_hosts.insert(host);
    }
  }
}

void AdvanceMaintenance(WriteTransaction& transaction, TimePoint listening_since) {
  for (MaintenanceWindow& window : transaction.store.Open<MaintenanceTable>().Unfinished()) {
    const WindowStage next = NextStageOf(window, transaction.now, listening_since);
    if (next == window.stage) continue;
    const std::vector<std::string> hosts = EnterStage(transaction, window, next);
    if (next != WindowStage::kActive) transaction.incident_store.AnnounceAll();
    if (next == WindowStage::kOver) transaction.incident_store.RemindOfHosts(hosts, window.ends);
  }
}

}  // namespace benchwatch::daemon
