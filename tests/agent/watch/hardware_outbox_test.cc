#include "agent/watch/hardware_outbox.h"

#include <filesystem>

#include "agent/agent_state.h"
#include "agent/watch/gpu_locator.h"
#include "core/os/event_loop.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::hardware_outbox_test {
namespace {

HardwareEvent Event(int second, const std::string& code = "48") {
  return {.id = std::to_string(second),
          .time = kStart + std::chrono::seconds(second),
          .source = "xid",
          .code = code,
          .qualifier = "fatal",
          .pci_address = "0000:3b:00",
          .count = 2,
          .text = "NVRM: Xid '; --",
          .boot_id = "boot"};
}

class HardwareOutboxTest : public testing::Test {
 protected:
  void Restart() {
    outbox_.reset();
    disk_.emplace();
    state_.emplace(file_);
    outbox_.emplace(state_->database(), *disk_);
  }
  void Save(const LogUpdate& update) { RunLoop(outbox_->Save(update)); }

  std::vector<HardwareEvent> Drain() {
    std::vector<HardwareEvent> all;
    for (auto some = outbox_->PeekEvents(); !some.empty(); some = outbox_->PeekEvents()) {
      all.insert(all.end(), some.begin(), some.end());
      outbox_->Confirm({.events = some});
    }
    return all;
  }

  TemporaryFolder folder_;
  std::string file_ = folder_.File("agent.db");
  const LogPosition position_{"/var/log/kern.log", "boot", 4096, 12, "5c1f"};
  std::optional<AgentState> state_;
  std::optional<DiskThread> disk_;
  std::optional<HardwareOutbox> outbox_;
};

TEST_F(HardwareOutboxTest, UnconfirmedEventsAndWaitingRepeatsOutlastARestart) {
  Restart();
  Save({.events = {Event(1)}});
  EXPECT_THAT(Drain(), ElementsAre(Event(1)));
  Save({.events = {Event(2)}, .waiting = {Event(3)}, .position = position_});
  EXPECT_THAT(outbox_->PeekEvents(), ElementsAre(Event(2)));
  Restart();
  Save({.events = {Event(2)}});
  EXPECT_THAT(Drain(), ElementsAre(Event(2), Event(3)));
  EXPECT_EQ(outbox_->position(), position_);
}

TEST_F(HardwareOutboxTest, TheReleasedAgentStateOpensWholeAndThenKeepsEventsToo) {
  std::filesystem::copy(TestFile("release/9ecf97b/agent.db"), file_);
  const std::string id = SqliteDatabase(file_).Text("SELECT agent_id FROM identity");
  Restart();
  Save({.events = {Event(1)}});
  Restart();
  EXPECT_EQ(state_->AgentId(), id);
  EXPECT_THAT(state_->Load(), Not(IsEmpty()));
  EXPECT_THAT(state_->LoadHolds(), Not(IsEmpty()));
  EXPECT_THAT(Drain(), ElementsAre(Event(1)));
}

TEST_F(HardwareOutboxTest, AnEventThatCannotBeWrittenIsStillOfferedAndIsWrittenLater) {
  Restart();
  state_->database().Execute("PRAGMA query_only = ON");
  Save({.events = {Event(1)}, .position = position_});
  EXPECT_THAT(outbox_->PeekEvents(), ElementsAre(Event(1)));
  EXPECT_THAT(outbox_->Problems(), ElementsAre(HasSubstr("cannot be saved")));
  state_->database().Execute("PRAGMA query_only = OFF");
  Save({});
  EXPECT_THAT(outbox_->Problems(), IsEmpty());
  Restart();
  EXPECT_THAT(Drain(), ElementsAre(Event(1)));
  EXPECT_EQ(outbox_->position(), position_);
}

TEST_F(HardwareOutboxTest, ALongOutageMergesRepeatsAndKeepsEveryKind) {
  Restart();
  for (int first = 0; first < 3000; first += 100) {
    LogUpdate update;
    for (int i = first; i < first + 100; ++i)
      update.events.push_back(Event(i, i == 500 ? "79" : "48"));
    Save(update);
  }
  EXPECT_THAT(outbox_->Problems(), IsEmpty());
  Restart();
  const std::vector<HardwareEvent> events = Drain();
  EXPECT_LE(events.size(), HardwareOutbox::kMostEvents);
  EXPECT_THAT(events, testing::IsSupersetOf({Event(0), Event(500, "79"), Event(2999)}));
  std::int64_t lines = 0;
  for (const HardwareEvent& event : events) lines += event.count;
  EXPECT_EQ(lines, 6000);
}

TEST_F(HardwareOutboxTest, OnlyTheLatestReadingsWait) {
  Restart();
  for (int i = 0; i < 100; ++i) outbox_->Add({.time = kStart + std::chrono::minutes(i)});
  const std::vector<HostReading> sent = outbox_->PeekReadings();
  EXPECT_EQ(sent.at(0).time, kStart + 70min);
  outbox_->Add({.time = kStart + 100min});
  outbox_->Confirm({.readings = sent});
  EXPECT_EQ(outbox_->PeekReadings().at(0).time, sent.back().time + 1min);
}

TEST(GpuLocator, NamesAnIgnoredGpuAndOneThatIsAloneBehindABridge) {
  const TemporaryFolder sysfs;
  std::filesystem::create_directories(sysfs.File("bus/pci/devices"));
  const std::vector<Device> all{{.id = "GPU-a", .backend = "cuda", .pci_address = "0000:03:00.0"},
                                {.id = "GPU-b", .backend = "hip", .pci_address = "0000:04:00.0"}};
  for (const std::filesystem::path folder :
       {sysfs.File("devices/0000:00:01.0/0000:02:01.0/0000:03:00.0"),
        sysfs.File("devices/0000:00:01.0/0000:02:02.0/0000:04:00.0")}) {
    std::filesystem::create_directories(folder);
    std::filesystem::create_symlink(folder, sysfs.File("bus/pci/devices") / folder.filename());
  }
  GpuLocator locator(sysfs.path());
  locator.Update(all, {all[1]});
  locator.Update({}, {});
  const auto device_of = [&locator](const char* source, const char* address) {
    HardwareEvent event{.source = source, .pci_address = address};
    locator.Locate(event);
    return event.device;
  };
  EXPECT_EQ(device_of("xid", "0000:03:00"), "GPU-a");
  EXPECT_EQ(device_of("aer", "0000:02:02.0"), "GPU-b");
  EXPECT_EQ(device_of("amdgpu", ""), "GPU-b");
  EXPECT_EQ(device_of("aer", "0000:00:01.0"), "");
  EXPECT_EQ(device_of("system", ""), "");
}

}  // namespace
}  // namespace benchwatch::agent::hardware_outbox_test
