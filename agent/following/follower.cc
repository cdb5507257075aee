#include "agent/following/follower.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/model/commits/commit_range.h"
#include "core/model/wording/bisection_wording.h"

namespace benchwatch::agent {
namespace {

using namespace std::chrono_literals;
using Purpose = FollowedJob::Purpose;
using TaskKind = RepositoryTask::Kind;

// While there is a chore, the gate is looked at this often.
constexpr Duration kGatePeriod = 250ms;
// The time is checked at least this often, in case the clock has jumped.
constexpr Duration kLongestFollowerSleep = 1min;

std::string KeyOf(const FollowedJob::WantedRun& run) {
  return fmt::format("{} {} {} {}", run.planned.key, static_cast<int>(run.purpose), run.commit,
                     run.bisection);
}

}  // namespace

Follower::Follower(FollowedJob::Context context, BuildGate gate, RepositoryWorker worker,
                   std::string default_cache)
    : context_(std::move(context)),
      gate_(std::move(gate)),
      worker_(std::move(worker)),
      default_cache_(std::move(default_cache)) {}

void Follower::Configure(const AgentConfig& config) {
  settings_ = config.builds;
  if (settings_.folder.empty()) settings_.folder = default_cache_;
  const std::vector<JobPointer> earlier = std::exchange(jobs_, {});
  for (const JobEntry& entry : config.jobs) {
    if (!entry.job || entry.job->spec->following() == nullptr) continue;
    const auto same = std::ranges::find_if(earlier, [&entry](const JobPointer& job) {
      return job->job().name == entry.job->name && job->job().settings == entry.job->settings;
    });
    jobs_.push_back(same != earlier.end() ? *same
                                          : std::make_shared<FollowedJob>(*entry.job, context_));
  }
  if (chore_ && std::ranges::count(jobs_, chore_->job) == 0) cancel_chore_.request_stop();
  if (!earlier.empty()) WakeRunner();
}

Async<> Follower::Run(std::stop_token stop) {
  const std::stop_source ended;
  co_await RunWithHelper(DoChores(stop), WatchTime(ended.get_token()), ended);
}

Async<> Follower::DoChores(std::stop_token stop) {
  while (!stop.stop_requested()) {
    chore_ = NextChore();
    why_chore_waits_ = chore_ ? WhyWait(*chore_) : "";
    WakeRunnerIfChanged();
    if (chore_ && why_chore_waits_.empty() && !is_measuring_) {
      co_await DoChore(*chore_, stop);
    } else {
      const Duration wait = chore_ ? Duration(1s) : kForever;
      co_await chore_timer_.Sleep(wait, stop);
    }
  }
}

Async<> Follower::DoChore(Chore chore, std::stop_token stop) {
  RepositoryTask& task = chore.task;
  task.kept = FoldersInUse();
  // The worker may remove any other checkout to make room.
  std::erase_if(built_, [&task](const std::string& checkout) {
    return std::ranges::count(task.kept, checkout) == 0;
  });
  const std::stop_source fresh;  // With a temporary here, GCC 12 gives a false warning.
  cancel_chore_ = fresh;
  const std::stop_callback on_stop(stop, [this] { cancel_chore_.request_stop(); });
  const bool builds = task.kind == TaskKind::kBuild;
  const Duration timeout = builds ? chore.job->following().build_timeout : kGitTimeout;
  watch_timer_.Wake();
  const RepositoryReply reply = co_await worker_.Run(task, timeout, cancel_chore_.get_token());
  no_runs_until_ = {};
  has_just_fetched_ = task.kind == TaskKind::kFetch;
  if (cancel_chore_.stop_requested()) co_return;

  built_ = {reply.cached.begin(), reply.cached.end()};
  if (task.kind == TaskKind::kFetch) chore.job->RecordFetch(reply);
  if (task.kind == TaskKind::kListLine) chore.job->RecordList(chore.bisection, reply);
  if (builds) {
    if (!reply.failed()) built_.insert(task.checkout);
    chore.job->RecordBuild(task.commit, reply);
    last_built_for_bisection_ = !chore.bisection.empty();
  }
  watch_timer_.Wake();
}

// Fetches and other chores take turns, so that neither a slow forge nor a long queue starves the
// other kind. A job's first fetch, and one for which a build would only wait, need no turn.
std::optional<Follower::Chore> Follower::NextChore() {
  std::optional<Chore> other = NextBuild();
  JobPointer to_fetch;
  for (const JobPointer& job : jobs_) {
    if (job->IsFetchDue() && (!to_fetch || job->last_fetch() < to_fetch->last_fetch())) {
      to_fetch = job;
    }
    if (const CommitSearch* search = job->SearchToList()) {
      other = ChoreOf(job, TaskKind::kListLine);
      other->task.ends = *search->line_to_list();
      other->bisection = search->progress().id;
    }
  }
  if (!to_fetch) return other;
  if (other && has_just_fetched_ && to_fetch->last_fetch() && WhyWait(*other).empty()) return other;
  Chore fetch = ChoreOf(to_fetch, TaskKind::kFetch);
  fetch.task.known_head = to_fetch->fetched_head();
  return fetch;
}

// The most urgent build comes first, but every other one is a bisection's if it needs one, or a
// busy branch would never let it end.
std::optional<Follower::Chore> Follower::NextBuild() const {
  std::vector<Offer> unbuilt;
  for (const JobPointer& job : jobs_) {
    for (FollowedJob::WantedRun& run : job->WantedRuns()) {
      if (!built_.contains(CheckoutOf(*job, run.commit))) unbuilt.push_back({job, std::move(run)});
    }
  }
  if (unbuilt.empty()) return std::nullopt;
  const Offer& first = *std::ranges::min_element(unbuilt, {}, [this](const Offer& offer) {
    const bool has_turn = offer.run.purpose == Purpose::kBisection && !last_built_for_bisection_;
    return std::pair(!has_turn, offer.run.purpose);
  });
  Chore chore = ChoreOf(first.job, TaskKind::kBuild);
  chore.task.commit = first.run.commit;
  chore.task.checkout = CheckoutOf(*first.job, first.run.commit);
  chore.task.build = first.job->following().build;
  chore.bisection = first.run.bisection;
  return chore;
}

Follower::Chore Follower::ChoreOf(const JobPointer& job, TaskKind kind) const {
  return {job,
          {.kind = kind,
           .repository = std::filesystem::path(settings_.folder) / job->CloneName(),
           .url = job->following().repository,
           .branch = job->branch(),
           .environment = job->following().environment,
           .cache = settings_.folder,
           .cache_bytes = settings_.most_bytes,
           .in_background = true}};
}

std::vector<std::string> Follower::FoldersInUse() const {
  std::vector<std::string> folders;
  folders.reserve(offers_.size());
  for (const auto& [key, offer] : offers_)
    folders.push_back(CheckoutOf(*offer.job, offer.run.commit));
  for (const JobPointer& job : jobs_) {
    folders.push_back(std::filesystem::path(settings_.folder) / job->CloneName());
    for (const auto& run : job->WantedRuns()) folders.push_back(CheckoutOf(*job, run.commit));
    for (const auto& commit : job->CommitsInUse()) folders.push_back(CheckoutOf(*job, commit));
  }
  return folders;
}

std::string Follower::CheckoutOf(const FollowedJob& job, const std::string& commit) const {
  return std::filesystem::path(settings_.folder) / job.CheckoutName(commit);
}

Async<> Follower::WatchTime(std::stop_token stop) {
  while (!stop.stop_requested()) {
    SuspendIfNeeded();
    WakeRunnerIfChanged();
    chore_timer_.Wake();
    const TimePoint now = context_.clock.Now();
    TimePoint next = now + (worker_.is_running() ? kGatePeriod : kLongestFollowerSleep);
    for (const JobPointer& job : jobs_) next = std::min(next, job->NextChange());
    if (no_runs_until_ > now) next = std::min(next, no_runs_until_);
    const Duration wait = jobs_.empty() ? kForever : next - now;
    co_await watch_timer_.Sleep(wait, stop);
  }
}

std::string Follower::WhyWait(const Chore& chore) {
  return chore.task.kind == TaskKind::kBuild ? gate_.WhyNotBuild() : gate_.WhyNotFetch();
}

void Follower::SuspendIfNeeded() {
  if (!worker_.is_running()) return;
  why_chore_waits_ = WhyWait(*chore_);
  worker_.SetSuspended(is_measuring_ || !why_chore_waits_.empty());
}

void Follower::WakeRunnerIfChanged() {
  const WhyDeferred none = [](const std::string& /*key*/) { return std::string(); };
  std::string seen;
  for (const Offer& offer : Offers()) seen += KeyOf(offer.run) + "\n";
  for (const JobPointer& job : jobs_) {
    const FollowedBranch branch = job->Describe(ActivityOf(job, none));
    seen += fmt::format("{} {} {}\n", Describe(branch), branch.problem, job->HasFailureToRecord());
    for (const Bisection& bisection : job->Bisections("")) seen += ToString(bisection.outcome);
  }
  if (seen != std::exchange(last_seen_, seen)) WakeRunner();
}

// For each job on each device, the most urgent run whose commit is built.
std::vector<Follower::Offer> Follower::Offers() const {
  std::vector<Offer> offers;
  if (worker_.is_running() && context_.clock.Now() < no_runs_until_) return offers;
  std::set<std::string> served;
  for (const JobPointer& job : jobs_) {
    for (FollowedJob::WantedRun& run : job->WantedRuns()) {
      if (built_.contains(CheckoutOf(*job, run.commit)) && served.insert(run.planned.key).second) {
        offers.push_back({job, std::move(run)});
      }
    }
  }
  return offers;
}

bool Follower::TakesOver(const PlannedJob& job) const {
  return job.assignment.job.spec->following() != nullptr;
}

std::vector<OneOffJob> Follower::Ready(const std::vector<Device>& devices,
                                       const std::vector<PlannedJob>& taken_over) {
  offers_.clear();
  for (const JobPointer& job : jobs_) job->Plan(taken_over, devices);
  std::vector<OneOffJob> ready;
  for (Offer& offer : Offers()) {
    const FollowedJob::WantedRun& run = offer.run;
    PlannedJob planned = run.planned;
    planned.assignment.job =
        InCheckout(context_.kinds, offer.job->job(), CheckoutOf(*offer.job, run.commit));
    planned.key = KeyOf(run);
    ready.push_back({.job = planned,
                     .group = planned.key,
                     .priority = run.purpose < Purpose::kBisection
                                     ? OneOffJob::Priority::kBeforeSchedule
                                     : OneOffJob::Priority::kAfterSchedule,
                     .obeys_sharing = run.purpose != Purpose::kTrigger});
    offers_.emplace(planned.key, std::move(offer));
  }
  watch_timer_.Wake();
  return ready;
}

bool Follower::IsWithdrawn(const OneOffJob& job) const {
  const auto offer = offers_.find(job.job.key);
  if (offer == offers_.end() || std::ranges::count(jobs_, offer->second.job) == 0) return true;
  const std::string& bisection = offer->second.run.bisection;
  return !bisection.empty() &&
         std::ranges::count(context_.instructions.bisections(), bisection, &BisectOrder::id) == 0;
}

void Follower::OnBatch(bool running) {
  is_measuring_ = running;
  SuspendIfNeeded();
  if (!running) chore_timer_.Wake();
}

bool Follower::OnResult(const OneOffJob& job, Measurement& result) {
  const Offer& offer = offers_.at(job.job.key);
  return offer.job->TakeResult(offer.run, result);
}

void Follower::OnFinished(const OneOffJob& job, Duration took, bool /*faulty*/) {
  const TimePoint now = context_.clock.Now();
  const Offer& offer = offers_.at(job.job.key);
  offer.job->RecordRun(offer.run, now - took);
  earliest_starts_[offer.run.planned.key] = now;
  // A run suspends the chore, which so gets at least half of the time.
  if (worker_.is_running()) no_runs_until_ = now + took;
}

void Follower::AddToReport(AgentReport& report, const WhyDeferred& why_deferred) {
  for (const JobPointer& job : jobs_) {
    if (job->planned().empty()) continue;
    const std::string activity = ActivityOf(job, why_deferred);
    report.followed.push_back(job->Describe(activity));
    for (Bisection& one : job->Bisections(activity)) report.bisections.push_back(std::move(one));
    for (const PlannedJob& planned : job->planned()) {
      report.jobs.push_back(StateOf(planned, why_deferred));
    }
  }
}

std::string Follower::ActivityOf(const JobPointer& job, const WhyDeferred& why_deferred) const {
  const bool has_chore = chore_ && chore_->job == job;
  if (has_chore && chore_->task.kind == TaskKind::kBuild) {
    const std::string commit = ShortCommit(chore_->task.commit);
    return why_chore_waits_.empty()
               ? "building " + commit
               : fmt::format("the build of {} waits: {}", commit, why_chore_waits_);
  }
  for (const auto& [key, offer] : offers_) {
    if (offer.job != job) continue;
    const std::string commit = ShortCommit(offer.run.commit);
    const std::string why = why_deferred(key);
    return why.empty() ? "measuring " + commit
                       : fmt::format("the run of {} waits: {}", commit, why);
  }
  if (has_chore && !why_chore_waits_.empty()) return "fetching waits: " + why_chore_waits_;
  return job->last_fetch() ? "" : "fetching";
}

JobState Follower::StateOf(const PlannedJob& planned, const WhyDeferred& why_deferred) {
  const TimePoint now = context_.clock.Now();
  JobState state = context_.schedule.StateOf(planned, now);
  TimePoint& earliest_start = earliest_starts_.try_emplace(planned.key, now).first->second;
  if (state.next_run > now) return state;
  const auto offer = std::ranges::find_if(offers_, [&planned](const auto& entry) {
    return entry.second.run.planned.key == planned.key;
  });
  state.deferred =
      offer == offers_.end() ? "no commit is ready to run" : why_deferred(offer->first);
  if (!state.last_run) state.next_run = context_.schedule.DueSince(planned, now);
  if (state.deferred.empty()) {
    state.next_run = std::max(state.next_run, std::min(earliest_start, now));
  } else {
    earliest_start = now;
  }
  return state;
}

}  // namespace benchwatch::agent
