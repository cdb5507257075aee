// Finding the culprit on simulated fabrics, whose rounds the real planner chooses.

#include "tests/support/fabric_trial.h"
#include "tests/support/helpers.h"

namespace benchwatch::culprits_test {
namespace {

using testing::Pair;

constexpr unsigned kSeeds = 12;

void Halve(SimulatedFabric::Nic& nic) { nic.sends = nic.receives = 10; }

TEST(FabricCulprits, AllOfOnePercentOf2000MachinesAreNamedWithinFourRoundsAndNoOther) {
  FabricTrial trial(2000, 40);
  trial.noise = 0.01;
  std::set<std::string> bad;
  for (std::mt19937 random(7); bad.size() < 20;)
    bad.insert(FabricTrial::Name(static_cast<int>(random() % 2000)));
  for (const std::string& host : bad) Halve(trial.NicOf(host));
  trial.Run(4);
  EXPECT_EQ(trial.ever_named, bad);
  EXPECT_THAT(trial.named, SizeIs(20));
}

TEST(FabricCulprits, OneSlowMachineOfEightIsNamedWithinThreeRoundsInAnyLayout) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    for (const int in_rack : {0, 1, 2, 4}) {
      FabricTrial trial(8, in_rack, seed);
      Halve(trial.NicOf("n5"));
      trial.Run(3);
      EXPECT_THAT(trial.named, ElementsAre(Pair("n5", HasSubstr("slower than that of like NICs"))))
          << seed << " " << in_rack;
      trial.Run(4);
      EXPECT_THAT(trial.ever_named, ElementsAre("n5")) << seed << " " << in_rack;
    }
  }
}

TEST(FabricCulprits, ASlowUplinkNamesItsGroupWithinThreeRounds) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    for (const auto& [machines, in_rack] : {std::pair(8, 2), {9, 3}, {24, 6}}) {
      FabricTrial trial(machines, in_rack, seed);
      trial.Run(static_cast<int>(seed % 4));
      trial.uplinks["r1"] = 10;
      trial.Run(3);
      EXPECT_THAT(trial.named, ElementsAre(Pair("rack r1", HasSubstr("other groups"))))
          << seed << " " << machines;
      trial.Run(4);
      EXPECT_THAT(trial.ever_named, ElementsAre("rack r1")) << seed << " " << machines;
    }
  }
}

TEST(FabricCulprits, OversubscribedUplinksMixedSpeedsAndChanceDipsAreNoFault) {
  FabricTrial trial(21, 5);
  for (const char* rack : {"r0", "r1", "r2", "r3", "r4"}) trial.uplinks[rack] = 7;
  for (const char* host : {"n0", "n1", "n7", "n13"}) trial.NicOf(host) = {5, 5, 9, "50 Gb/s"};
  trial.share_of_dips = 0.02;
  trial.Run(80);
  EXPECT_THAT(trial.ever_named, IsEmpty());

  trial.NicOf("n8").sends = 12;  // That is still faster than the uplinks.
  trial.Run(8);
  EXPECT_THAT(trial.named, ElementsAre(Pair("n8", StartsWith("outgoing traffic"))));
}

TEST(FabricCulprits, ALossOfAFewPercentShowsAgainstTheNicsOwnHistoryAndStays) {
  FabricTrial trial(7, 0);
  trial.NicOf("n1").receives = 18;  // This one has always been a little slower.
  trial.Run(20);
  trial.NicOf("n2").receives = 19.2;
  trial.Run(8);
  EXPECT_THAT(trial.named,
              ElementsAre(Pair("n2", AllOf(StartsWith("incoming"), HasSubstr("than usual")))));
  trial.NicOf("n3").latency = 4;
  trial.Run(40);
  EXPECT_THAT(trial.named,
              ElementsAre(Pair("n2", testing::_), Pair("n3", StartsWith("the latency"))));
  EXPECT_THAT(trial.ever_named, SizeIs(2));
}

TEST(FabricCulprits, WithNoThirdPartyThePairIsNamedAndNeitherEnd) {
  FabricTrial machines(2, 0);
  machines.Run(6);
  Halve(machines.NicOf("n0"));
  machines.Run(10);
  EXPECT_THAT(machines.ever_named, ElementsAre("n0 and n1"));

  FabricTrial racks(8, 4);
  racks.Run(24);
  racks.uplinks["r0"] = 10;
  racks.Run(6);
  EXPECT_THAT(racks.ever_named, ElementsAre("rack r0 and rack r1"));
  racks.uplinks.clear();
  racks.Run(2);
  EXPECT_THAT(racks.named, IsEmpty());
}

TEST(FabricCulprits, TwoBadMachinesAreBothNamedEvenIfTheyMeetOrShareARack) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    FabricTrial trial(13, 4, seed);
    Halve(trial.NicOf("n0"));
    trial.NicOf("n1").fails = true;
    trial.Run(6);
    EXPECT_THAT(trial.ever_named, ElementsAre("n0", "n1")) << seed;
    EXPECT_THAT(trial.named["n1"], HasSubstr("keeps failing"));
  }
}

TEST(FabricCulprits, AMachineThatFailsOnlyAsTheListenerIsNamed) {
  FabricTrial trial(5, 0);
  trial.NicOf("n3").cannot_listen = true;
  trial.Run(12);
  EXPECT_THAT(trial.ever_named, ElementsAre("n3"));
}

TEST(FabricCulprits, AMachineThatCannotBeReachedIsAFaultOfTheSetUpAndNotItsOwn) {
  FabricTrial trial(8, 2);
  trial.NicOf("n3").is_unreachable = true;
  trial.Run(14);
  EXPECT_THAT(trial.ever_named, ElementsAre("n3"));
  const NicFault fault = trial.assessment.nics.at(3).fault.value();
  EXPECT_EQ(fault.fault.scope, FaultScope::kShared);
  EXPECT_THAT(fault.fault.what, HasSubstr("cannot start"));
  EXPECT_THAT(fault.evidence, ElementsAre(HasSubstr("cannot reach 10.0.0.1"), testing::_,
                                          HasSubstr("set `address`")));
}

TEST(FabricCulprits, InARackOfTwoABadMachineAndChanceDipsOfItsNeighbourDoNotNameTheRack) {
  // In these draws the neighbour's tests with other racks dip before the machine is named.
  for (const unsigned seed : {15U, 26U, 55U, 79U, 100U, 107U, 109U, 116U}) {
    FabricTrial trial(8, 2, seed);
    trial.Run(4 + static_cast<int>(seed % 2));
    trial.share_of_dips = 0.15;
    Halve(trial.NicOf("n5"));
    trial.Run(6);
    EXPECT_TRUE(trial.ever_named.contains("n5")) << seed;
    EXPECT_FALSE(trial.ever_named.contains("rack r2")) << seed;
  }
}

TEST(FabricCulprits, AWholeFabricThatSlowsAndRecoversBlamesNoMachineOrGroup) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    FabricTrial trial(13, 4, seed);
    trial.Run(12);
    for (const auto& [host, rack] : trial.racks) Halve(trial.NicOf(host));
    trial.Run(8);
    EXPECT_THAT(trial.named, SizeIs(1));
    for (const auto& [host, rack] : trial.racks) trial.NicOf(host) = {};
    trial.Run(4);
    EXPECT_THAT(trial.ever_named, ElementsAre("the fabric")) << seed;
    EXPECT_THAT(trial.named, IsEmpty());
  }
}

TEST(FabricCulprits, WrongBitsAreTracedToTheirMachineOrElseReportedForThePair) {
  FabricTrial trial(8, 0);
  trial.NicOf("n4").wrong_share = 1;
  trial.Run(2);
  EXPECT_THAT(trial.named, ElementsAre(Pair("n4", HasSubstr("wrong bits"))));

  FabricTrial once(8, 0);
  once.NicOf("n4").wrong_share = 1;
  once.Run(1);
  once.NicOf("n4").wrong_share = 0;
  once.Run(2);
  EXPECT_THAT(once.named, ElementsAre(Pair(AllOf(HasSubstr("n4"), HasSubstr(" and ")),
                                           HasSubstr("wrong bits"))));
  once.Run(4);
  EXPECT_THAT(once.named, IsEmpty());
}

TEST(FabricCulprits, AFallBackToTcpNamesItsOwnEndOnly) {
  FabricTrial trial(4, 0);
  trial.NicOf("n2").falls_back = true;
  trial.Run(12);
  EXPECT_THAT(trial.ever_named, ElementsAre("n2"));
  EXPECT_THAT(trial.named["n2"], HasSubstr("fallen back from RDMA to TCP"));
}

TEST(FabricRounds, NoGroupThatIsDueToCrossIsLeftWithOnlyItself) {
  std::vector<RoundCandidate> candidates;
  candidates.reserve(8);
  for (int number = 0; number < 8; ++number) {
    candidates.push_back({FabricTrial::Name(number), fmt::format("rack r{}", number / 2)});
  }
  for (unsigned seed = 0; seed < 200; ++seed) {
    const std::vector<PlannedPair> pairs = PlanRound(candidates, seed);
    ASSERT_THAT(pairs, SizeIs(4));
    for (const auto& [listener, connector] : pairs) {
      EXPECT_NE(candidates[listener].group, candidates[connector].group) << seed;
    }
  }
}

TEST(FabricRounds, EveryMachineMeetsPartnersWithinAndAcrossGroupsAndTheOddOneOutChanges) {
  FabricTrial trial(15, 5);
  trial.Run(10);
  for (const PairedHistory& history : trial.histories) {
    std::set<std::string> partners;
    std::set<bool> crossings;
    for (const PairedRun& run : history.recent) {
      partners.insert(run.partner.host);
      crossings.insert(run.partner.group != run.partner.own_group);
    }
    EXPECT_GE(history.recent.size(), 7U);
    EXPECT_GE(partners.size(), 5U);
    EXPECT_THAT(crossings, SizeIs(2)) << history.series.key.host;
    EXPECT_EQ(PairedHistory::Decode(history.series, history.Encode())->recent, history.recent);
  }
}

}  // namespace
}  // namespace benchwatch::culprits_test
