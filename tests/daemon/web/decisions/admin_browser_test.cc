// An admin at work in Chromium, with a real daemon and real agents on simulated GPUs.

#include <fmt/core.h>

#include <filesystem>
#include <list>

#include "core/base/text.h"
#include "core/json/measurement_json.h"
#include "tests/daemon/web/web_client.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::daemon::admin_browser_test {
namespace {

constexpr const char* kLongHost = "gpu-node-with-a-very-long-name-01.cluster.example.org";
constexpr const char* kMarkupReason = "<ins>a reason</ins>";

class AdminBrowserTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!Installed("chromedriver")) GTEST_SKIP() << "Debian's chromium-driver is not installed";
    // Series 1 is submitted, and has incident 1. The agents' series come after it.
    Submit(0, 46);
    token_ = daemon_.Client({"token", "create", "ann", "--role", "admin", "--json"})
                 .json()["token"]
                 .AsText();
    browser_.emplace();
  }

  void Submit(int first, int end) {
    std::string lines;
    for (int hour = first; hour < end; ++hour) {
      Measurement run = RunAt(hour, (hour < 40 ? 100 : 120) + hour % 3 * 0.05);
      run.key.host = kLongHost;
      run.key.benchmark = "train_step_of_a_model_with_a_long_name";
      lines += ToJson(run).Dump() + "\n";
    }
    WriteFile(root_.File("runs.jsonl"), lines);
    ASSERT_EQ(daemon_.Client({"submit", root_.File("runs.jsonl")}).status, 0);
  }

  // Each runs its job at its start and then not for an hour.
  void StartAgents(const std::vector<std::string>& hosts) {
    for (const char* folder : {"bin", "lib/benchwatch", "nvml"}) {
      std::filesystem::create_directories(root_.File(folder));
    }
    std::filesystem::copy(Program("benchwatch-agent"), root_.File("bin"));
    std::filesystem::copy(Program("benchwatch-worker"), root_.File("bin/real-worker"));
    std::filesystem::copy(StandIn("instant_worker"), root_.File("bin/benchwatch-worker"));
    std::filesystem::copy(StandIn("simulated.so"), root_.File("lib/benchwatch"));
    std::filesystem::copy(StandIn("libscripted_nvml.so"), root_.File("nvml/libnvidia-ml.so.1"));
    for (const std::string& host : hosts) {
      const std::string base = root_.File(std::to_string(agents_.size()));
      WriteFile(
          base + ".toml",
          fmt::format("host = '{}'\n[schedule]\nlearning_runs = 0\n[sharing]\ncheck_idle = false\n"
                      "[[job]]\nkind = 'gemm'\ngeometry = '64x64x64'\ninterval = '1h'\n",
                      host));
      // No two machines have the same card.
      const std::string gpus = agents_.empty() ? "0,1,2" : "3";
      agents_.emplace_back(
          std::vector<std::string>{"/usr/bin/env", "CUDA_VISIBLE_DEVICES=" + gpus,
                                   "ROCR_VISIBLE_DEVICES=", "LD_LIBRARY_PATH=" + root_.File("nvml"),
                                   "SCRIPTED_NVML=" + root_.File("nvml"),
                                   root_.File("bin/benchwatch-agent"), "--state-dir", base,
                                   "--config", base + ".toml", "--server", daemon_.server(),
                                   "--run-now"},
          ChildProcess::Options{ChildProcess::Output::kToFile, base + ".log"});
    }
  }

  void Open(const std::string& link) {
    browser_->Open(fmt::format("http://127.0.0.1:{}/{}", port_, link));
  }
  std::string Value(const std::string& expression) {
    return browser_->Evaluate(expression).AsText();
  }
  bool Shows(const std::string& selector, const std::string& text) {
    return browser_->Sees(fmt::format("document.querySelector({}).innerText.includes({})",
                                      Json(selector).Dump(), Json(text).Dump()));
  }

  // Fills in and sends the form of an action, and waits for the page that follows.
  bool Decide(const std::string& kind) {
    const std::string form = fmt::format("details[data-key^='open {}']", kind);
    browser_->Click(form + " summary");
    browser_->Evaluate("document.querySelector('main').isOld = true");
    browser_->Type(form + " [name=why]", std::string(kMarkupReason) + "\uE007");
    return browser_->Sees("!document.querySelector('main').isOld") && Shows("#done", kMarkupReason);
  }

  // Waits for the page to refresh itself, as it does when its tab comes to the front.
  bool Refresh() {
    browser_->Evaluate("document.querySelector('main').isOld = true");
    return browser_->Sees(
        "!document.querySelector('main').isOld || (window.asked > Date.now() - 1000 ? false : "
        "(window.asked = Date.now(), document.dispatchEvent(new Event('visibilitychange')), "
        "false))");
  }

  TemporaryFolder root_;
  TestDaemon daemon_{"[listen]\nhttp = '127.0.0.1:0'"};
  int port_ =
      PortInLog(daemon_.folder().File("daemon.log"), "the dashboard is at http://127.0.0.1:");
  std::list<ChildProcess> agents_;
  std::string token_;
  std::optional<Browser> browser_;
};

TEST_F(AdminBrowserTest, AnAdminSignsInMakesEachDecisionAndUndoesIt) {
  StartAgents({kLongHost, "other"});
  const auto results = [this] { return daemon_.Exported().size() - 46; };
  ASSERT_TRUE(Eventually([&] { return results() >= 4; })) << ReadTextFile(root_.File("0.log"));

  Open("series/1?y=zero#run");
  EXPECT_EQ(Value("document.querySelectorAll('form[method=post]').length"), "0");
  browser_->Click("#sign-in");
  ASSERT_TRUE(Shows("h1", "Sign in"));
  browser_->Type("[name=token]", "export BENCHWATCH_TOKEN=" + token_ + "\uE007");
  ASSERT_TRUE(Shows("#account", "ann"));
  EXPECT_THAT(Value("location.href"), testing::EndsWith("/series/1?y=zero#run"));

  ASSERT_TRUE(Decide("exclude"));
  EXPECT_TRUE(Shows("#run", "ann (dashboard) excluded 1 measurement of run run-45"));
  ASSERT_TRUE(Decide("include"));

  Open(std::string("host?name=") + kLongHost);
  ASSERT_TRUE(Decide("pause"));
  EXPECT_TRUE(Shows(".decision", "ends in 23h"));
  ASSERT_TRUE(Decide("resume"));
  const std::size_t before = results();
  ASSERT_TRUE(Decide("trigger"));
  EXPECT_TRUE(Eventually([&] { return results() >= before + 3; }));

  Open("incident/1");
  ASSERT_TRUE(Decide("ack"));
  ASSERT_TRUE(Decide("mute"));
  EXPECT_THAT(daemon_.Client({"status"}).output, HasSubstr("ann (dashboard) muted host gpu-node"));
  ASSERT_TRUE(Decide("unmute"));
  ASSERT_TRUE(Decide("accept"));
  EXPECT_TRUE(Shows("main", "warning, accepted"));
  EXPECT_EQ(Value("document.querySelectorAll('ins').length"), "0");
  EXPECT_THAT(Split(daemon_.Client({"actions"}).output, "\n"),
              AllOf(SizeIs(9),
                    testing::Each(AllOf(HasSubstr("ann (dashboard)"), HasSubstr(kMarkupReason)))));
  EXPECT_THAT(browser_->Complaints(), IsEmpty());

  Open("decisions");
  browser_->Click("details[data-key^='open pause'] summary");
  browser_->Type("[data-key^=pause] [name=host]", "nobody");
  browser_->Type("[data-key^=pause] [name=why]", "kept\uE007");
  EXPECT_TRUE(Shows("[data-key^=pause] [role=alert]", "no host matches \"nobody\""));
  EXPECT_EQ(Value("document.querySelector('[data-key^=pause] [name=why]').value"), "kept");
}

TEST_F(AdminBrowserTest, ARefreshChangesNothingThatTheReaderHasDoneAndAPhoneShowsTheVerdict) {
  browser_->SetTimeZone("Asia/Kolkata");
  Open("sign-in?next=series/1#token=" + token_);
  ASSERT_TRUE(Shows("#run h2", "Run run-45 2026-03-02 21:00:00 UTC"));
  EXPECT_EQ(Value("location.hash"), "");
  browser_->Click("#local-times");
  EXPECT_TRUE(Shows("#run h2", "2026-03-03 02:30:00 +05:30"));

  browser_->Click("#run summary");
  browser_->Type("#run [name=why]", "half a reason\uE012\uE012");
  Submit(46, 48);
  ASSERT_EQ(daemon_.Client({"mute", "--for", "1h"}).status, 0);
  ASSERT_TRUE(Refresh());
  EXPECT_TRUE(Shows("#runs", "2026-03-03 04:30:00 +05:30"));
  EXPECT_TRUE(Shows("#run h2", "Run run-45"));
  EXPECT_EQ(Value("[document.activeElement.value, document.activeElement.selectionStart].join()"),
            "half a reason,11");

  Open("");
  browser_->Evaluate("document.querySelector('[name=benchmark]').value = 'half'");
  browser_->Evaluate("document.querySelector('.grid td a').focus()");
  ASSERT_EQ(daemon_.Client({"mute", "--undo", "1"}).status, 0);
  ASSERT_TRUE(Refresh());
  EXPECT_EQ(Value("document.querySelector('[name=benchmark]').value"), "half");
  EXPECT_EQ(Value("document.activeElement.matches('.grid td a')"), "true");

  browser_->BecomePhone();
  for (const auto& [link, verdict] :
       TextMap{{"", ".verdict"},
               {"incidents", ".incident .badge"},
               {"incident/1", "main .badge"},
               {"series/1", ".incident .badge"},
               {"decisions", "td.lead"},
               {std::string("host?name=") + kLongHost, "#results .alarm"}}) {
    Open(link);
    EXPECT_EQ(Value("document.documentElement.scrollWidth <= innerWidth"), "true") << link;
    const Json box = browser_->Evaluate(
        fmt::format("document.querySelector('{}').getBoundingClientRect().toJSON()", verdict));
    EXPECT_GT(box["width"].AsNumber(), 0) << link;
    EXPECT_LE(box["right"].AsNumber(), 375) << link;
  }
  EXPECT_THAT(browser_->Complaints(), IsEmpty());
}

}  // namespace
}  // namespace benchwatch::daemon::admin_browser_test
