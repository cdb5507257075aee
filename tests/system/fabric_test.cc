// Real agents that the daemon pairs: in network namespaces with shaped links, and on loopback.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <list>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/time_text.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::fabric_test {
namespace {

class RealFabric : public testing::Test {
 protected:
  void SetUp() override {
    const Finished probe = Execute({Program("benchwatch"), "run", "network", "--listen",
                                    "127.0.0.1:0", "--nic", "lo", "--wait", "10ms"});
    if (probe.output.find("skipped") != std::string::npos) GTEST_SKIP() << probe.output;
  }

  void TearDown() override {
    if (!HasFailure()) return;
    fmt::print("{}\n{}\n", daemon_.Client({"fabric"}).output, daemon_.Client({"incidents"}).output);
    for (const Json& result : daemon_.Exported()) {
      if (result["params"]["test"].AsText() != "send") continue;
      fmt::print("{} {} > {}: {} {}\n", result["run"].AsText(), result["host"].AsText(),
                 result["partner"]["host"].AsText(), result["samples"].Dump().substr(0, 40),
                 result["detail"].AsText());
    }
  }

  void StartAgent(const std::string& host, const std::string& config,
                  std::vector<std::string> command = {}) {
    std::filesystem::create_directory(folder_.File(host));
    WriteFile(folder_.File(host + ".toml"),
              fmt::format("host = '{}'\n[sharing]\ncheck_idle = false\nbudget = '100%'\n{}", host,
                          config));
    command.insert(command.end(),
                   {Program("benchwatch-agent"), "--state-dir", folder_.File(host), "--config",
                    folder_.File(host + ".toml"), "--server", daemon_.server()});
    agents_.emplace_back(command,
                         ChildProcess::Options{ChildProcess::Output::kToFile, folder_.File("log")});
  }

  // Waits until every agent has offered its job.
  [[nodiscard]] bool AllHaveReported() const {
    return Eventually([this] {
      const std::vector<Json> hosts = daemon_.Client({"status", "--json"}).json()["hosts"].Items();
      return hosts.size() == agents_.size() && std::ranges::none_of(hosts, [](const Json& host) {
               return host["jobs"].Items().empty();
             });
    });
  }

  [[nodiscard]] std::vector<Json> Incidents() const {
    return daemon_.Client({"incidents", "--json"}).json().Items();
  }

  TemporaryFolder folder_;
  // All the machines share a few cores, so their speeds vary, and their latencies mean nothing.
  TestDaemon daemon_{
      "[detection]\nconfirm = false\nmin_change = '35%'\n"
      "[[rule]]\nmetric = 'latency'\nat_most = 1000000000\n"};
  std::optional<ChildProcess> namespaces_;
  std::list<ChildProcess> agents_;
};

class EightNamespaces : public RealFabric {
 protected:
  static constexpr int kRefused = 77;
  static constexpr const char* kFull = "40mbit";
  static constexpr const char* kHalf = "20mbit";
  static constexpr double kFullSpeed = 0.00478;  // What TCP leaves of kFull, in GB/s.

  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can make network namespaces";
    const Finished probe = Execute({"/usr/bin/unshare", "--net", "--mount", "true"});
    if (probe.status != 0) GTEST_SKIP() << "namespaces are refused: " << probe.output;
    RealFabric::SetUp();
    if (IsSkipped()) return;
    namespaces_.emplace(
        std::vector<std::string>{"/usr/bin/env", kPath, "setpriv", "--pdeathsig=KILL", "unshare",
                                 "--net", "--mount", Script(), folder_.File("ready"), kFull},
        ChildProcess::Options{ChildProcess::Output::kToFile, folder_.File("log")});
    std::optional<Ending> ending;
    ASSERT_TRUE(Eventually([&] {
      ending = namespaces_->Wait(0s);
      return ending || std::filesystem::exists(folder_.File("ready"));
    }));
    if (ending && ending->exit_code == kRefused) {
      GTEST_SKIP() << "links cannot be shaped here: " << ReadTextFile(folder_.File("log"));
    }
    ASSERT_FALSE(ending);
    for (int number = 0; number < 8; ++number) {
      const std::string host = fmt::format("n{}", number);
      // A worker that waits for a core behind other programs measures a link as slow.
      StartAgent(host,
                 fmt::format("[labels]\nrack = 'r{}'\n[[job]]\nkind = 'network'\nseconds = 0.8\n"
                             "size = '32K'\ninterval = '100ms'\n",
                             number / 2),
                 Inside({"nice", "-n", "-19", "ip", "netns", "exec", host}));
    }
    ASSERT_TRUE(AllHaveReported());
  }

  [[nodiscard]] std::vector<std::string> Inside(std::vector<std::string> command) const {
    command.insert(command.begin(), {"/usr/bin/env", kPath, "nsenter", "--net", "--mount",
                                     fmt::format("--target={}", namespaces_->id())});
    return command;
  }

  void Shape(const std::string& link, const char* rate) {
    ASSERT_EQ(Execute(Inside({Script(), "shape", link, rate})).status, 0);
    shaped_ = SystemClock().Now();
  }

  // How many rounds that began between the last shaping and `until` have tested one of `hosts`.
  [[nodiscard]] std::size_t RoundsOf(const std::set<std::string>& hosts,
                                     std::optional<TimePoint> until = TimePoint::max()) const {
    std::set<TimePoint> rounds;
    for (const Json& result : daemon_.Exported()) {
      const TimePoint round = ParseTime(result["partner"]["round"].AsText()).value();
      if (hosts.contains(result["host"].AsText()) && result["outcome"].AsText() == "ok" &&
          round > shaped_ && round < until) {
        rounds.insert(round);
      }
    }
    return rounds.size();
  }

  // Waits for more than `known` incidents. Returns the titles of the new ones, and how many rounds
  // have tested `hosts` before the first of them.
  [[nodiscard]] std::pair<std::vector<std::string>, std::size_t> AwaitIncidents(
      std::size_t known, const std::set<std::string>& hosts) const {
    std::vector<Json> incidents;
    const bool has_come = Eventually([&] {
      SleepFor(300ms, {});
      incidents = Incidents();
      return incidents.size() > known;
    });
    if (!has_come) return {};
    std::vector<std::string> titles;
    for (std::size_t next = known; next < incidents.size(); ++next) {
      titles.push_back(incidents[next]["title"].AsText());
    }
    return {titles, RoundsOf(hosts, ParseTime(incidents[known]["opened"].AsText()))};
  }

  // Whether some test has measured a speed that its links never had. The daemon cannot be expected
  // to name the right part in time from such figures.
  [[nodiscard]] bool WasOverloaded() const {
    return std::ranges::any_of(daemon_.Exported(), [](const Json& result) {
      if (result["params"]["test"].AsText() != "send" || result["outcome"].AsText() != "ok") {
        return false;
      }
      std::vector<double> samples;
      for (const Json& sample : result["samples"].Items()) samples.push_back(sample.AsNumber());
      std::ranges::sort(samples);
      const double share =
          std::midpoint(samples.at((samples.size() - 1) / 2), samples.at(samples.size() / 2)) /
          kFullSpeed;
      const std::set<std::string> ends{result["host"].AsText(), result["partner"]["host"].AsText()};
      const bool may_be_halved = ends.contains("n5") || ends.contains("n2") != ends.contains("n3");
      return share > 1.2 || share < 0.45 || (share < 0.8 && (!may_be_halved || share > 0.62));
    });
  }

 private:
  static constexpr const char* kPath = "PATH=/usr/sbin:/usr/bin:/sbin:/bin";
  static std::string Script() { return TestFile("support/fabric_namespaces.sh"); }

  TimePoint shaped_;
};

TEST_F(EightNamespaces, NothingThenTheSlowMachineThenTheSlowRackIsNamedWithinThreeRounds) {
  constexpr const char* kOverloaded = "other programs have spoilt the measurements";
  const auto is_named = [](const std::string& title) {
    return testing::Pair(ElementsAre(AllOf(StartsWith(title), HasSubstr("slower"))),
                         testing::Le(3U));
  };
  ASSERT_TRUE(Eventually([this] {
    SleepFor(500ms, {});
    return RoundsOf({"n5"}) >= 4;
  }));
  const std::vector<Json> unshaped = Incidents();
  if (!unshaped.empty() && WasOverloaded()) GTEST_SKIP() << kOverloaded;
  ASSERT_THAT(unshaped, IsEmpty());

  Shape("n5", kHalf);
  const auto machine = AwaitIncidents(0, {"n5"});
  if (!testing::Value(machine, is_named("n5 eth0:")) && WasOverloaded())
    GTEST_SKIP() << kOverloaded;
  ASSERT_THAT(machine, is_named("n5 eth0:"));

  Shape("n5", kFull);
  const bool is_resolved = Eventually([this] {
    SleepFor(300ms, {});
    return Incidents().at(0)["state"].AsText() == "resolved";
  });
  if (!is_resolved && WasOverloaded()) GTEST_SKIP() << kOverloaded;
  ASSERT_TRUE(is_resolved);

  Shape("r1", kHalf);
  const auto rack = AwaitIncidents(1, {"n2", "n3"});
  if (!testing::Value(rack, is_named("rack r1:")) && WasOverloaded()) GTEST_SKIP() << kOverloaded;
  EXPECT_THAT(rack, is_named("rack r1:"));
}

TEST_F(RealFabric, AHoldOnOneEndDisturbsBothAndBlamesNobody) {
  for (const char* host : {"a", "b"}) {
    StartAgent(host,
               "[fabric]\naddress = '127.0.0.1'\n[[job]]\nkind = 'network'\nnic = 'lo'\nseconds = "
               "60\nsize = 8\n");
  }
  // Both ends are at work once each agent has a worker of this kind.
  ASSERT_TRUE(Eventually([this] {
    return std::ranges::all_of(agents_, [](const ChildProcess& agent) {
      return Execute({"/usr/bin/pgrep", "-P", std::to_string(agent.id()), "-f", "worker run"})
                 .status == 0;
    });
  }));
  ASSERT_EQ(Execute({Program("benchwatch"), "hold", "user", "--agent-socket",
                     folder_.File("a/agent.sock")})
                .status,
            0);
  ASSERT_TRUE(Eventually([this] { return daemon_.Exported().size() == 6; }));
  for (const Json& result : daemon_.Exported()) {
    EXPECT_EQ(result["outcome"].AsText(), "disturbed");
    EXPECT_EQ(result["partner"]["host"].AsText(), result["host"].AsText() == "a" ? "b" : "a");
  }
  EXPECT_THAT(Incidents(), IsEmpty());
}

}  // namespace
}  // namespace benchwatch::fabric_test
