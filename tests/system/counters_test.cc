// The real worker and `doctor` on a machine with a scripted NVML, and the script that the agent's
// unit runs first.

#include <filesystem>

#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::counters_test {
namespace {

class SensorsOfAMachine : public testing::Test {
 protected:
  SensorsOfAMachine() {
    Write("sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de");
    Write("sys/bus/pci/devices/0000:01:00.0/class", "0x030200");
    Write("sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE");
    Write("sys/class/infiniband/mlx5_0/ports/1/phys_state", "2: Polling");
    for (const char* folder : {"bin", "lib/benchwatch"})
      std::filesystem::create_directories(root_.File(folder));
    for (const char* program : {"benchwatch", "benchwatch-worker"})
      std::filesystem::copy(Program(program), root_.File("bin"));
    std::filesystem::copy(StandIn("simulated.so"), root_.File("lib/benchwatch"));
    std::filesystem::copy(StandIn("libscripted_nvml.so"), root_.File("libnvidia-ml.so.1"));
  }

  void Write(const std::string& file, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root_.File(file)).parent_path());
    WriteFile(root_.File(file), text);
  }

  std::string Output(const std::string& shell) {
    return Execute({"/usr/bin/env", "-C", root_.path(), "CUDA_VISIBLE_DEVICES=0,1,2",
                    "ROCR_VISIBLE_DEVICES=", "LD_LIBRARY_PATH=" + root_.path(),
                    "SCRIPTED_NVML=" + root_.path(), "BENCHWATCH_SYSFS=" + root_.File("sys"), "sh",
                    "-c", shell})
        .output;
  }

  TemporaryFolder root_;
};

TEST_F(SensorsOfAMachine, AWorkerThatIsRunByHandReadsEveryCardOnTheBus) {
  Write("0000:01:00.0.ecc_corrected", "3");
  EXPECT_THAT(Output("bin/benchwatch-worker counters </dev/null 3>&-"),
              AllOf(HasSubstr(R"("device":"pci-0000:01:00.0")"), HasSubstr(R"("ecc_corrected":3)"),
                    HasSubstr(R"("device":"mlx5_0:1")")));
}

TEST_F(SensorsOfAMachine, DoctorWarnsOfCountersThatCannotBeRead) {
  Write("0000:01:00.0.ecc_corrected", "error 4");
  Write("0000:01:00.0.ecc_uncorrected", "error 4");
  Write("0000:02:00.0.lost", "1");
  EXPECT_THAT(
      Output("bin/benchwatch doctor --server unix:$PWD/none --agent-socket $PWD/none"),
      AllOf(
          HasSubstr("ok   counters     GPU-a gives 2 readings"),
          HasSubstr("BAD  counters     cannot read ecc_corrected, ecc_uncorrected of GPU-b: NVML"),
          HasSubstr("fix: let the user that runs jobs read"),
          HasSubstr("BAD  counters     cannot read the counters of GPU-c: it has fallen off"),
          HasSubstr("ok   counters     mlx5_0:1 gives 3 readings")));
}

TEST_F(SensorsOfAMachine, TheUnitMakesTheDeviceFilesOfEveryGpuAndMigInstance) {
  Write("driver/gpus/a/information", "Model: \t\t H100\nDevice Minor: \t 0\n");
  Write("driver/gpus/b/information", "Device Minor: \t 12\n");
  Write("driver/capabilities/gpu0/mig/gi1/access", "");
  WriteScript(root_.File("bin/nvidia-modprobe"), "echo \"$@\"");
  EXPECT_EQ(Output("PATH=$PWD/bin:$PATH " + TestFile("../packaging/make-nvidia-devices driver")),
            "-c 255\n-c 0\n-c 12\n-u -c 0\n-f driver/capabilities/gpu0/mig/gi1/access\n");
}

}  // namespace
}  // namespace benchwatch::counters_test
