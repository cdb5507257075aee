// Planning transfers that have NICs or ranks.

#include <set>

#include "jobs/transfer/kind.h"
#include "tests/jobs/steps_of.h"
#include "tests/support/helpers.h"
#include "tests/support/rdma_sysfs.h"

namespace benchwatch::jobs::transfer::nic_test {
namespace {

// GPUs 0 and 1 share a switch with NICs 2 and 3, and GPUs 2 and 3 one with NIC 0. NIC 1 is down.
class NicTransferTest : public testing::Test {
 protected:
  NicTransferTest() {
    sysfs_.AddAdapter("mlx5_0", "4: ACTIVE", "b");
    sysfs_.AddAdapter("mlx5_1", "1: DOWN", "b");
    sysfs_.AddAdapter("mlx5_2");
    sysfs_.AddAdapter("mlx5_10");
    for (const Device& gpu : SimulatedDevices()) {
      if (gpu.is_gpu()) sysfs_.AddGpu(gpu.pci_address, gpu.index < 2 ? "a" : "b");
    }
  }

  static std::vector<Step> Plan(const std::string& what, TextMap settings = {}) {
    settings["transfer"] = what;
    return StepsOf("transfer", settings);
  }

  // On a machine without a GPU.
  static std::vector<Step> DryRun(const std::string& what, TextMap settings = {}) {
    settings["transfer"] = what;
    const std::vector<Device> devices{SimulatedDevices().front()};
    return Steps(ReadJob(BuiltInKinds(), "", "transfer", settings), {devices[0], devices, true});
  }

  static std::string DeviceOf(const std::string& line) {
    return Plan(line).at(0).results.at(0).key.device;
  }

  RdmaSysfs sysfs_;
};

TEST_F(NicTransferTest, EachPairOfNicsIsASeriesAndNChoosesTheNearest) {
  EXPECT_EQ(DeviceOf("1 2 (C0 I0.3 G1)"), "mlx5_0:1>mlx5_10:1");
  EXPECT_EQ(DeviceOf("1 1 (G0 N G2)"), "mlx5_2:1>mlx5_0:1");
  EXPECT_EQ(DeviceOf("1 1 (C0 N1.0 C0)"), "mlx5_10:1>mlx5_2:1");
  EXPECT_EQ(DeviceOf("1 1 (G3 n0b G3)"), "mlx5_10:1>mlx5_0:1");
  EXPECT_THAT(Plan("1 1 (G0 N0*.2[A..B] G2)").at(0).lines,
              ElementsAre("(G0->N0.2->G2 1 64M)", "(G0->N0.2B->G2 1 64M)", "(G0->N0B.2->G2 1 64M)",
                          "(G0->N0B.2B->G2 1 64M)"));
}

TEST_F(NicTransferTest, AJobClaimsTheGpusWhoseMemoryItsNicsMove) {
  const std::vector<Device> devices = SimulatedDevices();
  const Job job = ReadJob(BuiltInKinds(), "", "transfer", TextMap{{"transfer", "1 1 (G3 N P1)"}});
  EXPECT_THAT(job.spec->OtherGpus({devices[0], devices}), ElementsAre("GPU-b", "GPU-d"));
}

TEST_F(NicTransferTest, WhatUcxCannotHonourIsRefusedByName) {
  const std::vector<std::tuple<std::string, TextMap, std::string>> cases{
      {"1 1 (G0 I0 G1)", {}, "does not name the NICs of both ends"},
      {"1 1 (G0 I0.4 G1)", {}, "there is no NIC 4"},
      {"1 1 (G0 N0D G1)", {}, "no NIC that is up fills slot D"},
      {"1 1 (G0 N7 G1)", {}, "there is no GPU 7"},
      {"1 1 (G0G1 N G1)", {}, "one source and one destination"},
      {"1 999 (G0 N G1)", {}, "queue pairs"},
      {"1 1 (R0G0 N R1G1)", {}, "there is no rank 1"},
      {"1 1 (R0G0 R2I0.0 R1G1)", {}, "neither end's rank"},
      {"1 4 (R0G0 R0G0 R1G1)", {}, "only a NIC reaches the memory of another rank"},
      {"nicrings", {{"ranks", "2"}}, "no launcher has started this"},
      {"nicrings", {{"ib_port_number", "2"}}, "no NIC of this machine is up"},
      {"nicrings", {{"nic_chunk_bytes", "6"}}, "whole 4-byte words"},
      {"nicrings", {{"nic_chunk_bytes", "4"}}, "raise nic_chunk_bytes"},
      {"nicrings", {{"roce_version", "2"}}, "cannot honour roce_version on mlx5_0:1"},
      {"nicrings", {{"nic", "lo"}, {"ib_gid_index", "3"}}, "cannot honour ib_gid_index on lo"},
      {"nicrings", {{"nic", "lo"}, {"nic_relax_order", "0"}}, "cannot honour nic_relax_order"},
      {"a2a", {{"num_queue_pairs", "1"}}, "does not run a ring of NICs"}};
  for (const auto& test : cases) {
    EXPECT_THAT(ErrorOf([&] { Plan(std::get<0>(test), std::get<1>(test)); }),
                HasSubstr(std::get<2>(test)));
  }
}

TEST_F(NicTransferTest, ARoceVersionAndAFamilyChooseAnAddress) {
  const std::string port = "class/infiniband/mlx5_0/ports/1/";
  sysfs_.Write(port + "link_layer", "Ethernet");
  const std::vector<std::string> gids{"fe80:0000:0000:0000:0000:0000:0000:0001",
                                      "0000:0000:0000:0000:0000:ffff:0a00:0001",
                                      "fd00:0000:0000:0000:0000:0000:0000:0001"};
  for (std::size_t index = 0; index < 6; ++index) {
    sysfs_.Write(port + "gids/" + std::to_string(index), gids[index / 2]);
    sysfs_.Write(port + "gid_attrs/types/" + std::to_string(index),
                 index % 2 == 0 ? "IB/RoCE v1" : "RoCE v2");
  }
  const auto index_for = [](const NicSettings& settings) {
    return UcxVariablesFor(settings, "mlx5_0:1")["UCX_IB_GID_INDEX"];
  };
  EXPECT_EQ(index_for({}), "");
  EXPECT_EQ(index_for({.roce_version = 2}), "3");
  EXPECT_EQ(index_for({.roce_version = 1, .address_family = 4}), "2");
  EXPECT_EQ(index_for({.address_family = 6}), "5");
  EXPECT_EQ(index_for({.gid_index = 1, .roce_version = 1}), "1");
  EXPECT_EQ(UcxVariablesFor({.relaxed_order = false}, "mlx5_0:1"),
            (TextMap{{"UCX_IB_PCI_RELAXED_ORDERING", "off"}}));
}

TEST_F(NicTransferTest, RingsJoinEachGpuAndNicToTheNearest) {
  EXPECT_THAT(Plan("nicrings", {{"num_queue_pairs", "2"}}).at(0).lines,
              ElementsAre("(G2->I0.0->G2 2 64M)", "(G3->I0.0->G3 2 64M)", "(G0->I2.2->G0 2 64M)",
                          "(G1->I3.3->G1 2 64M)"));
  EXPECT_THAT(
      DryRun("nicrings",
             {{"ranks", "3"}, {"nic_count", "1"}, {"use_cpu_mem", "1"}, {"remote_read", "1"}})
          .at(0)
          .lines,
      ElementsAre("(R0C0->R1I0.0->R1C0 1 64M)", "(R1C0->R2I0.0->R2C0 1 64M)",
                  "(R2C0->R0I0.0->R0C0 1 64M)"));
}

TEST_F(NicTransferTest, Nicp2pHasEveryOrderedPairOnce) {
  std::multiset<std::string> lines;
  for (const Step& step : DryRun("nicp2p", {{"ranks", "5"}, {"nic_count", "3"}}))
    lines.insert(step.lines.begin(), step.lines.end());
  EXPECT_THAT(lines, SizeIs(15 * 15));
  EXPECT_THAT(std::set(lines.begin(), lines.end()), SizeIs(15 * 15));
  EXPECT_THAT(Plan("nicp2p", {{"nic_parallel_level", "1"}}), SizeIs(3 * 3));
}

TEST_F(NicTransferTest, ADryRunExpandsAFileForAnotherMachine) {
  const std::vector<Step> steps =
      DryRun("1 4 (G0 G0 G*)\n1 4 (R0G0 R0G0 R1G1)\n1 1 (G0 I0.1 R1G1)");
  ASSERT_THAT(steps, SizeIs(3));
  EXPECT_THAT(steps[0].remarks,
              ElementsAre(StartsWith("This cannot run here"), HasSubstr("8 GPUs")));
  EXPECT_THAT(steps[0].lines, AllOf(SizeIs(8), testing::Contains("(G0->G0->G7 4 64M)")));
  EXPECT_THAT(steps[1].lines, ElementsAre("(R0G0->R0G0->R1G1 4 64M)"));
  EXPECT_THAT(steps[2].lines,
              ElementsAre("(R0G0->R0I0.1->R1G1 1 64M)", "(R1G0->R1I0.1->R1G1 1 64M)"));
  EXPECT_THAT(DryRun("1 1 (R*G* N R0C*)", {{"ranks", "3"}, {"gpu_count", "2"}, {"node_count", "2"}})
                  .at(0)
                  .lines,
              SizeIs(12));
  EXPECT_THAT(DryRun("1 1 (C0 C0 C0)").at(0).remarks, IsEmpty());
  EXPECT_THAT(ErrorOf([] { DryRun("1 1 (G0G1 D0 G0)"); }), HasSubstr("one source"));
}

TEST_F(NicTransferTest, ADryRunStillRefusesAMistake) {
  const std::vector<std::tuple<std::string, TextMap, std::string>> without_gpu{
      {"1 1 (C0 C0 C9)", {}, "there is no NUMA node 9"},
      {"1 4 (H0 G0 G1)", {}, "cannot reach pageable memory"},
      {"1 1 (R0G0 R2I0.0 R1G1)", {}, "neither end's rank"},
      {"1 4 (G0 G0 G7)", {{"gpu_count", "2"}}, "there is no GPU 7"},
      {"1 1 (C0 I0.2 C0)", {{"nic_count", "2"}}, "there is no NIC 2"}};
  for (const auto& test : without_gpu) {
    EXPECT_THAT(ErrorOf([&] { DryRun(std::get<0>(test), std::get<1>(test)); }),
                HasSubstr(std::get<2>(test)));
  }

  const std::vector<Device> devices = SimulatedDevices();
  const auto with_gpus = [&devices](TextMap settings) {
    settings["transfer"] = "1 1 (G0 D0 G7)";
    return Steps(ReadJob(BuiltInKinds(), "", "transfer", settings), {devices[0], devices, true});
  };
  EXPECT_THAT(ErrorOf([&] { with_gpus({}); }),
              AllOf(HasSubstr("there is no GPU 7"), HasSubstr("--gpu-count")));
  EXPECT_THAT(with_gpus({{"gpu_count", "8"}}).at(0).lines, ElementsAre("(G0->D0->G7 1 64M)"));
}

TEST_F(NicTransferTest, RanksWorkTogetherOnlyIfTheJobNamesARankOrANic) {
  EXPECT_THAT(Plan("1 1 (R0G0 D0 G1)", {{"ranks", "8"}}).at(0).lines,
              ElementsAre("(G0->D0->G1 1 64M)"));
}

}  // namespace
}  // namespace benchwatch::jobs::transfer::nic_test
