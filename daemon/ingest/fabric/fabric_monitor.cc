#include "daemon/ingest/fabric/fabric_monitor.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "daemon/ingest/fabric/findings.h"
#include "daemon/ingest/fabric/histories.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;

// Assessments are a second apart for each this many NICs, so that results seldom wait for one.
constexpr std::ptrdiff_t kNicsPerSecond = 200;
constexpr Duration kTimedAssessment = 1min;
// A machine that is being qualified gets this many rounds to find a partner, and to be judged.
constexpr int kRoundsForPartner = 2;
constexpr int kRoundsForVerdict = 8;
constexpr Duration kLongestQualification = 5min;
// `qualify` on the machine itself holds it, and a report that is on its way may still say so.
constexpr Duration kOwnHoldReportedFor = 2s;

DeviceVerdict VerdictOn(const NicAssessment& nic) {
  DeviceVerdict verdict{.device = nic.device, .verdict = Verdict::kPass};
  if (nic.fault) {
    const FabricFault& fault = nic.fault->fault;
    const bool is_own = fault.scope == FaultScope::kNic;
    verdict.verdict = is_own ? Verdict::kFail : Verdict::kUnknown;
    verdict.reasons = {is_own ? fault.what : fmt::format("{}: {}", fault.place, fault.what)};
    verdict.next_step = is_own ? "Look at the NIC, its cable and its switch port."
                               : "This machine may not be the cause; see `benchwatch incidents`.";
  } else if (nic.is_suspect || nic.had_bad_test) {
    verdict.verdict = Verdict::kUnknown;
    verdict.reasons = {
        fmt::format("its test with {} was bad, and either may be the cause", nic.partner)};
    verdict.next_step = "Try again when other machines are free.";
  } else if (!nic.is_cleared) {
    verdict.reasons = {"its speed could not be compared with that of like NICs"};
  }
  verdict.checks = {{.name = "traffic with " + nic.partner,
                     .result = nic.summary,
                     .compared = nic.is_cleared || nic.fault ? "its history and like NICs" : ""}};
  if (!verdict.checks.front().compared.empty()) verdict.checks.front().verdict = verdict.verdict;
  return verdict;
}

}  // namespace

void FabricMonitor::OnHeartbeat(WriteTransaction& transaction, const std::string& host,
                                const AgentReport& report) {
  scheduler_.OnReport(host, report, transaction.settings, transaction.now);
  if (scheduler_.is_running()) Proceed(transaction, /*is_periodic=*/false);
}

void FabricMonitor::OnPeriodicCheck(WriteTransaction& transaction) {
  if (assessment_.awaits_time && transaction.now - assessed_ >= kTimedAssessment) is_stale_ = true;
  // Their orders have expired, or have been withdrawn.
  std::erase_if(qualifications_, [&](const auto& entry) {
    if (!transaction.store.verdicts().OpenOn(entry.first).empty()) return false;
    scheduler_.CancelDemand(entry.first);
    return true;
  });
  Proceed(transaction, /*is_periodic=*/true);
}

// The results of a round are assessed together, since a part of them could mislead.
void FabricMonitor::Proceed(WriteTransaction& transaction, bool is_periodic) {
  scheduler_.Advance(transaction.now, is_periodic);
  if (scheduler_.is_running() || !Assess(transaction)) return;
  scheduler_.BeginRound(transaction.settings, transaction.now);
}

bool FabricMonitor::Assess(WriteTransaction& transaction) {
  if (!is_stale_) return true;
  const Duration pause = std::chrono::seconds(std::ssize(assessment_.nics) / kNicsPerSecond);
  if (std::chrono::abs(transaction.now - assessed_) < pause) return false;
  const auto fabric = std::make_shared<const AssessedFabric>(
      RenewPairedHistories(transaction.store, transaction.settings.rules), transaction.now);
  assessment_ = fabric->assessment;
  ReconcileFabricFindings(transaction, assessment_);
  latest_.Set(fabric);
  assessed_ = transaction.now;
  is_stale_ = false;
  return true;
}

void FabricMonitor::FinishWrite(WriteTransaction& transaction) {
  UpdatePairedHistories(transaction);
  is_stale_ = is_stale_ || !transaction.paired_series.empty();
  transaction.requested_hosts.merge(scheduler_.TakeChanged());
}

void FabricMonitor::Invalidate() {
  is_stale_ = true;
  scheduler_.RepeatOrders();
}

bool FabricMonitor::Qualify(WriteTransaction& transaction, HostVerdict& verdict) {
  const std::string& host = verdict.host;
  Qualification& state =
      qualifications_.try_emplace(host, Qualification{transaction.now}).first->second;
  const bool is_overdue = std::chrono::abs(transaction.now - state.began) > kLongestQualification;
  const bool is_held = scheduler_.IsHeld(host) &&
                       std::chrono::abs(transaction.now - verdict.began) >= kOwnHoldReportedFor;
  const bool has_partner = !is_held && scheduler_.MayFindPartner(host, transaction.now);
  const bool is_under_way =
      scheduler_.IsDemanded(host) || (state.rounds > 0 && is_stale_ && !scheduler_.is_running());
  if (is_under_way && has_partner && !is_overdue) return false;

  std::vector<const NicAssessment*> tested;
  for (const NicAssessment& nic :
       std::ranges::equal_range(assessment_.nics, host, {}, &NicAssessment::host)) {
    if (nic.last_round >= verdict.began) tested.push_back(&nic);
  }
  // A NIC that is neither good nor bad has had a faulty or a slower partner, and gets one more.
  const bool is_unsettled = std::ranges::any_of(tested, [&state](const NicAssessment* nic) {
    return !nic->fault &&
           (nic->is_suspect || (!nic->is_cleared && state.rounds < kRoundsForPartner));
  });
  const bool wants_round = tested.empty() ? state.rounds < kRoundsForPartner
                                          : is_unsettled && state.rounds < kRoundsForVerdict;
  if (wants_round && has_partner && !is_overdue) {
    ++state.rounds;
    scheduler_.Demand(host);
    if (!scheduler_.is_running()) Proceed(transaction, /*is_periodic=*/false);
    return false;
  }
  qualifications_.erase(host);
  scheduler_.CancelDemand(host);
  if (tested.empty()) {
    verdict.notes.emplace_back(
        is_held ? "The fabric was not tested: this machine has a hold or a pause."
                : "The fabric was not tested: no partner was free, or this machine was busy.");
  }
  for (const NicAssessment* nic : tested) verdict.devices.push_back(VerdictOn(*nic));
  return true;
}

}  // namespace benchwatch::daemon
