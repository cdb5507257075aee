#include "agent/watch/counter_watch.h"

#include <filesystem>
#include <latch>
#include <memory>

#include "agent/watch/blocking_call.h"
#include "agent/watch/watched_cards.h"
#include "core/os/files.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::counter_watch_test {
namespace {

class CounterWatchTest : public testing::Test {
 protected:
  CounterWatchTest() { watch_.SetDevices({{.id = "GPU-a", .pci_address = "0000:01:00.0"}}); }

  Async<CounterWatch::Counters> Read(const std::vector<Device>& /*devices*/, std::stop_token stop) {
    ++workers_;
    used_ += cost_;
    if (pauses_while_hanging_) {
      paused_ = true;
      co_await Sleep(kForever, stop);
    }
    co_return answer_;
  }

  Duration Step() { return RunLoop(watch_.Step({})); }

  TemporaryFolder sysfs_;
  CounterWatch::Counters answer_{{.device = "GPU-a", .values = {{"on_bus", 1}}}};
  bool paused_ = false;
  bool pauses_while_hanging_ = false;
  int workers_ = 0;
  int readings_ = 0;
  Duration cost_{};
  Duration used_{};
  CounterWatch watch_{{.read = std::bind_front(&CounterWatchTest::Read, this),
                       .is_paused = [this] { return paused_; },
                       .on_reading = [this](const CounterWatch::Counters&) { ++readings_; },
                       .sysfs = sysfs_.path(),
                       .workers_time = [this] { return used_; }}};
};

TEST_F(CounterWatchTest, APauseAbandonsAReadingAndNoOtherStarts) {
  EXPECT_EQ(Step(), 1min);
  pauses_while_hanging_ = true;
  Step();
  Step();
  EXPECT_EQ(workers_, 2);
  EXPECT_EQ(readings_, 1);
}

TEST_F(CounterWatchTest, AMachineWithoutCardsOrPortsStartsNoWorker) {
  watch_.SetDevices({{.id = "cpu"}});
  Step();
  EXPECT_EQ(workers_, 0);
  std::filesystem::create_directories(sysfs_.File("class/infiniband/mlx5_0"));
  Step();
  EXPECT_EQ(workers_, 1);
}

TEST_F(CounterWatchTest, IdleCardsWithoutPersistenceModeAreReadLessOften) {
  answer_[0].values = {{"persistence_mode", 0}, {"utilisation_percent", 0}};
  EXPECT_EQ(Step(), 5min);
  answer_[0].values["utilisation_percent"] = 80;
  EXPECT_EQ(Step(), 1min);
}

TEST_F(CounterWatchTest, WhatCannotBeReadIsAProblemUntilItCanOrIsTurnedOff) {
  answer_ = {
      {.device = "GPU-a", .problem = "no NVML; install it"},
      {.device = "GPU-b", .problem = "no NVML; install it"},
      {.device = "GPU-c", .unreadable = {{"ecc_corrected", "denied"}, {"power_w", "denied"}}},
      {.device = "GPU-d", .values = {{"on_bus", 0}}, .problem = "it fell off the bus"}};
  Step();
  EXPECT_THAT(watch_.problems(),
              ElementsAre("cannot read ecc_corrected, power_w of GPU-c: denied",
                          "cannot read the counters of GPU-a, GPU-b: no NVML; install it"));
  answer_.erase(answer_.begin(), answer_.begin() + 2);
  Step();
  EXPECT_THAT(watch_.problems(), SizeIs(1));
  watch_.Configure({.counters = false});
  Step();
  EXPECT_THAT(watch_.problems(), IsEmpty());
  EXPECT_EQ(workers_, 2);
}

TEST_F(CounterWatchTest, CostlyReadingsAreTakenLessOftenUnlessTheConfigNamesAnInterval) {
  cost_ = 180ms;
  EXPECT_EQ(Step(), 150s);
  cost_ = 9s;  // A job has ended during this reading.
  EXPECT_EQ(Step(), 150s);
  Step();
  EXPECT_EQ(Step(), 5min);
  watch_.Configure({.counter_interval_was_named = true});
  EXPECT_EQ(Step(), 1min);
  watch_.Configure({});
  cost_ = 54ms;
  EXPECT_EQ(Step(), 1min);
}

TEST_F(CounterWatchTest, AProbeThatHangsDoesNotEndTheReadings) {
  watch_.SetDevices({{.id = "cpu"}, {.id = std::string(kUnknownGpus), .problem = "it hung"}});
  Step();
  EXPECT_EQ(readings_, 1);
}

TEST(BlockingCall, OneThatHangsIsReportedAndAStopAbandonsIt) {
  const auto answers = std::make_shared<std::latch>(1);
  std::stop_source stop;
  const BlockingCall call{.work = [answers] { answers->wait(); },
                          .on_slow = [&stop] { stop.request_stop(); },
                          .slow_after = 1ms,
                          .wait_after_stop = 1ms};
  EXPECT_FALSE(RunLoop(RunBlockingCall(call, stop.get_token())));
  answers->count_down();
}

TEST(BlockingCall, OneThatComesBackCountsEvenAfterAStop) {
  const auto answers = std::make_shared<std::latch>(1);
  std::stop_source stop;
  const BlockingCall call{.work = [answers] { answers->wait(); },
                          .on_slow =
                              [&] {
                                stop.request_stop();
                                answers->count_down();
                              },
                          .slow_after = 1ms,
                          .wait_after_stop = 1h};
  EXPECT_TRUE(RunLoop(RunBlockingCall(call, stop.get_token())));
}

TEST(WatchedCards, OnlyEventsThatMayBeOfAnIgnoredCardWaitForTheProbe) {
  const TemporaryFolder folder;
  const HardwareEvent of_watched{.source = "xid", .pci_address = "0000:02:00"};
  const HardwareEvent of_ignored{.source = "xid", .pci_address = "0000:01:00"};
  WatchedCards first(folder.File("cards"));
  first.SetIgnored({"0"});
  EXPECT_FALSE(first.MaySend(of_watched));
  ASSERT_TRUE(first.Update({{.id = "cpu"}, {.id = "GPU-b", .pci_address = "0000:02:00.0"}}));
  EXPECT_TRUE(first.MaySend(of_ignored));
  WriteFile(first.file(), first.text());

  WatchedCards restarted(first.file());
  restarted.SetIgnored({"0"});
  EXPECT_TRUE(restarted.MaySend(of_watched));
  EXPECT_FALSE(restarted.MaySend(of_ignored));
  restarted.SetIgnored({"1"});
  EXPECT_FALSE(restarted.MaySend(of_watched));
}

}  // namespace
}  // namespace benchwatch::agent::counter_watch_test
