#include "core/job/gpu_visibility.h"

#include <cstdlib>

#include "agent/scheduling/plan.h"
#include "core/job/claims.h"
#include "jobs/kinds.h"
#include "tests/support/helpers.h"

namespace benchwatch::agent::gpu_visibility_test {
namespace {

Device Gpu(const std::string& id, const std::string& backend, int index) {
  return {.id = id,
          .backend = backend,
          .index = index,
          .pci_address = "0000:0" + std::to_string(index) + ":00.0",
          .memory_kinds = "CBG"};
}

class GpuVisibilityTest : public testing::Test {
 protected:
  GpuVisibilityTest() {
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "HIP_VISIBLE_DEVICES",
                             "ROCR_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES"}) {
      unsetenv(name);
    }
  }

  // The ids of the GPUs that a command sees. Its variables are left in `variables_`.
  std::vector<std::string> Seen(const std::vector<std::string>& device_names,
                                const std::string& env = "A=1") {
    const std::vector<Device> allowed = WithoutGpus(machine_, ignored_);
    GpuVisibility visibility(machine_, allowed, [this](const TextMap& variables) {
      asked_.push_back(variables);
      return std::vector{machine_.at(2)};
    });
    const Job job =
        ReadJob(jobs::BuiltInKinds(), "j", "command", TextMap{{"shell", "true"}, {"env", env}});
    const VisibleGpus visible = visibility.For(Assign(job, device_names, allowed).at(0));
    variables_ = visible.variables;
    std::vector<std::string> ids;
    ids.reserve(visible.gpus.size());
    for (const Device& gpu : visible.gpus) ids.push_back(gpu.id);
    return ids;
  }

  std::vector<Device> machine_{{.id = "cpu", .backend = "cpu", .numa_nodes = {0}},
                               Gpu("GPU-n0", "cuda", 0),
                               Gpu("GPU-n1", "cuda", 1),
                               Gpu("GPU-a0", "hip", 2),
                               Gpu("GPU-0000:03:00.0", "hip", 3)};
  std::vector<std::string> ignored_;
  std::vector<TextMap> asked_;
  TextMap variables_;
};

TEST_F(GpuVisibilityTest, ByDefaultACommandSeesEveryGpuEvenOneThatWeCannotMeasure) {
  machine_.resize(2);
  machine_.push_back({.id = "pci-0000:c1:00.0", .model = "AMD GPU", .problem = "no backend"});
  EXPECT_THAT(Seen({}), ElementsAre("GPU-n0", "pci-0000:c1:00.0"));
  EXPECT_THAT(variables_, IsEmpty());
  EXPECT_THAT(asked_, IsEmpty());
  EXPECT_TRUE(IsAmd(machine_.back()));

  machine_.resize(1);
  EXPECT_THAT(Seen({}), IsEmpty());
  EXPECT_THAT(variables_, IsEmpty());
}

TEST_F(GpuVisibilityTest, ACommandOnTheCpuSeesNoGpuAndIsRepeatedThatWay) {
  EXPECT_THAT(Seen({"cpu"}), IsEmpty());
  EXPECT_EQ(variables_, (TextMap{{"CUDA_VISIBLE_DEVICES", ""},
                                 {"HIP_VISIBLE_DEVICES", "-1"},
                                 {"ROCR_VISIBLE_DEVICES", ""}}));
  const Job job = ReadJob(jobs::BuiltInKinds(), "j", "command", TextMap{{"shell", "true"}});
  EXPECT_THAT(ReproduceCommandFor(Assign(job, {"cpu"}, machine_).at(0)),
              ElementsAre("benchwatch", "run", "command", "--shell", "true", "--device", "cpu"));
}

TEST_F(GpuVisibilityTest, ACommandOnOneGpuSeesNoneOfEitherVendorsOthers) {
  EXPECT_THAT(Seen({"1"}), ElementsAre("GPU-n1"));
  EXPECT_EQ(variables_, (TextMap{{"CUDA_VISIBLE_DEVICES", "GPU-n1"},
                                 {"HIP_VISIBLE_DEVICES", "-1"},
                                 {"ROCR_VISIBLE_DEVICES", ""}}));
  EXPECT_THAT(Seen({"2"}), ElementsAre("GPU-a0"));
  EXPECT_EQ(variables_, (TextMap{{"CUDA_VISIBLE_DEVICES", ""},
                                 {"HIP_VISIBLE_DEVICES", "0"},
                                 {"ROCR_VISIBLE_DEVICES", "GPU-a0"}}));
}

TEST_F(GpuVisibilityTest, AnAmdCardWithoutAUniqueIdIsNamedByTheNumberThatHipGivesIt) {
  Seen({"3"});
  EXPECT_EQ(variables_.at("HIP_VISIBLE_DEVICES"), "1");
  setenv("HIP_VISIBLE_DEVICES", "4,6", 1);
  Seen({"3"});
  unsetenv("HIP_VISIBLE_DEVICES");
  EXPECT_EQ(variables_.at("HIP_VISIBLE_DEVICES"), "6");
}

TEST_F(GpuVisibilityTest, AMigInstanceIsNamedByItsIdAndAnMi300sPartitionByItsNumber) {
  machine_[2].id = "MIG-n1";
  machine_[3].id = "GPU-a0-p0";
  EXPECT_THAT(Seen({"MIG-n"}), ElementsAre("MIG-n1"));
  EXPECT_EQ(variables_.at("CUDA_VISIBLE_DEVICES"), "MIG-n1");
  Seen({"GPU-a0-p0"});
  EXPECT_EQ(variables_, (TextMap{{"CUDA_VISIBLE_DEVICES", ""}, {"HIP_VISIBLE_DEVICES", "0"}}));
}

TEST_F(GpuVisibilityTest, AnIgnoredGpuIsHiddenUnlessTheJobItselfAsksForIt) {
  machine_.resize(3);
  ignored_ = {"GPU-n1"};
  EXPECT_THAT(Seen({}), ElementsAre("GPU-n0"));
  EXPECT_EQ(variables_, (TextMap{{"CUDA_VISIBLE_DEVICES", "GPU-n0"}}));
  EXPECT_THAT(Seen({}, "CUDA_VISIBLE_DEVICES=1"), ElementsAre("GPU-n1"));
  EXPECT_THAT(asked_, ElementsAre(TextMap{{"CUDA_VISIBLE_DEVICES", "1"}}));
}

TEST_F(GpuVisibilityTest, AJobsOwnVariableDecidesEvenIfItHasADevice) {
  EXPECT_THAT(Seen({"0"}, "CUDA_VISIBLE_DEVICES=1"), ElementsAre("GPU-n1"));
}

TEST_F(GpuVisibilityTest, ACpuCopyOfMemoryFromAGpusRuntimeClaimsThatGpu) {
  const auto claimed = [this](const std::string& line) {
    const Job job = ReadJob(jobs::BuiltInKinds(), "j", "transfer", TextMap{{"transfer", line}});
    return GpusClaimedBy({job, machine_[0]}, {}, machine_);
  };
  EXPECT_THAT(claimed("1 1 (B0 C0 C0)"), ElementsAre(machine_[1]));
  EXPECT_THAT(claimed("1 1 (C0 C0 C0)"), IsEmpty());
}

}  // namespace
}  // namespace benchwatch::agent::gpu_visibility_test
