#include "jobs/common/run/sampler.h"

#include "tests/support/helpers.h"
#include "worker/devices/cpu_queue.h"

namespace benchwatch::jobs::sampler_test {
namespace {

using testing::Each;

// A device that the host takes `delay` to give an iteration to.
struct SlowToLaunch final : worker::CpuQueue {
  void CloseGate(Duration duration) override { gate = duration; }
  bool GateIsOpen() override { return gate < delay; }
  double MicrosBetweenMarks() override { return GateIsOpen() ? 1e6 : 8; }
  Duration gate{};
  Duration delay{};
};

TEST(Sampler, TheGateGrowsUntilItCoversTheLaunchAndNoEarlierTimeCounts) {
  SlowToLaunch queue;
  std::vector<double> samples;
  const Workload workload{
      {{.work = [](int /*thread*/) {}, .queue = &queue, .gated = true}},
      [] {},
      [] { return std::nullopt; },
      [&samples](const std::vector<double>& micros) { samples.push_back(micros[0]); }};
  queue.delay = 3ms;
  EXPECT_EQ(TakeSamples(workload, {.sub_iterations = 2}).outcome, Outcome::kOk);
  EXPECT_THAT(samples, AllOf(SizeIs(30), Each(4)));

  samples.clear();
  EXPECT_EQ(TakeSamples(workload, {.duration = 0s}).outcome, Outcome::kOk);
  EXPECT_THAT(samples, SizeIs(1));
  queue.delay = 1h;
  EXPECT_EQ(TakeSamples(workload, {}).outcome, Outcome::kDisturbed);
}

}  // namespace
}  // namespace benchwatch::jobs::sampler_test
