// A real daemon, as Chromium and Prometheus see it.

#include <fmt/core.h>

#include "core/json/measurement_json.h"
#include "tests/daemon/web/web_client.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::daemon::browser_test {
namespace {

// As the name of nearly everything. If it ever became markup, the page would have an <ins>.
constexpr const char* kName = R"(<script>alert(1)</script><ins a="'\">{{id}})";

class ServedTest : public testing::Test {
 protected:
  // Runs `first` to `end` of three like cards, of which the first slows down at run 40.
  void Submit(int first, int end) {
    std::string lines;
    for (int hour = first; hour < end; ++hour) {
      for (int card = 0; card < 3; ++card) {
        const bool slow = card == 0 && hour >= 40;
        Measurement run = RunAt(hour, (slow ? 120 : 100) + hour % 3 * 0.05);
        run.key = {.benchmark = kName, .host = kName, .device = "<ins " + std::to_string(card)};
        run.unit = run.commit = kName;
        run.environment = {{"gpu", kName}, {"driver", slow ? kName : "550"}};
        run.telemetry = {{kName, 40 + hour % 5}};
        lines += ToJson(run).Dump() + "\n";
      }
    }
    const std::string file = daemon_.folder().File("runs.jsonl");
    WriteFile(file, lines);
    const Finished submitted = daemon_.Client({"submit", file});
    ASSERT_EQ(submitted.status, 0) << submitted.output;
  }

  TestDaemon daemon_{"[listen]\nhttp = '127.0.0.1:0'"};
  int port_ =
      PortInLog(daemon_.folder().File("daemon.log"), "the dashboard is at http://127.0.0.1:");
};

TEST_F(ServedTest, ABrowserGoesFromTheFleetToAnIncidentToItsSeries) {
  if (!Installed("chromedriver")) GTEST_SKIP() << "Debian's chromium-driver is not installed";
  Browser browser;
  const auto text = [&browser](const std::string& selector) {
    EXPECT_EQ(browser.Evaluate("document.querySelectorAll('ins, main script').length").AsText(),
              "0");
    return browser.Evaluate("document.querySelector('" + selector + "').textContent").AsText();
  };
  browser.Open(fmt::format("http://127.0.0.1:{}/", port_));
  EXPECT_EQ(text("h1"), "Nothing has been measured yet");

  // Nobody reloads it.
  Submit(0, 50);
  ASSERT_TRUE(browser.Sees("document.querySelector('a.incident')"));
  EXPECT_THAT(text("a.incident"), AllOf(HasSubstr(kName), HasSubstr("20% worse")));
  EXPECT_THAT(text("td a.alarm"), StartsWith("! 20% worse"));

  browser.Click("a.incident");
  ASSERT_TRUE(
      browser.Sees("location.pathname == '/incident/1' && document.querySelector('canvas')"));
  EXPECT_THAT(text("main"), HasSubstr("benchwatch accept 1"));
  EXPECT_THAT(text(".readout"), HasSubstr(std::string(kName) + " <ins 2: 100"));

  browser.Click("h2 a");
  ASSERT_TRUE(browser.Sees("location.pathname == '/series/1' && document.querySelector('canvas')"));
  EXPECT_THAT(text("h1"), StartsWith(kName));
  EXPECT_EQ(text(".caption"), kName);

  const std::string columns =
      "JSON.parse(document.querySelector('[data-chart]').dataset.chart).columns.length";
  browser.Drag(".plot", 0, 200);
  ASSERT_TRUE(browser.Sees("location.search.includes('from=') && " + columns + " < 20"));
  browser.Evaluate("history.back()");
  ASSERT_TRUE(browser.Sees(columns + " == 50"));

  // Home, the right arrow and Enter.
  browser.Type("[data-chart]", "\uE011\uE014\uE007");
  ASSERT_TRUE(browser.Sees("document.querySelector('#run h2').textContent.includes('Run run-1 ')"));
  EXPECT_THAT(text("#run .readout"), HasSubstr("sample 5"));

  browser.Open(fmt::format("http://127.0.0.1:{}/series/1?x=commits&peers=show", port_));
  ASSERT_TRUE(browser.Sees("document.querySelector('.dygraph-axis-label-x')"));
  EXPECT_THAT(text(".dygraph-axis-label-x"), testing::EndsWith(R"(<ins a="'\">{{id}})"));
  browser.Click(".crumbs a:nth-child(2)");
  ASSERT_TRUE(browser.Sees("location.pathname == '/host' && document.querySelector('footer')"));
  EXPECT_EQ(text("h1"), kName);
  EXPECT_THAT(browser.Complaints(), IsEmpty());

  daemon_.Kill();
  browser.Evaluate("document.dispatchEvent(new Event('visibilitychange'))");
  EXPECT_TRUE(browser.Sees("!document.querySelector('#stale').hidden"));
}

TEST_F(ServedTest, TheHtmlReportDrawsWithTheSameScript) {
  if (!Installed("chromedriver")) GTEST_SKIP() << "Debian's chromium-driver is not installed";
  const TemporaryFolder& folder = daemon_.folder();
  WriteFile(folder.File("a.jsonl"), ToJson(RunAt(0, 100)).Dump());
  WriteFile(folder.File("b.jsonl"), ToJson(RunAt(1, 120)).Dump());
  WriteFile(folder.File("report.html"), daemon_
                                            .Client({"compare", folder.File("a.jsonl"),
                                                     folder.File("b.jsonl"), "--format", "html"})
                                            .output);
  Browser browser;
  browser.Open("file://" + folder.File("report.html"));
  ASSERT_TRUE(browser.Sees("document.querySelector('canvas')"));
  EXPECT_THAT(browser.Evaluate("document.querySelector('.readout').textContent").AsText(),
              HasSubstr("median 120 us · quartiles 119.9 to 120.25 · least 119"));
  EXPECT_THAT(browser.Complaints(), IsEmpty());
}

TEST_F(ServedTest, PromtoolApprovesAndPrometheusScrapes) {
  if (!Installed("prometheus")) GTEST_SKIP() << "Debian's prometheus is not installed";
  Submit(0, 50);
  const TemporaryFolder folder;
  ChildProcess promtool(
      {Installed("promtool").value(), "check", "metrics"},
      {ChildProcess::Output::kToFile, folder.File("verdict"), Fetch(port_, "/metrics").body});
  EXPECT_EQ(ToString(promtool.Wait(2min).value()), "exited with status 0");
  EXPECT_EQ(ReadTextFile(folder.File("verdict")), "");

  WriteFile(folder.File("prometheus.yml"), fmt::format(R"(
scrape_configs:
  - job_name: benchwatch
    scrape_interval: 1s
    static_configs: [{{targets: ["127.0.0.1:{}"]}}]
)",
                                                       port_));
  const ChildProcess prometheus(
      {Installed("prometheus").value(), "--config.file=" + folder.File("prometheus.yml"),
       "--storage.tsdb.path=" + folder.File("data"), "--web.listen-address=127.0.0.1:0"},
      {ChildProcess::Output::kToFile, folder.File("log")});
  const int port = PortInLog(folder.File("log"), "msg=\"Listening on\" address=127.0.0.1:");
  std::vector<Json> found;
  ASSERT_TRUE(Eventually([&] {
    const Reply reply =
        Fetch(port, "/api/v1/query?query=benchwatch_series_baseline_distance_ratio%3E0.1");
    if (reply.status == 200) found = Json::Parse(reply.body, "reply")["data"]["result"].Items();
    return !found.empty();
  }));
  ASSERT_THAT(found, SizeIs(1));
  EXPECT_EQ(found[0]["metric"]["benchmark"].AsText(), kName);
  EXPECT_NEAR(std::stod(found[0]["value"].Items().at(1).AsText()), 0.2, 0.002);
}

}  // namespace
}  // namespace benchwatch::daemon::browser_test
