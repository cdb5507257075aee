#include "daemon/notify/courier.h"

#include <sstream>

#include "daemon/notify/webhook_notifier.h"
#include "tests/daemon/rig.h"
#include "tests/support/hook_server.h"

namespace benchwatch {
namespace {

class CourierTest : public DaemonRig {
 protected:
  CourierTest() {
    Take(Runs(20, 100));
    Take(Runs(3, 110));
    StartCourier();
  }

  void StartCourier() {
    Settings settings;
    settings.Set("url", hook_.url() + "?secret");
    courier_.emplace("hook", MakeWebhookNotifier(settings), *writer_, *readers_, clock_, log_);
  }

  void Pass(Duration time) {
    clock_.Advance(time);
    while (courier_->Step({}) == 0s) {
    }
  }

  HookServer hook_;
  std::ostringstream logged_;
  Log log_{logged_};
  std::optional<Courier> courier_;
};

TEST_F(CourierTest, PostsAnAlertOnceAfterTheGroupWait) {
  Pass(4s);
  EXPECT_EQ(hook_.requests(), 0);
  Pass(1s);
  Pass(1h);
  ASSERT_THAT(hook_.events(), ElementsAre("opened"));
  const Json incident = hook_.accepted()[0]["incident"];
  EXPECT_THAT(incident["title"].AsText(), StartsWith("rig-07 GPU-1: gemm is 10% slower"));
  EXPECT_NEAR(incident["findings"].Items().at(0)["change_percent"].AsNumber(), 10, 0.1);
}

TEST_F(CourierTest, RetriesAcrossARestartAndKeepsTheOrder) {
  hook_.AnswerWith(500);
  Pass(5s);
  Take(Runs(3, 100));
  Pass(1s);
  EXPECT_EQ(hook_.requests(), 2);
  EXPECT_EQ(Channel(), (ChannelState{"hook", 2, "the receiver answered with HTTP status 500"}));
  EXPECT_THAT(logged_.str(), AllOf(HasSubstr("status 500"), Not(HasSubstr("secret"))));

  Restart();
  StartCourier();
  hook_.AnswerWith(204);
  Pass(2s);
  EXPECT_THAT(hook_.events(), ElementsAre("opened", "resolved"));
  EXPECT_EQ(hook_.accepted()[0]["incident"]["state"].AsText(), "open");
  EXPECT_EQ(Channel().waiting, 0);
}

TEST_F(CourierTest, HonoursRetryAfter) {
  hook_.AnswerWith(429, "120");
  Pass(5s);
  Pass(119s);
  EXPECT_EQ(hook_.requests(), 1);
  Pass(1s);
  EXPECT_EQ(hook_.requests(), 2);
}

}  // namespace
}  // namespace benchwatch
