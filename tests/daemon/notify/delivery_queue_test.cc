#include "core/base/digest.h"
#include "tests/daemon/notify/channel_rig.h"

namespace benchwatch::daemon::delivery_queue_test {
namespace {

class DeliveryQueueTest : public ChannelRig {
 protected:
  void Regress(const std::string& more = "") {
    OpenHook("webhook", more);
    Take(Runs(20, 100));
    Take(Runs(3, 110));
  }
};

TEST_F(DeliveryQueueTest, PostsAnAlertOnceAfterTheGroupWait) {
  Regress();
  Deliver(4s);
  EXPECT_EQ(hook_.requests(), 0);
  Deliver(1s);
  Deliver(1h);

  ASSERT_THAT(hook_.events(), ElementsAre("opened"));
  EXPECT_EQ(hook_.accepted()[0]["link"].AsText(), "https://lab:7412/incident/1");
  const Json incident = hook_.accepted()[0]["incident"];
  EXPECT_THAT(incident["title"].AsText(), StartsWith("rig-07 GPU-1: gemm is 10% slower"));
  EXPECT_NEAR(incident["findings"].Items().at(0)["change_percent"].AsNumber(), 10, 0.1);
}

TEST_F(DeliveryQueueTest, RetriesAcrossARestartAndKeepsTheOrder) {
  Regress();
  hook_.AnswerWith(500);
  Deliver(5s);
  Take(Runs(3, 100));
  Deliver(1s);
  EXPECT_EQ(hook_.requests(), 2);
  EXPECT_EQ(Channel(), (ChannelState{"hook", 2, "the receiver answered with HTTP status 500"}));
  EXPECT_THAT(logged_.str(), AllOf(HasSubstr("status 500"), Not(HasSubstr("secret"))));

  OpenHook("webhook");
  hook_.AnswerWith(204);
  Deliver(2s);
  EXPECT_THAT(hook_.events(), ElementsAre("opened", "resolved"));
  EXPECT_EQ(hook_.accepted()[0]["incident"]["state"].AsText(), "open");
  EXPECT_EQ(Channel(), ChannelState{"hook"});
}

TEST_F(DeliveryQueueTest, HonoursRetryAfter) {
  Regress();
  hook_.AnswerWith(429, "120");
  Deliver(5s);
  Deliver(119s);
  EXPECT_EQ(hook_.requests(), 1);
  Deliver(1s);
  EXPECT_EQ(hook_.requests(), 2);
}

TEST_F(DeliveryQueueTest, LeavesADeadAddressAloneUntilATestFindsItAlive) {
  Regress();
  hook_.AnswerWith(404);
  Deliver(5s);
  GoWrong("sort", "rig-08");
  Deliver(20min);
  EXPECT_EQ(hook_.requests(), 1);
  EXPECT_THAT(queue_->Test({}).error, HasSubstr("404"));

  hook_.AnswerWith(200);
  EXPECT_EQ(queue_->Test({}).error, "");
  Deliver(0s);
  EXPECT_THAT(hook_.events(), ElementsAre("test", "opened", "opened"));
}

TEST_F(DeliveryQueueTest, SignsTheTimeAndTheBody) {
  WriteFile(folder_.File("secret"), "key\n");
  Regress("secret_file = '" + folder_.File("secret") + "'");
  Deliver(5s);
  EXPECT_EQ(hook_.header("X-Benchwatch-Timestamp"), "1772323205");
  EXPECT_EQ(hook_.header("X-Benchwatch-Signature"),
            "sha256=" + HmacSha256("key", "1772323205." + hook_.accepted().at(0).Dump()));
  EXPECT_EQ(HmacSha256("Jefe", "what do ya want for nothing?"),  // RFC 4231
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

TEST_F(DeliveryQueueTest, RemindsUntilSomebodyAcknowledges) {
  Regress("remind_every = '10m'\nsend_resolved = false");
  Deliver(5s);
  Wait(10min);
  Deliver(0s);
  Act({.kind = ActionKind::kAcknowledge, .incident = 1});
  Wait(30min);
  Take(Runs(3, 100));
  Deliver(0s);
  EXPECT_THAT(hook_.events(), ElementsAre("opened", "reminder"));
}

TEST_F(DeliveryQueueTest, ARouteHearsOnlyOfItsHostsLabelsBenchmarksAndSeverities) {
  Regress("host = 'rig-*'\nbenchmark = 'g*'\nseverity = 'critical'\nlabels = {rack = '3?'}");
  for (const char* host : {"rig-07", "rig-08", "other"})
    RecordHeartbeat(host, {.labels = {{"rack", "31"}}});
  RecordHeartbeat("rig-09", {.labels = {{"rack", "4"}}});
  GoWrong("gemm", "other");
  GoWrong("gemm", "rig-09");
  GoWrong("sort", "rig-08");
  GoWrong("gemm", "rig-08");
  Deliver(5s);
  ASSERT_THAT(hook_.accepted(), SizeIs(1));
  EXPECT_EQ(hook_.accepted()[0]["incident"]["title"].AsText(), "rig-08: gemm gave a wrong answer");
}

class ChatTest : public ChannelRig, public testing::WithParamInterface<const char*> {
 protected:
  ChatTest() { OpenHook(GetParam()); }

  // The text that counts against the service's limit, and that limit.
  void ExpectWithinLimit(const Json& body) {
    const std::string kind = GetParam();
    if (kind == "discord") return ExpectAtMost(body["content"].AsText(), 2000);
    if (kind == "mattermost") return ExpectAtMost(body["text"].AsText(), 16'383);
    if (kind == "teams") return ExpectAtMost(body.Dump(), 16'000);
    std::string all;
    for (const Json& block : body["blocks"].Items()) all += block["text"]["text"].AsText();
    ExpectAtMost(all, 3000);
    EXPECT_LE(body["blocks"].Items().size(), 50U);
  }

  static void ExpectAtMost(const std::string& text, std::size_t most) {
    EXPECT_THAT(text.size(), AllOf(testing::Gt(0U), testing::Le(most)));
  }
};

TEST_P(ChatTest, UsersTextMentionsNobodyAndIsNoMarkup) {
  GoWrong("@channel <!here> <@U1> [a](http://x) {{DATE()}} ``` \n# b", "rig-07");
  Deliver(5s);
  const std::string body = hook_.accepted().at(0).Dump();
  EXPECT_THAT(body,
              AllOf(HasSubstr("gave a wrong answer"), HasSubstr("https://lab:7412/incident/1")));
  for (const char* live : {"@channel", "<!here", "@U1", "{{DATE", " ``` "}) {
    EXPECT_THAT(body, Not(HasSubstr(live)));
  }
  const std::string kind = GetParam();
  if (kind == "mattermost") {
    EXPECT_THAT(body, AllOf(HasSubstr("\\\\[a\\\\](http:\u200B//x)"), HasSubstr(R"(\n\\# b\n)")));
    // It would show these backslashes.
    for (const char* shown : {R"(\\:)", R"(\\<)"}) EXPECT_THAT(body, Not(HasSubstr(shown)));
  }
  if (kind == "discord") {
    EXPECT_THAT(body, AllOf(HasSubstr(R"(\\[a\\](http\\://x))"), HasSubstr(R"(\n\\# b\n)")));
  }
}

TEST_P(ChatTest, AHugeIncidentStaysWithinTheLimitAndSaysWhatIsLeftOut) {
  GoWrong(std::string(150, '*') + "ü", "rig-07", 60);
  Deliver(5s);
  ExpectWithinLimit(hook_.accepted().at(0));
  EXPECT_THAT(hook_.accepted()[0].Dump(), testing::ContainsRegex("and 5[0-9] more"));
}

TEST_P(ChatTest, AStormOfIncidentsIsAFewMessagesASecondApart) {
  for (int host = 0; host < 60; ++host) GoWrong(std::string(200, 'x'), std::to_string(host));
  Deliver(5s);
  EXPECT_EQ(hook_.requests(), 1);
  Deliver(1s);
  ASSERT_EQ(hook_.requests(), 2);
  EXPECT_EQ(Channel().waiting, 0);
  ExpectWithinLimit(hook_.accepted()[0]);
  EXPECT_THAT(hook_.accepted()[0].Dump(), testing::ContainsRegex("and [0-9]+ more; see"));
}

INSTANTIATE_TEST_SUITE_P(Each, ChatTest, testing::Values("slack", "teams", "discord", "mattermost"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace benchwatch::daemon::delivery_queue_test
