#include "worker/jobs/command.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <thread>

#include "core/base/clock.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "worker/devices/system_facts.h"
#include "worker/jobs/command_output.h"
#include "worker/jobs/user_program.h"
#include "worker/telemetry/gpu_recorder.h"
#include "worker/telemetry/gpu_use.h"

namespace benchwatch::worker {
namespace {

using namespace std::chrono_literals;

void Enter(const CommandSpec& spec, const Device& device, const TextMap& gpu_variables) {
  if (!spec.folder.empty()) {
    if (chdir(spec.folder.c_str()) != 0) {
      throw Error(spec.folder,
                  {"cannot be entered: " + SystemMessage(errno), "correct the job's folder"});
    }
    setenv("PWD", AbsolutePath(".").c_str(), 1);
  }
  setenv("BENCHWATCH_DEVICE", device.id.c_str(), 1);
  for (const auto& [name, value] : gpu_variables) setenv(name.c_str(), value.c_str(), 1);
  for (const auto& [name, value] : spec.environment) setenv(name.c_str(), value.c_str(), 1);
}

std::string CommitOf(const std::string& checkout) {
  const ProgramRun git = RunUserProgram({"git", "-C", checkout, "rev-parse", "HEAD"}, true);
  if (git.ending.signal == 0 && git.ending.exit_code == 0) return std::string(Trim(git.output));
  throw Error(checkout, {"git gives no commit: " + std::string(Trim(git.error_tail))});
}

// The drivers' libraries may start threads, which must leave SIGTERM to RunUserProgram.
GpuRecorder OpenRecorder(const std::vector<Device>& gpus) {
  if (gpus.empty()) return {{}, {}};
  const HeldTermination termination;
  const UseReader reader(SharedLibrary({"libnvidia-ml.so.1"}), "/sys");
  return {gpus, {.use = [reader](const Device& gpu) {
            return reader.Read(gpu, /*processes_only=*/false);
          }}};
}

// Takes samples until the thread is stopped, and one more then, for the latest counts of errors.
// They come less often as time goes on, so that a long program is hardly touched.
std::jthread StartSampling(GpuRecorder& recorder) {
  const HeldTermination termination;
  return std::jthread([&recorder](const std::stop_token& stop) {
    Duration pause = 100ms;
    do {
      SleepFor(pause, stop);
      recorder.Sample();
      pause = std::min<Duration>(pause + pause / 50, 10s);
    } while (!stop.stop_requested());
  });
}

// The runs of one job.
class Runs {
 public:
  explicit Runs(const CommandSpec& spec) : spec_(spec) {}

  // These two throw Error for whatever makes the job fail, and give `own` its samples.

  void Run(Measurement& own) {
    for (int i = 0; i < spec_.warmups; ++i) {
      RunOnce();
      CheckEnding();
    }
    if (!spec_.read.empty()) return RunOnce();
    for (int i = 0; i < spec_.iterations; ++i) {
      RunOnce();
      CheckEnding();
      own.samples.push_back(last_.milliseconds);
    }
  }

  void ReadResults(Measurement& own) {
    try {
      results_ = output_->Read(last_.output);
    } catch (const InputError&) {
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
  void RunOnce() {
    output_.emplace(spec_);
    last_ = RunUserProgram(spec_.arguments, spec_.read == kStandardOutput,
                           [this] { output_->CheckSize(); });
    if (last_.excess) throw Error(*last_.excess);
  }

  void CheckEnding() const {
    if (last_.ending.signal != 0 || last_.ending.exit_code != 0) {
      throw Error({"the command " + ToString(last_.ending)});
    }
  }

  const CommandSpec& spec_;
  std::optional<CommandOutput> output_;
  ProgramRun last_;
  std::vector<Measurement> results_;
};

}  // namespace

void MeasureCommand(const Job& job, const Site& site, const VisibleGpus& visible,
                    const std::function<void(const Measurement&, bool is_last)>& report) {
  const auto& spec = std::get<CommandSpec>(job.work);
  Measurement own = Steps(job, site).front().results.front();
  GpuRecorder recorder = OpenRecorder(visible.gpus);
  Runs runs(spec);
  try {
    Enter(spec, site.device, visible.variables);
    if (!spec.checkout.empty()) own.commit = CommitOf(spec.checkout);
    {
      const std::jthread sampling = StartSampling(recorder);
      runs.Run(own);
    }
    if (!spec.read.empty()) runs.ReadResults(own);
  } catch (const Error& error) {
    own.outcome = Outcome::kFailed;
    own.detail = OneLine(error) + runs.LastWords();
    own.samples.clear();
  }

  const TextMap system = SystemEnvironment();
  const auto complete = [&](Measurement result) {
    result.id = RandomId();
    result.job = job.name;
    // A program that sees one GPU calls it number 0, whichever it is.
    if (site.device.is_gpu() || result.key.device.empty()) result.key.device = site.device.id;
    if (!spec.branch.empty()) result.key.branch = spec.branch;
    if (!own.commit.empty()) result.commit = own.commit;
    GpuRecord gpus = recorder.RecordFor(result.key.device);
    result.environment.merge(gpus.environment);
    result.environment.insert(system.begin(), system.end());
    result.telemetry.merge(gpus.telemetry);
    return result;
  };
  for (Measurement& result : runs.results()) report(complete(std::move(result)), /*is_last=*/false);
  report(complete(own), /*is_last=*/true);
}

}  // namespace benchwatch::worker
