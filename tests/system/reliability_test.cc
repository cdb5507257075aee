// The promises of docs/reference/reliability.md that take real processes to show.

#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <set>

#include "core/os/environment.h"
#include "core/rpc/agent_link.h"
#include "core/rpc/daemon_client.h"
#include "core/sql/sqlite.h"
#include "tests/support/hook_server.h"
#include "tests/support/relay.h"
#include "tests/support/scripted_agent.h"
#include "tests/support/test_store.h"

namespace benchwatch::reliability_test {
namespace {

Json StatusOf(const TestDaemon& daemon) { return daemon.Client({"status", "--json"}).json(); }
std::int64_t Stored(const TestDaemon& daemon) {
  return StatusOf(daemon)["measurements"].AsInteger();
}

bool Shows(const TestDaemon& daemon, const std::string& text) {
  return Eventually(
      [&] { return daemon.Client({"status"}).output.find(text) != std::string::npos; });
}

bool StoresMore(const TestDaemon& daemon) {
  const std::int64_t before = Stored(daemon);
  return Eventually([&] { return Stored(daemon) > before; });
}

std::multiset<std::string> StoredIds(const TestDaemon& daemon) {
  std::multiset<std::string> ids;
  for (const Json& result : daemon.Exported()) ids.insert(result["id"].AsText());
  return ids;
}

// Once the agent is held, every result that its worker gave is stored once.
void ExpectWholeLedger(ScriptedAgent& agent, const TestDaemon& daemon) {
  ASSERT_TRUE(agent.Hold());
  const std::vector<std::string> ledger = agent.ledger();
  ASSERT_TRUE(Eventually([&] { return Stored(daemon) >= std::ssize(ledger); }));
  EXPECT_EQ(StoredIds(daemon), std::multiset(ledger.begin(), ledger.end())) << agent.log();
}

// An agent and a daemon with a network between them, and a ledger that the outbox itself keeps.
class Mayhem {
 public:
  explicit Mayhem(unsigned seed) : random_(seed) {
    EXPECT_TRUE(StoresMore(daemon_));
    agent_.Kill();
    const std::array<std::string_view, 1> made{""};
    SqliteDatabase outbox(agent_.folder().File("outbox.db"), {0x42574F42, made});
    outbox.Execute("CREATE TABLE ledger AS SELECT line ->> 'id' AS id FROM results");
    outbox.Execute(
        "CREATE TRIGGER noted AFTER INSERT ON results BEGIN INSERT INTO ledger VALUES (new.line "
        "->> 'id'); END");
    before_ledger_ = StoredIds(daemon_);
    agent_.Start();
  }

  // Lets the agent make a few runs, or in a long outage many, and then returns at any moment.
  void Work(std::size_t least = 0) {
    const std::size_t runs = agent_.ledger().size();
    EXPECT_TRUE(agent_.Measure(runs / 40 % 2 == 0 ? "100" : std::to_string(150 + runs),
                               least + random_() % 3));
    std::this_thread::sleep_for(std::chrono::microseconds(random_() % 30'000));
  }

  void KillOne() {
    if (random_() % 2 == 0) {
      agent_.Kill();
      agent_.Start();
    } else {
      daemon_.Kill();
      daemon_.Start();
    }
  }

  void TroubleTheNetwork() {
    if (random_() % 2 == 0) {
      relay_.Partition(true);
      Work(3);
    }
    relay_.Cut();
    relay_.Partition(false);
  }

  void LongOutage() {
    daemon_.Kill();
    Work(80);  // More than a batch.
    daemon_.Start();
  }

  void ExpectNothingLost() {
    ASSERT_TRUE(agent_.Measure("100", 12));
    ASSERT_TRUE(agent_.Measure("1e6", 12));  // So that there is an incident, whatever came before.
    ASSERT_TRUE(agent_.Hold());
    const SqliteDatabase outbox(agent_.folder().File("outbox.db"));
    ASSERT_TRUE(Eventually([&] { return outbox.Integer("SELECT count(*) FROM results") == 0; }));
    std::set<std::string> ledger(before_ledger_.begin(), before_ledger_.end());
    for (Query row = outbox.Select("SELECT id FROM ledger"); row.Next();)
      ledger.insert(row.Text("id"));
    EXPECT_EQ(StoredIds(daemon_), std::multiset(ledger.begin(), ledger.end()));
    EXPECT_EQ(outbox.Integer("SELECT dropped FROM state"), 0);

    const std::vector<Json> incidents = daemon_.Client({"incidents", "--json"}).json().Items();
    EXPECT_THAT(incidents, Not(IsEmpty()));
    for (const Json& incident : incidents) {
      EXPECT_TRUE(Eventually([&] {
        return std::ranges::any_of(hook_.accepted(), [&](const Json& notice) {
          return notice["incident"]["id"].AsInteger() == incident["id"].AsInteger();
        });
      })) << incident.Dump();
    }
    fmt::print("{} results, {} incidents, {} notices\n", ledger.size(), incidents.size(),
               hook_.accepted().size());
  }

  [[nodiscard]] bool IsFlowing() const { return StoresMore(daemon_); }

 private:
  std::mt19937 random_;
  HookServer hook_;
  TestDaemon daemon_{
      "[detection]\nconfirm = false\n[[notify]]\nkind = 'webhook'\ngroup_wait = '0s'\nurl = '" +
      hook_.url() + "'"};
  Relay relay_{daemon_.folder().File("relay"), daemon_.folder().File("benchwatch.sock")};
  ScriptedAgent agent_{{.flags = {"--server", "unix:" + daemon_.folder().File("relay")}}};
  std::multiset<std::string> before_ledger_;
};

// BENCHWATCH_KILLS and BENCHWATCH_SEED make it longer, or different.
TEST(Reliability, EveryResultIsStoredOnceAndEveryIncidentAnnouncedThroughMayhem) {
  const int kills = std::stoi(EnvironmentVariable("BENCHWATCH_KILLS").value_or("12"));
  Mayhem mayhem(std::stoi(EnvironmentVariable("BENCHWATCH_SEED").value_or("1")));
  for (int kill = 0; kill < kills; ++kill) {
    ASSERT_TRUE(mayhem.IsFlowing());  // So that most of the trouble comes in mid-stream.
    mayhem.Work();
    mayhem.KillOne();
    if (kill == kills / 2) mayhem.LongOutage();
    if (kill % 3 != 0) continue;
    ASSERT_TRUE(mayhem.IsFlowing());
    mayhem.TroubleTheNetwork();
  }
  mayhem.ExpectNothingLost();
}

// A full disk takes root to make. Under this limit, too, the databases cannot grow.
void LimitFiles(ChildProcess& process, bool limited) {
  const rlimit limit{limited ? 16U << 10U : RLIM_INFINITY, RLIM_INFINITY};
  ASSERT_EQ(prlimit(process.id(), RLIMIT_FSIZE, &limit, nullptr), 0);
}

TEST(Reliability, ADaemonThatCannotWriteRefusesSaysSoAndRecovers) {
  TestDaemon daemon;
  ScriptedAgent agent(daemon);
  ASSERT_TRUE(StoresMore(daemon));
  LimitFiles(daemon.process(), true);
  EXPECT_TRUE(agent.Logs("the daemon cannot store results"));
  EXPECT_TRUE(Shows(daemon, "STORE: nothing can be stored"));
  const Finished submit = daemon.Client({"submit", TestFile("fixtures/every_field.jsonl")});
  EXPECT_EQ(submit.status, 3);
  EXPECT_THAT(submit.output, HasSubstr("check that the disk has free space"));
  for (const char* command : {"incidents", "history", "doctor"}) {
    EXPECT_THAT(daemon.Client({command}).output, HasSubstr("nothing can be stored")) << command;
  }

  LimitFiles(daemon.process(), false);
  ExpectWholeLedger(agent, daemon);
  EXPECT_EQ(StatusOf(daemon)["store_problem"].AsText(), "");
}

TEST(Reliability, AnAgentThatCannotWriteHoldsItsResultSaysSoAndRecovers) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon);
  ASSERT_TRUE(StoresMore(daemon));
  LimitFiles(agent.process(), true);
  EXPECT_TRUE(Shows(daemon, "nothing is measured until its outbox can be written"));
  LimitFiles(agent.process(), false);
  ASSERT_TRUE(agent.Measure("100", 2));
  ExpectWholeLedger(agent, daemon);
}

TEST(Reliability, AnAgentWithDamagedFilesGoesOnAndSaysSo) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon);
  ASSERT_TRUE(StoresMore(daemon));
  agent.process().Terminate(3min);
  for (const char* name : {"outbox.db", "agent.db"})
    WriteFile(agent.folder().File(name), std::string(9000, 'x'));
  ASSERT_TRUE(Shows(daemon, "OFFLINE"));
  agent.Start();
  EXPECT_TRUE(Shows(daemon, "its outbox was damaged"));
  EXPECT_TRUE(StoresMore(daemon));
  EXPECT_THAT(agent.log(), HasSubstr("agent.db.damaged-1"));
}

TEST(Reliability, ACloneIsKeptOutForGoodAndAReinstalledAgentIsLetIn) {
  const TestDaemon daemon;
  ScriptedAgent original(daemon);
  ASSERT_TRUE(StoresMore(daemon));
  // A worker that is stopped midway may have written its id in the ledger, and given no result.
  ASSERT_TRUE(original.Hold());
  original.process().Terminate(3min);
  original.Set("100");
  ScriptedAgent clone({.flags = {"--server", "unix:/nowhere"}});
  ASSERT_TRUE(clone.Measure("100", 1));
  clone.process().Terminate(3min);
  std::filesystem::copy(original.folder().File("agent.db"), clone.folder().File("agent.db"),
                        std::filesystem::copy_options::overwrite_existing);
  original.Start();
  ASSERT_TRUE(StoresMore(daemon));

  clone.Restart({"--server", daemon.server()});
  EXPECT_TRUE(clone.Logs("another agent has the name rig-07"));
  ASSERT_TRUE(Shows(daemon, "a second agent claims this name"));
  ExpectWholeLedger(original, daemon);
  original.Kill();
  ASSERT_TRUE(Shows(daemon, "OFFLINE"));
  clone.Kill();
  std::filesystem::remove(clone.folder().File("log"));
  clone.Start();
  EXPECT_TRUE(clone.Logs("another agent has the name rig-07"));
  clone.Kill();

  const ScriptedAgent reinstalled(daemon);
  EXPECT_TRUE(StoresMore(daemon));
  EXPECT_THAT(StoredIds(daemon), Not(testing::Contains(clone.ledger().at(0))));
}

TEST(Reliability, ASecondDaemonOnThePortIsRefused) {
  const std::string config = fmt::format("[listen]\ngrpc = '127.0.0.1:{}'", FindFreePort(0));
  const TestDaemon first(config);
  WriteFile(first.folder().File("second.toml"), config);
  const Finished second =
      Execute({Program("benchwatchd"), "--state-dir", first.folder().File("second"), "--config",
               first.folder().File("second.toml")});
  EXPECT_EQ(second.status, 3);
  EXPECT_THAT(second.output, HasSubstr("the port is taken"));
}

TEST(Reliability, WhatIsOverALimitIsRefusedByName) {
  const TestDaemon daemon("[limits]\nrequests_per_second = 1");
  const Address address = AddressInFolder(daemon.folder().path());
  const auto refusal = [&address](const std::function<void(AgentLink&)>& send) {
    return ErrorOf([&] {
      AgentLink link(address, {"rig-07"}, [] {});
      send(link);
      EXPECT_TRUE(Eventually([&] { return link.TakeAcknowledgement().has_value(); }));
    });
  };
  EXPECT_THAT(
      refusal([](AgentLink& link) { link.SendResults(1, std::vector(65, RunAt(0, 100)), kStart); }),
      HasSubstr("a batch of 65 results is over the limit of 64"));
  EXPECT_THAT(refusal([](AgentLink& link) {
                link.SendHeartbeat({.labels = {{"a", std::string(2U << 20U, 'x')}}});
              }),
              HasSubstr("over the limit of 1048576 bytes"));

  const DaemonClient client(address);
  Measurement huge = RunAt(0, 100);
  huge.samples.resize(600'000);
  EXPECT_THAT(ErrorOf([&] { static_cast<void>(client.Submit({&huge, 1})); }), HasSubstr("4194304"));
  EXPECT_THAT(ErrorOf([&] {
                for (int call = 0; call < 10'000; ++call) static_cast<void>(client.ListActions(1));
              }),
              HasSubstr("over the limit of 1 requests a second"));
}

TEST(Reliability, AFloodingAgentAndAStalledReaderStarveNobody) {
  const TestDaemon daemon;
  const Address address = AddressInFolder(daemon.folder().path());
  std::atomic<int> batches = 0;
  const std::jthread flood([&](const std::stop_token& stop) {
    ErrorOf([&] {
      AgentLink link(address, {"flood"}, [] {});
      std::vector<Measurement> batch(64);
      for (int hour = 0;; ++batches) {  // It waits for no acknowledgement.
        for (Measurement& run : batch)
          (run = RunAt(-++hour, 100)).key = {.benchmark = std::to_string(hour), .host = "flood"};
        link.SendResults(hour, batch, kStart);
        link.Flush(stop);
      }
    });
  });
  ASSERT_TRUE(Eventually([&] { return batches > 10; }));
  std::atomic<bool> stalled = false;
  const std::jthread reader([&](const std::stop_token& stop) {
    DaemonClient(address).Backup([&](std::string_view /*piece*/) {
      stalled = true;
      SleepFor(1h, stop);
    });
  });
  ASSERT_TRUE(Eventually([&] { return stalled.load(); }));

  ScriptedAgent agent(daemon);
  EXPECT_TRUE(Eventually([&] {
    return Split(daemon.Client({"export", "--host", "rig-07"}).output, "\n").size() >= 10;
  }));
}

TEST(Reliability, ABackupTakenUnderLoadRestoresToThatMoment) {
  TestDaemon daemon(kStayOnSqlite);
  ScriptedAgent agent(daemon);
  ASSERT_TRUE(StoresMore(daemon));
  ASSERT_EQ(daemon.Client({"submit", TestFile("fixtures/every_field.jsonl")}).status, 0);
  const std::multiset<std::string> before = StoredIds(daemon);
  const std::string incidents = daemon.Client({"incidents", "--json"}).output;
  const std::string file = agent.folder().File("backup");
  ASSERT_EQ(daemon.Client({"backup", file}).status, 0);
  ASSERT_TRUE(StoresMore(daemon));
  agent.Kill();
  const std::int64_t at_end = Stored(daemon);

  const std::vector<std::string> restore{Program("benchwatchd"), "--state-dir",
                                         daemon.folder().path(), "--restore", file};
  EXPECT_THAT(Execute(restore).output, HasSubstr("another daemon is using this folder"));
  daemon.Kill();  // It leaves its log behind, which must not be applied to the backup.
  EXPECT_THAT(Execute(restore).output,
              HasSubstr("is now " + daemon.folder().File("benchwatch.db.replaced-1")));
  daemon.Start();
  EXPECT_TRUE(std::ranges::includes(StoredIds(daemon), before));
  EXPECT_LT(Stored(daemon), at_end);
  EXPECT_EQ(daemon.Client({"incidents", "--json"}).output, incidents);
  agent.Start();
  EXPECT_TRUE(StoresMore(daemon));
}

// benchmarks/agent_cost does this for 10,000 runs of the real worker, and weighs the memory too.
TEST(Reliability, RunsLeaveNoDescriptorOrChildBehind) {
  const TestDaemon daemon;
  ScriptedAgent agent(daemon, "interval = '10ms'");
  const auto holdings = [&agent] {
    const std::string folder = fmt::format("/proc/{}/", agent.process().id());
    std::size_t children = 0;
    for (const std::string& task : ListFolder(folder + "task")) {
      children +=
          Split(ReadSystemFile(fmt::format("{}task/{}/children", folder, task)).value_or(""), " ")
              .size();
    }
    return std::pair(ListFolder(folder + "fd").size(), children);
  };
  ASSERT_TRUE(StoresMore(daemon));
  ASSERT_TRUE(agent.Hold());
  const auto before = holdings();
  ASSERT_TRUE(agent.Measure("100", 100));
  ASSERT_TRUE(agent.Hold());
  EXPECT_TRUE(Eventually(
      [&] { return holdings().first <= before.first && holdings().second <= before.second; }));
}

}  // namespace
}  // namespace benchwatch::reliability_test
