// Hardware faults and stragglers that come from counters.

#include "core/model/wording/incident_wording.h"
#include "daemon/ingest/retention.h"
#include "tests/daemon/hardware/hardware_rig.h"

namespace benchwatch::daemon::readings_test {
namespace {

class ReadingTest : public HardwareRig {
 protected:
  static NumberMap Hot() {
    return {{"throttle_reasons", 0x20}, {"clock_mhz", 990}, {"temperature_c", 88}};
  }
  static NumberMap Idle() {
    return {
        {"utilisation_percent", 0}, {"clock_mhz", 345}, {"power_w", 70}, {"throttle_reasons", 1}};
  }
  std::vector<Incident> Stragglers() { return OpenOfKind(IncidentKind::kStraggler); }
};

TEST_F(ReadingTest, FullLoadAtThePowerCapAndIdleCardsAreNothing) {
  ReadFor(10, {});
  ReadFor(10, Idle());
  ReadFor(10, {}, Idle());
  ReadFor(10, {{"utilisation_percent", 0}, {"throttle_reasons", 0xA8}, {"pcie_width", 4}});
  EXPECT_THAT(Incidents(), IsEmpty());
  EXPECT_THAT(StoredEvents(), IsEmpty());
}

TEST_F(ReadingTest, ACardWithHeavierWorkThanItsSiblingsIsNoStraggler) {
  ReadFor(10, {}, {{"clock_mhz", 1980}, {"power_w", 250}, {"throttle_reasons", 0}});
  ReadFor(10, {}, {{"clock_mhz", 1900}});
  // A healthy H100 ran at 1364 of its 1980 MHz under the sustained load.
  ReadFor(10, {{"clock_mhz", 1364}}, {{"clock_mhz", 1980}});
  ReadFor(10, {{"clock_mhz", 1100}},
          {{"clock_mhz", 1980}, {"power_w", 650}, {"throttle_reasons", 0}});
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(ReadingTest, HeatMustLastForMinutesAndEndsAfterFullSpeedUnderLoad) {
  ReadFor(4, Hot());
  ReadFor(1, {});
  ReadFor(4, Hot());
  EXPECT_THAT(Incidents(), IsEmpty());
  ReadFor(1, Idle());
  Restart();
  ReadFor(1, Hot());
  EXPECT_THAT(Messages(), ElementsAre(AllOf(HasSubstr("GPU 1 (H200): heat slows the GPU"),
                                            HasSubstr("990 MHz, 88 °C"), HasSubstr("fans"))));
  EXPECT_THAT(OrderedChecks(), ElementsAre("sustained on GPU-1"));
  ReadFor(15, Idle());
  EXPECT_THAT(Stragglers(), SizeIs(1));
  ReadFor(11, {});
  EXPECT_THAT(Stragglers(), IsEmpty());
}

TEST_F(ReadingTest, APowerBrakeBetweenReadingsCountsAndOneOnAllCardsIsOneIncident) {
  for (int minute = 0; minute < 7; ++minute) {
    const NumberMap braked{{"throttle_brake_s", 40 * minute}};
    ReadFor(1, braked, braked);
  }
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(Title(Incidents()[0]),
              HasSubstr("a power brake slows the GPU under load (and 3 more)"));
}

TEST_F(ReadingTest, ACardWellBelowEquallyLoadedSiblingsIsAStraggler) {
  ReadFor(6, {{"clock_mhz", 1050}, {"power_w", 398}, {"power_limit_w", 400}});
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("against 1420 MHz, 66 °C, 698 W on 3 other GPUs")));
}

TEST_F(ReadingTest, ACheckOfOneCardDoesNotShowThatItKeepsUpWithItsSiblings) {
  ReadFor(6, {{"clock_mhz", 700}});
  Take({Check(CheckedPart::kLoad)});
  EXPECT_THAT(Stragglers().at(0).findings[0].detail, HasSubstr("benchwatch accept"));
  ReadFor(11, {});
  EXPECT_THAT(Stragglers(), IsEmpty());
}

TEST_F(ReadingTest, ACheckClearsAStragglerOnceButNotIfItIsHotOrTheSlowdownHasComeBack) {
  ReadFor(6, Hot());
  Measurement hot = Check(CheckedPart::kLoad);
  hot.telemetry = Hot();
  Take({hot});
  EXPECT_THAT(Stragglers(), SizeIs(1));
  Take({Check(CheckedPart::kLoad)});
  EXPECT_THAT(Stragglers(), IsEmpty());
  ReadFor(15, Hot());
  Take({Check(CheckedPart::kLoad)});
  EXPECT_THAT(Stragglers(), SizeIs(1));
}

TEST_F(ReadingTest, AnAcceptedStragglerStaysClosedWhileItGoesOn) {
  ReadFor(6, Hot());
  Act({.kind = ActionKind::kAccept, .incident = 1});
  ReadFor(20, Hot());
  EXPECT_THAT(Incidents(), SizeIs(1));
}

TEST_F(ReadingTest, NewUncorrectedErrorsAreAFaultAndACounterThatRestartsIsAReset) {
  ReadFor(1, {});
  ReadFor(1, {{"on_bus", 1}});
  ReadFor(2, {{"ecc_uncorrected", 3}});
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("ecc_uncorrected is 3, was 0")));
  ReadFor(1, {});
  Take({Check(CheckedPart::kMemory)});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(ReadingTest, TheCountsOfALinkThatFallAreNoReset) {
  ReadFor(1, {{"link_errors", 900}, {"link_recoveries", 3}, {"pcie_replays", 65000}});
  Tell({Xid(74)});
  ReadFor(1, {{"link_errors", 400}, {"link_recoveries", 1}, {"pcie_replays", 7}});
  Take({Check(CheckedPart::kUnits)});
  EXPECT_FALSE(OpenFaults().at(0).findings[0].fault->reset);
}

TEST_F(ReadingTest, ErrorsSinceARebootAreNewEvenIfTheCountIsTheSame) {
  ReadFor(1, {{"ecc_uncorrected", 2}});
  boot_id_ = "second";
  ReadFor(1, {{"ecc_uncorrected", 2}});
  EXPECT_EQ(OpenFaults().at(0).findings[0].fault->remedy, Remedy::kReset);
}

TEST_F(ReadingTest, ErrorsFromBeforeTheFirstReadingNeedOnlyAPassingCheck) {
  ReadFor(1, {{"ecc_uncorrected", 2}});
  EXPECT_THAT(OrderedChecks(), ElementsAre("memory on GPU-1"));
  Take({Check(CheckedPart::kMemory)});
  ReadFor(2, {{"ecc_uncorrected", 2}});
  EXPECT_THAT(Messages(),
              ElementsAre(HasSubstr("since its driver was loaded"), StartsWith("RESOLVED")));
}

TEST_F(ReadingTest, ErrorsFromBeforeTheFirstReadingThatWereReportedAreNoNews) {
  Tell({Xid(48)});
  Act({.kind = ActionKind::kAccept, .incident = 1});
  ReadFor(1, {{"ecc_uncorrected", 2}});
  EXPECT_THAT(Incidents(), SizeIs(1));
}

TEST_F(ReadingTest, AFlagThatOutlastsTheRebootKeepsTheFaultOpen) {
  ReadFor(1, {{"remap_pending", 1}});
  Tell({Boot()});
  Take({Check(CheckedPart::kMemory)});
  EXPECT_THAT(OpenFaults(), SizeIs(1));
  ReadFor(1, {{"remap_pending", 0}});
  Take({Check(CheckedPart::kMemory)});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(ReadingTest, AHostThatComesBackFromRetirementWithItsFaultIsNotCalledHealthy) {
  ReadFor(1, {{"remap_failed", 1}});
  Act({.kind = ActionKind::kRetire, .filter = {.host = "rig-07"}});
  ASSERT_THAT(OpenFaults(), IsEmpty());
  RecordHeartbeat("rig-07", Report());
  ReadFor(1, {{"remap_failed", 1}});
  EXPECT_THAT(OpenFaults(), SizeIs(1));
}

TEST_F(ReadingTest, PartitioningACardKeepsItsFaultUntilThatIsOver) {
  ReadFor(1, {{"remap_pending", 1}});
  AgentReport report = Report();
  report.devices[2].id = "MIG-1";
  report.devices[2].serial = "SN1";
  RecordHeartbeat("rig-07", report);
  EXPECT_EQ(OpenFaults().at(0).findings[0].series.key.device, "MIG-1");

  clock_.Advance(1min);
  const DeviceCounters mended{"MIG-1", false, AddressOf(1), "SN1", {{"remap_pending", 0}}};
  SendHardware({.readings = {{clock_.Now(), boot_id_, {mended}}}});
  Measurement check = Check(CheckedPart::kMemory);
  check.key.device = "MIG-1";
  Take({check});
  EXPECT_THAT(Messages(),
              ElementsAre(StartsWith("ALERT #1"), HasSubstr("passed the memory check")));
}

TEST_F(ReadingTest, ACardOffTheBusIsCriticalWithoutAnyLogLine) {
  ReadFor(1, {{"on_bus", 0}});
  EXPECT_EQ(OpenFaults().at(0).severity, Severity::kCritical);
  ReadFor(1, {});
  Take({Check(CheckedPart::kUnits)});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(ReadingTest, LanesAndLinksThatACardHadBeforeAreMissed) {
  ReadFor(1, {{"links_up", 18}});
  ReadFor(4, {{"pcie_width", 8}});
  EXPECT_THAT(Messages(), ElementsAre(AllOf(HasSubstr("pcie_width is 8, was 16"),
                                            HasSubstr("links_up is 0, was 18"))));
}

TEST_F(ReadingTest, OnlyAPortThatWasActiveCanBeDownAndItsReturnClosesTheFault) {
  ports_ = {{"mlx5_0:1", true, "0000:c1:00.0", "", {{"port_active", 1}}},
            {"mlx5_1:1", true, "0000:c1:00.1", "", {{"port_active", 0}}}};
  ReadFor(5, {});
  ports_[0].values["port_active"] = 0;
  ReadFor(4, {});
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("rig-07 mlx5_0:1: the port is down\n")));
  ports_[0].values["port_active"] = 1;
  ReadFor(4, {});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(ReadingTest, TurningOffAPortThatIsDownClosesItsFault) {
  ports_ = {{"mlx5_0:1", true, "0000:c1:00.0", "", {{"port_active", 1}}}};
  ReadFor(1, {});
  ports_[0].values["port_active"] = 0;
  ReadFor(4, {});
  ASSERT_THAT(OpenFaults(), SizeIs(1));
  ports_[0].values["port_disabled"] = 1;
  ReadFor(4, {});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(ReadingTest, AFaultBetweenTheReadingsOfOneBatchIsFoundOnceHoweverOftenItIsSent) {
  HardwareBatch batch;
  for (const double errors : {0, 2, 0}) {
    clock_.Advance(1min);
    batch.readings.push_back({clock_.Now(),
                              boot_id_,
                              {{"GPU-1", false, AddressOf(1), "", {{"ecc_uncorrected", errors}}}}});
  }
  SendHardware(batch);
  const std::vector<HardwareEvent> events = StoredEvents();
  SendHardware(batch);
  EXPECT_EQ(StoredEvents(), events);
  EXPECT_TRUE(OpenFaults().at(0).findings[0].fault->reset);
  EXPECT_EQ(queries_->GetHistory({.filter = {.host = "rig-07"}, .hardware = true})
                .devices.at(0)
                .latest->time,
            clock_.Now());
}

TEST_F(ReadingTest, ReadingsAreThinnedToOneSummaryForEachQuarterOfAnHour) {
  ReadFor(7, Idle());
  ReadFor(7, {{"clock_mhz", 1445}, {"temperature_c", 71}});
  ReadFor(16, {});
  SendHardware(
      {.readings = {{kStart + 1min, boot_id_, {{"GPU-1", false, AddressOf(1), "", Hot()}}}}});
  const DeviceHistory device =
      queries_->GetHistory({.filter = {{"sn1"}, "rig-07"}, .hardware = true}).devices.at(0);
  EXPECT_EQ(device.serial, "SN1");
  EXPECT_EQ(device.latest, (TimedValues{clock_.Now(), Loaded()}));
  ASSERT_THAT(device.summaries, SizeIs(3));
  EXPECT_EQ(device.summaries[0], (TimedValues{kStart,
                                              {{"on_bus", 1},
                                               {"utilisation_percent", 50},
                                               {"clock_mhz", 895},
                                               {"power_w", 384},
                                               {"temperature_c", 71},
                                               {"throttle_reasons", 5},
                                               {"ecc_uncorrected", 0},
                                               {"pcie_width", 16}}}));
}

TEST_F(ReadingTest, AFaultThatMayHaveComeAfterAResetNeedsAnotherReset) {
  ReadFor(1, {{"energy_j", 9e9}});
  Tell({Xid(119)});
  ReadFor(1, {{"energy_j", 40'000}});
  Take({Check(CheckedPart::kUnits)});
  ASSERT_THAT(OpenFaults(), SizeIs(1));

  // So little energy shows that this reset came long after the new line.
  Tell({Xid(119)});
  ReadFor(1, {{"energy_j", 700}});
  Take({Check(CheckedPart::kUnits)});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(ReadingTest, OnlyACheckOfTheWholeMemoryClosesAFaultOfIt) {
  Tell({Xid(48), Boot()});
  Measurement check = Check(CheckedPart::kMemory);
  check.telemetry["card_coverage_percent"] = 48;
  Take({check});
  EXPECT_THAT(OpenFaults().at(0).findings[0].detail,
              HasSubstr("benchwatch run memory --level standard --device GPU-1"));
  check = Check(CheckedPart::kMemory);
  check.telemetry["card_coverage_percent"] = 99;
  Take({check});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(ReadingTest, ThePowerOfACardWithMigInstancesShowsWhetherItIsLoaded) {
  NumberMap split = Hot();
  split.insert({{"on_bus", 1}, {"power_limit_w", 700}, {"power_w", 130}});
  ReadFor(10, split);
  EXPECT_THAT(Incidents(), IsEmpty());
  split["power_w"] = 450;
  ReadFor(6, split);
  EXPECT_THAT(Stragglers(), SizeIs(1));
}

TEST_F(ReadingTest, OneIdleReadingDoesNotHideAStragglerOnAMachineThatIsReadSeldom) {
  for (const NumberMap& values : {Hot(), Hot(), Idle(), Hot()}) {
    clock_.Advance(2min);
    ReadFor(1, values);
  }
  EXPECT_THAT(Stragglers(), SizeIs(1));
}

TEST_F(ReadingTest, OldEventsGoEvenWhileAFaultIsOpenAndSoDoDevicesThatHaveLeft) {
  const Log log;
  Trimmer trimmer(*writer_, {.keep_samples = 1h}, log);
  const auto trim = [&trimmer] {
    for (bool more = trimmer.Step(2h); more;) more = trimmer.Step(0s);
  };
  const auto devices = [this] {
    return queries_->GetHistory({.filter = {.host = "rig-07"}, .hardware = true}).devices.size();
  };
  ports_ = {{"mlx5_0:1", true, "0000:c1:00.0", "", {{"port_active", 1}}}};
  ReadFor(1, {});
  ports_.clear();
  Tell({Xid(13), Xid(48), Xid(48), Xid(48), Xid(48), Xid(31)});
  const Finding before = OpenFaults().at(0).findings[0];
  clock_.Advance(2h);
  ReadFor(1, {});
  trim();
  EXPECT_EQ(std::ranges::count(StoredEvents(), "xid", &HardwareEvent::source), 2);
  Tell({Xid(13)});
  EXPECT_EQ(OpenFaults().at(0).findings[0].fault, before.fault);
  EXPECT_EQ(devices(), 5);

  Act({.kind = ActionKind::kAccept, .incident = 1});
  trim();
  EXPECT_EQ(devices(), 4);
}

TEST(Xids, AFaultSaysMoreThanWhatComesBeforeOrAfterIt) {
  EXPECT_EQ(MoreTellingXid(95, 45), 95);
  EXPECT_EQ(MoreTellingXid(79, 154), 79);
  EXPECT_EQ(MoreTellingXid(13, 48), 48);
  EXPECT_EQ(MoreTellingXid(48, 64), 48);
  EXPECT_EQ(MoreTellingXid(999, 45), 999);
  EXPECT_EQ(MoreTellingXid(13, 43), 43);
  EXPECT_EQ(MoreTellingXid(31, 0), 31);
}

}  // namespace
}  // namespace benchwatch::daemon::readings_test
