#include "jobs/memory/run/host_memory.h"

#include <filesystem>

#include "core/os/files.h"
#include "tests/support/helpers.h"

namespace benchwatch::jobs::memory::host_memory_test {
namespace {

constexpr std::uint64_t kMib = 1U << 20U;

// A host with 8 GiB available.
class HostMemoryTest : public testing::Test {
 protected:
  HostMemoryTest() {
    Put("proc/meminfo", "MemFree: 5 kB\nMemAvailable:  8388608 kB\nSwapFree: 1024 kB");
  }

  void Put(const std::string& name, const std::string& content) {
    const std::filesystem::path path = root_.File(name);
    std::filesystem::create_directories(path.parent_path());
    WriteFile(path, content);
  }
  void Put(const std::string& name, std::uint64_t mebibytes) {
    Put(name, std::to_string(mebibytes * kMib));
  }
  [[nodiscard]] std::uint64_t AvailableMib() const {
    return ReadHostMemory(root_.path()).available / kMib;
  }

  TemporaryFolder root_;
};

TEST_F(HostMemoryTest, TheTightestControlGroupAboveUsCounts) {
  EXPECT_EQ(AvailableMib(), 8192U);
  Put("proc/self/cgroup", "0::/slurm/job_7\n");
  Put("sys/fs/cgroup/slurm/job_7/memory.max", "max");
  Put("sys/fs/cgroup/slurm/memory.max", 1000);
  Put("sys/fs/cgroup/slurm/memory.current", 700);
  Put("sys/fs/cgroup/slurm/memory.stat", "active_file 104857600\ninactive_file 52428800\n");
  EXPECT_EQ(AvailableMib(), 400U);
  Put("sys/fs/cgroup/slurm/job_7/memory.high", 300);
  EXPECT_EQ(AvailableMib(), 300U);
  Put("sys/fs/cgroup/slurm/job_7/memory.current", 310);
  EXPECT_EQ(AvailableMib(), 0U);
}

TEST_F(HostMemoryTest, AContainersLimitCountsInVersion1) {
  Put("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/5c1f\n0::/\n");
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(AvailableMib(), 8192U);
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", 512);
  Put("sys/fs/cgroup/memory/memory.usage_in_bytes", 12);
  EXPECT_EQ(AvailableMib(), 500U);
}

TEST_F(HostMemoryTest, OnlyTheAllowedNodesCount) {
  Put("sys/devices/system/node/has_memory", "0-1");
  Put("sys/devices/system/node/node1/meminfo",
      "Node 1 MemFree: 102400 kB\nNode 1 Inactive(file): 10240 kB");
  Put("proc/self/status", "Name:\tx\nMems_allowed_list:\t0-1\n");
  EXPECT_EQ(AvailableMib(), 8192U);
  Put("proc/self/status", "Name:\tx\nMems_allowed_list:\t1\n");
  EXPECT_EQ(AvailableMib(), 110U);
}

TEST(HostMemory, KeepsAReserveAndStopsOnceTheHostSwaps) {
  const HostMemory start{8000 * kMib, 500 * kMib};
  EXPECT_EQ(start.SafeBytesSince(start), 7000 * kMib);
  EXPECT_EQ((HostMemory{1200 * kMib, 499 * kMib}.SafeBytesSince(start)), 200 * kMib);
  EXPECT_EQ((HostMemory{900 * kMib, 500 * kMib}.SafeBytesSince(start)), 0U);
  EXPECT_EQ((HostMemory{5000 * kMib, 400 * kMib}.SafeBytesSince(start)), 0U);
}

}  // namespace
}  // namespace benchwatch::jobs::memory::host_memory_test
