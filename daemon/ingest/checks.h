#pragma once

// Orders that have an agent run the built-in checks, from when they are given until their results
// have been judged.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/model/verdict.h"
#include "daemon/incidents/write_transaction.h"

namespace benchwatch::daemon {

class FabricMonitor;

// Gives `order` to the agent of `host`, which may be offline for now, and returns the order's id.
// Does nothing, and returns "", if the same check of the same device is already waiting.
std::string OrderCheck(WriteTransaction& transaction, const std::string& host, CheckOrder order,
                       const std::string& why);

// A person's order for the hosts that match a pattern.
struct CheckRequest {
  std::string hosts;
  CheckOrder order;
  std::optional<int> gpus;
  std::string why;
};

// A host that is not online gets its verdict, unknown, at once. Throws InputError.
void OrderChecks(WriteTransaction& transaction, const CheckRequest& request,
                 const std::function<bool(const Host&)>& is_online);

// Judges each order of `host` that `report` shows to be done, once its results have all arrived.
// An order for the whole machine then waits for `fabric` to test its NICs.
void JudgeFinishedChecks(WriteTransaction& transaction, FabricMonitor& fabric,
                         const std::string& host, const AgentReport& report);

// These two end orders that are not done, and judge the results so far.
void EndExpiredChecks(WriteTransaction& transaction);
void WithdrawChecks(WriteTransaction& transaction, const std::string& id);

// Stores a verdict that was reached elsewhere. Throws InputError.
void StoreVerdict(WriteTransaction& transaction, const HostVerdict& verdict);

// The verdicts of the order `id`, or without one each host's latest that a person asked for, of the
// hosts that match `hosts`. Those that have not ended say what their agent is doing.
std::vector<HostVerdict> ReadVerdicts(Store& store, const std::string& hosts,
                                      const std::string& id);

}  // namespace benchwatch::daemon
