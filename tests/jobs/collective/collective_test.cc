// The collective job in one process, on the simulated GPUs and the stand-in for NCCL.

#include <fmt/core.h>

#include <cmath>
#include <list>
#include <thread>
#include <tuple>

#include "core/job/claims.h"
#include "core/model/wording/series_names.h"
#include "jobs/collective/exchange.h"
#include "jobs/common/ranks.h"
#include "jobs/common/run/rendezvous.h"
#include "jobs/suite.h"
#include "tests/jobs/steps_of.h"
#include "tests/stand_ins/simulated_backend.h"
#include "tests/support/helpers.h"
#include "worker/devices/scoped_variable.h"
#include "worker/job_runner.h"

namespace benchwatch::jobs::collective::collective_test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::Each;
using testing::Key;
using testing::Pair;

// Sets variables while it lives.
class Variables {
 public:
  explicit Variables(const TextMap& variables) : kept_(variables) {
    for (const auto& [name, value] : kept_) set_.emplace_back(name.c_str(), value);
  }

 private:
  TextMap kept_;
  std::list<worker::ScopedVariable> set_;
};

// The third GPU has a narrow slot, and the fourth has no NVLink.
class LinkedSensors final : public Sensors {
 public:
  explicit LinkedSensors(int index) : index_(index) {}
  TextMap Environment() override { return {{"driver", "580"}}; }
  NumberMap Read() override { return {{"pcie_width", index_ == 2 ? 8 : 16}}; }
  std::string LinkTo(const std::string& address) override {
    return address == "0000:03:00.0" ? "pcie, level 40" : "nvlink";
  }

 private:
  int index_;
};

std::vector<Measurement> Measured(TextMap settings, TextMap variables = {}) {
  settings.merge(TextMap{{"size", "4K"}, {"iterations", "2"}, {"sub_iterations", "2"}});
  variables.emplace("BENCHWATCH_NCCL_LIBRARY", StandIn("libnccl_stand_in.so"));
  const Variables set(variables);
  worker::JobRunner runner(
      BuiltInMeasureFunctions(),
      {.backend = [](const std::string&) { return std::make_unique<worker::SimulatedBackend>(); },
       .sensors = [](const Device& gpu) { return std::make_unique<LinkedSensors>(gpu.index); }});
  const std::vector<Device> devices = SimulatedDevices();
  std::vector<Measurement> results;
  runner.Run(ReadJob(BuiltInKinds(), "", "collective", settings), {devices[0], devices}, {}, 0,
             [&results](const Measurement& result, bool) { results.push_back(result); });
  return results;
}

TEST(Exchange, HasTheCountsAndBandwidthsOfNcclTests) {
  const auto figures = [](Operation operation) {
    const Exchange exchange{operation, 1'000'000, 3};
    return std::tuple(exchange.input_count(), exchange.output_count(),
                      std::lround(1e6 * exchange.AlgorithmBandwidth(1000)),
                      std::lround(1e6 * exchange.BusBandwidth(1000)));
  };
  EXPECT_EQ(figures(Operation::kAllReduce), std::tuple(250'000U, 250'000U, 1'000'000, 1'333'333));
  EXPECT_EQ(figures(Operation::kAllGather), std::tuple(83'332U, 249'996U, 999'984, 666'656));
  EXPECT_EQ(figures(Operation::kReduceScatter), std::tuple(249'996U, 83'332U, 999'984, 666'656));
  EXPECT_EQ(figures(Operation::kAllToAll), std::tuple(249'996U, 249'996U, 999'984, 666'656));
  EXPECT_EQ(figures(Operation::kBroadcast), std::tuple(250'000U, 250'000U, 1'000'000, 1'000'000));
}

TEST(Collective, EveryOperationIsRightOnAnyNumberOfGpus) {
  for (const char* gpus : {"all", "0,1,3", "2"}) {
    const auto results = Measured({{"operation", "all"}, {"size", "100,4K"}, {"gpus", gpus}});
    ASSERT_THAT(results, SizeIs(10));
    for (const Measurement& result : results) {
      EXPECT_EQ(result.outcome, Outcome::kOk) << result.detail;
      EXPECT_THAT(result.samples, SizeIs(2));
      EXPECT_GT(result.telemetry.at("algbw"), 0);
    }
  }
}

TEST(Collective, AWrongElementNamesItsRankAndCard) {
  for (const Measurement& result :
       Measured({{"operation", "all"}}, {{"STAND_IN_NCCL_FAULT", "output 2"}})) {
    EXPECT_EQ(result.outcome, Outcome::kWrong);
    EXPECT_THAT(result.samples, IsEmpty());
    EXPECT_THAT(result.detail,
                AllOf(ContainsRegex("^iteration 1: rank 2 on .* \\(GPU-c\\) has . bad"),
                      Not(HasSubstr(";"))));
  }
  EXPECT_THAT(
      Measured({{"operation", "all_gather"}}, {{"STAND_IN_NCCL_FAULT", "output 0"}})[0].detail,
      ContainsRegex("1 bad of 1024 in its output, first element 1023 from rank 3 on .*GPU-d"));
  EXPECT_THAT(Measured({}, {{"STAND_IN_NCCL_FAULT", "idle 1"}})[0].detail,
              HasSubstr("(GPU-b) has 1024 bad of 1024 in its output"));
  EXPECT_THAT(Measured({}, {{"STAND_IN_NCCL_FAULT", "input 3"}})[0].detail,
              ContainsRegex("^iteration 1: rank 3 on [^;]* in its input.*and 2 more"));
}

TEST(Collective, RecordsWhatCouldExplainASlowdownButNoSecret) {
  const TemporaryFolder folder;
  WriteFile(folder.File("nccl.conf"), "# Ours\r\nNCCL_ALGO=Tree\r\nNCCL_IB_HCA=mlx5\r\n");
  const Measurement result = Measured({}, {{"NCCL_ALGO", "Ring"},
                                           {"NCCL_PLUGIN_TOKEN", "hush"},
                                           {"NCCL_CONF_FILE", folder.File("nccl.conf")}})
                                 .at(0);
  EXPECT_THAT(result.environment,
              testing::IsSupersetOf(TextMap{{"nccl", "2.28.3"},
                                            {"NCCL_ALGO", "Ring"},
                                            {"NCCL_IB_HCA", "mlx5"},
                                            {"gpu", "4 x Simulated GPU"},
                                            {"driver", "580"},
                                            {"runtime", "simulation 1.0"},
                                            {"link", "pcie, level 40 and nvlink"}}));
  EXPECT_THAT(result.environment.at("nccl_settings"),
              AllOf(HasSubstr("NCCL_ALGO"), Not(HasSubstr("TOKEN"))));
  EXPECT_THAT(result.environment, Not(Contains(Key("NCCL_PLUGIN_TOKEN"))));
  EXPECT_THAT(result.telemetry,
              AllOf(Contains(Pair("pcie_width", 8)), Contains(Pair("gpu2.pcie_width", 8))));
}

TEST(Collective, BadInputIsRefusedBeforeAnyWork) {
  const auto error = [](const TextMap& settings) {
    return ErrorOf([&] { StepsOf("collective", settings); });
  };
  EXPECT_THAT(error({{"operation", "all-redcue"}}), HasSubstr("all-reduce"));
  EXPECT_THAT(error({{"size", "1M,6"}}), HasSubstr("\"6\" is not a size"));
  EXPECT_THAT(error({{"operation", "alltoall"}, {"size", "32"}}), HasSubstr("at least 64"));
  EXPECT_THAT(error({{"size", "2G"}}), HasSubstr("GPU-d"));
  EXPECT_THAT(error({{"gpus", "0,9"}}), HasSubstr("no such GPU"));
  EXPECT_THAT(error({{"ranks", "77"}}), HasSubstr("no launcher has started this"));
  EXPECT_THAT(error({{"rendezvous", "a b"}}), HasSubstr("is not HOST or HOST:PORT"));
  EXPECT_THAT(ErrorOf([] {
                Measured({}, {{"BENCHWATCH_NCCL_LIBRARY", "/no/libnccl.so"}});
              }),
              HasSubstr("NCCL cannot be loaded: /no/libnccl.so"));
}

TEST(Collective, JoinsTheSuiteOnlyWithTwoWholeGpusAndTheLibrary) {
  std::vector<Device> devices = SimulatedDevices();
  const auto last_job = [&devices] { return StandardSuite(devices).back(); };
  EXPECT_EQ(last_job().job.kind, "gemm");

  for (Device& device : devices) device.communication_library = "NCCL 2.28.3";
  const Assignment all = last_job();
  EXPECT_EQ(Label(Steps(all.job, {all.device, devices})[0].results[0].key),
            "collective all-reduce 16M ranks=4");
  EXPECT_THAT(GpusClaimedBy(all, {}, devices), SizeIs(4));
  EXPECT_THAT(PlanQualification(devices, Level::kQuick).in_turn,
              Contains(testing::Field(&Assignment::job, testing::Field(&Job::name, "all-reduce"))));

  devices[1].id = "MIG-a";
  devices[4].problem = "it has fallen off the bus";
  const Assignment two = last_job();
  EXPECT_EQ(Steps(two.job, {two.device, devices})[0].results[0].key.device, "GPU-b>GPU-c");
  devices[2].id = "MIG-b";
  EXPECT_NE(last_job().job.kind, "collective");
}

Ranks RanksUnder(const TextMap& variables, const std::string& rendezvous = "") {
  const Variables set(variables);
  Settings settings;
  settings.Set("ranks", "16");
  if (!rendezvous.empty()) settings.Set("rendezvous", rendezvous);
  return ReadRanks(settings);
}

TEST(Ranks, ComeFromTheInnermostLauncher) {
  const auto place = [](const Ranks& ranks) {
    return fmt::format("{} {} {} {}", ranks.rank, ranks.local_rank, ranks.machines,
                       ranks.hosts.back());
  };
  TextMap variables{{"SLURM_STEP_NUM_TASKS", "16"},
                    {"SLURM_PROCID", "9"},
                    {"SLURM_LOCALID", "1"},
                    {"SLURM_STEP_NUM_NODES", "2"},
                    {"SLURM_STEP_NODELIST", "r[3-4]n[07,09],spare"},
                    {"PMI_SIZE", "16"},
                    {"PMI_RANK", "9"}};
  EXPECT_EQ(place(RanksUnder(variables)), "9 1 2 r3n07");
  variables.merge(TextMap{{"OMPI_COMM_WORLD_SIZE", "16"},
                          {"OMPI_COMM_WORLD_RANK", "6"},
                          {"OMPI_COMM_WORLD_LOCAL_RANK", "2"},
                          {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}});
  EXPECT_THAT(ErrorOf([&] { RanksUnder(variables); }), HasSubstr("--rendezvous HOST"));
  variables["OMPI_MCA_orte_hnp_uri"] = "19.0;tcp://192.0.2.1,192.0.2.9:3526;tcp6://[fd00::2]:48";
  EXPECT_EQ(place(RanksUnder(variables)), "6 2 4 192.0.2.9");
  variables.merge(
      TextMap{{"WORLD_SIZE", "16"}, {"RANK", "3"}, {"LOCAL_RANK", "3"}, {"MASTER_ADDR", "head"}});
  EXPECT_EQ(place(RanksUnder(variables)), "3 3 0 head");
  variables["LOCAL_WORLD_SIZE"] = "16";
  EXPECT_EQ(place(RanksUnder(variables)), "3 3 1 127.0.0.1");
  EXPECT_THAT(RanksUnder(variables, "other:7500").ports, ElementsAre(7500));
  variables["RANK"] = "16";
  EXPECT_THAT(ErrorOf([&] { RanksUnder(variables); }), StartsWith("RANK: \"16\" is not"));
}

TEST(Ranks, OfTwoJobsHaveDifferentSecretsAndAvoidTheLaunchersPort) {
  const auto of_port = [](int port) {
    return RanksUnder({{"WORLD_SIZE", "16"},
                       {"RANK", "0"},
                       {"MASTER_ADDR", "head"},
                       {"MASTER_PORT", std::to_string(port)}});
  };
  EXPECT_NE(of_port(29500).secret, of_port(29501).secret);
  EXPECT_NE(of_port(29500).ports, of_port(29501).ports);
  EXPECT_THAT(of_port(29500).ports, AllOf(SizeIs(4), Each(testing::Lt(29400))));
}

// Each process is a thread here.
TEST(Rendezvous, PassesOverAnotherJobsPortAndStopsListeningOnceAllHaveCome) {
  ControlListener taken({"127.0.0.1", 0}, {"ranks 1", "another job"});
  const int taken_port = taken.port();
  const std::jthread other_job([&taken](const std::stop_token& stop) {
    while (!stop.stop_requested())
      EXPECT_FALSE(taken.Accept(std::chrono::steady_clock::now() + 10ms));
  });
  const int port = FindFreePort(0);
  const auto take_part = [&](int rank) {
    Rendezvous meeting(
        {.rank = rank, .count = 3, .hosts = {"127.0.0.1"}, .ports = {taken_port, port}}, {},
        std::chrono::steady_clock::now() + 1min);
    EXPECT_THAT(ErrorOf([&] { Connect({"127.0.0.1", port}, 5s); }), HasSubstr("nothing is listen"));
    EXPECT_THAT(meeting.AllGather(std::string(rank, ':')), ElementsAre("", ":", "::"));
    EXPECT_THAT(ErrorOf([&] { rank == 2 ? meeting.Fail("it broke") : meeting.Barrier(); }),
                ContainsRegex("^rank 2 on .*: it broke"));
  };
  const std::jthread second(take_part, 1);
  const std::jthread third(take_part, 2);
  take_part(0);
}

TEST(Rendezvous, RefusesAnotherRelease) {
  const Ranks first{.count = 2, .hosts = {"127.0.0.1"}, .ports = {FindFreePort(0)}};
  const Deadline deadline = std::chrono::steady_clock::now() + 1min;
  const std::jthread other([&] {
    EXPECT_THROW(
        ControlChannel::Connect({"127.0.0.1", first.ports[0]}, {"ranks 99"}, deadline, true),
        ControlError);
  });
  EXPECT_THAT(ErrorOf([&] { const Rendezvous meeting(first, {}, deadline); }),
              HasSubstr("runs another version"));
}

}  // namespace
}  // namespace benchwatch::jobs::collective::collective_test
