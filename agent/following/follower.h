#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/following/build_gate.h"
#include "agent/following/followed_job.h"
#include "agent/job_source.h"
#include "core/os/event_loop.h"
#include "core/repository/repository_worker.h"

namespace benchwatch::agent {

// Fetches and builds what the jobs that follow a repository want, one task at a time, and gives
// their runs to the runner. A task is suspended while anything is measured or the gate is shut.
class Follower final : public JobSource {
 public:
  // `default_cache` is the folder for clones and builds unless the config names one.
  Follower(FollowedJob::Context context, BuildGate gate, RepositoryWorker worker,
           std::string default_cache);

  // A job whose settings are unchanged goes on with all that it is doing.
  void Configure(const AgentConfig& config);

  // Returns only at `stop`.
  Async<> Run(std::stop_token stop);

  [[nodiscard]] bool TakesOver(const PlannedJob& job) const override;
  std::vector<OneOffJob> Ready(const std::vector<Device>& devices,
                               const std::vector<PlannedJob>& taken_over) override;
  [[nodiscard]] bool IsWithdrawn(const OneOffJob& job) const override;
  void OnBatch(bool running) override;
  bool OnResult(const OneOffJob& job, Measurement& result) override;
  void OnFinished(const OneOffJob& job, Duration took, bool faulty) override;
  void AddToReport(AgentReport& report, const WhyDeferred& why_deferred) override;

 private:
  using JobPointer = std::shared_ptr<FollowedJob>;

  struct Chore {
    JobPointer job;
    RepositoryTask task;
    std::string bisection;  // The id of the order that it is for, if any.
  };

  // A wanted run that has been given to the runner.
  struct Offer {
    JobPointer job;
    FollowedJob::WantedRun run;
  };

  Async<> DoChores(std::stop_token stop);
  Async<> DoChore(Chore chore, std::stop_token stop);
  std::optional<Chore> NextChore();
  [[nodiscard]] std::optional<Chore> NextBuild() const;
  [[nodiscard]] Chore ChoreOf(const JobPointer& job, RepositoryTask::Kind kind) const;
  [[nodiscard]] std::vector<std::string> FoldersInUse() const;
  [[nodiscard]] std::string CheckoutOf(const FollowedJob& job, const std::string& commit) const;

  Async<> WatchTime(std::stop_token stop);
  std::string WhyWait(const Chore& chore);
  void SuspendIfNeeded();
  void WakeRunnerIfChanged();
  [[nodiscard]] std::vector<Offer> Offers() const;
  [[nodiscard]] std::string ActivityOf(const JobPointer& job,
                                       const WhyDeferred& why_deferred) const;
  JobState StateOf(const PlannedJob& planned, const WhyDeferred& why_deferred);

  FollowedJob::Context context_;
  BuildGate gate_;
  RepositoryWorker worker_;
  std::string default_cache_;
  BuildSettings settings_;
  std::vector<JobPointer> jobs_;

  std::optional<Chore> chore_;  // The one that is running, or that waits for the gate.
  std::string why_chore_waits_;
  std::stop_source cancel_chore_;
  bool has_just_fetched_ = false;
  bool last_built_for_bisection_ = false;
  std::set<std::string> built_;  // The checkouts that may be run.
  bool is_measuring_ = false;
  TimePoint no_runs_until_;

  std::map<std::string, Offer> offers_;  // By the key of their OneOffJob.
  std::string last_seen_;                // What the runner was last woken for.
  // A planned job is overdue only from this time. They are by its key.
  std::map<std::string, TimePoint> earliest_starts_;
  Timer chore_timer_;
  Timer watch_timer_;
};

}  // namespace benchwatch::agent
