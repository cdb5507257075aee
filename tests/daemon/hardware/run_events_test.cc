// Hardware faults that come from the telemetry of results, and events as evidence for results.

#include <algorithm>

#include "core/model/wording/incident_wording.h"
#include "tests/daemon/hardware/hardware_rig.h"

namespace benchwatch::daemon::run_events_test {
namespace {

class RunEventTest : public HardwareRig {
 protected:
  std::vector<Measurement> WithErrors(const std::vector<double>& counts) {
    std::vector<Measurement> runs;
    runs.reserve(counts.size());
    for (const double count : counts) runs.push_back(RunNow({{"ecc_uncorrected", count}}));
    return runs;
  }
};

TEST_F(RunEventTest, NewUncorrectedErrorsAtNormalSpeedAreAFaultButOldOnesAreNot) {
  Submit(WithErrors({2, 2}));
  EXPECT_THAT(Incidents(), IsEmpty());
  Submit(WithErrors({6, 6}));
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("ecc_uncorrected is 6 in run r3 of gemm, was 2")));
}

TEST_F(RunEventTest, AnXidAtNormalSpeedIsJudgedByTheTable) {
  Take({RunNow({{"xid_events", 2}, {"last_xid", 31}})});
  EXPECT_THAT(Incidents(), IsEmpty());
  Take({RunNow({{"xid_events", 1}, {"last_xid", 95}})});
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("(Xid 95)")));
  EXPECT_THAT(queries_->GetHistory({{.words = {"gemm"}}}).events, SizeIs(3));
}

TEST_F(RunEventTest, TheCardOfAProgramThatUsesSeveralIsFoundByItsAddress) {
  std::vector<Measurement> runs;
  for (const double count : {0, 1}) {
    runs.push_back(RunNow({{"ecc_uncorrected", count},
                           {"gpu0.ecc_uncorrected", 0},
                           {"gpu1.ecc_uncorrected", count}}));
    runs.back().key.device = "";
    runs.back().environment["pci_address"] = AddressOf(0) + ", " + AddressOf(3);
  }
  Take(runs);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1 rig-07 GPU 3")));
}

TEST_F(RunEventTest, TheFaultBeginsAtTheSameRunInEveryOrderOfArrival) {
  const std::vector<Measurement> runs = WithErrors({0, 4, 4});
  std::vector<std::size_t> order{0, 1, 2};
  do {
    StartAfresh();
    for (const std::size_t position : order) Submit({runs[position]});
    ASSERT_THAT(Incidents(), SizeIs(1));
    EXPECT_EQ(Since(OpenFaults().at(0)), runs[1].time);
    EXPECT_THAT(StoredEvents(), SizeIs(1));
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(RunEventTest, AnotherSeriesThatShowsTheSameErrorsLaterDoesNotOpenItAgain) {
  std::vector<Measurement> runs = WithErrors({0, 0, 4, 4});
  runs[0].key.benchmark = runs[3].key.benchmark = "sort";
  Take({runs[0], runs[1], runs[2]});
  Act({.kind = ActionKind::kAccept, .incident = 1});
  runs[3].time = clock_.Now() + 1s;
  Take({runs[3]});
  EXPECT_THAT(Incidents(), SizeIs(1));
}

TEST_F(RunEventTest, ACountThatFallsShowsTheResetAfterWhichACheckCloses) {
  Submit(WithErrors({0, 4, 0}));
  EXPECT_THAT(OpenFaults(), SizeIs(1));
  Submit({Check(CheckedPart::kMemory)});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(RunEventTest, ACheckOfAHealthyCardIsOneEventHoweverManyResultsItHas) {
  std::vector<Measurement> results(3, Check(CheckedPart::kUnits));
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i].id = results[i].key.params["type"] = std::to_string(i);
  }
  Take(results);
  Take({Check(CheckedPart::kUnits)});
  Store store(Opener()(StoreAccess::kRead));
  EXPECT_THAT(store.events().EndingAfter("rig-07", Gpu(1), kStart), SizeIs(2));
}

TEST_F(RunEventTest, OldHistoryHasEventsButNoIncident) {
  Import(WithErrors({0, 4}));
  Submit(WithErrors({4}));
  EXPECT_THAT(Incidents(), IsEmpty());
  EXPECT_THAT(StoredEvents(), SizeIs(1));
}

TEST_F(RunEventTest, AnImportedFaultIsAnnouncedOnceAFreshResultShowsErrors) {
  Submit(WithErrors({0}));
  Import(WithErrors({4}));
  EXPECT_TRUE(IsHeldBack(OpenFaults().at(0)));
  EXPECT_THAT(Messages(), IsEmpty());
  Submit(WithErrors({4}));
  EXPECT_THAT(Messages(), SizeIs(1));
}

TEST_F(RunEventTest, AnImportDoesNotCloseAFaultThatPeopleWereToldOf) {
  Tell({Xid(48), Boot()});
  Import({Check(CheckedPart::kMemory)});
  Wait(6min);
  EXPECT_THAT(OpenFaults(), SizeIs(1));
  Take(WithErrors({0}));
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(RunEventTest, ExcludingTheRunWithdrawsItsFault) {
  Take({RunNow({{"xid_events", 1}, {"last_xid", 95}})});
  Act({.kind = ActionKind::kExclude, .filter = {.host = "rig-07"}, .run = "r1"});
  EXPECT_EQ(Incidents().at(0).findings[0].closure, Closure::kWithdrawn);
  Act({.kind = ActionKind::kInclude, .filter = {.host = "rig-07"}, .run = "r1"});
  EXPECT_THAT(OpenFaults(), SizeIs(1));
}

TEST_F(RunEventTest, AnOldAgentShowsItsRebootInItsHeartbeatAndGetsNoOrder) {
  const auto beat = [this](const std::string& instance) {
    clock_.Advance(1min);
    Write([&](Store& store, Effects& effects) {
      processor_->RecordHeartbeat(store, {.host = "rig-07", .instance = instance},
                                  {.devices = Report().devices}, effects);
    });
  };
  beat("boot-a/1/2");
  Take({RunNow({{"xid_events", 1}, {"last_xid", 95}})});
  beat("boot-a/1/3");
  EXPECT_FALSE(OpenFaults().at(0).findings[0].fault->reset);
  beat("boot-b/1/3");
  EXPECT_TRUE(OpenFaults().at(0).findings[0].fault->reset);
  EXPECT_THAT(OrderedChecks(), IsEmpty());
}

TEST_F(RunEventTest, ASlowdownsEvidenceHasTheCardsRecentEventsAndItsCheck) {
  settings_.confirm = false;
  Restart();
  const auto run_at = [this](double level, double clock) {
    for (Measurement& run : Runs(level == 100 ? 30 : 5, level)) {
      run.telemetry["clock_mhz"] = clock;
      Submit({run});
    }
  };
  Tell({Xid(13)});
  run_at(100, 1980);
  Tell({Xid(63), Xid(31, 2)});
  run_at(130, 1400);
  EXPECT_THAT(OrderedChecks(), ElementsAre("sustained on GPU-1"));
  Take({Check(CheckedPart::kLoad)});
  EXPECT_THAT(Join(MainEvidenceLines(OpenIncidents().at(0)), "\n"),
              AllOf(HasSubstr("Xid 63"), HasSubstr("the sustained check passed"),
                    Not(HasSubstr("Xid 31")), Not(HasSubstr("Xid 13"))));
}

TEST_F(RunEventTest, AWrongAnswerOrdersTheChecksOfMemoryAndUnitsOnce) {
  Measurement wrong = RunNow({});
  wrong.outcome = Outcome::kWrong;
  Take({wrong});
  EXPECT_THAT(OrderedChecks(), testing::UnorderedElementsAre("memory on GPU-1", "units on GPU-1"));
  FinishChecks();
  Take({RunNow({})});
  EXPECT_THAT(OrderedChecks(), IsEmpty());
}

}  // namespace
}  // namespace benchwatch::daemon::run_events_test
