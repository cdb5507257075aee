#include "daemon/ingest/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <limits>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/time_text.h"
#include "core/model/fabric/paired_series.h"
#include "core/model/pattern.h"
#include "core/model/selection/host_list.h"
#include "core/model/wording/series_names.h"
#include "core/qualify/judge.h"
#include "daemon/ingest/fabric/fabric_monitor.h"
#include "daemon/ingest/references.h"

namespace benchwatch::daemon {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestCheck = std::chrono::days(60);
constexpr std::size_t kMostOpenChecks = 32;
// One periodic check judges no more than this, so that results do not wait long for it.
constexpr int kMostExpiredAtOnce = 64;

// The ids of the orders that the daemon gives by itself start with this.
constexpr const char* kOwnCheck = "check-";

enum class CheckEnding { kDone, kExpired, kWithdrawn };

std::optional<Host> FindHost(Store& store, const std::string& name) {
  std::vector<Host> hosts = store.hosts().List(name);
  return hosts.empty() ? std::nullopt : std::optional(std::move(hosts.front()));
}

const CheckProgress* ProgressIn(const AgentReport& report, const std::string& id) {
  const auto found = std::ranges::find(report.checks, id, &CheckProgress::id);
  return found == report.checks.end() ? nullptr : &*found;
}

void EndUnjudged(WriteTransaction& transaction, HostVerdict verdict, const Problem& problem) {
  verdict.ended = transaction.now;
  AddDoubt(verdict, problem);
  transaction.store.verdicts().Save(verdict, transaction.now);
}

// Why `host` cannot be given an order, if it cannot.
std::optional<Problem> FindObstacle(Store& store, const Host& host) {
  if (!host.report.takes_checks) {
    return Problem{
        fmt::format("its agent, version {}, is too old to run the checks", host.identity.version),
        "Upgrade the agent, or run `benchwatch qualify` on the machine."};
  }
  if (store.verdicts().OpenOn(host.identity.host).size() < kMostOpenChecks) return std::nullopt;
  return Problem{fmt::format("its agent has {} orders waiting already", kMostOpenChecks),
                 "Wait for them to end."};
}

void OpenOrder(WriteTransaction& transaction, const Host& host, const CheckRequest& request,
               bool is_online) {
  const CheckOrder& order = request.order;
  const HostVerdict verdict{.id = order.id,
                            .host = host.identity.host,
                            .level = order.level,
                            .why = request.why,
                            .began = transaction.now};
  std::optional<Problem> obstacle = FindObstacle(transaction.store, host);
  if (!is_online) {
    obstacle =
        Problem{fmt::format("its agent is offline, and was last heard {} ago",
                            FormatRoughly(transaction.now - host.last_heard)),
                "Start the machine and its agent, or run `benchwatch qualify` on the machine."};
  }
  if (obstacle) return EndUnjudged(transaction, verdict, *obstacle);
  transaction.store.verdicts().AddOpen(
      {verdict, order, transaction.now + order.remaining, request.gpus});
  transaction.requested_hosts.insert(verdict.host);
}

std::vector<Measurement> ResultsOf(Store& store, const OpenCheck& check) {
  // The agent's clock may be behind ours.
  const ExportQuery query{.run = check.order.id, .since = check.verdict.began - 24h};
  std::vector<Measurement> results;
  for (const Series& series : store.series().List(
           {.host = check.verdict.host}, std::numeric_limits<int>::max(), /*retired_too=*/true)) {
    store.runs().ForEachMeasurement(series, query, std::nullopt, [&results](PlacedRun run) {
      results.push_back(std::move(run.measurement));
      return true;
    });
  }
  return results;
}

// Adds a result for each check that has not run, and for each device that cannot be measured.
void AddMissingResults(const OpenCheck& check, const AgentReport& report, CheckEnding ending,
                       std::vector<Measurement>& results) {
  const std::string& host = check.verdict.host;
  for (Measurement& result : UnusableDeviceResults(report.devices, host)) {
    if (check.order.device.empty()) results.push_back(std::move(result));
  }
  const CheckProgress* progress = ProgressIn(report, check.order.id);
  if (progress == nullptr) return;
  const bool is_withdrawn = ending == CheckEnding::kWithdrawn;
  for (const JobState& job : progress->waiting) {
    if (is_withdrawn && job.name == kBurnInJob) continue;
    std::string cause = is_withdrawn ? "it was stopped" : "the time ran out";
    if (!job.deferred.empty()) cause += " (" + job.deferred + ")";
    results.push_back(UnfinishedResult(job.name, {.id = job.device}, host, cause));
  }
}

// Why a verdict on the results that have arrived may be too good, if it may.
std::optional<Problem> FindDoubt(const OpenCheck& check, const Host& host, CheckEnding ending,
                                 TimePoint now) {
  const CheckProgress* progress = ProgressIn(host.report, check.order.id);
  if (progress != nullptr && !progress->problem.empty()) {
    return Problem{progress->problem, "Run `benchwatch qualify` on the machine."};
  }
  if (ending == CheckEnding::kDone) return std::nullopt;
  const char* look = "Look at the machine and at its agent's log, and try again.";
  if (now - host.last_heard > 1min) {
    return Problem{
        fmt::format("its agent has not been heard for {}", FormatRoughly(now - host.last_heard)),
        look};
  }
  if (progress == nullptr) return Problem{"its agent had not begun the checks", look};
  if (progress->waiting.empty() && host.report.waiting_results == 0 &&
      !host.report.pairing.offers.empty()) {
    return Problem{"the test of the fabric had not ended", "Try again, with a longer --wait."};
  }
  if (progress->waiting.empty()) return Problem{"not all of its results had arrived", look};
  return std::nullopt;
}

// `fabric` has what FabricMonitor::Qualify has found, if anything.
void AddFabric(const HostVerdict& fabric, HostVerdict& verdict) {
  verdict.notes.insert(verdict.notes.end(), fabric.notes.begin(), fabric.notes.end());
  for (const DeviceVerdict& nic : fabric.devices) {
    verdict.verdict = std::max(verdict.verdict, nic.verdict);
    verdict.devices.push_back(nic);
  }
}

void EndFabricCheck(WriteTransaction& transaction, HostVerdict verdict) {
  verdict.ended = transaction.now;
  if (!verdict.devices.empty()) {
    verdict.verdict = std::ranges::max(verdict.devices, {}, &DeviceVerdict::verdict).verdict;
  }
  transaction.store.verdicts().Save(verdict, transaction.now);
}

void EndCheck(WriteTransaction& transaction, const OpenCheck& check, CheckEnding ending) {
  if (check.order.job == kFabricCheck) return EndFabricCheck(transaction, check.verdict);
  Store& store = transaction.store;
  const Host host = FindHost(store, check.verdict.host).value_or(Host());
  std::vector<Measurement> results = ResultsOf(store, check);
  AddMissingResults(check, host.report, ending, results);
  DescribeDevices(results, host.report.devices);
  HostVerdict verdict = check.verdict;
  verdict.notes.clear();
  verdict.devices.clear();
  verdict.ended = transaction.now;
  const std::optional<int> gpus =
      check.order.device.empty() ? check.gpus : CountCards({{.id = check.order.device}});
  // Before the agent has listed its checks, a card without results is not a missing one.
  if (!results.empty() && ProgressIn(host.report, check.order.id) != nullptr) {
    HostVerdict judged =
        Qualify(results, ReadReferences(store, transaction.settings, results), gpus).at(0);
    verdict.verdict = judged.verdict;
    verdict.notes = std::move(judged.notes);
    verdict.devices = std::move(judged.devices);
  }
  if (const auto doubt = FindDoubt(check, host, ending, transaction.now)) {
    AddDoubt(verdict, *doubt);
  } else if (verdict.devices.empty()) {
    AddDoubt(verdict, {"none of its results was stored", "Look at the agent's log."});
  }
  AddFabric(check.verdict, verdict);
  if (!check.order.device.empty()) verdict.notes.emplace_back("Only this one device was checked.");
  if (check.order.burn_in > 0s) {
    verdict.notes.push_back(
        fmt::format("A burn-in of {} was asked for{}.", FormatDuration(check.order.burn_in),
                    ending == CheckEnding::kDone ? "" : ", and did not run to the end"));
  }
  store.verdicts().Save(verdict, transaction.now);
  transaction.requested_hosts.insert(verdict.host);
}

std::string DescribeProgress(const AgentReport& report, const std::string& id) {
  const CheckProgress* progress = ProgressIn(report, id);
  if (!report.pairing.order.empty()) return "testing the fabric";
  if (progress == nullptr) return "the agent has not begun";
  if (progress->waiting.empty()) return "the results are on their way";
  const auto deferred = std::ranges::find_if(
      progress->waiting, [](const JobState& job) { return !job.deferred.empty(); });
  if (deferred != progress->waiting.end()) {
    return fmt::format("{} waits: {}", ShortDevice(deferred->device), deferred->deferred);
  }
  if (progress->waiting.front().name == kBurnInJob) return "burning in";
  return Count(std::ssize(progress->waiting), "check") + " to go";
}

void CheckNames(std::initializer_list<const std::string*> names) {
  for (const std::string* name : names) {
    if (!name->empty() && name->size() <= kLongestName) continue;
    throw InputError(
        {fmt::format("an id, a host or a level must have 1 to {} bytes", kLongestName)});
  }
}

}  // namespace

std::string OrderCheck(WriteTransaction& transaction, const std::string& host, CheckOrder order,
                       const std::string& why) {
  const std::optional<Host> known = FindHost(transaction.store, host);
  const bool is_waiting = std::ranges::any_of(
      transaction.store.verdicts().OpenOn(host), [&order](const OpenCheck& open) {
        return open.order.device == order.device && open.order.job == order.job;
      });
  if (!known || is_waiting) return "";
  order.id = kOwnCheck + RandomId().substr(0, 10);
  OpenOrder(transaction, *known, {.order = order, .why = why}, /*is_online=*/true);
  return order.id;
}

void OrderChecks(WriteTransaction& transaction, const CheckRequest& request,
                 const std::function<bool(const Host&)>& is_online) {
  const CheckOrder& order = request.order;
  CheckNames({&order.id, &order.level});
  if (request.hosts.empty()) throw InputError({"no hosts are selected", "write '*' for all"});
  CheckSelector({.hosts = request.hosts});
  const HostList hosts(request.hosts);
  if (order.remaining <= 0s || order.remaining > kLongestCheck || order.burn_in < 0s) {
    throw InputError(
        {"the checks must end within " + FormatDuration(kLongestCheck), "ask for less time"});
  }
  if (!transaction.store.verdicts().WithId(order.id).empty()) return;
  bool has_match = false;
  for (const Host& host : transaction.store.hosts().List("")) {
    if (!hosts.Matches(host.identity.host)) continue;
    has_match = true;
    OpenOrder(transaction, host, request, is_online(host));
  }
  if (has_match) return;
  throw InputError({fmt::format("no host with an agent matches \"{}\"", request.hosts),
                    "`benchwatch status` lists the hosts"});
}

void JudgeFinishedChecks(WriteTransaction& transaction, FabricMonitor& fabric,
                         const std::string& host, const AgentReport& report) {
  const bool has_offers = !report.pairing.offers.empty();
  if ((report.checks.empty() && !has_offers) || report.waiting_results > 0) return;
  for (OpenCheck& check : transaction.store.verdicts().OpenOn(host)) {
    const CheckProgress* progress = ProgressIn(report, check.order.id);
    const bool is_fabric_only = check.order.job == kFabricCheck;
    if (!is_fabric_only && (progress == nullptr || !progress->waiting.empty())) continue;
    const bool is_whole = check.order.job.empty() && check.order.device.empty();
    if ((is_fabric_only || (is_whole && has_offers)) && !fabric.Qualify(transaction, check.verdict))
      continue;
    EndCheck(transaction, check, CheckEnding::kDone);
  }
}

void EndExpiredChecks(WriteTransaction& transaction) {
  for (const OpenCheck& check :
       transaction.store.verdicts().Expired(transaction.now, kMostExpiredAtOnce)) {
    EndCheck(transaction, check, CheckEnding::kExpired);
  }
}

void WithdrawChecks(WriteTransaction& transaction, const std::string& id) {
  for (const OpenCheck& check : transaction.store.verdicts().OpenWithId(id)) {
    EndCheck(transaction, check,
             check.expires <= transaction.now ? CheckEnding::kExpired : CheckEnding::kWithdrawn);
  }
}

void StoreVerdict(WriteTransaction& transaction, const HostVerdict& verdict) {
  CheckNames({&verdict.id, &verdict.host, &verdict.level});
  if (!verdict.ended) throw InputError({"only a verdict that has ended can be stored"});
  VerdictTable verdicts = transaction.store.verdicts();
  if (!verdicts.Find(verdict.host, verdict.id)) verdicts.Save(verdict, transaction.now);
}

std::vector<HostVerdict> ReadVerdicts(Store& store, const std::string& hosts,
                                      const std::string& id) {
  CheckSelector({.hosts = hosts});
  const HostList list(hosts);
  std::vector<HostVerdict> verdicts;
  if (id.empty()) {
    for (const std::string& host : store.verdicts().Hosts()) {
      if (!list.Matches(host)) continue;
      // One check of one card must not hide the verdict on the whole machine.
      for (HostVerdict& verdict : store.verdicts().Latest(host, VerdictTable::kMostOfHost)) {
        if (verdict.id.starts_with(kOwnCheck)) continue;
        verdicts.push_back(std::move(verdict));
        break;
      }
    }
    return verdicts;
  }
  for (HostVerdict& verdict : store.verdicts().WithId(id)) {
    if (!list.Matches(verdict.host)) continue;
    if (!verdict.ended) {
      const Host host = FindHost(store, verdict.host).value_or(Host());
      verdict.progress = DescribeProgress(host.report, id);
    }
    verdicts.push_back(std::move(verdict));
  }
  return verdicts;
}

}  // namespace benchwatch::daemon
