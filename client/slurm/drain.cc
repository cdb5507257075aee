#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "client/admin/local_agent.h"
#include "client/common.h"
#include "client/slurm/cluster.h"
#include "client/slurm/drain_rules.h"
#include "client/slurm/subcommands.h"
#include "core/base/text.h"

namespace benchwatch::client {
namespace {

constexpr int kMostDrainAttempts = 3;

// How many nodes of the cluster we have drained, and how many we may.
struct DrainCount {
  std::size_t nodes = 0;
  std::size_t drained = 0;
  std::size_t most = 0;
};

// One run of `benchwatch slurm drain`.
class NodeDrainer {
 public:
  NodeDrainer(const Settings& flags, double limit_percent, NodeState agent)
      : flags_(flags), limit_percent_(limit_percent), agent_(std::move(agent)) {}

  ExitStatus Run() {
    for (int attempt = 0; attempt < kMostDrainAttempts; ++attempt) {
      if (Attempt()) return ExitStatus::kFine;
      if (!has_backed_off_) break;
    }
    Complain(Error({fmt::format("{} is faulty but stays in service, since benchwatch may drain "
                                "only {} of the {}",
                                Printable(node_), count_.most,
                                Count(static_cast<std::int64_t>(count_.nodes), "node")),
                    "drain it by hand, or raise --limit"}));
    return ExitStatus::kFinding;
  }

 private:
  // Returns false if the limit has prevented a drain.
  bool Attempt() {
    has_backed_off_ = false;
    DrainPlan plan = PlanDrain(agent_, ReadNode(node_));
    if (plan.step == DrainPlan::Step::kDrain) {
      RecordResumed(plan);
      if (!WaitForRoom()) return false;
      plan = PlanDrain(agent_, ReadNode(node_));  // A person may have drained it meanwhile.
    }
    if (plan.step == DrainPlan::Step::kDrain) return Drain(plan);
    // With no state, this cannot drain a node again that a person has just resumed.
    if (plan.step == DrainPlan::Step::kChangeReason) Update({"Reason=" + plan.reason});
    // This comes first, or a failure in between would make our undrain look like a person's.
    Record(plan.history);
    if (plan.step == DrainPlan::Step::kUndrain) Update({"State=UNDRAIN"});
    return true;
  }

  // Slurm runs the health checks of all nodes at the same moment, so each waits for a random time.
  bool WaitForRoom() {
    CountDrains();
    if (count_.drained < count_.most && count_.most < count_.nodes && !dry_run_) {
      std::this_thread::sleep_for(RandomDrainDelay(count_.nodes));
      CountDrains();
    }
    return count_.drained < count_.most;
  }

  // Slurm has no lock, so nodes can pass the limit together. Each therefore counts again after it
  // has drained itself, and undoes that if there are too many. The last one to count sees every
  // drain that is kept, so those are within the limit.
  bool Drain(const DrainPlan& plan) {
    Update({"State=DRAIN", "Reason=" + plan.reason});
    if (dry_run_) return true;
    CountDrains();
    if (!IsDrainedByUs(ReadNode(node_))) return true;
    has_backed_off_ = count_.drained > count_.most;
    has_backed_off_ ? Update({"State=UNDRAIN"}) : Record(plan.history);
    return !has_backed_off_;
  }

  void CountDrains() {
    const std::vector<SlurmNode> nodes = ReadAllNodes();
    count_ = {nodes.size(), static_cast<std::size_t>(std::ranges::count_if(nodes, IsDrainedByUs)),
              MostDrained(nodes.size(), limit_percent_)};
  }

  void Update(const std::vector<std::string>& changes) const {
    std::vector<std::string> command{"scontrol", "update", "NodeName=" + node_};
    command.insert(command.end(), changes.begin(), changes.end());
    if (dry_run_) return Print(fmt::format("would run: {}\n", Join(command, " ")));
    for (const std::string& line : CallSlurm(command)) Print(line + "\n");
  }

  // A person's decision is kept even if the drain for another incident does not happen.
  void RecordResumed(const DrainPlan& plan) { Record({.resumed = plan.history.resumed}); }

  void Record(const DrainHistory& history) {
    if (dry_run_ || history == agent_.drains) return;
    AskLocalAgent(flags_, {.kind = NodeRequest::Kind::kRecordDrains, .drains = history});
    agent_.drains = history;
  }

  const Settings& flags_;
  double limit_percent_;
  NodeState agent_;
  bool dry_run_ = flags_.Has("dry_run");
  std::string node_ = LocalNodeName();
  DrainCount count_;
  bool has_backed_off_ = false;
};

ExitStatus DrainLocalNode(const Settings& flags) {
  const double limit_percent = flags.Percent("limit", 100).value_or(kDefaultDrainLimitPercent);
  NodeState agent;
  try {
    agent = AskLocalAgent(flags, {});
    RequireVerdict(agent);
  } catch (const Error& error) {
    // This is usual at a boot, where slurmd may start before the agent. Nothing changes.
    Complain(error);
    return ExitStatus::kFine;
  }
  return NodeDrainer(flags, limit_percent, std::move(agent)).Run();
}

}  // namespace

Command SlurmDrainCommand() {
  return {.name = "drain",
          .summary = "Drain this node while the machine is at fault, and undrain it afterwards",
          .examples = {"benchwatch slurm drain --limit 5%"},
          .options = {{"--limit", "PERCENT",
                       "The most of the cluster's nodes that benchwatch may drain (10%)"},
                      {"--dry-run", "", "Only say what it would do"}},
          .run = DrainLocalNode};
}

}  // namespace benchwatch::client
