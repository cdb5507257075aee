#include "jobs/sustained/kind.h"

#include "core/analysis/incidents/peers.h"
#include "core/job/claims.h"
#include "core/model/wording/series_names.h"
#include "jobs/sustained/run/load_thread.h"
#include "tests/jobs/steps_of.h"
#include "tests/support/helpers.h"

namespace benchwatch::jobs::sustained::kind_test {
namespace {

using namespace std::chrono_literals;

Job JobOf(const TextMap& settings) { return ReadJob(BuiltInKinds(), "", "sustained", settings); }

std::vector<std::string> LabelsOf(const TextMap& settings, int device) {
  const std::vector<Step> steps = StepsOf("sustained", settings, device);
  std::vector<std::string> labels;
  for (const Measurement& result : steps.at(0).results)
    labels.push_back(Label(result.key) + " in " + result.unit);
  return labels;
}

TEST(SustainedKind, AGpuHasTwoSeriesAndTheCpuOne) {
  EXPECT_THAT(LabelsOf({}, 1),
              ElementsAre("sustained bf16 in TFLOP/s", "sustained bf16 (energy) in pJ/FLOP"));
  EXPECT_THAT(LabelsOf({{"seconds", "10"}}, 0), ElementsAre("sustained f32 in GFLOP/s"));
  EXPECT_THAT(LabelsOf({{"seconds", "60"}}, 0), ElementsAre(HasSubstr("seconds=60")));
}

TEST(SustainedKind, AllGpusAtOnceIsOneAssignmentWithItsOwnSeriesThatClaimsThemAll) {
  const std::vector<Device> devices = SimulatedDevices();
  const std::vector<Assignment> work = Assign(JobOf({{"all_gpus", "1"}}), {}, devices);
  ASSERT_THAT(work, SizeIs(1));
  const std::vector<Device> gpus = GpusClaimedBy(work[0], {}, devices);
  EXPECT_THAT(gpus, SizeIs(4));
  EXPECT_FALSE(ClaimsCpus(work[0], gpus));
  EXPECT_THAT(LabelsOf({{"all_gpus", "1"}}, 0),
              AllOf(SizeIs(8), testing::Each(HasSubstr("gpus=4"))));
  EXPECT_THAT(ErrorOf([&] {
                Steps(work[0].job, {devices[0], {devices[0]}});
              }),
              HasSubstr("no GPU"));
}

TEST(SustainedKind, HostsArePeersOnlyIfTheyLoadAsManyCpus) {
  const auto group_with = [](const char* cpus) {
    Measurement run = StepsOf("sustained", {}).at(0).results.at(0);
    run.environment = {{"cpu", "AMD EPYC"}, {"loaded_cpus", cpus}};
    return PeerGroupOf({.key = run.key, .unit = run.unit}, run);
  };
  EXPECT_NE(group_with("8"), group_with("64"));
}

TEST(SustainedKind, EveryMistakeIsRefusedByName) {
  const std::vector<std::pair<TextMap, std::string>> cases{
      {{{"seconds", "0"}}, "not in range"},
      {{{"type", "int8"}}, "floating-point type"},
      {{{"type", "f8"}}, "unknown type"},
      {{{"geometry", "100"}}, "multiples of 16"},
      {{{"geometry", "16x16"}}, "multiples of 16"},
      {{{"geometry", "65536"}}, "GiB of memory on GPU-a"}};
  for (const auto& test : cases)
    EXPECT_THAT(ErrorOf([&] { LabelsOf(test.first, 1); }), HasSubstr(test.second));
}

TEST(SustainedKind, TheDefaultTimeoutGrowsWithTheLoadAndTooShortAOneIsRefused) {
  const Job job = JobOf({{"seconds", "600"}});
  Settings settings;
  EXPECT_EQ(TimeoutFor(job, settings, 2min), 17min);
  settings.Set("timeout", "as given below");
  EXPECT_EQ(TimeoutFor(job, settings, 16min), 16min);
  EXPECT_THAT(ErrorOf([&] { TimeoutFor(job, settings, 10min); }), HasSubstr("may last for 15m"));
}

TEST(SustainedKind, TakesUnderAGibibyteOfALargeGpuAndLessOfASmallOne) {
  const SustainedSpec spec{Settings()};
  const auto bytes_on = [&spec](std::int64_t gibibytes) {
    const gemm::GemmShape shape = spec.ShapeOn(
        {.id = "GPU-a", .backend = "cuda", .memory_bytes = gibibytes << 30, .compute_units = 132},
        true);
    return BytesOf(shape) + LoadThread::Bytes(shape);
  };
  EXPECT_LT(bytes_on(80), 1U << 30U);
  EXPECT_LT(bytes_on(8), 1U << 28U);
}

}  // namespace
}  // namespace benchwatch::jobs::sustained::kind_test
