// Measures the time and memory of `import` and `compare` as the number of result files grows.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>

#include "core/base/text.h"
#include "core/config/command_line.h"
#include "core/os/environment.h"
#include "core/os/process.h"
#include "core/os/spawner.h"
#include "core/os/state_folder.h"
#include "core/os/temporary_folder.h"
#include "core/os/unix_socket.h"
#include "core/report/table.h"

namespace benchwatch {
namespace {

using namespace std::chrono_literals;

constexpr int kFilesInRun = 100;
constexpr int kSamples = 1000;

// rrperf's run directories, half of them under a/ and half under b/.
void WriteRuns(const TemporaryFolder& root, int files) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.01);
  std::string solution;
  for (int key = 0; key < 45; ++key) solution += fmt::format("  setting{}: {}\n", key, key % 3);
  for (int file = 0; file < files; ++file) {
    const int run = file / kFilesInRun;
    const std::string folder =
        root.File(fmt::format("runs/{}/run-{}", 2 * file < files ? "a" : "b", run));
    MakePrivateFolder(folder);
    WriteFile(folder + "/timestamp.txt", std::to_string(1'700'000'000 + 86'400 * run));
    std::string yaml = fmt::format(
        "---\nresultType: GEMM\nproblem:\n  M: {}\nsolution:\n  mac_m: 64\n{}benchmark:\n  "
        "kernelExecute:\n",
        64 * (1 + file % kFilesInRun), solution);
    for (int i = 0; i < kSamples; ++i) yaml += fmt::format("  - {:.0f}\n", 500'000 * noise(random));
    WriteFile(fmt::format("{}/gemm-{:06}.yaml", folder, file % kFilesInRun), yaml + "...\n");
  }
}

// The client's seconds on the clock, and its peak memory.
std::vector<std::string> Cost(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), SiblingProgram("benchwatch"));
  Spawner spawner;
  spawner.Open(STDOUT_FILENO, "/dev/null", O_WRONLY);
  const auto start = std::chrono::steady_clock::now();
  int status = 0;
  rusage usage{};
  wait4(spawner.Spawn(arguments, "build it first"), &status, 0, &usage);
  if (status != 0) throw Error(Join(arguments, " "), {"failed"});
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return {fmt::format("{:.1f}", taken.count()), std::to_string(usage.ru_maxrss / 1024)};
}

void Measure(int files, Table& table) {
  const TemporaryFolder root;
  WriteRuns(root, files);
  ChildProcess daemon({SiblingProgram("benchwatchd"), "--state-dir", root.path()},
                      {ChildProcess::Output::kToFile, root.File("log")});
  const std::string socket = root.File("benchwatch.sock");
  while (ProbeSocket(socket) != 0) {
    if (daemon.Wait(20ms))
      throw Error({"the daemon did not start: " + ReadTextFile(root.File("log"))});
  }
  const auto add = [&](const char* what, const std::vector<std::string>& arguments) {
    const std::vector<std::string> cost = Cost(arguments);
    table.AddRow({std::to_string(files), what, cost[0], cost[1]});
  };
  for (const char* what : {"import", "import again"})
    add(what, {"import", root.File("runs"), "--server", "unix:" + socket});
  add("compare", {"compare", root.File("runs/a"), root.File("runs/b")});
  add("compare --format html", {"compare", root.File("runs"), "--format", "html"});
}

ExitStatus Main(const Settings& flags) {
  const int most = flags.Integer("files", 10 * 2 * kFilesInRun, 1'000'000).value_or(10'000);
  Table table({{"FILES", true}, {"COMMAND"}, {"SECONDS", true}, {"PEAK MiB", true}});
  for (const int files : {most / 10, most}) Measure(files, table);
  std::fputs(table.Render().c_str(), stdout);
  return ExitStatus::kFine;
}

}  // namespace
}  // namespace benchwatch

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatch-reading-scale",
       .summary = "Times import and compare on rrperf files of 1,000 samples each.",
       .options = {{"--files", "N", "The larger number of files; the smaller is a tenth (10000)"}},
       .run = benchwatch::Main},
      argc, argv);
}
