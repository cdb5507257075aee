#include "agent/following/followed_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/collect.h"
#include "core/base/digest.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/json/json.h"
#include "core/model/commits/commit_range.h"
#include "core/model/pattern.h"
#include "core/model/wording/bisection_wording.h"
#include "core/repository/repository_worker.h"

namespace benchwatch::agent {
namespace {

constexpr std::size_t kNameDigits = 12;
// A repository counts as lost once this many fetches in a row have failed, over a whole interval.
constexpr int kFetchesOfLastingProblem = 3;
constexpr std::size_t kLongestProblem = 1024;

std::string ShortDigest(const std::vector<std::string>& parts) {
  return Sha256(Json(parts).Dump()).substr(0, kNameDigits);
}

// Another user's name in the URL leaves the clone, the builds and the queue as they are.
std::string PublicUrl(const Following& following) {
  return WithoutCredentials(following.repository, following.repository);
}

std::string RecipeOf(const Following& following) {
  return ShortDigest({PublicUrl(following), following.build, Json(following.environment).Dump()});
}

}  // namespace

FollowedJob::FollowedJob(Job job, Context context)
    : job_(std::move(job)),
      context_(std::move(context)),
      queue_key_(ShortDigest({PublicUrl(following()), branch(), job_.name})),
      queue_(context_.state.SavedCommitQueue(queue_key_), RecipeOf(following())) {}

std::string FollowedJob::branch() const {
  return following().branches.empty() ? "" : following().branches.front();
}

std::string FollowedJob::CloneName() const {
  return "clone-" + ShortDigest({PublicUrl(following())});
}

std::string FollowedJob::CheckoutName(const std::string& commit) const {
  return fmt::format("build-{}-{}", RecipeOf(following()), commit.substr(0, kNameDigits));
}

void FollowedJob::Plan(const std::vector<PlannedJob>& planned, const std::vector<Device>& devices) {
  planned_.clear();
  for (const PlannedJob& one : planned) {
    if (one.assignment.job.name == job_.name) planned_.push_back(one);
  }
  devices_ = devices;
  search_results_.clear();
  PlanBisections();
  if (!HasLastingFetchProblem()) return;
  for (const PlannedJob& one : planned_) {
    if (IsScheduled(one)) RecordUnmeasured(one, head_.hash, fetch_problem_);
  }
}

bool FollowedJob::HasFailureToRecord() const {
  return HasLastingFetchProblem() &&
         std::ranges::any_of(planned_, [this](const PlannedJob& one) { return IsScheduled(one); });
}

void FollowedJob::PlanBisections() {
  const std::vector<BisectOrder>& orders = context_.instructions.bisections();
  std::erase_if(searches_, [&orders](const CommitSearch& search) {
    return std::ranges::count(orders, search.progress().id, &BisectOrder::id) == 0;
  });
  for (const BisectOrder& order : orders) {
    if (order.job != job_.name || FindSearch(order.id) != nullptr) continue;
    searches_.emplace_back(order, [wanted = order.series.key](const SeriesKey& key) {
      return key.benchmark == wanted.benchmark && key.params == wanted.params &&
             key.metric == wanted.metric && key.device == wanted.device;
    });
  }
  for (CommitSearch& search : searches_) {
    if (search.done()) continue;
    if (branch_is_gone_) {
      search.Fail("the branch no longer exists");
    } else if (PlannedFor(search.progress().series.key.device) == nullptr) {
      search.Fail("the job no longer runs on that device");
    }
  }
}

// The results of a job that is assigned to the CPU may name any device.
const PlannedJob* FollowedJob::PlannedFor(const std::string& device) const {
  const PlannedJob* on_cpu = nullptr;
  for (const PlannedJob& one : planned_) {
    if (one.assignment.device.id == device) return &one;
    if (!one.assignment.device.is_gpu()) on_cpu = &one;
  }
  return on_cpu;
}

const CommitSearch* FollowedJob::ActiveSearch() const {
  const auto search = std::ranges::find(searches_, false, &CommitSearch::done);
  return search == searches_.end() ? nullptr : &*search;
}

CommitSearch* FollowedJob::FindSearch(const std::string& id) {
  const auto search = std::ranges::find_if(
      searches_, [&id](const CommitSearch& one) { return one.progress().id == id; });
  return search == searches_.end() ? nullptr : &*search;
}

std::vector<FollowedJob::WantedRun> FollowedJob::WantedRuns() const {
  std::vector<WantedRun> runs;
  if (!last_fetch_ || branch_is_gone_ || queue_.Head().empty()) return runs;
  for (const PlannedJob& one : planned_) AddWantedRuns(one, runs);
  if (const CommitSearch* search = ActiveSearch(); search != nullptr && search->CommitToRun()) {
    runs.push_back({Purpose::kBisection, search->CommitToRun()->hash,
                    *PlannedFor(search->progress().series.key.device), search->progress().id});
  }
  std::ranges::stable_sort(runs, {}, &WantedRun::purpose);
  return runs;
}

void FollowedJob::AddWantedRuns(const PlannedJob& planned, std::vector<WantedRun>& runs) const {
  const TimePoint now = context_.clock.Now();
  const JobState state = context_.schedule.StateOf(planned, now);
  const auto want = [&](Purpose purpose, const std::string& commit) {
    if (!commit.empty()) runs.push_back({purpose, commit, planned});
  };
  const auto trigger = context_.instructions.LatestTrigger();
  if (trigger && state.last_run < trigger->time && trigger->time <= now &&
      MatchesGlob(trigger->jobs, state.name) &&
      context_.schedule.HasBeenPlannedSince(planned, trigger->time)) {
    want(Purpose::kTrigger, queue_.NewestBuildable());
  }
  const std::string waiting = queue_.NewestWaitingFor(state.device);
  want(waiting == queue_.Head() ? Purpose::kHead : Purpose::kBacklog, waiting);
  const auto extra =
      context_.extra_runs.NextRun(planned, state, context_.instructions.extra_runs());
  if (extra && *extra <= now) want(Purpose::kExtraRun, queue_.NewestBuildable());
  // The daemon announces what older commits reveal only once the head has run again.
  if (behind_on_.contains(state.device) && queue_.NewestBuildable() == queue_.Head() &&
      (waiting.empty() || state.next_run <= now) && !HasLastingFetchProblem()) {
    want(Purpose::kHead, queue_.Head());
  }
  // A head that did not build is tried again here, since the cause may have been the machine's.
  if (state.next_run <= now && !HasLastingFetchProblem()) want(Purpose::kSchedule, queue_.Head());
}

bool FollowedJob::IsScheduled(const PlannedJob& planned) const {
  const TimePoint now = context_.clock.Now();
  return context_.schedule.StateOf(planned, now).next_run <= now;
}

std::vector<std::string> FollowedJob::CommitsInUse() const {
  const CommitSearch* search = ActiveSearch();
  std::vector<std::string> commits;
  if (search != nullptr) commits = search->CommitsInUse();
  if (!branch_is_gone_) commits.push_back(queue_.NewestBuildable());
  return commits;
}

TimePoint FollowedJob::NextChange() const {
  const TimePoint now = context_.clock.Now();
  TimePoint next = TimePoint::max();
  const auto consider = [&](TimePoint time) {
    if (time > now) next = std::min(next, time);
  };
  if (last_fetch_) consider(*last_fetch_ + following().poll);
  for (const PlannedJob& one : planned_) {
    const JobState state = context_.schedule.StateOf(one, now);
    consider(state.next_run);
    consider(
        context_.extra_runs.NextRun(one, state, context_.instructions.extra_runs()).value_or(now));
  }
  return next;
}

bool FollowedJob::IsFetchDue() const {
  return !planned_.empty() && (!last_fetch_ || std::chrono::abs(context_.clock.Now() -
                                                                *last_fetch_) >= following().poll);
}

void FollowedJob::RecordFetch(const RepositoryReply& reply) {
  last_fetch_ = context_.clock.Now();
  branch_is_gone_ = reply.branch_is_missing && !queue_.Head().empty();
  if (reply.failed()) {
    if (failed_fetches_++ == 0) first_failed_fetch_ = *last_fetch_;
    const std::string problem = branch_is_gone_
                                    ? "the branch has been deleted; remove it from follow"
                                    : fmt::format("cannot fetch {}: {}", PublicUrl(following()),
                                                  OneLine(Error(reply.problem)));
    if (problem != std::exchange(fetch_problem_, problem)) {
      context_.log.Warn(fmt::format("job \"{}\": {}", job_.name, problem));
    }
    return;
  }
  failed_fetches_ = 0;
  fetch_problem_.clear();
  if (reply.commits.empty()) return;
  head_ = reply.commits.back().name;
  if (queue_.CountWaiting() == 0) facts_.clear();
  facts_[head_.hash] = reply.facts;
  if (head_.hash != queue_.Head()) head_problem_.clear();
  queue_.Update(reply.commits, following().history);
  SaveQueue();
}

// A forge that is down for a few minutes is no reason to alert anybody, but a wrong URL is.
bool FollowedJob::HasLastingFetchProblem() const {
  if (failed_fetches_ == 0 || branch_is_gone_ || planned_.empty()) return false;
  return queue_.Head().empty() ||
         (failed_fetches_ >= kFetchesOfLastingProblem &&
          *last_fetch_ - first_failed_fetch_ >= planned_.front().timing.interval);
}

const CommitSearch* FollowedJob::SearchToList() const {
  const CommitSearch* search = ActiveSearch();
  return last_fetch_ && search != nullptr && search->line_to_list() ? search : nullptr;
}

void FollowedJob::RecordList(const std::string& bisection, const RepositoryReply& reply) {
  CommitSearch* search = FindSearch(bisection);
  if (search == nullptr || !search->line_to_list()) return;
  if (reply.failed()) return search->Fail(reply.problem.cause);
  search->RecordList(reply.commits, reply.web_address);
}

void FollowedJob::RecordBuild(const std::string& commit, const RepositoryReply& reply) {
  const bool was_waiting = queue_.MarkBuilt(commit, !reply.failed());
  const bool is_head = commit == queue_.Head();
  SaveQueue();
  if (is_head) head_problem_.clear();
  if (was_waiting) facts_[commit] = reply.facts;
  if (!reply.failed()) return;

  const std::string why = WhyNotBuilt(reply);
  const std::string news = fmt::format("{} is passed over, since {}", ShortCommit(commit), why);
  context_.log.Warn(fmt::format("job \"{}\": {}", job_.name, news));
  if (is_head) head_problem_ = "the head " + news;
  for (CommitSearch& search : searches_) {
    if (search.CommitToRun().value_or(NamedCommit()).hash == commit) search.PassOver(why);
  }
  for (const PlannedJob& one : planned_) {
    if (was_waiting || (is_head && IsScheduled(one))) RecordUnmeasured(one, commit, why);
  }
}

// It counts as a failure only in place of a scheduled run. So a broken commit alerts nobody, and a
// branch that stays broken for a few intervals does.
void FollowedJob::RecordUnmeasured(const PlannedJob& planned, const std::string& commit,
                                   const std::string& why) {
  const bool is_head = commit.empty() || commit == queue_.Head();
  const bool fails = is_head && IsScheduled(planned);
  if (fails) context_.schedule.RecordRun(planned, context_.clock.Now(), 2 * RandomFraction() - 1);
  if (!planned.assignment.device.usable()) return;
  Assignment assignment = planned.assignment;
  assignment.job = WithoutFollowing(context_.kinds, job_);
  Measurement result =
      UnmeasuredResult(assignment, devices_, fails ? Outcome::kFailed : Outcome::kSkipped, why);
  result.commit = commit;
  result.commit_facts = facts_[commit];
  if (result.commit_facts) result.commit_facts->tip = is_head;
  context_.on_unmeasured(std::move(result));
}

bool FollowedJob::TakeResult(const WantedRun& run, Measurement& result) {
  if (run.purpose == Purpose::kBisection) {
    search_results_.push_back(result);
    return false;
  }
  Assignment by_hand = run.planned.assignment;
  by_hand.job = WithoutFollowing(context_.kinds, job_);
  result.command = ReproduceCommandFor(by_hand);
  result.confirmation = run.purpose == Purpose::kExtraRun;
  // A worker that has crashed or hung has not said which commit it ran.
  result.commit = run.commit;
  if (!result.commit_facts) result.commit_facts = facts_[run.commit];
  if (result.commit_facts) {
    result.commit_facts->tip = run.commit == queue_.Head();
    result.commit_facts->dirty = false;  // Only the commit's own build can have changed a file.
  }
  return true;
}

void FollowedJob::RecordRun(const WantedRun& run, TimePoint start) {
  if (run.purpose == Purpose::kExtraRun) {
    return context_.extra_runs.RecordRun(run.planned, context_.clock.Now());
  }
  if (run.purpose == Purpose::kBisection) {
    CommitSearch* search = FindSearch(run.bisection);
    if (search == nullptr || search->CommitToRun().value_or(NamedCommit()).hash != run.commit)
      return;
    search->RecordRun(std::exchange(search_results_, {}));
    if (search->done()) context_.log.Info(Join(BisectionLines(search->progress()), "; "));
    return;
  }
  const std::string& device = run.planned.assignment.device.id;
  if (run.purpose == Purpose::kBacklog) {
    behind_on_.insert(device);
  } else {
    behind_on_.erase(device);
    context_.schedule.RecordRun(run.planned, start, 2 * RandomFraction() - 1);
  }
  const int waiting = queue_.CountWaiting();
  queue_.MarkMeasured(run.commit, device, Collect(planned_, [](const PlannedJob& one) {
                        return one.assignment.device.id;
                      }));
  if (waiting > 0) SaveQueue();
}

void FollowedJob::SaveQueue() { context_.state.SaveCommitQueue(queue_key_, queue_.Save()); }

FollowedBranch FollowedJob::Describe(const std::string& activity) const {
  return {.job = job_.name,
          .repository = PublicUrl(following()),
          .branch = branch(),
          .head = head_.hash.empty() ? NamedCommit{queue_.Head()} : head_,
          .waiting = queue_.CountWaiting(),
          .unbuildable = queue_.CountUnbuildable(),
          .activity = activity,
          .problem =
              Shortened(fetch_problem_.empty() ? head_problem_ : fetch_problem_, kLongestProblem)};
}

std::vector<Bisection> FollowedJob::Bisections(const std::string& activity) const {
  std::vector<Bisection> all;
  for (const CommitSearch& search : searches_) {
    all.push_back(search.progress());
    if (search.done()) continue;
    all.back().detail = &search == ActiveSearch() ? activity : "it waits for another bisection";
  }
  return all;
}

}  // namespace benchwatch::agent
