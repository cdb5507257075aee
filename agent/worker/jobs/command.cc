#include "agent/worker/jobs/command.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "agent/worker/devices/system_facts.h"
#include "agent/worker/jobs/user_program.h"
#include "agent/worker/telemetry/sensors.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/formats/result_file.h"

namespace benchwatch {
namespace {

void Enter(const CommandSpec& spec, const Device& device) {
  if (!spec.folder.empty()) {
    if (chdir(spec.folder.c_str()) != 0) {
      throw Error(spec.folder,
                  {"cannot be entered: " + SystemMessage(errno), "correct the job's folder"});
    }
    setenv("PWD", AbsolutePath(".").c_str(), 1);
  }
  if (device.backend == "cuda") {
    setenv("CUDA_VISIBLE_DEVICES", device.id.c_str(), 1);
  } else if (device.backend == "hip" && device.id == "GPU-" + device.pci_address) {
    setenv("HIP_VISIBLE_DEVICES", std::to_string(device.index).c_str(), 1);  // It has no unique id.
  } else if (device.backend == "hip") {
    setenv("ROCR_VISIBLE_DEVICES", device.id.c_str(), 1);
    for (const char* by_number : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"})
      unsetenv(by_number);
  }
  setenv("BENCHWATCH_DEVICE", device.id.c_str(), 1);
  for (const auto& [name, value] : spec.environment) setenv(name.c_str(), value.c_str(), 1);
}

TextMap EnvironmentOf(const Device& device) {
  TextMap environment = SystemEnvironment();
  if (!device.is_gpu()) return environment;
  environment.insert({{"gpu", device.model}, {"pci_address", device.pci_address}});
  if (const auto sensors = OpenSensors(device)) environment.merge(sensors->Environment());
  return environment;
}

std::string CommitOf(const std::string& checkout) {
  const ProgramRun git = RunUserProgram({"git", "-C", checkout, "rev-parse", "HEAD"}, true);
  if (git.ending.signal == 0 && git.ending.exit_code == 0) return std::string(Trim(git.output));
  throw Error(checkout, {"git gives no commit: " + std::string(Trim(git.error_tail))});
}

std::vector<std::string> FilesAt(const std::string& path) {
  return IsFolder(path) ? ListTree(path) : std::vector{path};
}

// The runs of one job.
class Runs {
 public:
  explicit Runs(const CommandSpec& spec) : spec_(spec) {}

  // Throws Error for whatever makes the job fail.
  void Make(Measurement& own) {
    for (int i = 0; i < spec_.warmups; ++i) {
      RunOnce();
      CheckEnding();
    }
    if (!spec_.read.empty()) return RunAndRead(own);
    for (int i = 0; i < spec_.iterations; ++i) {
      RunOnce();
      CheckEnding();
      own.samples.push_back(last_.milliseconds);
    }
  }

  std::vector<Measurement>& results() { return results_; }

  // The end of the last run's stderr, or else of its stdout.
  [[nodiscard]] std::string LastWords() const {
    constexpr std::size_t kShownOutput = 512;
    if (const auto tail = Trim(last_.error_tail); !tail.empty())
      return "; its stderr ended: " + Printable(tail);
    const std::string_view output = Trim(last_.output);
    if (output.empty()) return "";
    return "; its output ended: " +
           Printable(output.substr(output.size() - std::min(output.size(), kShownOutput)));
  }

 private:
  void RunOnce() { last_ = RunUserProgram(spec_.arguments, spec_.read == kStandardOutput); }

  void CheckEnding() const {
    if (last_.ending.signal != 0 || last_.ending.exit_code != 0) {
      throw Error({"the command " + ToString(last_.ending)});
    }
  }

  void RunAndRead(Measurement& own) {
    if (spec_.read != kStandardOutput) {
      for (const std::string& file : FilesAt(spec_.read))
        stamps_[file] = StampOf(file).value_or("");
    }
    RunOnce();
    try {
      Read();
    } catch (const InputError&) {
      results_.clear();
      CheckEnding();  // The better explanation, if there is one.
      throw;
    }
    // A tool that finds a wrong answer says so, and then exits with an error.
    if (last_.ending.signal != 0 || last_.ending.exit_code != 0) {
      std::erase_if(results_,
                    [](const Measurement& result) { return result.outcome != Outcome::kWrong; });
    }
    CheckEnding();
    own.samples = {0};
  }

  void Read() {
    const ReadingSettings settings{.benchmark = spec_.benchmark,
                                   .params = spec_.params,
                                   .unit = spec_.unit,
                                   .better = spec_.better,
                                   .regex = spec_.regex};
    if (spec_.read == kStandardOutput)
      return Keep(ParseResults(last_.output, "its output", settings));
    std::vector<std::string> unknown;
    for (const std::string& file : FilesAt(spec_.read)) {
      // What an earlier run left must not pass as new.
      if (StampOf(file).value_or("") == stamps_[file]) continue;
      Keep(file == spec_.read ? ReadResultFile(file, settings)
                              : ReadFoundFile(file, settings, unknown));
    }
    if (results_.empty()) {
      throw InputError(spec_.read, {"the command wrote no results there",
                                    "check the path, which starts at the job's folder"});
    }
  }

  void Keep(std::vector<ReadResult> read) {
    for (ReadResult& result : read) results_.push_back(std::move(result.measurement));
  }

  const CommandSpec& spec_;
  ProgramRun last_;
  TextMap stamps_;
  std::vector<Measurement> results_;
};

}  // namespace

std::vector<Measurement> MeasureCommand(const Job& job, const Site& site) {
  const auto& spec = std::get<CommandSpec>(job.work);
  Measurement own = Steps(job, site).front().results.front();
  Runs runs(spec);
  try {
    Enter(spec, site.device);
    if (!spec.checkout.empty()) own.commit = CommitOf(spec.checkout);
    runs.Make(own);
  } catch (const Error& error) {
    own.outcome = Outcome::kFailed;
    own.detail = OneLine(error) + runs.LastWords();
    own.samples.clear();
  }
  std::vector<Measurement> results = std::move(runs.results());
  results.push_back(own);
  const TextMap environment = EnvironmentOf(site.device);
  for (Measurement& result : results) {
    result.id = RandomId();
    result.job = job.name;
    // A program that sees one GPU calls it number 0, whichever it is.
    if (site.device.is_gpu() || result.key.device.empty()) result.key.device = site.device.id;
    if (!spec.branch.empty()) result.key.branch = spec.branch;
    if (!own.commit.empty()) result.commit = own.commit;
    result.environment.insert(environment.begin(), environment.end());
  }
  return results;
}

}  // namespace benchwatch
