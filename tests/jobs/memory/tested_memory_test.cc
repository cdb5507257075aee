#include "jobs/memory/run/tested_memory.h"

#include "core/os/cpus.h"
#include "tests/support/helpers.h"
#include "worker/devices/cpu_queue.h"

namespace benchwatch::jobs::memory::tested_memory_test {
namespace {

// Flips one bit in the last word of each chunk that it writes.
class FlippingQueue final : public worker::CpuQueue {
 public:
  void LaunchKernel(const KernelCall& call) override {
    CpuQueue::LaunchKernel(call);
    if (std::string_view(call.name) != WritePattern::kName) return;
    const WordRange& range = static_cast<const WritePattern*>(call.arguments)->range;
    range.words[range.count - 1] ^= 4;
  }
};

TEST(TestedMemory, FindsABadWordInTheShareOfEachThreadOfTheHost) {
  FlippingQueue queue;
  TestedMemory tested(queue, std::vector(3, AllowedCpus().front()));
  tested.Take(3 * 4096);
  tested.Write({PatternKind::kSolid});
  const TestedMemory::CheckResult check = tested.Check({PatternKind::kSolid});
  EXPECT_EQ(check.bad_words, 3U);
  EXPECT_THAT(check.examples,
              ElementsAre(testing::FieldsAre(511, 0, 4), testing::FieldsAre(1023, 0, 4),
                          testing::FieldsAre(1535, 0, 4)));
  EXPECT_EQ(tested.Read(1535), 4U);
}

}  // namespace
}  // namespace benchwatch::jobs::memory::tested_memory_test
