// An incident says only what still holds, and what was so when it began.

#include "core/model/diagnosis.h"

#include "core/model/hardware/limiter.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::diagnosis_test {
namespace {

class DiagnosisTest : public DaemonRig {
 protected:
  using Edit = std::function<void(Measurement&)>;

  // The next hourly runs on as many hosts as there are `levels`.
  void Fleet(int count, const std::vector<double>& levels, const Edit& edit = {}) {
    for (int i = 0; i < count; ++i, ++hour_) {
      std::vector<Measurement> runs;
      for (const double level : levels) {
        Measurement run = RunAt(hour_, level + hour_ % 3 * 0.05);
        run.key.host = "rig-" + std::to_string(runs.size());
        run.environment = {{"gpu", "NVIDIA H200"}, {"driver", "575"}, {"boot", run.key.host}};
        if (edit) edit(run);
        runs.push_back(std::move(run));
      }
      Submit(runs);
    }
  }
};

TEST_F(DiagnosisTest, AValueThatEachHostHasForItselfIsNoCause) {
  Fleet(30, std::vector<double>(12, 100));
  Fleet(5, std::vector<double>(12, 110), [](Measurement& run) { run.environment["boot"] += "-2"; });
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(HostsOf(Incidents()[0]), SizeIs(12));
  EXPECT_THAT(Messages(), ElementsAre(Not(HasSubstr("boot"))));
}

TEST_F(DiagnosisTest, TheLastHostOfAnIncidentIsItsHeadlineAndCanBeAtFault) {
  Fleet(30, {100, 100, 100});
  Fleet(10, {112, 111, 110});
  EXPECT_FALSE(orders_["rig-2"].problems.at(0).machine_at_fault);
  Fleet(10, {100, 100, 110});

  const Incident incident = OpenIncidents().at(0);
  EXPECT_THAT(HostsOf(incident), ElementsAre("rig-2"));
  EXPECT_THAT(Title(incident), StartsWith("rig-2 GPU-1 (H200): gemm is 10% slower"));
  EXPECT_THAT(orders_["rig-0"].problems, IsEmpty());
  EXPECT_TRUE(orders_["rig-2"].problems.at(0).machine_at_fault);
}

TEST_F(DiagnosisTest, AHostThatStaysSlowAfterARollbackIsAtFaultItself) {
  Fleet(30, {100, 100, 100});
  Fleet(10, {110, 110, 110}, [](Measurement& run) { run.environment["driver"] = "580"; });
  EXPECT_EQ(Diagnose(OpenIncidents().at(0)).cause, Cause::kSoftware);
  Fleet(10, {100, 100, 110});
  Restart();
  EXPECT_THAT(Diagnose(OpenIncidents().at(0)).text,
              AllOf(StartsWith("likely this machine"), HasSubstr("undone")));
}

TEST_F(DiagnosisTest, ALaterEventDoesNotRewriteTheEvidence) {
  const Edit narrow = [](Measurement& run) { run.environment["clock_limit"] = "low"; };
  Fleet(30, {100}, [](Measurement& run) { run.environment["clock_limit"] = "high"; });
  Fleet(20, {110}, narrow);
  const Finding before = Incidents().at(0).findings.at(0);
  Fleet(20, {113}, [&](Measurement& run) {
    narrow(run);
    run.environment["driver"] = "580";
  });
  const Finding after = Incidents().back().findings.at(0);
  EXPECT_EQ(after.differences, before.differences);
  EXPECT_EQ(after.since(), before.since());
}

TEST_F(DiagnosisTest, ARelapseTellsItsOwnStartAndCause) {
  const auto at = [](const char* commit) {
    return [commit](Measurement& run) { run.commit = commit; };
  };
  Fleet(30, {100}, at("aaa"));
  Fleet(12, {110}, at("bbb"));
  Fleet(15, {100}, at("ccc"));
  Messages();
  Fleet(3, {112}, at("ddd"));
  EXPECT_THAT(Messages(),
              ElementsAre(AllOf(HasSubstr("12% slower"), HasSubstr("ddd"), Not(HasSubstr("bbb")),
                                HasSubstr("since 2026-03-03 09:00:00 UTC"))));
}

TEST_F(DiagnosisTest, TheFindingsOfAReplacedCardClose) {
  const auto with_card = [](const char* id) {
    return AgentReport{.devices = {{.id = id, .backend = "cuda", .pci_address = "0000:01:00.0"}}};
  };
  RecordHeartbeat("rig-07", with_card("GPU-1"));
  Take(Runs(30, 100));
  Take(Runs(3, 110));
  RecordHeartbeat("rig-07", with_card("GPU-2"));
  EXPECT_THAT(Messages(),
              ElementsAre(StartsWith("ALERT #1"), HasSubstr("the hardware was retired")));
  EXPECT_EQ(queries_->GetStatus({}, 0).latest.matching, 0);
}

class LimiterTest : public DiagnosisTest {
 protected:
  // The diagnosis of a card that was at its power limit, and has become slower.
  Diagnosis SlowedBy(Limiter limiter) {
    const auto limited_by = [](Limiter one) {
      return [one](Measurement& run) { run.telemetry[kLimitedBy] = static_cast<int>(one); };
    };
    Fleet(30, {100}, limited_by(Limiter::kPowerLimit));
    EXPECT_THAT(Incidents(), IsEmpty());
    Fleet(10, {110}, limited_by(limiter));
    return Diagnose(OpenIncidents().at(0));
  }
};

TEST_F(LimiterTest, HeatIsTheMachinesFault) {
  EXPECT_EQ(SlowedBy(Limiter::kHeat).text,
            "likely this machine: heat held it back (before: the power limit)");
}

TEST_F(LimiterTest, TheUsualPowerLimitIsNamedButBlamesNothing) {
  const Diagnosis diagnosis = SlowedBy(Limiter::kPowerLimit);
  EXPECT_EQ(diagnosis.cause, Cause::kUnknown);
  EXPECT_EQ(diagnosis.text, "the power limit held it back, as is normal");
}

TEST_F(LimiterTest, ASlowCardBelowItsLimitsSaysSo) {
  EXPECT_THAT(SlowedBy(Limiter::kNeither).text, HasSubstr("neither power nor heat held it back"));
}

}  // namespace
}  // namespace benchwatch::daemon::diagnosis_test
