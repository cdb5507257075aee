#include "daemon/ingest/checks.h"

#include "core/analysis/incidents/replay.h"
#include "core/base/collect.h"
#include "core/config/config_file.h"
#include "daemon/ingest/references.h"
#include "tests/daemon/web/web_rig.h"
#include "tests/support/card_results.h"

namespace benchwatch::daemon::checks_test {
namespace {

class ChecksTest : public WebRig {
 protected:
  ChecksTest() {
    clock_.Advance(1h);
    Heartbeat();
  }

  void Heartbeat(std::vector<CheckProgress> checks = {}) {
    report_.checks = std::move(checks);
    report_.time = clock_.Now();
    RecordHeartbeat("rig", report_);
  }

  void Change(const std::function<void(WriteTransaction&)>& change) {
    Write([&](Store& store, Effects& effects) { processor_->Write(store, change, effects); });
  }

  void Order(const std::string& hosts = "r*", bool is_online = true) {
    Change([&](WriteTransaction& transaction) {
      OrderChecks(transaction, {hosts, {.id = "q1", .remaining = 10min}},
                  [is_online](const Host& /*host*/) { return is_online; });
    });
  }

  void Deliver(std::vector<Measurement> results) {
    for (Measurement& result : results) result.run = "q1";
    Take(results);
  }

  std::vector<HostVerdict> Stored(const std::string& id = "q1") {
    std::vector<HostVerdict> verdicts;
    readers_->Read([&](Store& store) { verdicts = ReadVerdicts(store, "", id); });
    return verdicts;
  }

  // "fail: GPU-0 pass, GPU-1 fail (REASON)", or the progress of an order that has not ended.
  std::string Summary() {
    const HostVerdict host = Stored().at(0);
    if (!host.ended) return host.progress;
    std::vector<std::string> parts;
    parts.reserve(host.devices.size());
    for (const DeviceVerdict& device : host.devices) {
      parts.push_back(device.device + " " + std::string(ToString(device.verdict)) +
                      (device.reasons.empty() ? "" : " (" + device.reasons.front() + ")"));
    }
    return std::string(ToString(host.verdict)) + ": " + Join(parts, ", ");
  }

  AgentReport report_{.devices = {{.id = "GPU-0", .backend = "cuda"},
                                  {.id = "GPU-1", .backend = "cuda", .index = 1}},
                      .takes_checks = true};
};

TEST_F(ChecksTest, AnOrderOutlastsARestartAndIsJudgedOnceAllOfItsResultsHaveArrived) {
  Take({GemmOn("rig", "GPU-1", 1377)});
  Order();
  Order();
  ASSERT_THAT(orders_["rig"].checks, SizeIs(1));
  server_.reset();
  Restart();
  EXPECT_EQ(Summary(), "the agent has not begun");

  Deliver({GemmOn("rig", "GPU-0", 1377)});
  report_.waiting_results = 1;
  Heartbeat({{"q1"}});
  EXPECT_EQ(Summary(), "the results are on their way");

  Deliver({GemmOn("rig", "GPU-1", 1790)});
  report_.waiting_results = 0;
  Heartbeat({{"q1"}});
  EXPECT_THAT(Summary(), StartsWith("fail: GPU-0 pass, GPU-1 fail (gemm bf16 is 30% slower"));
  EXPECT_THAT(orders_["rig"].checks, IsEmpty());
}

TEST_F(ChecksTest, ACardThatTheHostOnceHadIsExpected) {
  report_.devices.pop_back();
  Order();
  Deliver({MemoryOn("rig", "GPU-0")});
  Heartbeat({{"q1"}});
  EXPECT_EQ(Summary(),
            "fail: GPU-0 pass, missing fail (a GPU is missing: found 1 of the 2 expected)");
}

TEST_F(ChecksTest, AnOldAgentGivesUnknownAtOnce) {
  report_.takes_checks = false;
  Heartbeat();
  Order();
  EXPECT_THAT(Summary(), AllOf(StartsWith("unknown"), HasSubstr("too old")));
}

TEST_F(ChecksTest, AnOfflineHostGivesUnknownAtOnceAndAnUnknownOneIsAMistake) {
  EXPECT_THAT(ErrorOf([&] { Order("nobody"); }), HasSubstr("no host with an agent matches"));
  clock_.Advance(3h);
  Order("rig", /*is_online=*/false);
  EXPECT_EQ(Summary(),
            "unknown: machine unknown (its agent is offline, and was last heard 3h ago)");
}

TEST_F(ChecksTest, WhenTheTimeRunsOutABusyCardIsUnknownAndTheOthersAreJudged) {
  Order();
  Deliver({MemoryOn("rig", "GPU-0")});
  Wait(9min + 30s);
  Heartbeat(
      {{"q1", {{.name = "memory", .device = "GPU-1", .deferred = "process 7 is using the GPU"}}}});
  EXPECT_EQ(Summary(), "GPU-1 waits: process 7 is using the GPU");
  Wait(30s);
  EXPECT_EQ(Summary(),
            "unknown: GPU-0 pass, GPU-1 unknown (memory did not run to the end: the time ran out "
            "(process 7 is using the GPU))");
}

TEST_F(ChecksTest, AHostThatFallsSilentNeverPasses) {
  Order();
  Deliver({MemoryOn("rig", "GPU-0"), MemoryOn("rig", "GPU-1")});
  report_.waiting_results = 3;
  Heartbeat({{"q1"}});
  Wait(10min);
  EXPECT_EQ(
      Summary(),
      "unknown: GPU-0 pass, GPU-1 pass, machine unknown (its agent has not been heard for 10m)");
}

TEST_F(ChecksTest, WithdrawingABurnInGivesTheVerdictSoFar) {
  Order();
  Deliver({MemoryOn("rig", "GPU-0"), MemoryOn("rig", "GPU-1")});
  Heartbeat({{"q1", {{.name = "burn-in", .device = "GPU-1"}}}});
  Change([](WriteTransaction& transaction) { WithdrawChecks(transaction, "q1"); });
  EXPECT_EQ(Summary(), "pass: GPU-0 pass, GPU-1 pass");
}

TEST_F(ChecksTest, TheDaemonsOwnCheckOfACardIsQueuedOnlyOnce) {
  std::vector<std::string> ids;
  Change([&ids](WriteTransaction& transaction) {
    for (const char* card : {"GPU-0", "GPU-0", "GPU-1"}) {
      ids.push_back(OrderCheck(transaction, "rig",
                               {.device = card, .job = "memory", .remaining = 1h}, "why"));
    }
  });
  EXPECT_THAT(ids, ElementsAre(Not(IsEmpty()), IsEmpty(), Not(IsEmpty())));
  EXPECT_THAT(orders_["rig"].checks, SizeIs(2));
  Heartbeat({{ids[0]}});
  EXPECT_TRUE(Stored(ids[0]).at(0).ended);
  EXPECT_THAT(Stored(""), IsEmpty());
}

TEST_F(ChecksTest, AHostKeepsItsLatestVerdictsUntilItIsRetired) {
  for (int i = 0; i <= VerdictTable::kMostOfHost; ++i) {
    clock_.Advance(1s);
    Change([&](WriteTransaction& transaction) {
      StoreVerdict(transaction,
                   {.id = std::to_string(i), .host = "rig", .level = "quick", .ended = kStart});
    });
  }
  EXPECT_THAT(Stored("0"), IsEmpty());
  EXPECT_THAT(Stored("1"), SizeIs(1));
  EXPECT_EQ(Stored("").at(0).id, std::to_string(VerdictTable::kMostOfHost));
  Act({.kind = ActionKind::kRetire, .filter = {.host = "rig"}});
  EXPECT_THAT(Stored(""), IsEmpty());
}

TEST_F(ChecksTest, TheHostsPageShowsItsVerdictsAndOffersEachAsAFile) {
  Change([](WriteTransaction& transaction) {
    StoreVerdict(
        transaction,
        {.id = "q1",
         .host = "no-agent",
         .level = "quick",
         .ended = kStart,
         .verdict = Verdict::kFail,
         .devices = {{.device = "GPU-0", .verdict = Verdict::kFail, .reasons = {"<b>hot"}}}});
  });
  EXPECT_THAT(Get("/host?name=no-agent").body,
              AllOf(HasSubstr("&lt;b&gt;hot"), HasSubstr("verdict.html?host")));
  EXPECT_THAT(Get("/verdict.html?host=no-agent&id=q1").body,
              HasSubstr("Hardware check of no-agent: fail"));
  EXPECT_EQ(Get("/verdict.html?host=rig&id=q1").status, 404);
}

TEST_F(ChecksTest, PeersNeedNoBaselineButMustBeAlikeAndNotExcluded) {
  std::vector<Measurement> stored = GemmsOn("old", {1377, 1378, 1000, 5000});
  stored[2].environment["gpu"] = "NVIDIA H200";
  stored[3].excluded = true;
  Submit(stored);
  const std::vector<Measurement> own{GemmOn("new", "GPU-a")};
  readers_->Read(
      [&](Store& store) { EXPECT_THAT(ReadReferences(store, settings_, own).peers, SizeIs(2)); });
}

TEST_F(ChecksTest, ARuleWithAModelLimitsOnlyThatModelFromItsFirstRunOnAsInDetect) {
  const Settings file = ParseConfig("[[rule]]\nmodel = 'H100'\nat_most = '1 ms'\n", "daemon.toml");
  settings_.rules = Rules(file.Table("detection"), file.Tables("rule"));
  server_.reset();
  Restart();
  std::vector<Measurement> all;
  for (int run = 0; run < 4; ++run) {
    std::vector<Measurement> results = GemmsOn("old", {1377, 1377});
    results[1].environment["gpu"] = "NVIDIA A100";
    Submit(results);
    all.insert(all.end(), results.begin(), results.end());
  }
  const auto detected =
      Collect(Replay(all, settings_.rules).incidents, &Detection::Announced::incident);
  for (const std::vector<Incident>& incidents : {OpenIncidents(), detected}) {
    ASSERT_THAT(incidents, SizeIs(1));
    ASSERT_THAT(incidents[0].findings, SizeIs(1));
    EXPECT_EQ(incidents[0].findings[0].series.key.device, "GPU-0");
  }
}

}  // namespace
}  // namespace benchwatch::daemon::checks_test
