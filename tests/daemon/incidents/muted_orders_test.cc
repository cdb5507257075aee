#include "tests/daemon/rig.h"

namespace benchwatch::daemon::muted_orders_test {
namespace {

using MutedOrders = DaemonRig;

TEST_F(MutedOrders, AnAgentLearnsWhenAMuteOfItsIncidentBeginsAndExpires) {
  Measurement wrong = RunAt(0, 100);
  wrong.outcome = Outcome::kWrong;
  Take({wrong});
  const auto is_muted = [this] { return orders_["rig-07"].problems.at(0).muted; };
  Act({.kind = ActionKind::kMute, .pattern = {.host = "rig-08"}, .expires = kStart + 1h});
  EXPECT_FALSE(is_muted());
  Act({.kind = ActionKind::kMute, .pattern = {.host = "rig-*"}, .expires = kStart + 5min});
  EXPECT_TRUE(is_muted());
  Wait(6min);
  EXPECT_FALSE(is_muted());
}

}  // namespace
}  // namespace benchwatch::daemon::muted_orders_test
