#include "jobs/memory/kind.h"

#include "core/job/claims.h"
#include "core/model/wording/series_names.h"
#include "tests/jobs/steps_of.h"
#include "tests/support/helpers.h"

namespace benchwatch::jobs::memory::kind_test {
namespace {

constexpr std::uint64_t kGib = std::uint64_t{1} << 30U;

Job MemoryJob(const TextMap& settings) { return ReadJob(BuiltInKinds(), "", "memory", settings); }

// With 8 CPUs.
std::uint64_t Bytes(const TextMap& settings, const Device& device, std::uint64_t free_bytes) {
  return dynamic_cast<const MemorySpec&>(*MemoryJob(settings).spec)
      .BytesToTest(device, free_bytes, 8);
}

SeriesKey KeyOf(const TextMap& settings) {
  return StepsOf("memory", settings, 1).at(0).results.at(0).key;
}

TEST(MemoryKind, RefusesBadSizesAndLevelsBeforeAnyWork) {
  for (const auto& [settings, cause] :
       std::vector<std::pair<TextMap, std::string>>{{{{"size", "0"}}, "size"},
                                                    {{{"size", "100"}}, "too little"},
                                                    {{{"size", "-1G"}}, "-1G"},
                                                    {{{"size", "lots"}}, "lots"},
                                                    {{{"size", "17G"}}, "which has 16.0 GiB"},
                                                    {{{"level", "standart"}}, "standard"}}) {
    const TextMap& given = settings;
    EXPECT_THAT([&given] { KeyOf(given); }, testing::ThrowsMessage<InputError>(HasSubstr(cause)));
  }
}

TEST(MemoryKind, KeepsItsSeriesHoweverMuchItCovers) {
  EXPECT_EQ(Label(KeyOf({})), "memory quick");
  EXPECT_EQ(KeyOf({{"leave_room", "1"}}), KeyOf({}));
  EXPECT_EQ(KeyOf({{"size", "all"}}), KeyOf({}));
  EXPECT_EQ(Label(KeyOf({{"size", "262144K"}, {"level", "long"}})), "memory long 256M");
}

TEST(MemoryKind, TakesNearlyAllOfAGpuOrLeavesMoreThanHalf) {
  for (const std::uint64_t total : {4 * kGib, 16 * kGib, 80 * kGib, 288 * kGib}) {
    const Device gpu{.id = "GPU-a", .memory_bytes = static_cast<std::int64_t>(total)};
    const std::uint64_t free_bytes = total - kGib / 2;
    EXPECT_GT(Bytes({}, gpu, free_bytes), free_bytes / 100 * 99);
    const TextMap gentle = LeavingRoom(MemoryJob({})).settings;
    EXPECT_THAT(Bytes(gentle, gpu, free_bytes),
                AllOf(testing::Ge(total / 4), testing::Le(free_bytes - total / 2 - kGib / 4)));
    EXPECT_EQ(Bytes(gentle, gpu, total / 2), 0U);
  }
}

TEST(MemoryKind, TakesOfTheHostWhatItsLevelSays) {
  const Device cpu{.id = "cpu"};
  EXPECT_EQ(Bytes({}, cpu, 100 * kGib), 2 * kGib);
  EXPECT_EQ(Bytes({{"level", "standard"}}, cpu, 100 * kGib), 16 * kGib);
  EXPECT_EQ(Bytes({{"size", "all"}}, cpu, 100 * kGib), 100 * kGib);
  EXPECT_EQ(Bytes({}, cpu, kGib), kGib);
  EXPECT_EQ(Bytes({{"leave_room", "1"}}, cpu, kGib), kGib / 4);
}

}  // namespace
}  // namespace benchwatch::jobs::memory::kind_test
