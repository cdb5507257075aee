// Deciding from the dashboard, and what decisions leave on its pages.

#include <fmt/core.h>

#include "core/base/digest.h"
#include "tests/daemon/web/page_rig.h"

namespace benchwatch::daemon::decisions_test {
namespace {

class WebDecisionsTest : public PageRig {
 protected:
  // rig-07 has incident 1 about series 1. The name of the other host is also a pattern for both.
  WebDecisionsTest() {
    AddHost("rig-07", 50, 100, 110);
    AddHost("rig-*", 50, 100, 100);
    for (const char* host : {"rig-07", "rig-*"}) AddAgent(host, "a", "H200");
  }

  static TextMap CookieOf(const std::string& token) {
    return {{"Cookie", "benchwatch_token=" + ToHex(token)}};
  }

  std::string FormTokenOf(const std::string& token) {
    const std::string html = Get("/incident/1", {.headers = CookieOf(token)}).body;
    const std::string start = R"(name="form_token" value=")";
    const std::size_t at = html.find(start) + start.size();
    return html.substr(at, html.find('"', at) - at);
  }

  // As the page's script sends it, apart from `headers`. A header that is empty is left out.
  Reply Post(TextMap fields, TextMap headers = {}) {
    fields.insert({{"why", "<b>a reason"}, {"form_token", form_token_}});
    headers.merge(CookieOf("admin-ann"));
    headers.insert({{"Content-Type", "application/x-www-form-urlencoded"},
                    {"Accept", "text/plain"},
                    {"Origin", fmt::format("http://127.0.0.1:{}", server_->port())}});
    std::erase_if(headers, [](const auto& header) { return header.second.empty(); });
    return Get("/decide", {"POST", headers, Link("a", fields).substr(2)});
  }

  std::string form_token_;
  const TextMap ack_{{"do", "ack"}, {"incident", "1"}};

  void SetUp() override { form_token_ = FormTokenOf("admin-ann"); }
};

TEST_F(WebDecisionsTest, OnlyAnAdminsOwnFormDecides) {
  const std::string reader = "s3cret; \"x\"";
  for (const TextMap& cookie : {TextMap(), CookieOf(reader)}) {
    EXPECT_THAT(Get("/incident/1", {.headers = cookie}).body,
                AllOf(HasSubstr("Sign in to act"), Not(HasSubstr("action=\"decide\""))));
  }
  for (const TextMap& headers :
       std::vector<TextMap>{{{"Cookie", ""}},
                            CookieOf(reader),
                            CookieOf("admin-bob"),
                            {{"Origin", ""}},
                            {{"Origin", "null"}},
                            {{"Origin", "http://other.example"}},
                            {{"Origin", "http://127.0.0.1:1"}},
                            {{"Sec-Fetch-Site", "same-site"}},
                            {{"Host", "other.example"}, {"Origin", "http://other.example"}}}) {
    EXPECT_EQ(Post(ack_, headers).status, 403) << testing::PrintToString(headers);
  }
  for (const std::string& form_token :
       {std::string(), std::string("."), form_token_ + "0", FormTokenOf("admin-bob")}) {
    EXPECT_EQ(Post({{"do", "ack"}, {"incident", "1"}, {"form_token", form_token}}).status, 403);
  }
  const std::string link = "/decide?do=ack&incident=1&why=x&form_token=" + form_token_;
  EXPECT_EQ(Get(link, {.headers = CookieOf("admin-ann")}).status, 405);
  revoked_ = true;
  EXPECT_EQ(Post(ack_).status, 403);
  revoked_ = false;
  EXPECT_THAT(queries_->ListActions(0), IsEmpty());
  EXPECT_EQ(Get("/").headers["X-Frame-Options"], "DENY");

  Serve({.public_host = "perf.example"});
  EXPECT_EQ(Post(ack_, {{"Origin", "https://perf.example"}}).status, 200);
  Reply without_script =
      Post({{"do", "ack"}, {"incident", "1"}, {"next", "incident/1"}}, {{"Accept", "text/html"}});
  EXPECT_EQ(without_script.headers["Location"], "./incident/1");
  EXPECT_EQ(Sentence(queries_->ListActions(0).at(0)),
            "admin-ann (dashboard) acknowledged incident #1: <b>a reason");
}

TEST_F(WebDecisionsTest, BehindAProxyWithTlsTheCookieIsNeverSentWithoutIt) {
  Serve({.public_host = "perf.example"});
  const auto cookie_from = [this](const std::string& origin) {
    const TextMap headers{{"Content-Type", "application/x-www-form-urlencoded"},
                          {"Origin", origin}};
    return std::string(Get("/sign-in", {"POST", headers, "token=admin-ann"}).headers["Set-Cookie"]);
  };
  EXPECT_THAT(cookie_from("https://perf.example"), testing::EndsWith("; Secure"));
  EXPECT_THAT(cookie_from("http://perf.example"), testing::EndsWith("; SameSite=Lax"));
}

TEST_F(WebDecisionsTest, BadInputSaysWhatIsWrongAndChangesNothing) {
  for (const auto& [fields, words] : std::vector<std::pair<TextMap, const char*>>{
           {{{"do", "ack"}, {"incident", "1"}, {"why", " "}}, "a decision needs a reason"},
           {{{"do", "ack"}, {"incident", "1"}, {"why", "\xff"}}, "not UTF-8"},
           {{{"do", "ack"}, {"incident", "9"}}, "there is no incident #9"},
           {{{"incident", "1"}}, "\"do\" is missing"},
           {{{"do", "retire"}, {"name", "rig-07"}}, "\"retire\" is not known"},
           {{{"do", "mute"}, {"name", "rig-07"}, {"for", "soon"}}, "write 30m, 4h or 2d"},
           {{{"do", "mute"}, {"for", "1h"}}, "no hosts are named"},
           {{{"do", "pause"}, {"host", "gpu[12-01]"}, {"for", "1h"}}, "12-01"},
           {{{"do", "trigger"}, {"host", "nobody"}}, "no host matches"},
           {{{"do", "unmute"}, {"mute", "4"}}, "no mute 4 is in force"},
           {{{"do", "exclude"}, {"series", "1"}, {"run", "none"}}, "there is no run"}}) {
    const Reply reply = Post(fields);
    EXPECT_EQ(reply.status, 400) << words;
    EXPECT_THAT(reply.body, HasSubstr(words));
  }
  EXPECT_THAT(queries_->ListActions(0), IsEmpty());
}

TEST_F(WebDecisionsTest, AMuteShowsWhereItAppliesUntilItEnds) {
  ASSERT_EQ(Post({{"do", "mute"}, {"incident", "1"}, {"for", "4h"}}).status, 200);
  const auto shown = HasSubstr(
      "muted admin-ann (dashboard) muted host rig-07, device GPU-1, benchmark gemm, metric time "
      "until 2026-03-01 04:00:00 UTC, as mute 1: <b>a reason ends in 4h");
  for (const char* page : {"/", "/incident/1", "/series/1", "/host?name=rig-07", "/decisions"}) {
    EXPECT_THAT(Text(page), shown) << page;
    EXPECT_THAT(Get(page).body, Not(HasSubstr("<b>a reason")));
  }
  EXPECT_THAT(Text("/"),
              AllOf(HasSubstr("warning, open, muted"), HasSubstr("! 10% slower · muted")));
  for (const char* page : {"/series/2", "/host?name=rig-*"})
    EXPECT_THAT(Text(page), Not(HasSubstr("muted")));

  ASSERT_EQ(Post({{"do", "unmute"}, {"mute", "1"}}).status, 200);
  EXPECT_THAT(Text("/series/1"), AllOf(Not(shown), HasSubstr("ended mute 1")));

  Act({.kind = ActionKind::kMute, .pattern = {.labels = {{"rack", "a"}}}, .expires = kStart + 1h});
  EXPECT_THAT(Text("/"), HasSubstr("rig-* muted rack=a"));
  clock_.Advance(1h);
  EXPECT_THAT(Text("/"), Not(HasSubstr("muted")));
}

TEST_F(WebDecisionsTest, ALongListOfHostsHidesNoReasonAndIsWholeOnThePageOfDecisions) {
  std::string hosts = "rig-07";
  for (int number = 0; number < 100; ++number) hosts += fmt::format(",other-{}", number);
  ASSERT_EQ(Post({{"do", "mute"}, {"host", hosts}, {"for", "4h"}}).status, 200);
  EXPECT_THAT(Text("/"), AllOf(HasSubstr("has the rest) until 2026-03-01 04:00:00 UTC"),
                               Not(HasSubstr("other-99"))));
  EXPECT_THAT(Text("/decisions"), HasSubstr(hosts));
}

TEST_F(WebDecisionsTest, APauseAndARunReachOnlyTheHostThatIsNamed) {
  ASSERT_EQ(Post({{"do", "pause"}, {"name", "rig-*"}, {"for", "1d"}}).status, 200);
  EXPECT_EQ(orders_["rig-*"].pause.value().remaining, 24h);
  EXPECT_FALSE(orders_["rig-07"].pause);
  EXPECT_THAT(Text("/series/2"),
              HasSubstr("until 2026-03-02 00:00:00 UTC: <b>a reason in force on 1 host"));
  EXPECT_THAT(Text("/host?name=rig-07"), Not(HasSubstr("paused")));

  ASSERT_EQ(Post({{"do", "pause"}, {"label", "rack=a"}, {"for", "2h"}}).status, 200);
  EXPECT_THAT(Text("/"), AllOf(HasSubstr("in force on 2 hosts"), Not(HasSubstr("2026-03-02"))));
  ASSERT_EQ(Post({{"do", "resume"}, {"pause", std::to_string(ToMicros(kStart + 2h))}}).status, 200);
  EXPECT_FALSE(orders_["rig-*"].pause);
  EXPECT_THAT(Text("/"), Not(HasSubstr("paused")));

  ASSERT_EQ(Post({{"do", "trigger"}, {"name", "rig-07"}, {"job", "gemm"}}).status, 200);
  EXPECT_EQ(orders_["rig-07"].trigger.value().jobs, "gemm");
  EXPECT_THAT(Text("/incident/1"), HasSubstr("asked to run admin-ann (dashboard) asked rig-07"));
}

TEST_F(WebDecisionsTest, MaintenanceShowsWhereItAppliesAndCanBeEnded) {
  Act({.kind = ActionKind::kMaintenance,
       .why = "new fans",
       .pattern = {.host = "rig-07"},
       .expires = kStart + 3h,
       .starts = kStart + 1h});
  EXPECT_THAT(Text("/host?name=rig-07"),
              AllOf(HasSubstr("maintenance planned"), Not(HasSubstr("in force on"))));
  EXPECT_THAT(Get("/metrics").body, Not(HasSubstr("host_in_maintenance{")));
  clock_.Advance(1h);
  EXPECT_THAT(Get("/metrics").body, HasSubstr("host_in_maintenance{host=\"rig-07\"} 1\n"));
  const auto shown = HasSubstr("until 2026-03-01 03:00:00 UTC: new fans in force on 1 host");
  for (const char* page : {"/", "/incident/1", "/series/1", "/host?name=rig-07", "/decisions"}) {
    EXPECT_THAT(Text(page), shown) << page;
  }
  EXPECT_THAT(Text("/series/2"), Not(HasSubstr("maintenance")));
  ASSERT_EQ(Post({{"do", "end-maintenance"}, {"maintenance", "1"}}).status, 200);
  EXPECT_THAT(Text("/host?name=rig-07"), AllOf(Not(shown), HasSubstr("ended maintenance 1")));
}

TEST_F(WebDecisionsTest, AnExcludedRunSaysWhoExcludedItAndNoOtherGoesWithIt) {
  std::vector<Measurement> runs{RunAt(50, 110), RunAt(51, 110)};
  runs[0].id = "nightly-100";
  runs[1].id = "nightly-10";
  Take(runs);
  EXPECT_THAT(Post({{"do", "exclude"}, {"series", "1"}, {"run", "nightly-10"}}).body,
              HasSubstr("excluded 1 measurement"));
  EXPECT_THAT(Text("/series/1"), HasSubstr("excluded On 2026-03-01 00:00:00 UTC, admin-ann"));
  EXPECT_THAT(Text("/series/2"), Not(HasSubstr("admin-ann")));
  ASSERT_EQ(Post({{"do", "include"}, {"series", "1"}, {"run", "nightly-10"}}).status, 200);
  EXPECT_THAT(Text("/series/1"), Not(HasSubstr("excluded On")));
}

TEST_F(WebDecisionsTest, ARetiredHostKeepsItsPagesAndItsIncidentHasNotRecovered) {
  Act({.kind = ActionKind::kRetire, .why = "sold", .filter = {.host = "rig-07"}});
  const auto who = HasSubstr("On 2026-03-01 00:00:00 UTC, admin retired rig-07: sold");
  EXPECT_THAT(Text("/host?name=rig-07"),
              AllOf(HasSubstr("This host is retired."), who, HasSubstr("Retired series gemm GPU-1"),
                    HasSubstr("warning, retired, not recovered")));
  EXPECT_THAT(Text("/series/1"), AllOf(HasSubstr("This series is retired."), who));
  EXPECT_THAT(Text("/incident/1"), AllOf(HasSubstr("This did not recover."), who,
                                         HasSubstr("resolved: retired, not recovered")));
  EXPECT_THAT(Text("/decisions"), HasSubstr("Retired hosts rig-07"));
}

TEST_F(WebDecisionsTest, AllDecisionsAboutAHostCanBePagedThrough) {
  for (int i = 0; i < 60; ++i) {
    Act({.kind = ActionKind::kAcknowledge, .why = fmt::format("note {}.", i), .incident = 1});
  }
  EXPECT_THAT(Get("/host?name=rig-07").body, HasSubstr("href=\"decisions?name=rig-07\""));
  EXPECT_THAT(Text("/decisions?name=rig-07"),
              AllOf(HasSubstr("note 10."), Not(HasSubstr("note 9."))));
  EXPECT_THAT(Text("/decisions?series=1&page=2"),
              AllOf(HasSubstr("note 0."), HasSubstr("Page 2 of 2")));
  EXPECT_THAT(Text("/decisions?series=2"), HasSubstr("Nothing yet."));
}

}  // namespace
}  // namespace benchwatch::daemon::decisions_test
