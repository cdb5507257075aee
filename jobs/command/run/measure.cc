#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>

#include "core/base/text.h"
#include "jobs/command/run/command_output.h"
#include "jobs/command/run/measured_code.h"
#include "jobs/common/run/step_run.h"
#include "jobs/common/run/user_program.h"

namespace benchwatch::jobs::command {
namespace {

// Gives this process the program's folder and environment.
void EnterEnvironment(const CommandSpec& spec, const Device& device) {
  if (!spec.folder.empty()) {
    if (chdir(spec.folder.c_str()) != 0) {
      throw Error(spec.folder,
                  {"cannot be entered: " + SystemMessage(errno), "correct the job's folder"});
    }
    setenv("PWD", AbsolutePath(".").c_str(), 1);
  }
  setenv("BENCHWATCH_DEVICE", device.id.c_str(), 1);
  for (const auto& [name, value] : spec.environment) setenv(name.c_str(), value.c_str(), 1);
}

bool Succeeded(const ProgramRun& run) {
  return run.ending.signal == 0 && run.ending.exit_code == 0;
}

// The runs of one job.
class ProgramRuns {
 public:
  explicit ProgramRuns(const CommandSpec& spec) : spec_(spec) {}

  // These three throw Error for whatever makes the job fail, and give `own` its samples.

  void WarmUp() {
    for (int i = 0; i < spec_.warmups; ++i) {
      RunOnce();
      CheckEnding();
    }
  }

  void Run(Measurement& own) {
    own.samples.clear();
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
      CheckEnding();  // If the program failed, that is the better explanation.
      throw;
    }
    // A tool that finds a wrong answer says so, and then exits with an error.
    if (!Succeeded(last_)) {
      std::erase_if(results_,
                    [](const Measurement& result) { return result.outcome != Outcome::kWrong; });
    }
    CheckEnding();
    own.samples = {0};
  }

  std::vector<Measurement>& results() { return results_; }

  // The end of the last run's stderr, or else of its stdout.
  [[nodiscard]] std::string DescribeLastOutput() const {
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
    if (!Succeeded(last_)) throw Error({"the command " + ToString(last_.ending)});
  }

  const CommandSpec& spec_;
  std::optional<CommandOutput> output_;
  ProgramRun last_;
  std::vector<Measurement> results_;
};

enum class CheckoutMotion { kStayed, kMovedWithNoTimeLeft, kKeptMoving };

// A program may update its checkout, before or after it measures, and so may somebody else. Only a
// run during which the checkout stays at one commit is surely of that commit, so the program is run
// again if that can end well before `deadline`.
CheckoutMotion RunAtOneCommit(ProgramRuns& runs, MeasuredCode& code, Measurement& own,
                              std::chrono::steady_clock::time_point deadline) {
  try {
    runs.WarmUp();
    code.ReadIfMoved();
    const auto start = std::chrono::steady_clock::now();
    runs.Run(own);
    if (!code.ReadIfMoved()) return CheckoutMotion::kStayed;
    const auto end = std::chrono::steady_clock::now();
    if (end + (end - start) * 5 / 4 > deadline) return CheckoutMotion::kMovedWithNoTimeLeft;
    runs.Run(own);
    return code.ReadIfMoved() ? CheckoutMotion::kKeptMoving : CheckoutMotion::kStayed;
  } catch (const Error&) {
    code.ReadIfMoved();  // What has failed is most likely the new commit.
    throw;
  }
}

}  // namespace

void Measure(StepRun& step) {
  const auto& spec = step.spec<CommandSpec>();
  const Device& device = step.site.device;
  Measurement& own = step.results.front();
  ProgramRuns runs(spec);
  MeasuredCode code(spec);
  try {
    EnterEnvironment(spec, device);
    code.Read();
    CheckoutMotion motion = CheckoutMotion::kStayed;
    step.with_gpu_telemetry([&] { motion = RunAtOneCommit(runs, code, own, step.deadline); });
    if (motion == CheckoutMotion::kMovedWithNoTimeLeft) {
      code.Forget();
      own.detail =
          "no commit is recorded, because the checkout moved while the program ran and there was "
          "no time to run it again; raise the timeout, or update the checkout outside the job";
    }
    if (motion == CheckoutMotion::kKeptMoving) {
      own.outcome = Outcome::kDisturbed;
      own.detail =
          "the checkout moved to another commit while the program ran, twice in a row; "
          "give the job a checkout that stays as it is";
      own.samples.clear();
    } else if (!spec.read.empty()) {
      runs.ReadResults(own);
    }
  } catch (const Error& error) {
    own.outcome = Outcome::kFailed;
    own.detail = OneLine(error) + runs.DescribeLastOutput();
    own.samples.clear();
  }

  code.Label(own);
  step.unplanned_results = std::move(runs.results());
  for (Measurement& result : step.unplanned_results) {
    // A program that sees one GPU calls it number 0, whichever it is.
    if (device.is_gpu() || result.key.device.empty()) result.key.device = device.id;
    if (!spec.branch.empty()) result.key.branch = spec.branch;
    code.Label(result);
  }
}

}  // namespace benchwatch::jobs::command
