#include "tests/daemon/rig.h"

namespace benchwatch::daemon::confirmation_test {
namespace {

// An hourly job whose agent can be asked for extra runs.
class ConfirmationTest : public DaemonRig {
 protected:
  ConfirmationTest() { Scheduled(30, 100); }

  void Scheduled(int count, double level) {
    for (Measurement run : Runs(count, level)) {
      run.job = "product";
      run.command = {"benchwatch", "run", "gemm", "a b"};
      Take({run});
    }
  }

  void Extra(const std::vector<double>& levels) {
    for (const double level : levels) {
      Measurement run = RunAt(hour_ - 1, level);
      run.id = "extra-" + std::to_string(++extra_runs_);
      *run.time += std::chrono::seconds(extra_runs_);
      run.job = "product";
      run.confirmation = true;
      Take({run});
    }
  }

  bool Asking() { return !orders_["rig-07"].extra_runs.empty(); }

  int extra_runs_ = 0;
};

TEST_F(ConfirmationTest, OneBadRunAndFourExtraOnesAlertWithinTheHour) {
  EXPECT_FALSE(Asking());
  Scheduled(1, 101);
  EXPECT_THAT(orders_["rig-07"].extra_runs, ElementsAre(ExtraRunOrder{"product", "GPU-1", 2min}));
  Extra({101.05, 101.05, 101.05});
  Restart();
  EXPECT_THAT(Messages(), IsEmpty());
  Extra({101.05});

  EXPECT_FALSE(Asking());
  EXPECT_THAT(Messages(),
              ElementsAre("ALERT #1 rig-07 GPU-1: gemm is 1.0% slower, 100.0 -> 101.0 us\n"
                          "since 2026-03-02 06:00:00 UTC, confirmed by 4 extra runs\n"
                          "no recorded difference\n"
                          "reproduce: benchwatch run gemm 'a b'"));

  Scheduled(20, 101);
  EXPECT_THAT(History().changes, SizeIs(1));
  EXPECT_FALSE(Asking());
  clock_.Advance(28min);
  Scheduled(8, 100);
  EXPECT_THAT(Messages(),
              ElementsAre("RESOLVED #1 rig-07 GPU-1: gemm is back to normal, 28m after the alert"));
}

TEST_F(ConfirmationTest, APassingDisturbanceAlertsNobody) {
  Scheduled(1, 150);
  Extra({150, 150, 150, 100});
  EXPECT_FALSE(Asking());
  Scheduled(20, 100);
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(ConfirmationTest, TheSuspectRunIsNoEvidenceAndExtraRunsTeachNothing) {
  const Standing before = History().standing;
  Extra({70, 130, 70, 130, 70, 130});
  EXPECT_EQ(History().standing, before);

  Scheduled(1, 300);
  Extra({102, 102, 102, 102});
  EXPECT_NEAR(Loss(Incidents().at(0).findings.at(0)), 2, 0.1);
}

TEST_F(ConfirmationTest, WhatOnlyTheExtraRunsShowedResolvesAndIsWithdrawn) {
  Scheduled(1, 110);
  Extra({110, 110, 110, 110});
  Scheduled(2, 100);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT"), StartsWith("RESOLVED")));
  EXPECT_THAT(History().changes, IsEmpty());
}

TEST_F(ConfirmationTest, ABusyAgentDelaysTheDetectorsVerdictByAnHourAtMost) {
  Scheduled(3, 110);
  Wait(59min);
  EXPECT_THAT(Messages(), IsEmpty());
  Wait(1min);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("seen in 3 runs, not confirmed: the agent made")));
  EXPECT_FALSE(Asking());
}

TEST_F(ConfirmationTest, ALossThatLastsIsToldEvenIfExtraRunsNeverShowIt) {
  for (int run = 0; run < 12; ++run) {
    Scheduled(1, 110);
    if (Asking()) Extra({100});
  }
  EXPECT_LT(extra_runs_, 6);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("though extra runs did not show it")));
}

TEST_F(ConfirmationTest, AMuchLargerLossOnTopIsConfirmedAndToldByItself) {
  Scheduled(1, 102);
  Extra({102, 102, 102, 102});
  Scheduled(20, 102);
  Scheduled(1, 150);
  Extra({150, 150, 150, 150});
  Scheduled(10, 150);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1"), StartsWith("ALERT #2")));
  Scheduled(8, 102);
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("RESOLVED #2")));
}

TEST_F(ConfirmationTest, SubmittedResultsAreToldAtOnceSayingSo) {
  Submit(Runs(3, 110));
  EXPECT_FALSE(Asking());
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("not confirmed: there is no agent")));
}

}  // namespace
}  // namespace benchwatch::daemon::confirmation_test
