#include <filesystem>

#include "agent/worker/devices/backends.h"
#include "agent/worker/devices/cpu/cpu_backend.h"
#include "agent/worker/devices/cpu/cpu_gemm.h"
#include "agent/worker/jobs/run_job.h"
#include "tests/support/helpers.h"

namespace benchwatch {
namespace {

// The CPU, with one call going wrong.
class FaultyQueue final : public CpuQueue {
 public:
  void Copy(void* to, const void* from, std::size_t bytes) override {
    if (++calls != idle_call) CpuQueue::Copy(to, from, bytes);
    if (calls == faulty_call) static_cast<unsigned char*>(to)[bytes - 1] ^= 1U;
  }
  void Gemm(const GemmShape& shape, const GemmBuffers& buffers) override {
    if (++calls != idle_call) PortableGemm(shape, buffers);
    if (calls == faulty_call) static_cast<float*>(buffers.c)[shape.m + 2] += 0.001F;
  }
  void Hold(Duration duration) override { gate = duration; }
  bool HasRunAhead() override { return gate < launch_delay; }
  double MicrosBetweenMarks() override { return HasRunAhead() ? 1e6 : 8; }

  int calls = 0;
  int faulty_call = 0;
  int idle_call = 0;
  Duration gate{};
  Duration launch_delay{};
};

Measurement Measured(Queue& queue, const std::string& kind, const TextMap& settings) {
  Measurement measured;
  RunJob(ReadJob("job", kind, settings), {.id = "cpu"}, queue,
         [&measured](const Measurement& result) { measured = result; });
  return measured;
}

Measurement Copy(Queue& queue) {
  return Measured(queue, "transfer", {{"transfer", "host-to-host"}, {"size", "16000"}});
}

Measurement Gemm(Queue& queue) { return Measured(queue, "gemm", {{"geometry", "33x17x65"}}); }

TEST(Jobs, TheCpuGivesVerifiedSamples) {
  CpuQueue queue;
  for (const Measurement& result : {Copy(queue), Gemm(queue)}) {
    EXPECT_EQ(result.outcome, Outcome::kOk) << result.detail;
    EXPECT_THAT(result.samples, AllOf(SizeIs(30), testing::Each(testing::Gt(0))));
    EXPECT_TRUE(result.environment.contains("kernel"));
  }
}

TEST(Jobs, OneFlippedBitInOneIterationIsAWrongAnswer) {
  FaultyQueue queue;
  queue.faulty_call = 3 + 7;
  const Measurement result = Copy(queue);
  EXPECT_EQ(result.outcome, Outcome::kWrong);
  EXPECT_THAT(result.detail, StartsWith("iteration 7: 1 of 4000 words differ; at byte 15996"));
  EXPECT_THAT(result.samples, IsEmpty());
}

TEST(Jobs, OneSlightlyWrongElementIsAWrongAnswer) {
  FaultyQueue queue;
  queue.faulty_call = 3 + 30;
  EXPECT_THAT(Gemm(queue).detail, StartsWith("iteration 30: 1 of 561 elements are wrong; C(2, 1)"));
}

TEST(Jobs, AnIterationThatDoesNothingIsAWrongAnswer) {
  for (const auto job : {Copy, Gemm}) {
    FaultyQueue queue;
    queue.idle_call = 10;
    EXPECT_EQ(job(queue).outcome, Outcome::kWrong);
  }
}

TEST(Jobs, TheGateGrowsUntilItCoversTheLaunchAndNoEarlierTimeCounts) {
  FaultyQueue queue;
  queue.launch_delay = 3ms;
  EXPECT_THAT(Copy(queue).samples, AllOf(SizeIs(30), testing::Each(16000.0 / 8 / 1000)));
  queue.launch_delay = 1h;
  EXPECT_EQ(Copy(queue).outcome, Outcome::kDisturbed);
}

TEST(Jobs, MoreMemoryThanIsFreeIsRefused) {
  CpuQueue queue;
  EXPECT_THAT(ErrorOf([&] {
                Measured(queue, "transfer", {{"transfer", "host-to-host"}, {"size", "999T"}});
              }),
              HasSubstr("make the job smaller"));
}

TEST(FindDevices, ReportsAGpuThatNoBackendCanRun) {
  const TemporaryFolder root;
  const auto add = [&root](const std::string& address, const char* vendor, const char* kind) {
    const std::string folder = root.File("bus/pci/devices/" + address);
    std::filesystem::create_directories(folder);
    WriteFile(folder + "/vendor", vendor);
    WriteFile(folder + "/class", kind);
  };
  add("0000:01:00.0", "0x10de\n", "0x030200\n");
  add("0000:01:00.1", "0x10de\n", "0x040300\n");  // Its sound device.
  std::vector<Device> devices;
  FindDevices(root.path(), root.path(), [&](const Device& device) { devices.push_back(device); });
  ASSERT_THAT(devices, SizeIs(2));
  EXPECT_EQ(devices[0].id, "cpu");
  EXPECT_THAT(devices[1].problem, HasSubstr("no CUDA backend"));
}

}  // namespace
}  // namespace benchwatch
