#include "daemon/ingest/bisecting/bisections.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "core/analysis/incidents/rewritten_branch.h"
#include "core/base/random.h"
#include "core/base/regex.h"
#include "core/base/text.h"
#include "core/model/commits/forge.h"
#include "core/model/wording/bisection_wording.h"
#include "daemon/store/tables/bisection_table.h"

namespace benchwatch::daemon {
namespace {

// The wider ends of an order lie this many runs from the change.
constexpr int kRunsAroundChange = 8;
// Two series may place one change this many commits apart.
constexpr std::int64_t kPositionSlack = 2;
// This many hosts are asked about the same commits, if none of them comes to a verdict.
constexpr int kMostTriesOfRange = 3;
constexpr std::size_t kMostBisectionsOfIncident = 10;

std::vector<IncidentFinding> OpenRegressions(Store& store, const std::string& host) {
  std::vector<IncidentFinding> open = store.incidents().OpenOnHost(host, /*with_series=*/true);
  std::erase_if(open, [](const IncidentFinding& entry) {
    return entry.kind != IncidentKind::kRegression || entry.finding.ended;
  });
  std::ranges::stable_sort(open, std::greater(),
                           [](const IncidentFinding& entry) { return Loss(entry.finding); });
  return open;
}

void ClearUnlessWebLink(std::string& link) {
  static const Regex web_link(R"(^https?://[\w.:/~%+-]+$)");
  if (link.size() > kLongestName || !web_link.Find(link)) link.clear();
}

// An agent's text goes into pages and messages, so it is bounded, and a link must be a plain one.
Bisection Checked(Bisection reported, const Bisection& stored) {
  reported.host = stored.host;
  reported.series = stored.series;
  reported.detail = Shortened(Printable(reported.detail), kLongestName);
  for (NamedCommit* commit : {&reported.good, &reported.bad}) {
    if (!IsHash(commit->hash)) commit->hash.clear();
    commit->subject = Shortened(Printable(commit->subject), kLongestName);
    ClearUnlessWebLink(commit->link);
  }
  ClearUnlessWebLink(reported.range_link);
  return reported;
}

bool IsNews(const Bisection& verdict, const std::vector<Bisection>& earlier) {
  return IsConclusive(verdict) && std::ranges::none_of(earlier, [&verdict](const Bisection& other) {
           return other.outcome == verdict.outcome &&
                  (!BlamesCode(verdict) || other.bad.hash == verdict.bad.hash);
         });
}

void RecordProgress(WriteTransaction& transaction, const StoredBisection& stored,
                    const AgentReport& report) {
  Bisection state = stored.state;
  if (const auto reported = std::ranges::find(report.bisections, state.id, &Bisection::id);
      reported != report.bisections.end()) {
    state = Checked(*reported, stored.state);
  } else if (!report.devices.empty() &&
             std::ranges::count(report.followed, stored.order.job, &FollowedBranch::job) == 0) {
    state.outcome = BisectOutcome::kFailed;
    state.detail = "its agent no longer has the job";
  }
  if (state == stored.state) return;
  auto table = transaction.store.Open<BisectionTable>();
  if (IsNews(state, table.StatesOf(stored.incident)))
    transaction.incident_store.SendUpdate(stored.incident);
  table.SaveState(state);
  if (state.outcome != BisectOutcome::kRunning) transaction.requested_hosts.insert(state.host);
}

// Nothing unless the finding's change lies between two different commits.
std::optional<StoredBisection> PlanBisection(Store& store, const IncidentFinding& entry,
                                             const std::string& job) {
  const Finding& finding = entry.finding;
  const Change& change = *finding.change;
  BisectOrder order{.id = RandomId(),
                    .job = job,
                    .series = finding.series,
                    .good = change.last_run_before.commit,
                    .bad = change.first_run_after.commit,
                    .before = change.before,
                    .after = change.after};
  const auto before = store.runs().UpTo(finding.series, change.last_before, kRunsAroundChange);
  const auto after = store.runs().From(finding.series, change.first_after, kRunsAroundChange);
  if (before.empty() || after.empty()) return std::nullopt;
  if (IsHash(before.front().measurement.commit) && IsHash(after.back().measurement.commit)) {
    order.earlier_good = before.front().measurement.commit;
    order.later_bad = after.back().measurement.commit;
  }
  if (order.good == order.bad) {
    order.good = order.earlier_good;
    order.bad = order.later_bad;
  }
  if (!IsHash(order.good) || !IsHash(order.bad) || order.good == order.bad) return std::nullopt;
  return StoredBisection{.incident = entry.incident,
                         .order = order,
                         .state = {.id = order.id,
                                   .host = finding.series.key.host,
                                   .good = {order.good},
                                   .bad = {order.bad},
                                   .series = finding.series}};
}

std::int64_t PositionOfRun(const RunName& run) {
  return run.commit_facts ? run.commit_facts->position : 0;
}

bool IsHeardFrom(WriteTransaction& transaction, const std::string& host) {
  const std::vector<Host> hosts = transaction.store.hosts().List(host);
  return !hosts.empty() &&
         transaction.now - hosts.front().last_heard < transaction.settings.silent_after;
}

// Many agents, GPUs and benchmarks may show one bad commit, and one bisection serves them all.
bool NeedsBisection(WriteTransaction& transaction, const Finding& finding,
                    const std::vector<StoredBisection>& earlier) {
  if (!finding.change || finding.change->gradual || finding.held_back) return false;
  int tries = 0;
  for (const StoredBisection& other : earlier) {
    const bool is_elsewhere =
        PositionOfRun(finding.change->last_run_before) > other.bad_position + kPositionSlack ||
        PositionOfRun(finding.change->first_run_after) < other.good_position - kPositionSlack;
    if (is_elsewhere) continue;
    const bool is_running = other.state.outcome == BisectOutcome::kRunning;
    if (IsConclusive(other.state) || other.state.host == finding.series.key.host ||
        (is_running && IsHeardFrom(transaction, other.state.host))) {
      return false;
    }
    ++tries;
  }
  return tries < kMostTriesOfRange && earlier.size() < kMostBisectionsOfIncident;
}

// Removes the bisections of the finding's series that were of commits which a rebase has abandoned.
void DropAbandonedBisections(WriteTransaction& transaction, const Finding& finding,
                             std::vector<StoredBisection>& earlier) {
  if (earlier.empty() || !finding.change || !WasMovedByRewrite(*finding.change)) return;
  const auto latest = transaction.store.runs().UpTo(finding.series, kLatestPlace, 1);
  if (latest.empty()) return;
  const RunName head = NameOf(latest.front());
  const RunName& blamed = finding.change->first_run_after;
  if (!IsInHistoryOf(head, blamed.commit, PositionOfRun(blamed)).value_or(false)) return;
  std::erase_if(earlier, [&](const StoredBisection& other) {
    if (other.order.series.id != finding.series.id || other.order.bad == blamed.commit ||
        IsInHistoryOf(head, other.order.bad, other.bad_position).value_or(true)) {
      return false;
    }
    transaction.store.Open<BisectionTable>().Remove(other.order.id);
    transaction.requested_hosts.insert(other.state.host);
    return true;
  });
}

void OrderBisections(WriteTransaction& transaction, const std::vector<IncidentFinding>& open,
                     const AgentReport& report) {
  auto table = transaction.store.Open<BisectionTable>();
  std::map<IncidentId, std::vector<StoredBisection>> by_incident;
  for (const IncidentFinding& entry : open) {
    const auto [earlier, is_new] = by_incident.try_emplace(entry.incident);
    if (is_new) earlier->second = table.Of(entry.incident);
    DropAbandonedBisections(transaction, entry.finding, earlier->second);
    if (!NeedsBisection(transaction, entry.finding, earlier->second)) continue;
    const std::string job = transaction.store.runs().AgentJob(entry.finding.series.id);
    if (std::ranges::count(report.followed, job, &FollowedBranch::job) == 0) continue;
    std::optional<StoredBisection> planned = PlanBisection(transaction.store, entry, job);
    if (!planned) continue;
    std::tie(planned->good_position, planned->bad_position) =
        std::minmax({PositionOfRun(entry.finding.change->last_run_before),
                     PositionOfRun(entry.finding.change->first_run_after)});
    table.Add(*planned, transaction.now);
    transaction.requested_hosts.insert(planned->state.host);
    earlier->second.push_back(std::move(*planned));
  }
}

}  // namespace

void ReviewBisections(WriteTransaction& transaction, const std::string& host,
                      const AgentReport& report) {
  auto table = transaction.store.Open<BisectionTable>();
  const std::vector<StoredBisection> running = table.RunningOn(host);
  if (running.empty() && report.followed.empty()) return;
  const std::vector<IncidentFinding> open = OpenRegressions(transaction.store, host);
  for (const StoredBisection& stored : running) {
    const bool is_wanted = std::ranges::any_of(open, [&stored](const IncidentFinding& entry) {
      return entry.incident == stored.incident && entry.finding.series.id == stored.order.series.id;
    });
    if (is_wanted) {
      RecordProgress(transaction, stored, report);
    } else {
      table.Remove(stored.order.id);
      transaction.requested_hosts.insert(host);
    }
  }
  OrderBisections(transaction, open, report);
}

}  // namespace benchwatch::daemon
