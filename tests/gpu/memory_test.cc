#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "core/job/claims.h"
#include "core/os/cpus.h"
#include "jobs/memory/kind.h"
#include "tests/gpu/gpu_fixture.h"

namespace benchwatch::jobs::memory::memory_test {
namespace {

using testing::AllOf;

// Reports the counts that the test gives it.
class ScriptedHealth final : public Sensors {
 public:
  explicit ScriptedHealth(const NumberMap& counts) : counts_(counts) {}

  TextMap Environment() override { return {}; }
  NumberMap Read() override { return {}; }
  NumberMap ReadHealth() override { return counts_; }

 private:
  const NumberMap& counts_;
};

// A real GPU is tested whole. The simulated one has 48 MiB free.
class MemoryTest : public GpuTest {
 protected:
  MemoryTest() {
    if (!is_real()) tampering_.free_bytes = 48U << 20U;
  }

  Measurement Tested(const TextMap& settings = {}) {
    return Measured(gpu(), "memory", settings).at(0);
  }

  // After each writing of a pattern that `applies` accepts, changes the word at `index`.
  void Damage(
      Word index, const std::function<Word(Word)>& change,
      const std::function<bool(const Pattern&)>& applies = [](const Pattern& /*any*/) {
        return true;
      }) {
    tampering_.write_pattern = [index, change, applies](Queue& queue, const auto& proper,
                                                        const WritePattern& write) {
      proper();
      const Word offset = index - write.range.first_index;
      if (offset >= write.range.count || !applies(write.pattern)) return;
      Word word = 0;
      queue.CopyNow(&word, write.range.words + offset, sizeof(word));
      word = change(word);
      queue.CopyNow(write.range.words + offset, &word, sizeof(word));
    };
  }

  // Calls `event` after the first writing of the random pattern.
  void DuringTest(const std::function<void()>& event) {
    tampering_.write_pattern = [event, done = false](Queue&, const auto& proper,
                                                     const WritePattern& write) mutable {
      proper();
      const bool is_warm_up = write.range.count == 2;
      if (write.pattern.kind != PatternKind::kRandom || is_warm_up) return;
      if (!std::exchange(done, true)) event();
    };
  }

  void ScriptHealth() {
    open_sensors_ = [this](const Device&) { return std::make_unique<ScriptedHealth>(counts_); };
  }

  NumberMap counts_{{"ecc_corrected", 7}, {"ecc_uncorrected", 1}, {"remapped_rows_corrected", 2}};
};
INSTANTIATE_TEST_SUITE_P(Gpu, MemoryTest, testing::Values("Simulated", "Real"),
                         [](const auto& test) { return test.param; });

TEST_P(MemoryTest, SoundMemoryPassesAndSaysHowMuchWasCovered) {
  const Measurement result = Tested();
  EXPECT_EQ(result.outcome, Outcome::kOk) << result.detail;
  EXPECT_THAT(result.samples, AllOf(testing::SizeIs(8), testing::Each(testing::Gt(0))));
  EXPECT_GE(result.telemetry.at("coverage_percent"), is_real() ? 99 : 83);
  EXPECT_EQ(result.telemetry.at("bad_words"), 0);
  for (const char* size : {"4096", "1000016", "8388608"}) {
    EXPECT_EQ(Tested({{"size", size}}).telemetry.at("tested_bytes"), std::stod(size));
    const Measurement on_host = Measured(cpu(), "memory", {{"size", size}}).at(0);
    EXPECT_EQ(on_host.outcome, Outcome::kOk) << on_host.detail;
    EXPECT_EQ(on_host.telemetry.at("tested_bytes"), std::stod(size));
    EXPECT_EQ(on_host.environment.at("loaded_cpus"), std::to_string(AllowedCpus().size()));
  }
}

TEST_P(MemoryTest, OneFlippedBitAnywhereIsFoundAndNamed) {
  const auto words = static_cast<Word>(Tested().telemetry.at("tested_bytes")) / sizeof(Word);
  unsigned bit = 0;
  for (const Word index : {Word{0}, words / 3, words / 2 + 1, words - 2, words - 1}) {
    const Word mask = Word{1} << bit;
    Damage(index, [mask](Word word) { return word ^ mask; });
    const Word address = index * sizeof(Word);
    ExpectWrong(Tested(),
                fmt::format("the address pattern: 1 bad word with 1 bad bit; at address {:#x} "
                            "expected {:#018x} and found {:#018x} (bit {}), and a second read was "
                            "wrong too",
                            address, address, address ^ mask, bit));
    bit = (bit + 21) % 64;
  }
}

TEST_P(MemoryTest, EveryPatternAndItsInverseIsChecked) {
  const std::vector<std::string> names{"address", "walking-bit", "solid", "random"};
  for (const PatternKind kind : kPatternKinds) {
    for (const bool inverted : {false, true}) {
      Damage(
          12345, [](Word word) { return word ^ 0x30; },
          [=](const Pattern& one) { return one.kind == kind && (one.inverted != 0) == inverted; });
      ExpectWrong(Tested({{"size", "1M"}}),
                  fmt::format("the {}{} pattern: 1 bad word with 2 bad bits",
                              inverted ? "inverted " : "", names.at(static_cast<int>(kind))));
    }
  }
}

TEST_P(MemoryTest, ABitThatIsStuckEitherWayIsFound) {
  Damage(99, [](Word word) { return word | Word{1} << 40U; });
  ExpectWrong(Tested({{"size", "1M"}}), "(bit 40)");
  Damage(99, [](Word word) { return word & ~(Word{1} << 40U); });
  ExpectWrong(Tested({{"size", "1M"}}), "(bit 40)");
}

TEST_P(MemoryTest, EveryWordOfMemoryThatTakesNoWritesIsCounted) {
  tampering_.write_pattern = [](Queue&, const auto& proper, const WritePattern& write) {
    if (write.pattern.inverted == 0) proper();
  };
  const Measurement result = Tested();
  const auto bytes = static_cast<Word>(result.telemetry.at("tested_bytes"));
  ExpectWrong(result, fmt::format("{} bad words with {} bad bits", bytes / 8, bytes * 8));
}

TEST_P(MemoryTest, ABitThatFadesIsFoundAfterTheRetentionWait) {
  Job job = ReadJob(BuiltInKinds(), "", "memory", TextMap{{"level", "standard"}, {"size", "1M"}});
  auto spec = std::make_shared<MemorySpec>(dynamic_cast<const MemorySpec&>(*job.spec));
  ASSERT_GT(spec->retention, Duration::zero());
  spec->retention = std::chrono::milliseconds(1);
  job.spec = spec;
  EXPECT_THAT(Measured(gpu(), job).at(0).samples, testing::SizeIs(64));
  Damage(
      7, [](Word word) { return word ^ 1; }, [](const Pattern& one) { return one.round == 8; });
  ExpectWrong(Measured(gpu(), job).at(0), "the random pattern, after 1ms: 1 bad word");
}

TEST_P(MemoryTest, ScatteredFreeMemoryIsTakenInSmallerPieces) {
  tampering_.before_allocating = [](std::size_t bytes) {
    if (bytes > 5U << 20U) throw std::runtime_error("out of memory");
  };
  EXPECT_EQ(Tested({{"size", "32M"}}).telemetry.at("tested_bytes"), 32U << 20U);
  Damage((32U << 17U) - 1, [](Word word) { return word ^ 2; });
  ExpectWrong(Tested({{"size", "32M"}}), "at address 0x1fffff8 ");
}

TEST_P(MemoryTest, ASizeThatCannotBeHadInFullIsSaidSo) {
  tampering_.before_allocating = [granted = 0](std::size_t bytes) mutable {
    if (bytes > 8U << 20U || (bytes > 1U << 20U && granted++ > 0))
      throw std::runtime_error("out of memory");
  };
  EXPECT_EQ(Tested({{"size", "32M"}}).detail, "only 8 MiB could be taken");
}

TEST_P(MemoryTest, FreeMemoryThatCannotBeTakenIsNotPassedOverInSilence) {
  tampering_.free_bytes = 136U << 20U;
  const auto tested_with = [this](std::size_t most) {
    tampering_.before_allocating = [left = most + 4096](std::size_t bytes) mutable {
      if (bytes > left) throw std::runtime_error("out of memory");
      left -= bytes;
    };
    return Tested();
  };
  const Measurement sliver = tested_with(4U << 20U);
  EXPECT_EQ(sliver.outcome, Outcome::kSkipped);
  EXPECT_EQ(sliver.detail, "only 4 MiB could be taken, which is too little to test");
  const Measurement part = tested_with(32U << 20U);
  EXPECT_EQ(part.outcome, Outcome::kOk);
  EXPECT_EQ(part.detail, "only 32 MiB could be taken");
}

TEST_P(MemoryTest, MemoryThatTheDriverPromisesButRefusesIsLeftOut) {
  if (!is_real()) GTEST_SKIP() << "the simulated GPU never refuses";
  tampering_.free_bytes = 2 * gpu().memory_bytes;
  const Measurement result = Tested();
  EXPECT_EQ(result.outcome, Outcome::kOk) << result.detail;
  EXPECT_LT(result.telemetry.at("coverage_percent"), 51);
}

TEST_P(MemoryTest, WhenItLeavesRoomAUserCanTakeHalfOfTheCardMeanwhile) {
  if (!is_real()) {
    devices_[1].memory_bytes = 600 << 20;
    tampering_.free_bytes = 590U << 20U;
  }
  const auto half = static_cast<std::size_t>(gpu().memory_bytes / 2);
  const Job job = LeavingRoom(ReadJob(BuiltInKinds(), "", "memory", TextMap()));
  tampering_.write_pattern = [half, done = !is_real()](Queue& queue, const auto& proper,
                                                       const WritePattern& write) mutable {
    proper();
    if (write.range.count > 2 && !std::exchange(done, true))
      queue.Allocate(MemoryKind::kDevice, half);
  };
  const Measurement result = Measured(gpu(), "memory", job.settings).at(0);
  EXPECT_EQ(result.outcome, Outcome::kOk) << result.detail;
  EXPECT_THAT(result.detail, HasSubstr("% of the free memory, to leave room for a user"));
  EXPECT_GT(result.telemetry.at("free_bytes") - result.telemetry.at("tested_bytes"), half);
  EXPECT_EQ(result.key, Steps(job, {gpu(), devices_}).at(0).results.at(0).key);
}

TEST_P(MemoryTest, AFullCardIsSkippedAndTooLargeASizeRefused) {
  tampering_.free_bytes = 20U << 20U;
  const Measurement result = Tested();
  EXPECT_EQ(result.outcome, Outcome::kSkipped);
  EXPECT_EQ(result.detail, "only 20 MiB of memory are free, which is too little to test");
  EXPECT_THAT(
      [this] {
        Tested({{"size", "21M"}});
      },
      testing::ThrowsMessage<InputError>(HasSubstr("where 20 MiB can be taken")));
}

TEST_P(MemoryTest, CorrectedErrorsAndRemappedRowsAreReportedButOldOnesAreNot) {
  ScriptHealth();
  EXPECT_EQ(Tested({{"size", "1M"}}).detail, "");
  DuringTest([this] {
    counts_["ecc_corrected"] += 3;
    ++counts_["remapped_rows_corrected"];
  });
  const Measurement result = Tested({{"size", "1M"}});
  EXPECT_EQ(result.outcome, Outcome::kOk);
  EXPECT_EQ(result.detail,
            "3 corrected memory errors during the test; 1 remapped row during the test");
  EXPECT_EQ(result.telemetry.at("ecc_corrected"), 10);
  EXPECT_EQ(result.telemetry.at("ecc_corrected_added"), 3);
}

TEST_P(MemoryTest, AnUncorrectableErrorIsWrongEvenIfItEndsTheContext) {
  ScriptHealth();
  DuringTest([this] { ++counts_["ecc_uncorrected"]; });
  ExpectWrong(Tested({{"size", "1M"}}), "1 uncorrectable memory error during the test");
  DuringTest([this] {
    ++counts_["ecc_uncorrected"];
    throw std::runtime_error("the context has ended");
  });
  ExpectWrong(Tested({{"size", "1M"}}),
              "error during the test; then it failed: the context has ended");
  DuringTest([] { throw std::runtime_error("another failure"); });
  EXPECT_THROW(Tested({{"size", "1M"}}), Error);
}

TEST_P(MemoryTest, ABadWordIsReportedThoughTheGpuThenFails) {
  ScriptHealth();
  tampering_.write_pattern = [has_lost_write = false](Queue&, const auto& proper,
                                                      const WritePattern& write) mutable {
    if (has_lost_write) throw std::runtime_error("it fell off the bus");
    has_lost_write = write.pattern.inverted != 0;
    if (!has_lost_write) proper();
  };
  const Measurement result = Tested({{"size", "1M"}});
  ExpectWrong(result, "the inverted address pattern: 131072 bad words");
  ExpectWrong(result, "; then it failed: it fell off the bus");
  EXPECT_EQ(result.environment.at("gpu"), gpu().model);
}

}  // namespace
}  // namespace benchwatch::jobs::memory::memory_test
