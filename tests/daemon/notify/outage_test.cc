#include <sstream>

#include "core/config/config_file.h"
#include "daemon/notify/outage_reporter.h"
#include "tests/support/helpers.h"
#include "tests/support/hook_server.h"

namespace benchwatch::daemon::outage_test {
namespace {

class OutageTest : public testing::Test {
 protected:
  void Open(const std::string& kind, const std::string& more = "") {
    const Settings file = ParseConfig(
        "[[notify]]\nkind = '" + kind + "'\nurl = '" + hook_.url() + "'\n" + more, "daemon.toml");
    reporter_.Configure(ReadChannels(file.Tables("notify"), clock_, log_), 1min);
  }

  void Pass(Duration time) {
    clock_.Advance(time);
    reporter_.Step({});
  }

  void HaveOutage() {
    reporter_.Begin("Connection refused");
    Pass(1min);
    Pass(1min);
    reporter_.End();
    Pass(1s);
    Pass(1h);
  }

  FakeClock clock_;
  std::ostringstream logged_;
  Log log_{logged_};
  HookServer hook_;
  OutageReporter reporter_{"PostgreSQL (host=db)", clock_, log_};
};

TEST_F(OutageTest, AShortOneIsNotToldAndALongOneIsToldOnce) {
  Open("webhook", "host = 'rig-07'");
  reporter_.Begin("Connection refused");
  Pass(59s);
  reporter_.End();
  Pass(1h);
  EXPECT_EQ(hook_.requests(), 0);

  HaveOutage();
  ASSERT_THAT(hook_.events(), ElementsAre("database_down", "database_back"));
  EXPECT_THAT(hook_.accepted().front()["summary"].AsText(), HasSubstr("Connection refused"));
  EXPECT_THAT(logged_.str(), HasSubstr("can use its database again, after 2m"));
}

TEST_F(OutageTest, AFailingChannelIsTriedAgainAndAReloadRepeatsNothing) {
  Open("webhook");
  hook_.AnswerWith(503);
  reporter_.Begin("Connection refused");
  Pass(1min);
  Pass(0s);
  EXPECT_EQ(hook_.requests(), 1);
  hook_.AnswerWith(200);
  Pass(2s);
  Open("webhook");
  Pass(1h);
  EXPECT_THAT(hook_.events(), ElementsAre("database_down"));
}

TEST_F(OutageTest, AChannelGetsOnlyWhatItAsksFor) {
  Open("webhook", "severities = ['warning']");
  HaveOutage();
  EXPECT_EQ(hook_.requests(), 0);
  Open("slack", "send_resolved = false");
  HaveOutage();
  ASSERT_THAT(hook_.accepted(), SizeIs(1));
  EXPECT_THAT(hook_.accepted().front()["text"].AsText(), HasSubstr("cannot use its database"));
}

TEST_F(OutageTest, PagerDutyResolvesTheAlertThatItTriggered) {
  const TemporaryFolder folder;
  WriteFile(folder.File("key"), "abc");
  Open("pagerduty", "routing_key_file = '" + folder.File("key") + "'");
  HaveOutage();
  const std::vector<Json> events = hook_.accepted();
  ASSERT_THAT(events, SizeIs(2));
  EXPECT_EQ(events[0]["payload"]["severity"].AsText(), "critical");
  EXPECT_EQ(events[1]["event_action"].AsText(), "resolve");
  EXPECT_EQ(events[0]["dedup_key"].AsText(), events[1]["dedup_key"].AsText());
}

TEST_F(OutageTest, AlertmanagersAlertIsRenewedUntilItEnds) {
  Open("alertmanager");
  HaveOutage();
  ASSERT_THAT(hook_.accepted(), SizeIs(3));
  EXPECT_EQ(hook_.accepted().back().Items().front()["endsAt"].AsText(),
            Json(TimePoint(kStart + 2min + 1s)).AsText());
}

}  // namespace
}  // namespace benchwatch::daemon::outage_test
