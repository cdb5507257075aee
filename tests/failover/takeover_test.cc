// Two real daemons on one real PostgreSQL.

#include <csignal>
#include <filesystem>
#include <set>

#include "core/base/collect.h"
#include "core/config/secrets.h"
#include "core/rpc/access_client.h"
#include "core/rpc/daemon_client.h"
#include "core/tls/certificates.h"
#include "tests/daemon/web/web_client.h"
#include "tests/failover/postgres_rig.h"
#include "tests/support/hook_server.h"
#include "tests/support/scripted_agent.h"

namespace benchwatch::takeover_test {
namespace {

using daemon::Fetch;

// A port stays free until its daemon leads, so the system may offer it twice.
int UnusedPort() {
  static std::set<int> given;
  while (true) {
    if (const int port = FindFreePort(0); given.insert(port).second) return port;
  }
}

struct Replica {
  int grpc_port = UnusedPort();
  int http_port = UnusedPort();
  std::optional<TestDaemon> daemon;

  [[nodiscard]] std::string address() const { return fmt::format("127.0.0.1:{}", grpc_port); }
  [[nodiscard]] daemon::Reply Get(const std::string& path) const { return Fetch(http_port, path); }
  [[nodiscard]] bool HealthSays(const std::string& text) const {
    return Eventually([&] { return Get("/healthz").body.find(text) != std::string::npos; });
  }
};

class Takeover : public PostgresRig {
 protected:
  void Start(Replica& replica, const std::string& listen_at = "127.0.0.1") {
    replica.daemon.emplace(
        fmt::format("{0}alert_after = '1s'\n"
                    "[listen]\ngrpc = '{1}:{2}'\nhttp = '{1}:{3}'\nadvertise = '{4},{5}'\n"
                    "[[notify]]\nkind = 'webhook'\ngroup_wait = '0s'\nurl = '{6}'\n",
                    StorageTable(postgres_->OnTcp()), listen_at, replica.grpc_port,
                    replica.http_port, a_.address(), b_.address(), hook_.url()));
  }

  void StartBoth() {
    Start(a_);
    Start(b_);
  }

  ScriptedAgent::Options Invitation() {
    EXPECT_EQ(a_.daemon->Client({"invite", files_.File("join")}).status, 0);
    return {.job = "interval = '200ms'", .flags = {"--join", files_.File("join")}};
  }

  static void ExpectEachResultOnce(ScriptedAgent& agent, const TestDaemon& leader) {
    ASSERT_TRUE(agent.Measure("100", 2));
    ASSERT_TRUE(agent.Hold());
    ASSERT_TRUE(Leads(leader));
    ASSERT_TRUE(Eventually([&] { return leader.Exported().size() >= agent.ledger().size(); }));
    EXPECT_THAT(Collect(leader.Exported(), [](const Json& line) { return line["id"].AsText(); }),
                testing::UnorderedElementsAreArray(agent.ledger()));
  }

  // Ends the daemons' sessions that match, as an administrator might.
  void EndSessions(const std::string& condition) {
    postgres_->Sql(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = "
        "'benchwatch' AND " +
        condition);
  }

  TemporaryFolder files_;
  HookServer hook_;
  Replica a_;
  Replica b_;
};

// The sessions that hold the writer's lock.
constexpr const char* kWriters =
    "(SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = x'42575354'::int)";

TEST_F(Takeover, ADaemonThatWaitsSaysSoEverywhereAndObeysSignals) {
  StartBoth();
  EXPECT_EQ(a_.Get("/healthz").status, 200);
  EXPECT_EQ(a_.Get("/livez").status, 200);
  EXPECT_THAT(a_.Get("/metrics").body, HasSubstr("\nbenchwatch_leader 1\n"));

  const std::string why = "this daemon waits, because benchwatchd on ";
  EXPECT_EQ(b_.Get("/healthz").status, 503);
  EXPECT_THAT(b_.Get("/healthz").body, StartsWith(why));
  EXPECT_EQ(b_.Get("/livez").status, 200);
  EXPECT_EQ(b_.Get("/incidents").status, 503);
  EXPECT_THAT(b_.Get("/metrics").body, testing::EndsWith("\nbenchwatch_leader 0\n"));
  EXPECT_THAT(b_.daemon->Client({"status"}).output,
              AllOf(HasSubstr(why), HasSubstr("ask the one that leads")));
  EXPECT_THAT(Execute({Program("benchwatch"), "--server", b_.address(), "status"}).output,
              HasSubstr("nothing is listening"));

  // The config of the reload is the one that it leads with, whatever the file says by then.
  const std::string file = b_.daemon->folder().File("daemon.toml");
  WriteFile(file, "main_branch = 'trunk'\n" + ReadTextFile(file));
  kill(b_.daemon->process().id(), SIGHUP);
  ASSERT_TRUE(Logs(*b_.daemon, "the new config is in force"));
  WriteFile(file, "not TOML");
  EXPECT_EQ(ToString(*a_.daemon->process().Terminate(3min)), "exited with status 0");
  ASSERT_TRUE(Leads(*b_.daemon));
  EXPECT_EQ(b_.daemon->Client({"status", "--json"}).json()["main_branch"].AsText(), "trunk");

  a_.daemon->Start();
  EXPECT_TRUE(a_.HealthSays(why));
  EXPECT_EQ(ToString(*a_.daemon->process().Terminate(3min)), "exited with status 0");
}

TEST_F(Takeover, AnAgentFollowsAfterAKillAndTokensAndSignInsStillWork) {
  StartBoth();
  ScriptedAgent agent(Invitation());
  ASSERT_TRUE(agent.Logs("connected to the daemon at " + a_.address()));
  const Grant admin =
      CreateToken(AddressInFolder(a_.daemon->folder().path()), "ann", Role::kAdmin, 1h);
  const daemon::Call form{
      "POST", {{"Content-Type", "application/x-www-form-urlencoded"}}, "token=" + admin.secret};
  const std::string cookie = Fetch(a_.http_port, "/sign-in", form).headers.at("Set-Cookie");

  a_.daemon->Kill();
  ExpectEachResultOnce(agent, *b_.daemon);
  EXPECT_THAT(ListTokens({.endpoint = Endpoint{"127.0.0.1", b_.grpc_port}, .token = admin.secret}),
              SizeIs(3));
  EXPECT_THAT(Fetch(b_.http_port, "/", {.headers = {{"Cookie", cookie}}}).body,
              HasSubstr("sign-out"));
  EXPECT_THAT(hook_.events(), IsEmpty());
}

TEST_F(Takeover, AnAgentWithOneAddressReachesWhicheverDaemonLeads) {
  b_.grpc_port = a_.grpc_port;  // As behind a load balancer.
  StartBoth();
  ScriptedAgent agent(Invitation());
  ASSERT_TRUE(agent.Logs("connected to the daemon"));
  a_.daemon->process().Terminate(3min);
  ExpectEachResultOnce(agent, *b_.daemon);
}

TEST_F(Takeover, AFrozenLeaderIsReplacedAndServesNothingOnceItThaws) {
  StartBoth();
  ScriptedAgent agent(Invitation());
  ASSERT_TRUE(agent.Logs("connected to the daemon"));
  ASSERT_EQ(a_.Get("/healthz").status, 200);
  kill(a_.daemon->process().id(), SIGSTOP);
  ASSERT_TRUE(Leads(*b_.daemon));

  kill(a_.daemon->process().id(), SIGCONT);
  EXPECT_NE(a_.Get("/healthz").status, 200);
  EXPECT_NE(a_.daemon->Client({"token", "create", "late", "--role", "read"}).status, 0);
  EXPECT_TRUE(a_.HealthSays("because benchwatchd on"));
  ExpectEachResultOnce(agent, *b_.daemon);
  EXPECT_THAT(b_.daemon->Client({"token", "list"}).output, Not(HasSubstr("late")));

  b_.daemon->Kill();
  ExpectEachResultOnce(agent, *a_.daemon);
}

TEST_F(Takeover, AnOutageIsToldOnceAndLosesNothing) {
  Start(a_);
  ScriptedAgent agent(Invitation());
  ASSERT_TRUE(agent.Logs("connected to the daemon"));
  postgres_->Crash();
  ASSERT_TRUE(a_.HealthSays("waits for its database"));
  EXPECT_EQ(a_.Get("/livez").status, 200);
  EXPECT_THAT(a_.Get("/metrics").body, HasSubstr("\nbenchwatch_store_writable 0\n"));
  ASSERT_TRUE(Eventually([&] { return !hook_.events().empty(); }));
  const std::string status = a_.daemon->Client({"status"}).output;
  EXPECT_THAT(status, HasSubstr("Connection refused"));
  ASSERT_TRUE(agent.Measure("100", 2));

  postgres_->Start();
  ExpectEachResultOnce(agent, *a_.daemon);
  ASSERT_TRUE(Eventually([&] { return hook_.events().size() >= 2; }));
  EXPECT_THAT(hook_.events(), ElementsAre("database_down", "database_back"));
  EXPECT_THAT(a_.daemon->log() + status + hook_.accepted().front().Dump() + agent.log(),
              Not(HasSubstr(PostgresServer::kPassword)));
}

TEST_F(Takeover, WritesThatKeepFailingAreAnOutageToo) {
  Start(a_);
  postgres_->Sql("REVOKE INSERT, UPDATE ON tokens, counters FROM benchwatch");
  EXPECT_EQ(a_.daemon->Client({"token", "create", "ci", "--role", "read"}).status, 3);
  ASSERT_TRUE(Eventually([&] { return !hook_.events().empty(); }));
  EXPECT_EQ(a_.Get("/healthz").status, 503);
  postgres_->Sql("GRANT INSERT, UPDATE ON tokens, counters TO benchwatch");
  ASSERT_TRUE(Eventually([&] { return hook_.events().size() >= 2; }));
  EXPECT_THAT(hook_.events(), ElementsAre("database_down", "database_back"));
}

TEST_F(Takeover, ALeaderStepsDownAndStopsWhileItsServerIsFrozen) {
  Start(a_);
  std::vector<pid_t> backends;
  for (const std::string& id : Split(
           postgres_->Sql("SELECT pid FROM pg_stat_activity WHERE usename = 'benchwatch'"), "\n")) {
    backends.push_back(std::stoi(id));
    kill(backends.back(), SIGSTOP);
  }
  EXPECT_EQ(a_.daemon->Client({"token", "create", "ci", "--role", "read"}).status, 3);
  EXPECT_TRUE(Logs(*a_.daemon, "no answer for 5 s"));
  EXPECT_EQ(ToString(*a_.daemon->process().Terminate(3min)), "exited with status 0");
  for (const pid_t backend : backends) kill(backend, SIGCONT);
}

TEST_F(Takeover, ALostReaderIsReplacedAtOnceAndALostWriterByANewLease) {
  Start(a_);
  ASSERT_EQ(a_.Get("/healthz").status, 200);
  EndSessions(fmt::format("application_name = 'benchwatch' AND pid NOT IN {}", kWriters));
  EXPECT_EQ(a_.Get("/healthz").status, 200);
  EXPECT_THAT(a_.daemon->log(), Not(HasSubstr("no longer leads")));

  EndSessions(fmt::format("pid IN {}", kWriters));
  ASSERT_TRUE(Logs(*a_.daemon, "no longer leads"));
  ASSERT_TRUE(Leads(*a_.daemon));
  EXPECT_EQ(a_.daemon->Client({"token", "create", "ci", "--role", "read"}).status, 0);
}

TEST_F(Takeover, AnotherProgramThatWritesIsWaitedForAndNotEnded) {
  std::optional<ChildProcess> other(
      std::in_place,
      std::vector<std::string>{
          "/usr/bin/psql", "-X", postgres_->OnSocket() + " application_name=copier", "-c",
          "SET client_connection_check_interval = 100", "-c",
          "SELECT pg_advisory_lock(x'42575354'::int, 'public'::regnamespace::int), pg_sleep(600)"},
      ChildProcess::Options{ChildProcess::Output::kToFile, files_.File("psql")});
  ASSERT_TRUE(Eventually([&] { return !postgres_->Sql(kWriters).empty(); }));
  Start(a_);
  EXPECT_TRUE(a_.HealthSays("because copier is writing to the store"));
  EXPECT_FALSE(other->Wait(0s));
  other.reset();
  EXPECT_TRUE(Leads(*a_.daemon));
}

TEST_F(Takeover, EveryDaemonUsesTheAuthorityThatTheFirstBrought) {
  // The daemon does not take this spelling of 127.0.0.1 for loopback, and so turns TLS on.
  const std::string exposed = "127.1";
  Start(a_, exposed);
  a_.daemon->Kill();
  postgres_->Sql("DELETE FROM benchwatch_authority");
  const KeyPair own = MakeAuthority(SystemClock().Now());
  WriteSecretFile(a_.daemon->folder().File("authority.key"), own.key + own.certificate);
  WriteFile(files_.File("authority.pem"), own.certificate);
  a_.daemon->Start();
  ASSERT_TRUE(Leads(*a_.daemon));

  Start(b_, exposed);
  const daemon::Call tls{.trusted_certificate = files_.File("authority.pem")};
  EXPECT_EQ(Fetch(b_.http_port, "/livez", tls).status, 200);
  ScriptedAgent agent(Invitation());
  ASSERT_TRUE(agent.Logs("connected to the daemon"));
  a_.daemon->Kill();
  ExpectEachResultOnce(agent, *b_.daemon);
  EXPECT_EQ(Fetch(b_.http_port, "/healthz", tls).status, 200);
  EXPECT_FALSE(std::filesystem::exists(b_.daemon->folder().File("authority.key")));
}

}  // namespace
}  // namespace benchwatch::takeover_test
