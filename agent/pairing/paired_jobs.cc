#include "agent/pairing/paired_jobs.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/job/partner.h"
#include "core/json/json.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/partner_result.h"
#include "core/model/pattern.h"
#include "core/os/network.h"

namespace benchwatch::agent {
namespace {

// Either end waits this long for the other.
constexpr Duration kPartnerWait = std::chrono::seconds(20);
// Results carry the command of a listener by hand, since the test's own port is gone with it.
constexpr const char* kAddressByHand = "0.0.0.0:7413";

std::string OfferNameOf(const PlannedJob& job) {
  const Device& device = job.assignment.device;
  return OfferName(job.assignment.job.name, device.is_gpu() ? device.id : "");
}

// Everything that decides whether two ends make the same test. Their NICs' names may differ.
std::string TermsOf(const Assignment& assignment, const std::string& first_nic) {
  TextMap settings = assignment.job.settings;
  settings.erase(kNicKey);
  settings.erase(kWaitKey);
  return fmt::format("{} {} {} {}", assignment.job.kind, Json(settings).Dump(),
                     assignment.device.backend, IsRdmaPort(first_nic) ? "rdma" : "tcp");
}

bool IsIpv6(const std::string& address) { return address.find(':') != std::string::npos; }

// The daemon uses this only if the agent's connection shows no better one.
std::string GuessOwnAddress() {
  std::vector<std::string> addresses = LocalAddresses();
  std::erase_if(addresses, [](const std::string& one) { return Endpoint{one}.IsLoopback(); });
  if (addresses.empty()) return "127.0.0.1";
  return std::ranges::min(addresses, {}, IsIpv6);
}

}  // namespace

bool PairedJobs::TakesOver(const PlannedJob& job) const {
  return job.assignment.job.claims().partner;
}

void PairedJobs::TakeOrder() {
  order_ = instructions_.Pairing();
  const std::string id = order_ ? order_->id : "";
  const std::string test = order_ && order_->test ? order_->test->id : "";
  if (id != progress_.order || test != progress_.test) {
    progress_ = {
        .order = id, .reserved = id == progress_.order && progress_.reserved, .test = test};
  }
}

const PlannedJob* PairedJobs::OrderedJob() const {
  const auto found = std::ranges::find(jobs_, order_->job, OfferNameOf);
  return found == jobs_.end() ? nullptr : &*found;
}

std::vector<OneOffJob> PairedJobs::Ready(const std::vector<Device>& /*devices*/,
                                         const std::vector<PlannedJob>& taken_over) {
  jobs_ = taken_over;
  key_.clear();
  TakeOrder();
  if (!order_ || !progress_.refusal.empty()) return {};
  const PlannedJob* job = OrderedJob();
  if (job == nullptr) {
    progress_.refusal = "its config has no such job";
    return {};
  }
  OneOffJob next{.job = *job, .only_reserves = true};
  try {
    if (order_->test && !progress_.done) next = TestOf(*job, *order_->test);
  } catch (const InputError& error) {
    last_refusal_ = progress_.refusal = error.problem().cause;
    return {};
  }
  next.job.key = key_ = fmt::format("{} {}", progress_.order, progress_.test);
  next.group = progress_.test;
  next.priority = OneOffJob::Priority::kFirst;
  next.obeys_sharing = order_->obeys_sharing;
  return {next};
}

OneOffJob PairedJobs::TestOf(const PlannedJob& job, const PairTest& test) const {
  const Job& own = job.assignment.job;
  if (std::ranges::count(own.spec->Nics(), test.nic) == 0 || test.secret.empty()) {
    throw InputError({"the daemon has asked for a test that this job does not have"});
  }
  const bool listens = !test.partner.listens;
  const char* everywhere = std::ranges::any_of(LocalAddresses(), IsIpv6) ? "::" : "0.0.0.0";
  const Endpoint endpoint = listens ? Endpoint{everywhere} : Endpoint{test.address, test.port};
  OneOffJob one{.job = job};
  one.job.assignment.job =
      PairedJob(kinds_, own,
                {listens, endpoint.ToString(), test.nic, test.secret,
                 own.settings.contains(kWaitKey) ? std::nullopt : std::optional(kPartnerWait)});
  one.job.timing.timeout += kPartnerWait;
  return one;
}

bool PairedJobs::IsWithdrawn(const OneOffJob& job) const {
  const std::optional<PairOrder> order = instructions_.Pairing();
  return !order || order->id != progress_.order ||
         (order->test ? order->test->id : "") != job.group;
}

std::string PairedJobs::WhyDisturbed(const OneOffJob& job) const {
  return IsWithdrawn(job) ? "the partner or the daemon has left the test" : "";
}

void PairedJobs::OnReserved(const OneOffJob& /*job*/) {
  progress_.reserved = true;
  last_refusal_.clear();
}

void PairedJobs::OnListening(int port) { progress_.port = port; }

bool PairedJobs::OnResult(const OneOffJob& job, Measurement& result) {
  const PairTest& test = *order_->test;
  result.run = test.id;
  result.partner = test.partner;
  result.confirmation = test.is_retest;
  Assignment by_hand = job.job.assignment;
  by_hand.job = PairedJob(kinds_, OrderedJob()->assignment.job,
                          {.listens = true, .address = kAddressByHand, .nic = test.nic});
  result.command = ReproduceCommandFor(by_hand);
  if (result.outcome != Outcome::kDisturbed) return true;
  // Unlike other one-off jobs, a disturbed test is not run again: its partner is gone.
  progress_.done = true;
  if (result.detail.starts_with(kPartnerIsSilent) || result.detail.starts_with(kNoDataCrossed)) {
    // A refusal would cancel the other end, whose own result shows whether the link is to blame.
    OnFinished(job, Duration(), /*faulty=*/false);
  } else {
    progress_.refusal = result.detail.empty() ? "it was disturbed" : result.detail;
  }
  return true;
}

void PairedJobs::OnFinished(const OneOffJob& /*job*/, Duration took, bool /*faulty*/) {
  progress_.done = true;
  schedule_.RecordRun(*OrderedJob(), clock_.Now() - took, /*jitter_fraction=*/0);
}

bool PairedJobs::IsTriggered(const PlannedJob& job) const {
  const std::optional<Instructions::Trigger> trigger = instructions_.LatestTrigger();
  return trigger && schedule_.StateOf(job, clock_.Now()).last_run < trigger->time &&
         MatchesGlob(trigger->jobs, job.assignment.job.name) &&
         schedule_.HasBeenPlannedSince(job, trigger->time);
}

JobState PairedJobs::StateOf(const PlannedJob& job, const std::string& obstacle) const {
  const TimePoint now = clock_.Now();
  JobState state = schedule_.StateOf(job, now);
  if (state.next_run > now && !IsTriggered(job)) return state;
  state.next_run = schedule_.DueSince(job, now);
  state.deferred = obstacle.empty() ? "it waits for a partner" : obstacle;
  return state;
}

void PairedJobs::AddToReport(AgentReport& report, const WhyDeferred& why_deferred) {
  const std::string held = instructions_.WhyHeld();
  if (order_ && progress_.refusal.empty() && !progress_.done) {
    progress_.refusal = held.empty() ? why_deferred(key_) : held;
    if (!progress_.refusal.empty() && held.empty()) last_refusal_ = progress_.refusal;
  }
  PairReport& pairing = report.pairing = progress_;
  for (const PlannedJob& job : jobs_) {
    const std::vector<std::string> nics = job.assignment.job.spec->Nics();
    const std::string problem = nics.empty() ? "it has no NIC" : job.assignment.device.problem;
    const std::string& obstacle = held.empty() ? last_refusal_ : held;
    report.jobs.push_back(StateOf(job, problem.empty() ? obstacle : problem));
    if (!problem.empty()) continue;
    pairing.offers.push_back({OfferNameOf(job), TermsOf(job.assignment, nics.front()), nics,
                              job.timing.interval, job.timing.timeout + kPartnerWait,
                              IsTriggered(job)});
  }
  if (pairing.offers.empty()) return;
  pairing.is_held = !held.empty();
  pairing.address_is_guess = config_.fabric_address.empty();
  pairing.address = pairing.address_is_guess ? GuessOwnAddress() : config_.fabric_address;
}

}  // namespace benchwatch::agent
