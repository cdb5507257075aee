// Runs on this machine's first GPU, and skips where there is none.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/worker/devices/backends.h"
#include "agent/worker/jobs/run_job.h"
#include "core/base/machine.h"
#include "core/jobspec/suite.h"

namespace benchwatch {
namespace {

class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    FindDevices(BackendFolder(), "/sys", [this](const Device& device) {
      if (device.is_gpu() && device.usable() && gpu_.id.empty()) gpu_ = device;
    });
    if (gpu_.id.empty()) GTEST_SKIP() << "this machine has no GPU that a backend can run";
    backend_ = LoadBackend(BackendFolder(), gpu_.backend);
    queue_ = backend_->Open(gpu_);
  }

  void ExpectOk(const Job& job) {
    RunJob(job, gpu_, *queue_, [&job](const Measurement& result) {
      EXPECT_EQ(result.outcome, Outcome::kOk) << DefaultName(job) << ": " << result.detail;
      EXPECT_THAT(result.samples, testing::SizeIs(30));
    });
  }

  Device gpu_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Queue> queue_;
};

TEST_F(GpuTest, TheStandardSuiteIsRight) {
  for (const Assignment& assignment : StandardSuite({gpu_})) ExpectOk(assignment.job);
}

TEST_F(GpuTest, AwkwardShapesAreRight) {
  for (const char* type : {"f32", "bf16"}) {
    for (const char* geometry : {"1", "81x71x58", "3x1000x7", "65x63x20000"}) {
      ExpectOk(ReadJob("", "gemm", TextMap{{"geometry", geometry}, {"type", type}}));
    }
  }
}

TEST_F(GpuTest, TheCheckFindsOneBadWord) {
  constexpr std::size_t kWords = 3'000'001;
  for (const MemoryKind kind : {MemoryKind::kDevice, MemoryKind::kHost}) {
    const Memory data = queue_->Allocate(kind, kWords * 4);
    queue_->FillWords(data.get(), kWords, 1);
    EXPECT_EQ(queue_->CheckWords(data.get(), kWords, 1).bad, 0U);
    queue_->Poison(static_cast<std::uint32_t*>(data.get()) + kWords - 1, 4);
    const Tally tally = queue_->CheckWords(data.get(), kWords, 1);
    EXPECT_EQ(tally.bad, 1U);
    EXPECT_EQ(tally.first_bad, kWords - 1);
  }
}

TEST_F(GpuTest, AGateThatHasEndedIsNoticed) {
  queue_->Hold(std::chrono::microseconds(1));
  queue_->MarkStart();
  queue_->Finish();
  EXPECT_TRUE(queue_->HasRunAhead());
}

}  // namespace
}  // namespace benchwatch
