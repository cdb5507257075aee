// Hardware faults that come from the kernel log.

#include "core/model/wording/incident_wording.h"
#include "tests/daemon/hardware/hardware_rig.h"

namespace benchwatch::daemon::log_events_test {
namespace {

using LogEventTest = HardwareRig;

TEST_F(LogEventTest, AFaultNamesTheCardAndSaysWhatHappenedAndWhatToDo) {
  ReadFor(1, {});
  Tell({Xid(95)});
  EXPECT_THAT(
      Messages(),
      ElementsAre("ALERT #1 rig-07 GPU 1 (H200): a memory error could not be corrected, and "
                  "affects every program on the GPU (Xid 95)\n"
                  "since 2026-03-01 00:01:01 UTC\n"
                  "GPU-1, PCI address 0000:2b:00.0, serial number SN1\n"
                  "what to do: reset the GPU once no program uses it, or reboot the machine\n"
                  "it closes after a reset or a reboot, followed by a passing memory check\n"
                  "Xid 95 at 2026-03-01 00:01:01 UTC: xid 95 in the log\n"
                  "the memory check was ordered at 2026-03-01 00:01:01 UTC"));
  EXPECT_TRUE(orders_["rig-07"].problems.at(0).machine_at_fault);
}

TEST_F(LogEventTest, TheAlertIsDueWithinTwoSecondsWhateverTheChannelWaits) {
  Tell({Xid(48)});
  Store store(Opener()(StoreAccess::kRead));
  EXPECT_THAT(store.notices().Due("hook", clock_.Now() + 2s, 1).notices, SizeIs(1));
}

TEST_F(LogEventTest, AClientThatDoesNotKnowTheKindStillShowsWhatHappened) {
  Tell({Xid(79)});
  Incident incident = Incidents().at(0);
  incident.kind = static_cast<IncidentKind>(99);
  incident.findings[0].fault.reset();
  EXPECT_THAT(MainEvidenceLines(incident), testing::Contains("the GPU fell off the bus (Xid 79)"));
}

TEST_F(LogEventTest, TheFaultsOfAUsersProgramAreRecordedAndWakeNobody) {
  Tell({Xid(13), Xid(31), Xid(43), Xid(45), Xid(9999), Event("amdgpu", "page-fault", AddressOf(2)),
        Event("aer", "corrected", AddressOf(0)), Event("newer", "source", "")});
  EXPECT_THAT(Incidents(), IsEmpty());
  EXPECT_THAT(StoredEvents(), SizeIs(8));
  EXPECT_THAT(OrderedChecks(), IsEmpty());
}

TEST_F(LogEventTest, OneCauseIsOneIncidentAndOneAlertHoweverManyXidsFollow) {
  for (const int code : {94, 48, 63, 45, 95, 45}) Tell({Xid(code)});
  Tell({Xid(154, 1, "reset")});
  ReadFor(2, {{"ecc_uncorrected", 3}, {"remap_pending", 1}, {"recovery_action", 1}});
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(Title(Incidents()[0]), HasSubstr("(Xid 48)"));
  EXPECT_THAT(Messages(), SizeIs(1));
}

TEST_F(LogEventTest, AStormIsOneIncidentAndSendingItAgainChangesNothing) {
  std::vector<HardwareEvent> storm;
  for (int i = 0; i < 200; ++i) storm.emplace_back(Xid(119)).count = 10'000;
  Tell(storm);
  Restart();
  Tell(storm);
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("Xid 119 2000000 times until")));
}

TEST_F(LogEventTest, ACardThatFellOffTheBusIsOneCriticalIncidentWithAllThatFollows) {
  Tell({Event("aer", "fatal", "0000:2a:01.0"), Xid(79)});
  for (int gpu = 0; gpu < kGpus; ++gpu) Tell({Xid(154, gpu, "reboot")});
  AgentReport report = Report();
  report.devices[2] = {.id = "pci-2b", .pci_address = AddressOf(1), .problem = "no backend"};
  RecordHeartbeat("rig-07", report);
  report.devices.erase(report.devices.begin() + 2);
  RecordHeartbeat("rig-07", report);
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_EQ(Incidents()[0].severity, Severity::kCritical);
  EXPECT_THAT(Messages(), ElementsAre(AllOf(HasSubstr("GPU 1 (H200): the GPU fell off the bus"),
                                            HasSubstr("reboot the machine"))));
}

TEST_F(LogEventTest, AFaultThatIsCriticalOnlyByTheConfigDoesNotHideADriverThatIsDown) {
  UseFaultTable("[[fault]]\ncode = 48\nseverity = 'critical'");
  Tell({Xid(48)});
  AgentReport report = Report();
  report.devices = {{.id = "cpu"}, {.id = std::string(kUnknownGpus), .problem = "it hangs"}};
  RecordHeartbeat("rig-07", report);
  EXPECT_THAT(OpenOfKind(IncidentKind::kDriverDown), SizeIs(1));
}

TEST_F(LogEventTest, MemoryErrorsOfTwoCardsAreTwoIncidents) {
  Tell({Xid(48, 0), Xid(48, 2)});
  EXPECT_THAT(OpenFaults(), SizeIs(2));
}

TEST_F(LogEventTest, ALaterFaultOfAnotherPartIsNewsAndSoIsAWorseOneOfTheSame) {
  Tell({Xid(94)});
  clock_.Advance(1h);
  Tell({Xid(95)});
  clock_.Advance(1h);
  Tell({Xid(79)});
  EXPECT_THAT(Messages(),
              testing::UnorderedElementsAre(StartsWith("ALERT #1"), StartsWith("STILL OPEN #1"),
                                            StartsWith("ALERT #2")));
}

TEST_F(LogEventTest, ACardThatFallsOffTheBusSoonAfterAnAlertIsNews) {
  for (const int gpu : {1, 2}) {
    StartAfresh();
    RecordHeartbeat("rig-07", Report());
    Tell({Xid(119, 1)});
    clock_.Advance(20s);
    Tell({Xid(79, gpu)});
    EXPECT_THAT(Messages(), testing::Contains(
                                AllOf(StartsWith("STILL OPEN #1"), HasSubstr("fell off the bus"))));
  }
}

TEST_F(LogEventTest, AFaultThatNeedsAResetClosesOnlyAfterOneAndAPassingCheck) {
  Tell({Xid(48)});
  EXPECT_THAT(OrderedChecks(), ElementsAre("memory on GPU-1"));
  EXPECT_TRUE(orders_["rig-07"].checks.at(0).obeys_sharing);
  Take({Check(CheckedPart::kMemory)});
  FinishChecks();
  Wait(10min);
  EXPECT_THAT(OpenFaults(), SizeIs(1));
  EXPECT_THAT(OrderedChecks(), IsEmpty());

  Tell({Boot()});
  EXPECT_THAT(OrderedChecks(), ElementsAre("memory on GPU-1"));
  Take({Check(CheckedPart::kUnits), Check(CheckedPart::kMemory, Outcome::kSkipped)});
  EXPECT_THAT(OpenFaults(), SizeIs(1));
  Restart();
  Take({Check(CheckedPart::kMemory)});
  EXPECT_THAT(OpenFaults(), IsEmpty());
  EXPECT_THAT(Messages(),
              ElementsAre(StartsWith("ALERT"), AllOf(StartsWith("RESOLVED"),
                                                     HasSubstr("and it passed the memory check"))));
}

TEST_F(LogEventTest, ACheckThatMissedSomeUnitsClosesNothing) {
  Tell({Xid(119), Boot()});
  Measurement partial = Check(CheckedPart::kUnits);
  partial.telemetry = {{"units", 132}, {"units_reached", 130}};
  Take({partial});
  EXPECT_THAT(OpenFaults(), SizeIs(1));

  Measurement whole = Check(CheckedPart::kUnits);
  whole.telemetry = {{"units", 132}, {"units_reached", 132}};
  Take({whole});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(LogEventTest, ACheckThatFailsJoinsTheIncidentAndIsTriedAgainLater) {
  Tell({Xid(48), Boot()});
  Measurement check = Check(CheckedPart::kMemory, Outcome::kWrong);
  check.detail = "1 bad word";
  Take({check});
  FinishChecks();
  EXPECT_THAT(Join(MainEvidenceLines(OpenFaults().at(0)), "\n"),
              AllOf(HasSubstr("the memory check failed at"), HasSubstr("1 bad word"),
                    HasSubstr("have the card replaced")));
  Wait(10min);
  EXPECT_THAT(OrderedChecks(), IsEmpty());
  clock_.Advance(6h);
  Wait(0s);
  EXPECT_THAT(OrderedChecks(), SizeIs(1));
}

TEST_F(LogEventTest, ACheckThatWasWrongBeforeTheResetIsRepeatedUntilItsOwnIncidentCloses) {
  Tell({Xid(48)});
  Take({Check(CheckedPart::kMemory, Outcome::kWrong)});
  FinishChecks();
  EXPECT_THAT(OrderedChecks(), IsEmpty());
  Tell({Boot()});
  for (int pass = 0; pass < 3; ++pass) {
    EXPECT_THAT(OpenOfKind(IncidentKind::kWrongAnswer), SizeIs(1));
    ASSERT_THAT(OrderedChecks(), ElementsAre("memory on GPU-1"));
    Take({Check(CheckedPart::kMemory)});
    FinishChecks();
  }
  EXPECT_THAT(OpenIncidents(), IsEmpty());
  EXPECT_THAT(OrderedChecks(), IsEmpty());
}

TEST_F(LogEventTest, RepeatsOfACheckThatGiveNoResultComeToAnEnd) {
  Take({Check(CheckedPart::kMemory, Outcome::kWrong), Check(CheckedPart::kMemory)});
  EXPECT_THAT(OrderedChecks(), SizeIs(1));
  FinishChecks();
  FinishChecks();
  EXPECT_THAT(OrderedChecks(), IsEmpty());
}

TEST_F(LogEventTest, AFaultAfterTheResetNeedsAnotherReset) {
  Tell({Xid(48), Boot(), Xid(48)});
  Take({Check(CheckedPart::kMemory)});
  EXPECT_THAT(OpenFaults(), SizeIs(1));
}

TEST_F(LogEventTest, AFaultThatArrivesAfterItsEndIsAnnouncedAndResolved) {
  const std::vector<HardwareEvent> events{Xid(48), Xid(95), Boot()};
  Take({Check(CheckedPart::kMemory)});
  Tell({events[2], events[1]});
  Tell({events[0]});
  EXPECT_THAT(Messages(), ElementsAre(StartsWith("ALERT #1"), StartsWith("RESOLVED #1")));
}

TEST_F(LogEventTest, AFaultThatComesBackSaysSo) {
  Tell({Xid(48), Boot()});
  Take({Check(CheckedPart::kMemory)});
  Tell({Xid(95)});
  EXPECT_THAT(OpenFaults().at(0).findings[0].detail,
              HasSubstr("it had 1 other incident of this kind"));
}

TEST_F(LogEventTest, AnAmdCardThatItsDriverHasResetNeedsOnlyTheCheck) {
  Tell({Event("amdgpu", "uncorrectable", AddressOf(1)),
        Event("amdgpu", "reset-begun", AddressOf(1)),
        Event("amdgpu", "reset-succeeded", AddressOf(1))});
  Take({Check(CheckedPart::kMemory)});
  EXPECT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(LogEventTest, ASwitchCannotBeCheckedSoARebootClosesItsFault) {
  Tell({Event("sxid", "12028", "0000:c1:00.0", "nonfatal"),
        Event("sxid", "20034", "0000:c1:00.0", "fatal")});
  EXPECT_THAT(Title(OpenFaults().at(0)), "rig-07 0000:c1:00.0: an NVSwitch failed (SXid 20034)");
  Tell({Boot()});
  EXPECT_THAT(OpenFaults(), IsEmpty());
}

TEST_F(LogEventTest, ACardThatWasKnownOnlyByItsAddressGetsItsNameWithTheFirstHeartbeat) {
  StartAfresh();
  Tell({Xid(48)});
  RecordHeartbeat("rig-07", Report());
  Tell({Xid(48)});
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_THAT(Title(Incidents()[0]), StartsWith("rig-07 GPU 1 (H200): the GPU's memory"));
  EXPECT_THAT(OrderedChecks(), SizeIs(1));
}

TEST_F(LogEventTest, AnIgnoredCardOpensNothing) {
  AgentReport report = Report();
  report.ignored_gpus = {"GPU-9"};
  RecordHeartbeat("rig-07", report);
  HardwareEvent event = Xid(79, 7);
  event.device = "GPU-9";
  Tell({event});
  EXPECT_THAT(Incidents(), IsEmpty());
}

TEST_F(LogEventTest, AcceptingOrSwappingTheCardClosesAFaultAndAMuteHoldsItBack) {
  Act({.kind = ActionKind::kMute, .pattern = {.device = "GPU-2"}, .expires = kStart + 1h});
  Tell({Xid(48, 1), Event("amdgpu", "bad-page-limit", AddressOf(2))});
  EXPECT_THAT(Messages(), ElementsAre(HasSubstr("GPU 1")));
  Act({.kind = ActionKind::kAccept, .incident = 1});
  Tell({Boot()});
  EXPECT_THAT(OpenFaults(), SizeIs(1));
  AgentReport report = Report();
  report.devices[3].id = "GPU-new";
  RecordHeartbeat("rig-07", report);
  EXPECT_THAT(OpenFaults(), IsEmpty());
  for (const Incident& incident : Incidents()) {
    EXPECT_THAT(Join(MainEvidenceLines(incident), "\n"),
                AllOf(HasSubstr(incident.id == 1 ? "closed by hand" : "replaced or retired"),
                      Not(HasSubstr("it closes")), Not(HasSubstr("what to do"))));
  }
}

TEST_F(LogEventTest, AWrongClockIsCorrectedAndLogTextIsMadeHarmless) {
  HardwareEvent event = Xid(13);
  event.time += 24h;
  event.text = "\x1b[2J\n" + std::string(5000, 'x');
  SendHardware({{event}}, 24h);
  const HardwareEvent stored = StoredEvents().at(0);
  EXPECT_EQ(stored.time, clock_.Now());
  EXPECT_THAT(stored.text,
              AllOf(SizeIs(kLongestEventText), Not(HasSubstr("\x1b")), Not(HasSubstr("\n"))));
}

TEST_F(LogEventTest, TheConfigOverridesTheTableAndAReloadWithdrawsWhatIsNoLongerAFault) {
  UseFaultTable(
      "[[fault]]\ncode = [63]\nremedy = 'reset'\nseverity = 'critical'\nmeaning = 'rows moved'");
  Tell({Xid(63)});
  EXPECT_EQ(OpenFaults().at(0).severity, Severity::kCritical);
  EXPECT_THAT(Title(OpenFaults()[0]), HasSubstr("rows moved (Xid 63)"));
  UseFaultTable("[[fault]]\ncode = 48\nremedy = 'none'");
  Wait(0s);
  Tell({Xid(48)});
  ASSERT_THAT(Incidents(), SizeIs(1));
  EXPECT_EQ(Incidents()[0].findings[0].closure, Closure::kWithdrawn);
}

TEST_F(LogEventTest, AMistakeInTheTableNamesItsLineAndTheRemedy) {
  const auto error = [this](const std::string& keys) {
    return ErrorOf([&] { UseFaultTable("[[fault]]\n" + keys); });
  };
  EXPECT_THAT(error("code = 'x'\nremedy = 'none'"),
              AllOf(HasSubstr("daemon.toml:2"), HasSubstr("not the number")));
  EXPECT_THAT(error("source = 'amdgpu'\ncode = 'ring-timout'\nremedy = 'none'"),
              HasSubstr("ring-timeout"));
  EXPECT_THAT(error("code = 48"), HasSubstr("changes nothing"));
  EXPECT_THAT(error("remedy = 'none'"), HasSubstr("needs a code"));
}

}  // namespace
}  // namespace benchwatch::daemon::log_events_test
