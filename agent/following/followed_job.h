#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/following/commit_queue.h"
#include "agent/instructions.h"
#include "agent/scheduling/extra_runs.h"
#include "agent/scheduling/schedule.h"
#include "core/job/following.h"
#include "core/repository/repository_task.h"

namespace benchwatch::agent {

// One job on one branch. It decides which commit should run on which device, and keeps what it is
// told of fetches, builds and runs. It starts nothing itself.
class FollowedJob {
 public:
  // Everything here must outlive the job.
  struct Context {
    AgentState& state;
    Schedule& schedule;
    ExtraRunLimiter& extra_runs;
    const Instructions& instructions;
    const Clock& clock;
    const Log& log;
    const JobKinds& kinds;
    // Gets a result that records why a commit was not measured. It lacks its host and its time.
    std::function<void(Measurement)> on_unmeasured;
  };

  // Why a commit should run, the most urgent first.
  enum class Purpose { kTrigger, kHead, kExtraRun, kBisection, kBacklog, kSchedule };

  struct WantedRun {
    Purpose purpose = Purpose::kSchedule;
    std::string commit;
    PlannedJob planned;     // As the config has it.
    std::string bisection;  // The id of the order, if it is for one.
  };

  FollowedJob(Job job, Context context);

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Following& following() const { return *job_.spec->following(); }
  [[nodiscard]] std::string branch() const;
  // These two name folders of the build cache.
  [[nodiscard]] std::string CloneName() const;
  [[nodiscard]] std::string CheckoutName(const std::string& commit) const;

  // Takes its own from `planned` and from the daemon's present orders. If the repository has been
  // out of reach for long, it records a failure in place of each scheduled run.
  void Plan(const std::vector<PlannedJob>& planned, const std::vector<Device>& devices);
  [[nodiscard]] bool HasFailureToRecord() const;

  // The most urgent first. A run stays wanted until it is recorded, or its commit fails to build.
  [[nodiscard]] std::vector<WantedRun> WantedRuns() const;
  // The commits whose builds should be kept, apart from those of the wanted runs.
  [[nodiscard]] std::vector<std::string> CommitsInUse() const;
  // When the passing of time next adds a wanted run or a fetch.
  [[nodiscard]] TimePoint NextChange() const;

  [[nodiscard]] bool IsFetchDue() const;
  [[nodiscard]] std::optional<TimePoint> last_fetch() const { return last_fetch_; }
  [[nodiscard]] const std::string& fetched_head() const { return head_.hash; }
  void RecordFetch(const RepositoryReply& reply);

  // The first bisection that waits for a list of commits, or null. Pointers last until Plan.
  [[nodiscard]] const CommitSearch* SearchToList() const;
  void RecordList(const std::string& bisection, const RepositoryReply& reply);

  void RecordBuild(const std::string& commit, const RepositoryReply& reply);

  // Gets each result of a run. Returns whether it is to be stored.
  bool TakeResult(const WantedRun& run, Measurement& result);
  void RecordRun(const WantedRun& run, TimePoint start);

  // `activity` is what the job is doing or waiting for.
  [[nodiscard]] FollowedBranch Describe(const std::string& activity) const;
  [[nodiscard]] std::vector<Bisection> Bisections(const std::string& activity) const;
  [[nodiscard]] const std::vector<PlannedJob>& planned() const { return planned_; }

 private:
  void PlanBisections();
  [[nodiscard]] const PlannedJob* PlannedFor(const std::string& device) const;
  [[nodiscard]] const CommitSearch* ActiveSearch() const;
  [[nodiscard]] CommitSearch* FindSearch(const std::string& id);
  void AddWantedRuns(const PlannedJob& planned, std::vector<WantedRun>& runs) const;
  [[nodiscard]] bool IsScheduled(const PlannedJob& planned) const;
  [[nodiscard]] bool HasLastingFetchProblem() const;
  void RecordUnmeasured(const PlannedJob& planned, const std::string& commit,
                        const std::string& why);
  void SaveQueue();

  Job job_;
  Context context_;
  std::string queue_key_;
  CommitQueue queue_;
  std::vector<PlannedJob> planned_;
  std::vector<Device> devices_;
  std::set<std::string> behind_on_;  // The devices that have run older commits since the head.

  NamedCommit head_;  // Empty until a fetch has succeeded.
  // Of the head, and of the commits that were built while they were waiting.
  std::map<std::string, std::optional<CommitFacts>> facts_;
  std::optional<TimePoint> last_fetch_;
  std::string fetch_problem_;
  int failed_fetches_ = 0;  // In a row.
  TimePoint first_failed_fetch_;
  bool branch_is_gone_ = false;
  std::string head_problem_;  // Why the head does not build.

  std::vector<CommitSearch> searches_;  // In the order in which they were asked for.
  std::vector<Measurement> search_results_;
};

}  // namespace benchwatch::agent
