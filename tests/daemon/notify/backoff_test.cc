// How a channel treats a receiver that is dead, and one that turns down a single notice.

#include "core/os/network.h"
#include "daemon/store/overview/fleet_queries.h"
#include "tests/daemon/notify/channel_rig.h"

namespace benchwatch::daemon::backoff_test {
namespace {

using testing::Ge;
using testing::Le;

class BackoffTest : public ChannelRig, public testing::WithParamInterface<const char*> {
 protected:
  BackoffTest() { OpenHook(GetParam()); }

  void OpenIncidents(int count) {
    for (int i = 0; i < count; ++i) GoWrong("bench" + std::to_string(i), "h" + std::to_string(i));
  }

  // Returns the number of requests in that time.
  int DeliverFor(Duration time, Duration step = 1s) {
    const int before = hook_.requests();
    for (Duration passed{}; passed < time; passed += step) Deliver(step);
    return hook_.requests() - before;
  }
};

TEST_P(BackoffTest, ADeadReceiverIsTriedAFewTimesHoweverManyNoticesWait) {
  hook_.AnswerWith(503);
  OpenIncidents(60);
  EXPECT_THAT(DeliverFor(15s), AllOf(Ge(3), Le(6)));
  DeliverFor(20min, 10s);
  EXPECT_THAT(DeliverFor(1h, 10s), AllOf(Ge(11), Le(17)));

  hook_.AnswerWith(200);
  DeliverFor(6min, 5s);
  EXPECT_EQ(Channel(), ChannelState{"hook"});
}

TEST_P(BackoffTest, AReceiverThatTurnsDownEveryNoticeIsNotFloodedEither) {
  hook_.AnswerWith(400);
  OpenIncidents(60);
  EXPECT_THAT(DeliverFor(1min), Le(22));
}

TEST_P(BackoffTest, ARestartKeepsTheBackoffButANewAddressEndsIt) {
  hook_.AnswerWith(429, "600");
  OpenIncidents(3);
  EXPECT_EQ(DeliverFor(10s), 1);
  OpenHook(GetParam());
  hook_.AnswerWith(200);
  EXPECT_EQ(DeliverFor(10s), 0);

  Open(std::string("kind = '") + GetParam() + "'\nurl = '" + hook_.url() + "?mended'");
  DeliverFor(2s);
  EXPECT_EQ(Channel(), ChannelState{"hook"});
}

TEST_P(BackoffTest, ANoticeThatIsTurnedDownHoldsUpNoOtherIncident) {
  for (const int status : {400, 500}) {
    const std::int64_t waiting = Channel().waiting;
    hook_.TurnDown("awkward", status);
    GoWrong("awkward", "first-" + std::to_string(status));
    for (int i = 0; i < 10; ++i) GoWrong("fine", std::to_string(status + i));
    DeliverFor(20s);
    EXPECT_EQ(Channel().waiting, waiting + 1) << status;

    DeliverFor(2h, 1min);
    GoWrong("later", "last-" + std::to_string(status));
    Deliver(5s);
    EXPECT_EQ(Channel().waiting, waiting + 1) << status;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, BackoffTest, testing::Values("webhook", "slack", "alertmanager"),
                         [](const auto& test) { return std::string(test.param); });

TEST_F(ChannelRig, ADeadMailServerIsTriedAFewTimesToo) {
  // Nothing listens on a port that is free.
  const std::string server = "127.0.0.1:" + std::to_string(FindFreePort(0));
  Open("kind = 'email'\ntls = 'none'\nfrom = 'a@lab.test'\nto = 'b@lab.test'\nserver = '" + server +
       "'");
  for (int i = 0; i < 30; ++i) GoWrong("bench", "h" + std::to_string(i));
  for (int second = 0; second < 15; ++second) Deliver(1s);
  readers_->Read([](Store& store) {
    EXPECT_THAT(store.Open<FleetQueries>().FailedDeliveries()["hook"], AllOf(Ge(3), Le(6)));
  });
}

}  // namespace
}  // namespace benchwatch::daemon::backoff_test
