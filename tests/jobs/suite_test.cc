#include "jobs/suite.h"

#include "core/model/wording/series_names.h"
#include "tests/support/helpers.h"
#include "tests/support/simulated_devices.h"

namespace benchwatch::jobs::suite_test {
namespace {

TEST(StandardSuite, CoversEachPeerLinkAndShrinksForASmallCard) {
  const std::vector<Device> devices = SimulatedDevices();
  std::vector<std::string> names;
  for (const auto& [job, device, was_named] : StandardSuite(devices)) {
    for (const Step& step : Steps(job, {device, devices}))
      names.push_back(step.results[0].key.device + " " + Label(step.results[0].key));
  }
  EXPECT_THAT(names, SizeIs(4 * 7 + 6));
  EXPECT_THAT(names,
              testing::IsSupersetOf({"GPU-c>GPU-a transfer peer-link 256M", "GPU-a gemm bf16 8192",
                                     "GPU-a launch-latency", "GPU-d gemm bf16 2048",
                                     "GPU-d transfer on-device-kernel 32M sub_iterations=4"}));
}

TEST(DeepChecks, AreForEachGpuOrElseForTheHost) {
  const std::vector<Device> devices = SimulatedDevices();
  EXPECT_THAT(DeepChecks(devices, Level::kQuick), SizeIs(4 * 3));
  std::vector<std::string> labels;
  for (const auto& [job, device, was_named] : DeepChecks({devices[0]}, Level::kStandard))
    labels.push_back(Label(Steps(job, {device, devices}).at(0).results.at(0).key));
  EXPECT_THAT(labels,
              ElementsAre("memory standard", "units integer standard", HasSubstr("seconds=50")));
}

}  // namespace
}  // namespace benchwatch::jobs::suite_test
