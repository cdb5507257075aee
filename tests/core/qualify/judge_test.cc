#include "core/qualify/judge.h"

#include <algorithm>
#include <map>
#include <random>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/config/config_file.h"
#include "core/report/verdict/verdict_report.h"
#include "tests/support/card_results.h"
#include "tests/support/samples.h"

namespace benchwatch::judge_test {
namespace {

using Results = std::vector<Measurement>;
using testing::Contains;

// "pass fail", for the devices of the first host.
std::string Words(const Results& results, const References& references = {},
                  std::optional<int> gpus = {}) {
  return Join(
      Collect(Qualify(results, references, gpus).at(0).devices,
              [](const DeviceVerdict& device) { return std::string(ToString(device.verdict)); }),
      " ");
}

// "fail: REASON; REASON", for the first device.
std::string Said(const Results& results, const References& references = {}) {
  const DeviceVerdict device = Qualify(results, references).at(0).devices.at(0);
  EXPECT_EQ(device.next_step.empty(), device.verdict == Verdict::kPass);
  return std::string(ToString(device.verdict)) + ": " + Join(device.reasons, "; ");
}

Results HealthyCard(const std::string& card = "GPU-0") {
  return {CopyOn("new", card, 29), GemmOn("new", card), MemoryOn("new", card),
          SustainedOn("new", card)};
}

Results HealthyCardWith(const NumberMap& readings) {
  Results results = HealthyCard();
  for (Measurement& result : results) {
    for (const auto& [name, value] : readings) result.telemetry[name] = value;
  }
  return results;
}

Measurement Ended(Measurement result, Outcome outcome, const std::string& detail) {
  result.outcome = outcome;
  result.detail = detail;
  result.samples.clear();
  return result;
}

Results operator+(Results results, const Measurement& more) {
  results.push_back(more);
  return results;
}

TEST(Qualify, ALoneHealthyCardPassesByItsOwnSpecification) {
  const DeviceVerdict card = Qualify(HealthyCard(), {}).at(0).devices.at(0);
  EXPECT_EQ(card.verdict, Verdict::kPass);
  EXPECT_THAT(card.reasons, IsEmpty());
  EXPECT_THAT(card.judged_against, ElementsAre("known answers", "specification"));
}

TEST(Qualify, NothingJudgedIsNeverAPass) {
  EXPECT_THAT(Said({GemmOn("new", "GPU-0")}), StartsWith("unknown: its speed was not judged"));
  Measurement excluded = MemoryOn("new", "GPU-0");
  excluded.excluded = true;
  EXPECT_EQ(Said({excluded}), "unknown: it has no result that can be judged");
  EXPECT_THAT(Said({MemoryOn("new", "GPU-0"), SustainedOn("new", "GPU-0", 0)}),
              AllOf(StartsWith("unknown"), HasSubstr("cannot be a measurement")));
  EXPECT_EQ(OverallVerdict(Qualify({}, {})), Verdict::kUnknown);
}

TEST(Qualify, ACardFailsByWhatItSaysOfItself) {
  for (const auto& [readings, reason] : std::vector<std::pair<NumberMap, std::string>>{
           {{{"pcie_width", 8}}, "its PCIe link runs at x8, where it and its slot can do x16"},
           {{{"pcie_generation", 4}}, "runs at generation 4"},
           {{{"ecc_uncorrected", 2}}, "uncorrectable ECC errors"},
           {{{"remap_failed", 1}}, "could not remap"},
           {{{"remap_pending", 1}}, "waits to be remapped"},
           {{{"xid_events", 1}, {"last_xid", 79}}, "Xid 79"},
           {{{"throttle_reasons", 0x40}}, "heat held it back"},
           {{{"limited_by", 3}}, "the power supply held it back"},
           {{{"limited_by", 0}, {"power_w", 400}}, "at 1410 of 1980 MHz"}}) {
    EXPECT_THAT(Said(HealthyCardWith(readings)), AllOf(StartsWith("fail"), HasSubstr(reason)));
  }
  EXPECT_THAT(Said({MemoryOn("new", "GPU-0", 3100 / 1.3)}),
              StartsWith("fail: memory quick reaches only 71.1% of its memory's peak"));
  EXPECT_THAT(Said({MemoryOn("new", "GPU-0"), CopyOn("new", "GPU-0", 6)}),
              AllOf(StartsWith("fail"), HasSubstr("that its PCIe link can carry")));
}

TEST(Qualify, WhatIsNormalForAHealthyCardIsAtMostARemark) {
  EXPECT_EQ(Said(HealthyCardWith({{"throttle_reasons", 0x4}, {"pcie_replays", 2}})), "pass: ");
  EXPECT_EQ(Said(HealthyCardWith({{"ecc_corrected", 3}})),
            "pass: it has had 3 corrected ECC errors since its driver was loaded");
  EXPECT_EQ(
      Said(HealthyCardWith({{"pcie_width", 8}, {"max_pcie_width", 8}, {"card_pcie_width", 16}})),
      "pass: its slot limits its PCIe link to x8; the card can do x16");
  Results light_load = HealthyCard();
  light_load.back().environment["blas"] = "portable kernel";
  EXPECT_THAT(Said(light_load), StartsWith("pass: without the vendor's BLAS library"));
  Results idle_link = HealthyCard();
  idle_link[1].telemetry["pcie_generation"] = 1;
  EXPECT_EQ(Said(idle_link), "pass: ");
}

TEST(Qualify, APartitionIsNotHeldAgainstTheWholeCardAndItsCardCountsOnce) {
  Results results{MemoryOn("new", "MIG-a", 400), MemoryOn("new", "MIG-b", 400)};
  for (Measurement& result : results) {
    result.environment.insert({{"partition", "MIG"}, {"pci_address", "0000:01:00.0"}});
  }
  EXPECT_EQ(Words(results, {}, 1), "pass pass");
  EXPECT_EQ(Words(results, {}, 2), "pass pass fail");
}

TEST(Qualify, SlowCardsFailAmongAnyNumberOfSiblings) {
  EXPECT_EQ(Words(GemmsOn("new", {1377, 1790})), "pass fail");
  EXPECT_EQ(Words(GemmsOn("new", {1377, 1371, 1790, 1375})), "pass pass fail pass");
  EXPECT_EQ(Words(GemmsOn("new", {1790, 1795, 1785, 1375})), "fail fail fail pass");
  EXPECT_EQ(Said(GemmsOn("new", {1790, 1377, 1377})),
            "fail: gemm bf16 is 30% slower than on 2 siblings: 1790 us against 1377 us");
}

TEST(Qualify, SteadyPeersShowALossOfLittleOverOnePercentAndScatteredOnesDoNot) {
  const References steady{.peers = GemmsOn("old", {1000, 1001, 999, 1000.5, 1002, 998.5, 1300})};
  EXPECT_EQ(Words({GemmOn("new", "GPU-a", 1013)}, steady), "fail");
  EXPECT_EQ(Words({GemmOn("new", "GPU-a", 1007)}, steady), "pass");
  EXPECT_EQ(Words({GemmOn("new", "GPU-a", 900)}, steady), "pass");
  const References scattered{.peers = GemmsOn("old", {1000, 1030, 970, 1015, 985, 1040, 960})};
  EXPECT_EQ(Words({GemmOn("new", "GPU-a", 1060)}, scattered), "pass");
  EXPECT_EQ(Words({GemmOn("new", "GPU-a", 1300)}, scattered), "fail");
}

TEST(Qualify, OnlyLikeDevicesArePeersAndNoDeviceIsItsOwn) {
  const Results slow{GemmOn("new", "GPU-a", 1790)};
  for (const char* fact : {"gpu", "power_limit_w", "partition"}) {
    References references{.peers = GemmsOn("old", {1377, 1377, 1377})};
    for (Measurement& peer : references.peers) peer.environment[fact] = "other";
    EXPECT_EQ(Words(slow, references), "unknown") << fact;
  }
  EXPECT_EQ(Words(slow, {.peers = slow}), "unknown");

  References other_library{.peers = GemmsOn("old", {1.377, 1.377, 1.377, 1.377, 1.377})};
  for (Measurement& peer : other_library.peers) {
    peer.unit = "ms";
    peer.environment["blas"] = "13";
  }
  Measurement own = GemmOn("new", "GPU-a", 1420);
  own.environment["blas"] = "12";
  EXPECT_EQ(Words({own}, other_library), "pass");
  EXPECT_EQ(Words(slow, other_library), "fail");
}

TEST(Qualify, HealthyMachinesWithRealisticScatterHardlyEverFail) {
  std::mt19937 random(1);
  const auto about = [&random](double value, double spread) {
    return value * std::lognormal_distribution(0.0, spread)(random);
  };
  int failures = 0;
  for (int machine = 0; machine < 400; ++machine) {
    Results results;
    for (int i = 0; i < 2 + machine % 7; ++i) {
      const std::string card = "GPU-" + std::to_string(i);
      results.insert(results.end(),
                     {GemmOn("new", card, about(1377, 0.002)), CopyOn("new", card, about(37, 0.08)),
                      SustainedOn("new", card, about(660, 0.02))});
    }
    if (Qualify(results, {}).at(0).verdict != Verdict::kPass) ++failures;
  }
  EXPECT_LE(failures, 4);
}

TEST(Qualify, EveryRecordedRunOfAnH100PassesAmongOtherRunsOfIt) {
  const auto file = RecordedFile("gpu/h100-suite.jsonl");
  if (!file) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  Results results = Parsed(ReadTextFile(*file));
  std::map<std::string, std::size_t> numbers;
  for (Measurement& result : results) {
    const std::size_t number = numbers.try_emplace(result.run, numbers.size()).first->second;
    result.key.host = "rig-" + std::to_string(number / 8);
    result.key.device = "GPU-" + std::to_string(number % 8);
  }
  const std::vector<HostVerdict> hosts = Qualify(results, {});
  EXPECT_EQ(OverallVerdict(hosts), Verdict::kPass) << RenderVerdicts(hosts, false);
}

TEST(Qualify, AHostCopyAtHalfOfAnotherMachinesIsNoFaultButAtHalfOfItsSiblingsIs) {
  EXPECT_EQ(Words({CopyOn("new", "GPU-a", 29)}, {.peers = {CopyOn("old", "GPU-b", 55)}}), "pass");
  EXPECT_EQ(
      Words({CopyOn("new", "GPU-a", 27), CopyOn("new", "GPU-b", 55), CopyOn("new", "GPU-c", 54)}),
      "fail pass pass");
}

TEST(Qualify, OneSlowRunOfSeveralIsForgivenButNotALossThatHasJustBegun) {
  const References peers{.peers = GemmsOn("old", {1000, 1001, 999})};
  const auto runs = [](const std::vector<double>& times) {
    return Collect(times, [](double time) { return GemmOn("new", "GPU-a", time); });
  };
  EXPECT_EQ(Words(runs({1000, 1400, 1000, 1001, 1000}), peers), "pass");
  EXPECT_EQ(Words(runs({1400, 1000}), peers), "pass");
  EXPECT_EQ(Words(runs({1000, 1400}), peers), "fail");
  EXPECT_EQ(Words(runs({1000, 1000, 1001, 1000, 1400, 1400}), peers), "fail");
  EXPECT_EQ(Words(runs({1400, 1000, 1400, 1000, 1000, 1400, 1000, 1000}), peers), "unknown");
}

TEST(Qualify, ACardWithALowerPowerLimitThanItsSiblingsDoesNotPass) {
  Results results{MemoryOn("new", "GPU-0"), MemoryOn("new", "GPU-1")};
  results[0].environment["power_limit_w"] = "400";
  EXPECT_THAT(Said(results),
              StartsWith("unknown: its power limit is 400 W where its siblings have 700 W"));
}

TEST(Qualify, EachOutcomeHasItsVerdict) {
  const Measurement gemm = GemmOn("new", "GPU-0");
  Measurement fp8 = gemm;
  fp8.key.params["type"] = "fp8";
  const Measurement units =
      OnCard("new", "GPU-0", {.key = {"units"}, .unit = "cycles", .samples = {9}});
  EXPECT_EQ(Said(HealthyCard() + Ended(gemm, Outcome::kWrong, "3 bad") + GemmOn("new", "GPU-0")),
            "fail: gemm bf16 was wrong: 3 bad");
  EXPECT_EQ(Said(HealthyCard() + Ended(gemm, Outcome::kDisturbed, "a user")), "pass: ");
  EXPECT_EQ(Said(HealthyCard() + Ended(fp8, Outcome::kDisturbed, "a user")),
            "unknown: gemm fp8 did not run to the end: a user");
  EXPECT_EQ(Said(HealthyCard() + Ended(fp8, Outcome::kSkipped, "no fp8")),
            "pass: gemm fp8 was skipped: no fp8");
  EXPECT_EQ(Said(HealthyCard() + Ended(units, Outcome::kSkipped, "why")),
            "unknown: units was skipped: why");
  EXPECT_EQ(Said(HealthyCard() + Ended(fp8, Outcome::kFailed, "crash")),
            "unknown: gemm fp8 failed: crash");
  EXPECT_EQ(
      Words({Ended(gemm, Outcome::kTimeout, ""), GemmOn("new", "GPU-1"), GemmOn("new", "GPU-2")}),
      "fail pass pass");
  Measurement partly = units;
  partly.telemetry = {{"units", 132}, {"units_reached", 130}};
  EXPECT_EQ(Said(HealthyCard() + partly), "unknown: units reached only 130 of 132 compute units");
  Measurement excluded = Ended(gemm, Outcome::kWrong, "");
  excluded.excluded = true;
  EXPECT_EQ(Said(HealthyCard() + excluded), "pass: ");
}

TEST(Qualify, ThreeCardsOfFourFailWhoeverSaysFour) {
  Results three = GemmsOn("new", {1377, 1377, 1377});
  EXPECT_EQ(Words(three), "pass pass pass");
  EXPECT_EQ(Words(three, {}, 4), "pass pass pass fail");
  const References known{
      .expected = {{"new", {{.id = "GPU-0"}, {.id = "GPU-1"}, {.id = "GPU-2"}, {.id = "GPU-3"}}}}};
  EXPECT_THAT(
      Qualify(three, known).at(0).devices.back().reasons,
      ElementsAre("a GPU is missing: found 3 of the 4 expected", "the daemon last knew GPU-3"));
  EXPECT_EQ(Words(three, known, 3), "pass pass pass");
  three[0].telemetry[kExpectedGpus] = 4;
  EXPECT_EQ(Words(three), "pass pass pass fail");
}

TEST(Qualify, ACardWhoseResultsStopDoesNotPassAndARetiredOneDoesNotCount) {
  Results results = GemmsOn("new", {1377, 1377});
  for (int run = 0; run < 3; ++run) results.push_back(GemmOn("new", "GPU-0"));
  results.push_back(GemmOn("new", "GPU-2"));
  EXPECT_EQ(Words(results, {}, 3), "pass unknown pass");
  results[1].decisions.Add(Decision::kRetire);
  EXPECT_EQ(Words(results, {}, 3), "pass pass fail");
}

TEST(Qualify, AMachineWhoseDriverIsDownNeverPassesAndACardThatItHasLostFails) {
  const Device lost{.id = "pci-1", .model = "NVIDIA GPU", .problem = "its driver does not list it"};
  EXPECT_EQ(Words(UnusableDeviceResults({{.id = "gpu", .problem = "the probe hung"}}, "new")),
            "unknown");
  EXPECT_EQ(Words(UnusableDeviceResults({lost}, "new")), "unknown");
  EXPECT_EQ(Words(HealthyCard() +
                  UnusableDeviceResults({{.id = "GPU-0", .backend = "cuda"}, lost}, "new").at(0)),
            "pass fail");
}

Results Links(const std::function<double(int, int)>& speed) {
  Results results = GemmsOn("new", {1377, 1377, 1377, 1377});
  for (int pair = 0; pair < 16; ++pair) {
    const int from = pair / 4;
    const int to = pair % 4;
    if (from == to) continue;
    const std::string link = "GPU-" + std::to_string(from) + ">GPU-" + std::to_string(to);
    results.push_back(CopyOn("new", link, speed(from, to), "peer"));
    results.back().environment["link"] = "nvlink";
  }
  return results;
}

TEST(Qualify, SlowLinksFailTheCardThatTheyShareUnlessTheyAreTheTopology) {
  EXPECT_EQ(Words(Links([](int from, int to) { return from == 2 || to == 2 ? 250 : 390; })),
            "pass pass fail pass");
  EXPECT_EQ(Words(Links([](int from, int to) { return from + to == 1 ? 250 : 390; })),
            "fail fail pass pass");
  EXPECT_EQ(Words(Links([](int from, int to) { return from + to == 3 ? 24 : 48; })),
            "pass pass pass pass");
}

TEST(Qualify, AGroupsWrongAnswerGoesToItsCardThatFailsAloneOrElseToAll) {
  const Results results =
      Results{MemoryOn("new", "GPU-0"), MemoryOn("new", "GPU-1"), MemoryOn("new", "GPU-2")} +
      Ended(CopyOn("new", "GPU-0>GPU-1>GPU-2", 390, "peer"), Outcome::kWrong, "1 bad");
  EXPECT_EQ(Words(results), "fail fail fail");
  EXPECT_THAT(Qualify(results, {}).at(0).devices.at(0).next_step, HasSubstr("replace no card"));
  EXPECT_EQ(Words(results + Ended(MemoryOn("new", "GPU-1"), Outcome::kWrong, "1 bad")),
            "pass fail pass");
}

TEST(Qualify, ACardWithFewerLinksUpThanItsSiblingsFails) {
  Results results;
  for (const double links : {17, 18, 18}) {
    results.push_back(MemoryOn("new", "GPU-" + std::to_string(results.size())));
    results.back().telemetry["links_up"] = links;
  }
  EXPECT_EQ(Said(results), "fail: it has 17 links up to other GPUs, where its siblings have 18");
}

TEST(Qualify, ARuleJudgesOnlyTheModelThatItNames) {
  const Results card{GemmOn("new", "GPU-0")};
  const auto with_rule = [&card](const std::string& keys) {
    const Settings file = ParseConfig("[[rule]]\nbenchmark = 'gemm'\n" + keys, "rules.toml");
    return Said(card,
                {.rules = RulesFor(card, Rules(file.Table("detection"), file.Tables("rule")))});
  };
  EXPECT_EQ(with_rule("model = 'h100'\nat_most = '1.4 ms'"), "pass: ");
  EXPECT_EQ(with_rule("model = 'h100'\nat_most = '1.3 ms'"),
            "fail: gemm bf16 is 1377 us, and the site's rule asks for at most 1300 us");
  EXPECT_THAT(with_rule("model = 'H200'\nat_most = '1.3 ms'"), StartsWith("unknown"));
}

TEST(Qualify, HostsInOneFileArePeersOfEachOtherAndNotSiblings) {
  const std::vector<HostVerdict> hosts = Qualify(
      Results{GemmOn("a", "GPU-0"), GemmOn("b", "GPU-0", 1790), GemmOn("c", "GPU-0")}, {}, 1);
  EXPECT_THAT(Collect(hosts, &HostVerdict::verdict),
              ElementsAre(Verdict::kPass, Verdict::kFail, Verdict::kPass));
  EXPECT_THAT(hosts[1].devices.at(0).judged_against,
              AllOf(Contains("peers"), Not(Contains("siblings"))));
}

TEST(Qualify, AHostCopyIsHeldTightlyOnlyAgainstOthersThatAllAgree) {
  const auto copies = [](const std::vector<double>& speeds, bool in_one_host) {
    Results results;
    for (const double speed : speeds) {
      const std::string number = std::to_string(results.size());
      results.push_back(CopyOn(in_one_host ? "one" : "rig-" + number, "GPU-" + number, speed));
    }
    return results;
  };
  EXPECT_EQ(Words(copies({38, 50, 51, 50}, true)), "fail pass pass pass");
  EXPECT_EQ(Words(copies({38, 38, 50, 50, 50, 50}, true)), "pass pass pass pass pass pass");
  const Results own{CopyOn("new", "GPU-a", 35)};
  EXPECT_EQ(Words(own, {.peers = copies({50, 51, 50}, false)}), "fail");
  EXPECT_EQ(Words(own, {.peers = copies({50, 51, 50}, true)}), "pass");
}

TEST(Qualify, CardsWithoutAModelAreComparedInOneHostAndWithGivenPeers) {
  const auto bare = [](Results results) {
    for (Measurement& result : results) result.environment.clear();
    return results;
  };
  const Results three = bare(GemmsOn("new", {1377, 1790, 1378}));
  EXPECT_EQ(Words(three), "pass fail pass");
  EXPECT_THAT(Qualify(three, {}).at(0).notes, Contains(HasSubstr("name no model")));
  EXPECT_EQ(Words({three[1]}, {.peers = bare(GemmsOn("old", {1377}))}), "fail");
  EXPECT_EQ(Words({three[1]}, {.peers = GemmsOn("old", {1377})}), "unknown");
  EXPECT_EQ(Words(bare({three[1], GemmOn("other", "GPU-0")})), "unknown");
}

TEST(Qualify, ACheckThatOnlyOneCardSkipsIsNoPass) {
  const Results results = HealthyCard() + GemmOn("new", "GPU-1") +
                          Ended(CopyOn("new", "GPU-1", 0), Outcome::kSkipped, "");
  EXPECT_EQ(Words(results), "pass unknown");
}

TEST(Qualify, AHostOfWhichOnlyALinkIsLeftIsUnknown) {
  Results results = GemmsOn("new", {1377, 1377});
  for (Measurement& result : results) result.decisions.Add(Decision::kRetire);
  EXPECT_EQ(OverallVerdict(Qualify(results + CopyOn("new", "GPU-0>GPU-1", 390, "peer"), {})),
            Verdict::kUnknown);
}

TEST(Qualify, ALossThatIsNoProofIsARemarkUnlessTheCardFailsAnyway) {
  EXPECT_THAT(Said({CopyOn("new", "GPU-a", 27)}, {.peers = {CopyOn("old", "GPU-b", 54)}}),
              AllOf(StartsWith("pass"), HasSubstr("50% slower than on 1 peer")));
  EXPECT_THAT(Said(GemmsOn("new", {1080, 1000}), {.peers = GemmsOn("old", {1000, 1001, 999})}),
              AllOf(StartsWith("fail"), Not(HasSubstr("may differ"))));
}

TEST(VerdictPage, NeedsNoOtherFileAndKeepsUsersTextAsText) {
  Results results =
      HealthyCard() + Ended(GemmOn("new", "GPU-0"), Outcome::kWrong, "<script>x</script>");
  results[0].environment["serial"] = "1650324";
  EXPECT_THAT(RenderVerdictPage(Qualify(results, {})),
              AllOf(HasSubstr("Hardware check of new: fail"), HasSubstr("Serial number 1650324"),
                    HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script")), Not(HasSubstr("src=")),
                    Not(HasSubstr("href="))));
}

}  // namespace
}  // namespace benchwatch::judge_test
