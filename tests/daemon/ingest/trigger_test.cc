#include "core/model/trigger.h"

#include "daemon/incidents/orders.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::trigger_test {
namespace {

class TriggerTest : public DaemonRig {
 protected:
  static constexpr Duration kAgentClockLead = 3h;

  TriggerTest() {
    HearOfRuns({{"gemm", kStart - 1min}, {"copy", kStart - 1min}});
    Act({.kind = ActionKind::kTrigger, .pattern = {.host = "rig-07"}});
  }

  // A heartbeat that says when each job last ran.
  void HearOfRuns(const std::map<std::string, std::optional<TimePoint>>& runs) {
    AgentReport report{.time = clock_.Now() + kAgentClockLead};
    for (const auto& [job, time] : runs) {
      report.jobs.push_back({.name = job, .next_run = report.time});
      if (time) report.jobs.back().last_run = *time + kAgentClockLead;
    }
    RecordHeartbeat("rig-07", report);
  }

  Orders::Trigger GivenOnConnecting() {
    Orders orders;
    Write([&](Store& store, Effects& /*effects*/) {
      orders = OrdersFor(store, settings_, "rig-07", clock_.Now());
    });
    return orders.trigger.value();
  }

  // An agent of the first release replaces its trigger with any other whose age is zero.
  const Orders::Trigger withdrawal_{0s, kWithdrawnTrigger};
};

TEST_F(TriggerTest, ItStandsUntilAllOfItsJobsHaveRunAndIsThenWithdrawnForGood) {
  clock_.Advance(10min);
  HearOfRuns({});
  HearOfRuns({{"gemm", kStart + 1s}, {"copy", kStart - 1min}});
  EXPECT_EQ(GivenOnConnecting(), (Orders::Trigger{10min, ""}));

  HearOfRuns({{"gemm", kStart + 1s}, {"copy", kStart + 5min}});
  EXPECT_EQ(orders_["rig-07"].trigger, withdrawal_);
  Restart();
  HearOfRuns({{"gemm", kStart + 1s}, {"added later", std::nullopt}});
  EXPECT_EQ(GivenOnConnecting(), withdrawal_);

  Act({.kind = ActionKind::kTrigger, .pattern = {.host = "rig-07"}});
  EXPECT_EQ(orders_["rig-07"].trigger, (Orders::Trigger{0s, ""}));
}

TEST_F(TriggerTest, ItExpiresAfterADayWhetherTheAgentIsConnectedOrNot) {
  clock_.Advance(23h);
  EXPECT_EQ(GivenOnConnecting(), (Orders::Trigger{23h, ""}));
  clock_.Advance(1h);
  EXPECT_EQ(GivenOnConnecting(), withdrawal_);
  HearOfRuns({{"gemm", kStart - 1min}});
  EXPECT_EQ(orders_["rig-07"].trigger, withdrawal_);
}

}  // namespace
}  // namespace benchwatch::daemon::trigger_test
