// Commits and branches in the dashboard.

#include <fmt/core.h>

#include "daemon/web/commits/commit_values.h"
#include "tests/daemon/web/web_rig.h"

namespace benchwatch::daemon::commit_pages_test {
namespace {

// If this ever became markup, the page would have an <ins>.
constexpr const char* kText = R"(<ins a="'">{{id}})";
constexpr const char* kForge = "https://github.com/lab/kernels";

std::string HashAt(int number) { return fmt::format("{:04x}abcdef012345", number); }

class CommitPagesTest : public WebRig {
 protected:
  // The commits of main are numbered from 1. Those of the branch, which leaves it at 15, from 116.
  static Measurement RunOfCommit(int number, int hour, double micros) {
    Measurement run = RunAt(hour, micros + 0.05 * (number % 3));
    run.commit = HashAt(number);
    run.environment["gpu"] = "H100";
    run.counters = {{"vgpr", number < 24 || number > 100 ? 120 : 128}};
    run.commit_facts = {.position = number % 100, .subject = kText, .repository = kForge};
    for (int parent = number - 1; parent > 0 && run.commit_facts->ancestors.size() < 16; --parent) {
      if (parent == 115) parent = 15;
      run.commit_facts->ancestors.push_back(HashAt(parent).substr(0, 8));
    }
    if (number == 10) run.commit_facts->tags = {"v1"};
    if (number > 100) run.key.branch = kText;
    return run;
  }

  // Commit 23 is 12% slower, but neither it nor the one before is measured. A second host measures
  // only the even commits, and does so much later.
  CommitPagesTest() {
    std::vector<Measurement> runs;
    for (int number = 1; number <= 40; ++number) {
      if (number == 22 || number == 23) continue;
      runs.push_back(RunOfCommit(number, number, number < 23 ? 100 : 112));
    }
    for (int number = 116; number <= 118; ++number)
      runs.push_back(RunOfCommit(number, number, 103));
    for (int number = 2; number <= 40; number += 2) {
      runs.emplace_back(RunOfCommit(number, 200 + number, 99)).key.host = "rig-08";
    }
    EXPECT_THAT(Submit(runs).refusals, IsEmpty());
  }

  std::string PageAt(const std::string& target) {
    const Reply reply = Get(target);
    EXPECT_EQ(reply.status, 200) << reply.body;
    EXPECT_THAT(reply.body, Not(HasSubstr("<ins")));
    return reply.body;
  }

  // The data of the first chart in a page.
  Json ChartAt(const std::string& target) {
    const std::string page = PageAt(target);
    const std::size_t start = page.find("data-chart=\"") + 12;
    std::string text = page.substr(start, page.find('"', start) - start);
    for (std::size_t at = 0; (at = text.find("&quot;", at)) != std::string::npos;)
      text.replace(at, 6, "\"");
    return Json::Parse(text, target);
  }
};

TEST_F(CommitPagesTest, ABranchIsDrawnOverMainAndMeasuredFromWhereItLeft) {
  EXPECT_THAT(PageAt("/series/1"),
              HasSubstr("Draw a branch over it: <a href=\"series/2\">&lt;ins"));
  EXPECT_THAT(PageAt("/series/2"), AllOf(HasSubstr(R"(<span class="bad">3.0% slower)"),
                                         HasSubstr("100.0 us at <code>000fabcdef01</code></td>")));
  const Json chart = ChartAt("/series/2");
  const std::vector<Json> lines = chart["lines"].Items();
  ASSERT_THAT(lines, SizeIs(2));
  // The branch's first commit is the 16th, and shares its column with that of main.
  EXPECT_NEAR(lines[0]["points"].Items().at(15)["box"].Items().at(2).AsNumber(), 100, 0.2);
  EXPECT_NEAR(lines[1]["points"].Items().at(15)["box"].Items().at(2).AsNumber(), 103, 0.2);
  EXPECT_NEAR(chart["panels"].Items().at(0)["values"].Items().at(15).AsNumber(), 3.1, 0.01);
}

TEST_F(CommitPagesTest, AChangeLinksToItsCommitsAndACounterHasAChart) {
  const std::string range =
      fmt::format(R"(<a href="{}/compare/{}...{}" rel="noreferrer">3 commits</a>)", kForge,
                  HashAt(21), HashAt(24));
  EXPECT_THAT(
      PageAt("/incident/1"),
      AllOf(HasSubstr(range), HasSubstr(fmt::format(R"(<li><a href="{}/compare/)", kForge))));
  EXPECT_THAT(PageAt("/series/1"),
              AllOf(HasSubstr(range), HasSubstr("120 → 128"),
                    HasSubstr(fmt::format("{}/commit/{}", kForge, HashAt(24)))));
  const Json panel = ChartAt("/series/1?x=commits")["panels"].Items().at(0);
  EXPECT_EQ(panel["name"].AsText(), "vgpr");
  EXPECT_EQ(panel["values"].Items().back().AsNumber(), 128);
}

TEST(CommitRangeTest, ABisectionNarrowsItOrTakesItAway) {
  Finding finding;
  finding.change.emplace().last_run_before.commit = HashAt(1);
  finding.change->first_run_after.commit = HashAt(9);
  Incident incident;
  EXPECT_EQ(RangeValues(incident, finding)["up_to"]["hash"].AsText(), "0009abcdef01");
  incident.bisections.push_back(
      {.outcome = BisectOutcome::kFound, .bad = {HashAt(4), "", "file:x"}});
  EXPECT_EQ(RangeValues(incident, finding)["up_to"]["hash"].AsText(), "0004abcdef01");
  EXPECT_EQ(RangeValues(incident, finding)["up_to"]["forge"].AsText(), "");
  EXPECT_THAT(ForgeLinksOf(incident, finding), IsEmpty());
  incident.bisections.push_back({.outcome = BisectOutcome::kMachineChanged});
  EXPECT_EQ(RangeValues(incident, finding).type(), Json::Type::kNull);
}

TEST_F(CommitPagesTest, OnTheCommitAxisPeersLineUpByCommit) {
  const std::vector<Json> values =
      ChartAt("/series/1?x=commits&peers=show")["peers"].Items().at(0)["values"].Items();
  EXPECT_EQ(values.at(0).type(), Json::Type::kNull);
  EXPECT_EQ(values.at(1).AsNumber(), 99.1);
  EXPECT_EQ(values.at(3).AsNumber(), 99.05);
}

TEST_F(CommitPagesTest, ARerunOfAnOldCommitIsMarkedButNotDrawn) {
  EXPECT_THAT(Submit({RunOfCommit(15, 300, 777)}).refusals, IsEmpty());
  const Json chart = ChartAt("/series/1");
  EXPECT_THAT(chart["marks"].Dump(), HasSubstr("set aside"));
  EXPECT_THAT(chart["lines"].Dump(), Not(HasSubstr("[777")));
  EXPECT_THAT(PageAt("/series/2"), HasSubstr("100.0 us at <code>000fabcdef01</code>"));
}

TEST_F(CommitPagesTest, TwoCommitsTagsOrBranchesAreCompared) {
  EXPECT_THAT(PageAt("/compare"),
              AllOf(HasSubstr(R"(<option value="main">)"), HasSubstr(R"(<option value="v1">)")));
  EXPECT_THAT(PageAt("/compare?a=v1&b=0028abc"),
              AllOf(HasSubstr("<b>12% slower</b>"), HasSubstr("no significant change"),
                    HasSubstr("VGPR: 120 -&gt; 128"), HasSubstr(HashAt(10) + "..." + HashAt(40))));
  EXPECT_THAT(PageAt("/compare?a=v1&b=0028abc&only=rig-08"), Not(HasSubstr("12% slower")));
  EXPECT_THAT(PageAt("/" + Link("compare", {{"a", "main"}, {"b", kText}})),
              HasSubstr("8.0% faster"));
  EXPECT_EQ(Get("/compare?a=v1&b=v9").status, 404);
  EXPECT_THAT(Get("/compare?a=v1&b=main&only=none").body, HasSubstr("nothing that matches"));
  EXPECT_THAT(Get("/compare?a=v1&b=002").body, HasSubstr("ambiguous"));
}

}  // namespace
}  // namespace benchwatch::daemon::commit_pages_test
