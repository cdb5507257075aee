// The judge, from runs to incidents.

#include "core/analysis/incidents/replay.h"

#include "core/base/text.h"
#include "core/config/config_file.h"
#include "core/model/wording/notice_wording.h"
#include "tests/support/helpers.h"

namespace benchwatch::replay_test {
namespace {

using Edit = std::function<void(Measurement&)>;

class ReplayTest : public testing::Test {
 protected:
  // The next hourly runs of "gemm" on `host`.
  void Runs(const std::string& host, int count, double level, const Edit& edit = {}) {
    for (int i = 0; i < count; ++i) {
      const int hour = hours_[host]++;
      Measurement run = RunAt(hour, level + hour % 3 * 0.05);
      run.key.host = host;
      run.environment = {{"gpu", "NVIDIA H200"}, {"driver", "575"}, {"pid", std::to_string(hour)}};
      run.telemetry = {{"pcie_width", 16}, {"temperature_c", 40 + hour % 5}};
      if (edit) edit(run);
      runs_.push_back(run);
    }
  }

  void Healthy(int hosts, int count, const Edit& edit = {}) {
    for (int host = 0; host < hosts; ++host) Runs("peer-" + std::to_string(host), count, 100, edit);
  }

  Detection Detect(const std::string& toml = "") {
    const Settings file = ParseConfig(toml, "daemon.toml");
    return Replay(runs_, Rules(file.Table("detection"), file.Tables("rule")));
  }

  std::vector<std::string> Messages(const std::string& toml = "") {
    std::vector<std::string> messages;
    for (const auto& [incident, changes] : Detect(toml).incidents) {
      messages.push_back(Join(NoticeLines({.incident = incident}), "\n"));
    }
    return messages;
  }

  std::vector<Measurement> runs_;
  std::map<std::string, int> hours_;
};

void Narrow(Measurement& run) { run.telemetry["pcie_width"] = 8; }
void NewDriver(Measurement& run) { run.environment["driver"] = "580"; }

TEST_F(ReplayTest, AnIncidentSaysWhatDiffersAndThatItsPeersAreUnchanged) {
  Healthy(7, 40);
  Runs("rig-07", 30, 100);
  Runs("rig-07", 10, 200, Narrow);
  EXPECT_THAT(
      Messages(),
      ElementsAre("ALERT #1 rig-07 GPU-1 (H200): gemm is 100% slower, 100.0 -> 200.1 us\n"
                  "since 2026-03-02 06:00:00 UTC, seen in 3 runs; 7 other H200s are unchanged\n"
                  "likely this machine: the PCIe link is x8, was x16"));
}

TEST_F(ReplayTest, ADriverThatItsPeersHaveTooIsNotBlamed) {
  Healthy(3, 30);
  Healthy(3, 10, NewDriver);
  Runs("rig-07", 30, 100);
  Runs("rig-07", 10, 110, NewDriver);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("likely this machine: the driver is 580, was 575, "
                                                "but 3 like it have the same and are fine")));
}

TEST_F(ReplayTest, ABadLinkDuringARollOutIsItsOwnIncident) {
  Healthy(3, 30);
  for (const char* host : {"peer-0", "peer-1", "peer-2"}) Runs(host, 10, 110, NewDriver);
  Runs("rig-07", 31, 100);
  Runs("rig-07", 9, 110, Narrow);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("peer-0 and 2 other hosts"), HasSubstr("PCIe")));
}

TEST_F(ReplayTest, ACardThatWasSlightlySlowFromBirthNeedsFourPeersLikeIt) {
  Runs("rig-07", 12, 110, Narrow);
  Healthy(3, 12);
  Runs("capped", 12, 100, [](Measurement& run) { run.environment["power_limit_w"] = "300"; });
  EXPECT_THAT(Messages(), IsEmpty());

  Runs("fourth", 12, 100);
  EXPECT_THAT(Messages(),
              ElementsAre(AllOf(HasSubstr("rig-07 GPU-1 (H200): gemm is 10% slower than"),
                                HasSubstr("the PCIe link is x8, x16 on the others"))));
  Runs("rig-07", 5, 100);
  EXPECT_TRUE(Detect().incidents.at(0).incident.resolved);
}

TEST_F(ReplayTest, OneCardAtAQuarterOfTheSpeedOfItsThreeSiblingsIsAnIncident) {
  for (const char* device : {"GPU-0", "GPU-1", "GPU-2", "GPU-3"}) {
    hours_.clear();
    Runs("rig-07", 12, device == std::string("GPU-2") ? 400 : 100,
         [device](Measurement& run) { run.key.device = device; });
  }
  EXPECT_THAT(Messages(), ElementsAre(AllOf(HasSubstr("GPU-2"), HasSubstr("than its peers"))));
}

TEST_F(ReplayTest, ALossAgainstTwoPeersMustBeGrossAndOnePeerShowsNothing) {
  Runs("rig-07", 12, 400);
  Runs("rig-08", 12, 100);
  EXPECT_THAT(Messages(), IsEmpty());
  Runs("rig-09", 12, 100);
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("rig-07")));

  runs_.clear();
  Runs("rig-10", 12, 140);
  Healthy(2, 12);
  EXPECT_THAT(Messages(), IsEmpty());
}

TEST_F(ReplayTest, AFlappingSeriesIsOneIncidentButAMuchLargerChangeIsNew) {
  Runs("rig-07", 30, 100);
  for (int flap = 0; flap < 6; ++flap) {
    Runs("rig-07", 12, 105);
    Runs("rig-07", 12, 100);
  }
  ASSERT_THAT(Messages(), ElementsAre(HasSubstr("it comes and goes")));
  EXPECT_FALSE(Detect().incidents.at(0).incident.resolved);
  Runs("rig-07", 6, 300);
  EXPECT_THAT(Messages(), SizeIs(2));
  Runs("rig-07", 50, 100);
  for (const auto& [incident, changes] : Detect().incidents) EXPECT_TRUE(incident.resolved);
}

TEST_F(ReplayTest, ALossWithANewCauseIsNoRelapse) {
  Runs("rig-07", 30, 100);
  Runs("rig-07", 12, 105);
  Runs("rig-07", 12, 100);
  Runs("rig-07", 12, 105, NewDriver);
  EXPECT_THAT(Messages(), SizeIs(2));
}

TEST_F(ReplayTest, ALargerFleetNeedsMoreEvidenceToAnnounceTheSameChange) {
  const auto opened = [this] { return Detect().incidents.at(0).incident.opened; };
  const auto noisy = [](Measurement& run) {
    const auto hour = (*run.time - kStart) / 1h;
    for (double& sample : run.samples) sample += static_cast<double>(hour * 7 % 11) / 5;
  };
  Runs("rig-07", 60, 100, noisy);
  Runs("rig-07", 60, 102, noisy);
  const TimePoint alone = opened();
  Healthy(3000, 1);
  EXPECT_GT(opened(), alone);
}

TEST_F(ReplayTest, ARuleMayChooseMoodsTestAgainstThePreviousRun) {
  const auto many = [](Measurement& run) { run.samples.resize(20, run.samples[1]); };
  Runs("rig-07", 2, 100, many);
  Runs("rig-07", 1, 103, many);
  Runs("other", 2, 100, many);
  Runs("other", 1, 103, many);
  const Detection detection = Detect("[[rule]]\nhost = 'rig-*'\nmethod = 'mood'");
  ASSERT_THAT(detection.changes, SizeIs(1));
  EXPECT_EQ(detection.changes[0].change.detected_at, 2);
  EXPECT_LT(detection.changes[0].change.p_value, 1e-5);
  EXPECT_THAT(detection.incidents, SizeIs(1));
}

TEST_F(ReplayTest, ARuleMaySetLimitsInAnyLikeUnit) {
  const std::string rule = "[[rule]]\nbenchmark = 'gem?'\nat_most = '0.11 ms'";
  Runs("rig-07", 1, 121);
  EXPECT_THAT(Messages(rule), ElementsAre(HasSubstr("is 10% slower, 110.0 -> 121.0 us")));
  Runs("rig-07", 1, 109);
  EXPECT_TRUE(Detect(rule).incidents.at(0).incident.resolved);
  EXPECT_THAT(Messages("[[rule]]\nat_most = '1 GB/s'"), IsEmpty());
}

TEST_F(ReplayTest, AnyChangeOfACounterIsRecordedAndNotifiesOnlyByRule) {
  const auto registers = [](double count) {
    return [count](Measurement& run) { run.counters["vgpr"] = count; };
  };
  const std::string rule = "[[rule]]\nnotify_counters = true";
  Runs("rig-07", 2, 100, registers(128));
  Runs("rig-07", 2, 100, registers(129));
  EXPECT_THAT(Detect().counter_changes, SizeIs(1));
  EXPECT_THAT(Messages(), IsEmpty());
  EXPECT_THAT(Messages(rule), ElementsAre(HasSubstr("vgpr is 129, was 128")));
  EXPECT_FALSE(Detect(rule).incidents.at(0).incident.resolved);
  Runs("rig-07", 1, 100, registers(128));
  EXPECT_TRUE(Detect(rule).incidents.at(0).incident.resolved);
}

TEST_F(ReplayTest, ALaterRuleOverridesAnEarlierOne) {
  Runs("rig-07", 30, 100);
  Runs("rig-07", 10, 103);
  const std::string lax = "[[rule]]\nmin_change = '5%'\n";
  EXPECT_THAT(Messages(lax), IsEmpty());
  EXPECT_THAT(Messages(lax + "[[rule]]\ndevice = 'GPU-1'\nmin_change = '1%'"), SizeIs(1));
}

TEST_F(ReplayTest, AMistakeInARuleNamesItsLine) {
  const auto complaint = [this](const std::string& lines) {
    return ErrorOf([&] { Detect("[[rule]]\n" + lines); });
  };
  EXPECT_THAT(complaint("method = 'limits'"), StartsWith("daemon.toml:2: there is no limit"));
  EXPECT_THAT(complaint("at_least = '52,5 GB/s'"), HasSubstr("is not a quantity"));
  EXPECT_THAT(complaint("at_least = 2\nat_most = 1"), StartsWith("daemon.toml:3: no value lies"));
  EXPECT_THAT(complaint("hosts = 'a'"), HasSubstr("did you mean \"host\"?"));
}

TEST(ShellLine, KeepsEachWordAsItIs) {
  EXPECT_EQ(ShellLine({"a=b", "--size", "64M", "$(x); it's", ""}),
            R"('a=b' --size 64M '$(x); it'\''s' '')");
}

}  // namespace
}  // namespace benchwatch::replay_test
