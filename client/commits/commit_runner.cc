#include "client/commits/commit_runner.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "client/run_options.h"
#include "core/job/following.h"
#include "core/os/environment.h"
#include "core/os/event_loop.h"
#include "core/os/files.h"

namespace benchwatch::client {
namespace {

const JobKind& KindThatFollows(const JobKinds& kinds) {
  return *std::ranges::find_if(kinds, [](const JobKind& kind) {
    return std::ranges::count(kind.keys, kRepositoryKey, &JobKey::name) > 0;
  });
}

Job ReadJobOfCommits(const JobKinds& kinds, Settings flags, const Checkout& repository) {
  flags.Set(kRepositoryKey, repository.folder());
  Job job = ReadJob(kinds, "", KindThatFollows(kinds).name, flags);
  CheckDeviceNames(job, flags, "device");
  return job;
}

}  // namespace

std::vector<Option> WithCommitOptions(const JobKinds& kinds, std::vector<Option> own) {
  own.insert(own.end(),
             {{"--build", "LINE", "A line for /bin/sh that builds a commit, in its own checkout"},
              {"--build-timeout", "TIME", "The longest that a build may run (1h)"},
              {"--device", "LIST", "cpu, gpu, or GPUs by number or id (none: it sees every GPU)"},
              {"--timeout", "TIME", "The longest that one run may take (2m)"}});
  for (Option& option : OptionsFor(KindThatFollows(kinds))) {
    if (option.name != "--checkout" && option.name != "--commit") own.push_back(std::move(option));
  }
  return own;
}

CommitRunner::CommitRunner(const JobKinds& kinds, const Settings& flags, const std::string& purpose)
    : kinds_(kinds),
      repository_(AbsolutePath(".")),
      subfolder_(repository_.Read({"rev-parse", "--show-prefix"})),
      job_(ReadJobOfCommits(kinds, flags, repository_)),
      launcher_({SiblingProgram("benchwatch-worker"), HostName()}, clock_),
      worker_(SiblingProgram("benchwatch-worker"), "") {
  repository_.RequireWholeHistory(purpose);
  PlanTasks(flags);
  WarnOfProgramInOwnCheckout(flags);
}

// A script that is not committed is meant to be given in this way, and gets no warning.
void CommitRunner::WarnOfProgramInOwnCheckout(const Settings& flags) const {
  const std::vector<std::string> words = flags.List("command");
  if (words.empty() || !words.front().starts_with('/')) return;
  std::error_code missing;
  const std::string program = std::filesystem::canonical(words.front(), missing);
  const std::string& here = repository_.folder();
  if (missing || !program.starts_with(here.substr(0, here.size() - subfolder_.size()))) return;
  if (repository_.Read({"ls-files", "--", program}).empty() &&
      !ReadStartOfFile(program).starts_with("\177ELF")) {
    return;
  }
  Complain(Error(words.front(), {"is in your own checkout, so this one file runs for every commit",
                                 "give a relative path to run each commit's own"}));
}

// It is absolute even if TMPDIR is not, since git and the build start in other folders.
std::string CommitRunner::CheckoutOf(const std::string& commit) const {
  return AbsolutePath(folder_.File(commit));
}

void CommitRunner::PlanTasks(const Settings& flags) {
  const Duration timeout =
      TimeoutFor(job_, flags,
                 flags.Time("timeout", std::chrono::milliseconds(10)).value_or(kDefaultJobTimeout));
  const std::vector<std::string> names = ReadDeviceNames(flags, "device");
  devices_ = RunLoop(launcher_.Probe(kProbeTimeout, signals_.token()));
  ThrowIfInterrupted();
  GpuVisibility visibility(devices_, devices_, [this](const TextMap& variables) {
    return RunLoop(launcher_.ListVisibleGpus(variables, signals_.token()));
  });
  for (const Assignment& assignment : Assign(WithoutFollowing(kinds_, job_), names, devices_)) {
    if (!assignment.device.usable()) {
      throw flags.Mistake("device", {DescribeDevice(assignment.device),
                                     "see which there are with `benchwatch run --dry-run`"});
    }
    tasks_.push_back({assignment, timeout, visibility.For(assignment)});
  }
}

std::string CommitRunner::Build(const std::string& commit) {
  const Following& following = *job_.spec->following();
  const RepositoryTask task{.kind = RepositoryTask::Kind::kBuild,
                            .repository = repository_.folder(),
                            .commit = commit,
                            .checkout = CheckoutOf(commit),
                            .subfolder = subfolder_,
                            .build = following.build,
                            .environment = following.environment,
                            .cache = AbsolutePath(folder_.path())};
  const RepositoryReply reply =
      RunLoop(worker_.Run(task, following.build_timeout, signals_.token()));
  ThrowIfInterrupted();
  if (reply.failed()) return WhyNotBuilt(reply);
  built_[commit] = task.checkout;
  return "";
}

void CommitRunner::RemoveBuild(const std::string& commit) {
  std::error_code ignored;
  std::filesystem::remove_all(CheckoutOf(commit), ignored);
  built_.erase(commit);
}

std::vector<Measurement> CommitRunner::Run(const std::string& commit) {
  std::vector<Task> tasks = tasks_;
  for (Task& task : tasks) {
    task.assignment.job =
        InCheckout(kinds_, job_, std::filesystem::path(built_.at(commit)) / subfolder_);
  }
  std::vector<Measurement> results;
  const auto keep = [&](std::size_t task, const Measurement& result) {
    results.push_back(result);
    results.back().command = ReproduceCommandFor(tasks_[task].assignment);
    results.back().commit = commit;
  };
  RunLoop(launcher_.Run(tasks, devices_, keep, signals_.token()));
  ThrowIfInterrupted();
  return results;
}

std::vector<Measurement> CommitRunner::Skip(const std::string& commit,
                                            const std::string& why) const {
  std::vector<Measurement> results;
  for (const Task& task : tasks_) {
    Measurement& result =
        results.emplace_back(UnmeasuredResult(task.assignment, devices_, Outcome::kSkipped, why));
    result.key.host = HostName();
    result.time = clock_.Now();
    result.commit = commit;
  }
  return results;
}

void CommitRunner::ThrowIfInterrupted() const {
  if (signals_.token().stop_requested()) throw Error({"interrupted"});
}

}  // namespace benchwatch::client
