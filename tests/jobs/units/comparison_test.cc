#include "jobs/units/run/comparison.h"

#include <filesystem>

#include "core/os/files.h"
#include "jobs/units/run/reference.h"
#include "tests/support/helpers.h"

namespace benchwatch::jobs::units::comparison_test {
namespace {

// The result of eight runs in which unit i takes `cycles[i]`.
Measurement Compared(const UnitSet& set, const std::vector<unsigned long long>& cycles) {
  UnitRecords records;
  for (int id = 0; id < std::ssize(cycles); ++id) records[id] = {1, cycles[id], UnitState::kDone};
  UnitComparison comparison(set);
  for (int run = 0; run < 8; ++run) {
    comparison.AddChecksums(records, 1);
    comparison.AddCycles(records);
  }
  Measurement result{.samples = {1}};
  comparison.ApplyTo(result);
  return result;
}

TEST(UnitComparison, ComparesACoreOnlyWithThoseOfItsModel) {
  const TemporaryFolder sysfs;
  for (const int cpu : {0, 1, 2, 3, 4}) {
    const std::string folder =
        sysfs.File("devices/system/cpu/cpu" + std::to_string(cpu) + "/cpufreq");
    std::filesystem::create_directories(folder);
    WriteFile(folder + "/scaling_max_freq", cpu < 3 ? "5000000" : "2500000");
  }
  const UnitSet hybrid = UnitsOfHost({0, 1, 2, 3, 4}, sysfs.path());
  EXPECT_EQ(Compared(hybrid, {100, 220, 100, 450, 450}).outcome, Outcome::kOk);
  EXPECT_EQ(Compared(hybrid, {100, 600, 100, 450, 450}).detail,
            "CPU 1 is 500.0% slower than the other units, and was slow in each of 8 runs; all "
            "answers were right");
}

TEST(UnitComparison, NeverCallsAVirtualCpuSlow) {
  const TemporaryFolder sysfs;
  const Measurement result = Compared(UnitsOfHost({0, 1, 2}, sysfs.path()), {100, 100, 900});
  EXPECT_EQ(result.outcome, Outcome::kOk);
  EXPECT_EQ(result.telemetry.at("slowest_unit_percent"), 800);
}

TEST(UnitComparison, NamesTheFirstFewOfManySlowUnits) {
  std::vector<unsigned long long> cycles(30, 1000);
  std::fill_n(cycles.begin() + 10, 10, 1020);
  EXPECT_THAT(
      Compared(UnitsOfGpu("cuda", 30), cycles).detail,
      AllOf(testing::StartsWith("SM 10 is 2.0% slower"), HasSubstr("SM 16, SM 17 and 2 more;")));
}

TEST(UnitComparison, NamesAnAmdUnitByItsPlace) {
  EXPECT_EQ(UnitsOfGpu("hip", 304).name_of(static_cast<int>(IdOf({7, 3, 1, 9}))),
            "CU 9 (die 7, engine 3, array 1)");
}

TEST(ReferenceChecksum, IsWhatOneRepeatGivesAndGrowsWithTheRepeats) {
  for (const Work work :
       {Work::kInteger, Work::kF32, Work::kF64, Work::kMatrix, Work::kSharedMemory}) {
    for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
      UnitRecord record{};
      RunOnUnits{work, seed, seed + 1, 1, &record}.RunOnCpu();
      EXPECT_EQ(record.checksum, ReferenceChecksum(work, seed) * (seed + 1));
    }
  }
}

}  // namespace
}  // namespace benchwatch::jobs::units::comparison_test
