// Kills and freezes the leader of two daemons, and restarts their PostgreSQL, while agents send
// results. It then checks that nothing was lost or doubled.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <deque>
#include <random>

#include "benchmarks/failover/audit.h"
#include "core/base/random.h"
#include "core/config/command_line.h"
#include "core/rpc/access_client.h"
#include "tests/support/hook_server.h"
#include "tests/support/postgres_server.h"
#include "tests/support/scripted_agent.h"

namespace benchwatch {
namespace {

using Steady = std::chrono::steady_clock;

enum class Failure { kKill, kFreeze, kRestart, kCrash };

void Await(const std::string& what, const std::function<bool()>& condition) {
  if (!Eventually(condition)) throw Error({"gave up waiting for " + what});
}

// The seconds until the first and the last agent had a result stored again.
struct Recoveries {
  std::vector<double> first;
  std::vector<double> last;

  void Print(const char* what) {
    if (first.empty()) return;
    std::ranges::sort(first);
    std::ranges::sort(last);
    fmt::print(
        "{}, {} times: next stored result after {:.1f} s (median), {:.1f} s (worst); "
        "from every agent after {:.1f} s, {:.1f} s\n",
        what, first.size(), first[first.size() / 2], first.back(), last[last.size() / 2],
        last.back());
  }
};

class Trial {
 public:
  explicit Trial(const Settings& flags) {
    for (std::size_t i = 0; i < daemons_.size(); ++i) {
      daemons_.at(i).emplace(
          fmt::format("[storage]\npostgres = '{}'\n[listen]\ngrpc = '{}'\nadvertise = '{},{}'\n"
                      "[detection]\nconfirm = false\n"
                      "[[notify]]\nkind = 'webhook'\ngroup_wait = '1s'\nurl = '{}'\n",
                      postgres_.OnTcp(), endpoints_.at(i).ToString(), endpoints_[0].ToString(),
                      endpoints_[1].ToString(), hook_.url()));
    }
    const Address local = AddressInFolder(daemons_[0]->folder().path());
    const Duration period = flags.Time("period", 1ms).value_or(25ms);
    for (int i = flags.Integer("agents", 1, 1000).value_or(8); i > 0; --i) {
      const std::string host = fmt::format("rig-{:04}", i);
      agents_.emplace_back(host, ListWith(CreateToken(local, host, Role::kAgent, {})), period);
    }
    reader_.emplace(ListWith(CreateToken(local, "audit", Role::kRead, {})));
    const std::string invitation = daemons_[0]->folder().File("join");
    std::ignore = daemons_[0]->Client({"invite", invitation});
    real_agent_.emplace(
        ScriptedAgent::Options{.job = "interval = '500ms'", .flags = {"--join", invitation}});
    AwaitResults({});
  }

  void Cause(Failure failure) {
    SleepFor(std::chrono::ceil<Duration>(300ms + RandomFraction() * 1s), {});
    const std::string leading = agents_.front().resumption().daemon;
    TestDaemon& leader = *daemons_.at(leading == endpoints_[0].ToString() ? 0 : 1);
    if (failure == Failure::kKill) {
      const Steady::time_point start = Steady::now();
      leader.Kill();
      Record(start, kills_);
      leader.Start();
    } else if (failure == Failure::kFreeze) {
      const Steady::time_point start = Steady::now();
      kill(leader.process().id(), SIGSTOP);
      Record(start, freezes_);
      kill(leader.process().id(), SIGCONT);
      Await("the thawed daemon to wait", [&] {
        return leader.Client({"status"}).output.find("waits, because") != std::string::npos;
      });
    } else {
      failure == Failure::kCrash ? postgres_.Crash() : postgres_.Stop();
      const Steady::time_point start = Steady::now();
      postgres_.Start();
      Record(start, restarts_);
    }
  }

  bool Audit() {
    kills_.Print("leader killed");
    freezes_.Print("leader frozen");
    restarts_.Print("PostgreSQL started again");
    if (!real_agent_->Hold()) throw Error({"the real agent does not stop measuring"});
    Await("the real agent's last result", [this] { return HasAllOfRealAgent(); });
    std::vector<std::string> acknowledged = real_agent_->ledger();
    std::vector<InjectedFault> faults;
    for (FaultyAgent& agent : agents_) {
      agent.Finish();
      acknowledged.insert(acknowledged.end(), agent.acknowledged().begin(),
                          agent.acknowledged().end());
      faults.insert(faults.end(), agent.faults().begin(), agent.faults().end());
    }
    const std::vector<Incident> incidents = AllIncidents(*reader_);
    // If an alert is lost, the audit says so.
    std::ignore = Eventually([&] {
      return std::ranges::none_of(AlertsOf(incidents, hook_.accepted()),
                                  [](const auto& ids) { return ids.empty(); });
    });
    const std::array verdicts{AuditResults(*reader_, acknowledged),
                              AuditIncidents(incidents, faults),
                              AuditNotices(incidents, hook_.accepted())};
    return std::ranges::count(verdicts, false) == 0;
  }

  void PrintLogs() const {
    for (const auto& daemon : daemons_) fmt::print(stderr, "{}\n", daemon->log());
  }

 private:
  [[nodiscard]] Address ListWith(const Grant& grant) const {
    Address list{.endpoint = endpoints_[0], .token = grant.secret};
    list.alternatives.push_back(Address::Alternative{"", endpoints_[1]});
    return list;
  }

  [[nodiscard]] bool HasAllOfRealAgent() const {
    ExportQuery query;
    query.filter.host = ScriptedAgent::Options().host;
    query.latest = 1;
    const std::vector<Measurement> latest = reader_->Export(query, "").measurements;
    return !latest.empty() && latest.back().id == real_agent_->ledger().back();
  }

  // Returns the seconds from `start` until each agent had a result stored on a new stream.
  std::vector<double> AwaitResults(Steady::time_point start) const {
    std::vector<double> seconds;
    for (const FaultyAgent& agent : agents_) {
      Await("a stored result", [&] { return agent.resumption().time > start; });
      seconds.push_back(std::chrono::duration<double>(agent.resumption().time - start).count());
    }
    return seconds;
  }

  void Record(Steady::time_point start, Recoveries& recoveries) const {
    const std::vector<double> seconds = AwaitResults(start);
    recoveries.first.push_back(std::ranges::min(seconds));
    recoveries.last.push_back(std::ranges::max(seconds));
  }

  PostgresServer postgres_{/*syncs=*/true};
  HookServer hook_;
  std::array<Endpoint, 2> endpoints_{Endpoint{"127.0.0.1", FindFreePort(0)},
                                     Endpoint{"127.0.0.1", FindFreePort(0)}};
  std::array<std::optional<TestDaemon>, 2> daemons_;
  std::optional<DaemonClient> reader_;
  std::deque<FaultyAgent> agents_;
  std::optional<ScriptedAgent> real_agent_;
  Recoveries kills_;
  Recoveries freezes_;
  Recoveries restarts_;
};

std::vector<Failure> PlanFailures(const Settings& flags) {
  constexpr int kMost = 10'000;
  std::vector<Failure> plan(flags.Integer("kills", 0, kMost).value_or(35), Failure::kKill);
  plan.insert(plan.end(), flags.Integer("freezes", 0, kMost).value_or(15), Failure::kFreeze);
  for (int i = flags.Integer("restarts", 0, kMost).value_or(10); i > 0; --i) {
    plan.push_back(i % 2 == 0 ? Failure::kRestart : Failure::kCrash);
  }
  std::ranges::shuffle(plan, std::minstd_rand(std::random_device()()));
  return plan;
}

ExitStatus Main(const Settings& flags) {
  const std::vector<Failure> plan = PlanFailures(flags);
  Trial trial(flags);
  try {
    for (const Failure failure : plan) trial.Cause(failure);
    if (trial.Audit()) return ExitStatus::kFine;
  } catch (const Error& error) {
    Complain(error);
  }
  trial.PrintLogs();
  return ExitStatus::kFinding;
}

}  // namespace
}  // namespace benchwatch

int main(int argc, char** argv) {
  return benchwatch::RunProgram(
      {.name = "benchwatch-failover",
       .summary = "Fails two daemons and a PostgreSQL of its own under load, and checks what they "
                  "have stored and sent.",
       .examples = {"benchwatch-failover --kills 4 --freezes 1 --restarts 2"},
       .options = {{"--kills", "N", "How often the leader is killed (35)"},
                   {"--freezes", "N", "How often it is frozen until its agents have left (15)"},
                   {"--restarts", "N", "How often PostgreSQL restarts, half of them crashes (10)"},
                   {"--agents", "N", "Simulated agents, beside one real one (8)"},
                   {"--period", "TIME", "Each one's pause between batches of 16 results (25ms)"}},
       .run = benchwatch::Main},
      argc, argv);
}
