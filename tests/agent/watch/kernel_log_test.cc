#include "agent/watch/kernel_log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <set>

#include "agent/watch/kmsg_source.h"
#include "core/base/time_text.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::kernel_log_test {
namespace {

namespace fs = std::filesystem;

std::string Xid(int code) {
  return fmt::format("NVRM: Xid (PCI:0000:3b:00): {}, pid=7, name=train\n", code);
}

std::string Dated(TimePoint time, const std::string& message) {
  return FormatTime(time) + " rig-07 kernel: " + message;
}

class KernelLogFile : public testing::Test {
 protected:
  void Start() { log_.emplace(path_, boot_, position_, clock_); }

  void Append(const std::string& text, const std::string& suffix = "") {
    std::ofstream(path_ + suffix, std::ios::app) << text;
    SetTimeOfWriting(clock_.Now(), suffix);
  }

  void SetTimeOfWriting(TimePoint time, const std::string& suffix = "") {
    const timespec written{.tv_sec = ToMicros(time) / 1'000'000, .tv_nsec = 0};
    utimensat(AT_FDCWD, (path_ + suffix).c_str(), std::array{written, written}.data(), 0);
  }

  // Reads to the end, and returns the codes of the new events.
  std::vector<std::string> Read() {
    std::vector<std::string> codes;
    do {
      const LogUpdate update = log_->Read();
      if (update.position) position_ = update.position;
      waiting_ = update.waiting;
      for (const HardwareEvent& event : update.events) {
        codes.push_back(event.code);
        events_.push_back(event);
      }
    } while (log_->longest_wait() == 0s);
    return codes;
  }

  std::vector<std::string> StartAndRead() {
    Start();
    return Read();
  }

  void StartWithOneLine() {
    Append(Xid(13));
    ASSERT_THAT(StartAndRead(), ElementsAre("13"));
  }

  TemporaryFolder folder_;
  std::string path_ = folder_.File("kern.log");
  FakeClock clock_;
  Boot boot_{"this-boot", kStart - 1h};
  std::optional<LogPosition> position_;
  std::optional<KernelLog> log_;
  std::vector<HardwareEvent> events_;
  std::vector<HardwareEvent> waiting_;
};

TEST_F(KernelLogFile, ALineCountsOnceItIsWholeHoweverOddItsNeighbours) {
  StartWithOneLine();
  Append("NVRM: Xid (PCI:0000:3b:00): 7");
  EXPECT_THAT(Read(), IsEmpty());
  Append("9, lost\r\n" + std::string(3 << 20, 'x') + Xid(31) + "\xff\xfe\n\n" +
         std::string(100'000, '\0') + Xid(48));
  EXPECT_THAT(Read(), ElementsAre("79", "48"));
  EXPECT_EQ(events_.at(1).text, "NVRM: Xid (PCI:0000:3b:00): 79, lost");
  EXPECT_LT(events_.at(1).time, events_.at(2).time);
}

TEST_F(KernelLogFile, ALineThatIsSeenArrivingHasThatTimeWhateverItsDate) {
  StartWithOneLine();
  clock_.Advance(1min);
  Append(Dated(kStart - 9h, Xid(79)));
  EXPECT_THAT(Read(), ElementsAre("79"));
  EXPECT_EQ(events_.back().time, clock_.Now());
}

TEST_F(KernelLogFile, ARenamedFileIsReadUntilItsWriterBeginsTheNext) {
  StartWithOneLine();
  fs::rename(path_, path_ + ".1");
  Append("");
  EXPECT_THAT(Read(), IsEmpty());
  Append(Xid(48), ".1");
  Append(Xid(79));
  EXPECT_THAT(Read(), ElementsAre("48", "79"));
  EXPECT_EQ(log_->problem(), "");
}

TEST_F(KernelLogFile, ATruncationIsSeenEvenIfTheFileHasGrownAgain) {
  StartWithOneLine();
  Append(Xid(48));
  fs::copy(path_, path_ + ".1");
  fs::resize_file(path_, 0);
  Append(Xid(79) + Xid(63) + Xid(64));
  EXPECT_THAT(Read(), ElementsAre("48", "79", "63", "64"));
  fs::resize_file(path_, 0);
  EXPECT_THAT(Read(), IsEmpty());
  Append(Xid(95));
  EXPECT_THAT(Read(), ElementsAre("95"));
}

TEST_F(KernelLogFile, AMissingFileIsAProblemUntilItAppears) {
  EXPECT_THAT(StartAndRead(), IsEmpty());
  EXPECT_THAT(log_->problem(), AllOf(HasSubstr(path_), HasSubstr("No such file")));
  Append("[9999999.000000] " + Xid(79));
  EXPECT_THAT(Read(), ElementsAre("79"));
  EXPECT_EQ(log_->problem(), "");
  fs::remove(path_);
  EXPECT_THAT(Read(), IsEmpty());
  EXPECT_THAT(log_->problem(), HasSubstr("No such file"));
}

TEST_F(KernelLogFile, APipeIsRefusedWithoutWaitingForIt) {
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  EXPECT_THAT(StartAndRead(), IsEmpty());
  EXPECT_THAT(log_->problem(), HasSubstr("nor an ordinary file"));
}

TEST_F(KernelLogFile, ARestartLosesAndRepeatsNothingEvenAfterARotation) {
  StartWithOneLine();
  Append(Xid(48) + "NVRM: Xid (PCI:0000:3b:00): 6");
  EXPECT_THAT(StartAndRead(), ElementsAre("48"));
  Append("3, remapped\n");
  fs::rename(path_, path_ + "-20260301");
  Append(Dated(kStart - 5min, Xid(79)));
  EXPECT_THAT(StartAndRead(), testing::UnorderedElementsAre("63", "79"));
  EXPECT_THAT(events_, testing::Contains(testing::Field(&HardwareEvent::time, kStart - 5min)));
  EXPECT_THAT(StartAndRead(), IsEmpty());
}

TEST_F(KernelLogFile, ALineThatIsReadAgainHasTheSameId) {
  StartWithOneLine();
  position_.reset();
  EXPECT_THAT(StartAndRead(), ElementsAre("13"));
  EXPECT_EQ(events_.at(0).id, events_.at(1).id);
}

TEST_F(KernelLogFile, AFirstStartTakesOnlyTheFaultsOfThisBoot) {
  for (const std::string& earlier :
       {Dated(kStart - 2h, Xid(79)), "[86400.000000] " + Xid(79),
        "[   10.000000] " + Xid(79) + "[    0.000000] Linux version 6.8.0 (builder)\n"}) {
    fs::remove(path_);
    position_.reset();
    Append(earlier + "[   20.000000] " + Xid(48));
    EXPECT_THAT(StartAndRead(), ElementsAre("48")) << earlier;
  }
  position_.reset();
  SetTimeOfWriting(kStart - 2h);
  EXPECT_THAT(StartAndRead(), IsEmpty());
}

TEST_F(KernelLogFile, AFaultThatTookTheMachineDownIsDatedBeforeTheNextBoot) {
  StartWithOneLine();
  Append(Xid(79) + "Linux version 6.8.0 (builder)\n" + Xid(48));
  clock_.Advance(1h);
  boot_ = {"next-boot", kStart + 30min};
  SetTimeOfWriting(clock_.Now());
  EXPECT_THAT(StartAndRead(), ElementsAre("79", "48"));
  EXPECT_LT(events_.at(1).time, boot_.time);
  EXPECT_GT(events_.at(2).time, boot_.time);
}

TEST_F(KernelLogFile, AStormGivesFewEventsThatCountEveryLineAndDelaysNoOtherFault) {
  Append("");
  StartAndRead();
  std::string lines;
  for (int i = 0; i < 20; ++i) lines += Xid(48);
  for (int second = 0; second < 300; ++second) {
    Append(lines);
    Read();
    clock_.Advance(1s);
  }
  EXPECT_LE(events_.size(), 11U);
  Append(Xid(48) + Xid(79));
  EXPECT_THAT(Read(), ElementsAre("79"));
  const std::vector<HardwareEvent> waiting = waiting_;
  clock_.Advance(1min);
  EXPECT_THAT(Read(), ElementsAre("48"));
  EXPECT_THAT(waiting, ElementsAre(events_.back()));
  std::int64_t count = 0;
  std::set<std::string> ids;
  for (const HardwareEvent& event : events_) {
    count += event.count;
    ids.insert(event.id);
  }
  EXPECT_EQ(count, 300 * 20 + 2);
  EXPECT_EQ(ids.size(), events_.size());
}

TEST_F(KernelLogFile, AFaultThatComesBackAfterAResetIsNotHeldBackByItsStorm) {
  StartWithOneLine();
  for (int second = 0; second < 70; ++second) {
    clock_.Advance(1s);
    Append(Xid(48));
    Read();
  }
  Append("NVRM: loading NVIDIA UNIX x86_64 Kernel Module\n");
  EXPECT_THAT(Read(), ElementsAre("48", "driver-loaded"));
  clock_.Advance(1s);
  Append(Xid(48));
  EXPECT_THAT(Read(), ElementsAre("48"));
}

TEST_F(KernelLogFile, AStormOfEverNewKindsIsBoundedAndSaysThatLinesWereLost) {
  StartWithOneLine();
  std::string lines;
  for (int code = 1000; code < 3000; ++code) lines += Xid(code);
  Append(lines);
  EXPECT_THAT(Read(), AllOf(SizeIs(RepeatLimiter::kMostKinds), testing::Contains("lines-lost")));
}

// A socket of this type gives one record at each read, as /dev/kmsg does.
class KernelLogDevice : public testing::Test {
 protected:
  std::vector<std::string> Read(const std::vector<std::string>& records) {
    if (!source_) {
      std::array<int, 2> ends{};
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends.data());
      kernel_ = Descriptor(ends[0]);
      source_.emplace(Descriptor(ends[1]), "/dev/kmsg", boot_, resume_);
    }
    for (const std::string& record : records) WriteAll(kernel_.get(), record, "the socket");
    std::vector<std::string> messages;
    source_->Read(kStart, [&](const KernelMessage& message) {
      messages.push_back(fmt::format(
          "{} {} {}", message.id, FormatDuration(message.time - boot_.time), message.lost_lines));
      EXPECT_THAT(message.text, Not(HasSubstr("SUBSYSTEM")));
    });
    return messages;
  }

  void Restart() {
    resume_ = source_->position();
    source_.reset();
  }

  Boot boot_{"a", kStart - 1h};
  std::optional<LogPosition> resume_;
  Descriptor kernel_;
  std::optional<KmsgSource> source_;
};

TEST_F(KernelLogDevice, GivesTheKernelsOwnRecordsOnceInEachBoot) {
  const std::vector<std::string> ring{"5,7,0,-;Linux version 6.8.0 (builder)\n",
                                      "4,8,2000000,-;" + Xid(48) + " SUBSYSTEM=pci\n",
                                      "12,9,3000000,-;" + Xid(79)};
  EXPECT_THAT(Read(ring), ElementsAre("kmsg:a:8 2s 0"));
  EXPECT_THAT(Read({"4,10,4000000,-;" + Xid(63)}), ElementsAre("kmsg:a:10 1h 0"));
  Restart();
  EXPECT_THAT(Read(ring), IsEmpty());
  Restart();
  boot_.id = "b";
  EXPECT_THAT(Read(ring), ElementsAre("kmsg:b:8 2s 0"));
}

TEST_F(KernelLogDevice, CountsTheRecordsThatWereOverwrittenUnread) {
  EXPECT_THAT(Read({"6,7,0,-;eth0: link up\n"}), IsEmpty());
  Restart();
  EXPECT_THAT(Read({"6,108,5000000,-;eth0: link down\n"}), ElementsAre("lost:a:108 5s 100"));
}

}  // namespace
}  // namespace benchwatch::agent::kernel_log_test
