#include <fmt/core.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <future>
#include <set>

#include "benchwatch/v1/access_service.grpc.pb.h"
#include "benchwatch/v1/monitor_service.grpc.pb.h"
#include "core/config/config_file.h"
#include "core/rpc/access_client.h"
#include "core/rpc/channel.h"
#include "core/rpc/daemon_client.h"
#include "core/rpc/leader.h"
#include "core/tls/certificates.h"
#include "tests/support/relay.h"
#include "tests/support/scripted_agent.h"
#include "tests/support/test_store.h"

namespace benchwatch::address_list_test {
namespace {

Address Read(const std::string& value) {
  return ReadAddress(ParseConfig("server = " + value, "agent.toml"), "server");
}

Address ListOf(const std::vector<std::string>& servers) {
  return Read("'" + Join(servers, ",") + "'");
}

TEST(AddressList, IsAnArrayOrHasCommas) {
  for (const char* value : {"['a:1', '[fd00::2]:2']", "'a:1,[fd00::2]:2'", "' a:1 , [fd00::2]:2, '",
                            "['a:1,[fd00::2]:2', 'A:1']"}) {
    EXPECT_EQ(Read(value).ToString(), "a:1,[fd00::2]:2") << value;
  }
  EXPECT_FALSE(Read("'a:1,a:1,'").IsList());
  EXPECT_EQ(Read("'/run/a.sock, unix:b.sock'").ToString(), "unix:/run/a.sock,unix:b.sock");
}

TEST(AddressList, LeavesACommaInASocketsPathAlone) {
  EXPECT_EQ(Read("'unix:/data/a, b/c.sock'").socket_path, "/data/a, b/c.sock");
  EXPECT_EQ(Read("'a,b/c.sock'").socket_path, "a,b/c.sock");
}

TEST(AddressList, NamesItsMistake) {
  const auto mistake = [](const char* value) { return ErrorOf([value] { Read(value); }); };
  EXPECT_THAT(mistake("'a:1,b'"), StartsWith("agent.toml:1: \"b\" is not a daemon's address"));
  EXPECT_THAT(mistake("'a,b:1'"), HasSubstr("\"a\" is not"));
  EXPECT_THAT(mistake("'a:1,fd00::2:1'"), HasSubstr("\"fd00::2:1\" is not"));
  EXPECT_THAT(mistake("'unix:/a.sock,b:1'"), HasSubstr("both Unix sockets and TCP"));
  for (const char* empty : {"[]", "''", "' , '"}) {
    EXPECT_THAT(mistake(empty), HasSubstr("server is empty"));
  }
}

TEST(AddressList, DecidesOnTlsForEachAddress) {
  const std::vector<Address> daemons = Read("'localhost:1,b:1'").Each();
  EXPECT_FALSE(daemons.at(0).UsesTls());
  EXPECT_TRUE(daemons.at(1).UsesTls());
}

TEST(AddressList, LeavesOneAddressInAFileWhereAnOlderAgentLooks) {
  Address list = Read("'a:1,b:2,c:3'");
  list.token = "bw_1";
  const Settings file = ParseConfig(AddressFileText(list), "lab.join");
  EXPECT_EQ(file.Text("server"), "a:1");
  EXPECT_EQ(ReadAddressFile(file).ToString(), "a:1,b:2,c:3");
  EXPECT_EQ(AddressFileText(list.Each().front()), "server = \"a:1\"\ntoken = \"bw_1\"\n");
}

// Answers Ping and the two kinds of write as the test says, and counts the writes.
class FakeDaemon : public v1::AccessService::Service {
 public:
  explicit FakeDaemon(grpc::StatusCode ping) : ping_code(ping) {
    PrepareGrpc();
    grpc::ServerBuilder builder;
    builder.AddListeningPort(server(), grpc::InsecureServerCredentials());
    server_ = builder.RegisterService(this).RegisterService(&monitor).BuildAndStart();
  }
  ~FakeDaemon() override { server_->Shutdown(std::chrono::system_clock::now()); }

  [[nodiscard]] std::string socket() const { return folder_.File("socket"); }
  [[nodiscard]] std::string server() const { return "unix:" + socket(); }

  grpc::Status Ping(grpc::ServerContext* /*call*/, const v1::PingRequest* /*request*/,
                    v1::PingResponse* /*response*/) override {
    ++pings;
    return {ping_code, "it waits for lab-1"};
  }

  struct Monitor : v1::MonitorService::Service {
    grpc::Status Submit(grpc::ServerContext* /*call*/, const v1::SubmitRequest* /*request*/,
                        v1::SubmitResponse* /*response*/) override {
      return Write();
    }
    grpc::Status Act(grpc::ServerContext* /*call*/, const v1::ActRequest* /*request*/,
                     v1::ActResponse* /*response*/) override {
      return Write();
    }
    grpc::Status Write() {
      return ++writes > failing_writes ? grpc::Status::OK : grpc::Status(grpc::UNAVAILABLE, "lost");
    }

    std::atomic<int> writes = 0;
    std::atomic<int> failing_writes = 0;
  };

  std::atomic<grpc::StatusCode> ping_code;
  std::atomic<int> pings = 0;
  Monitor monitor;

 private:
  TemporaryFolder folder_;
  std::unique_ptr<grpc::Server> server_;
};

TEST(LeaderSearch, PassesOverDaemonsThatAreGoneSilentOrWaitingOrRefuse) {
  const TemporaryFolder folder;
  const FakeDaemon waiting(grpc::UNAVAILABLE);
  const FakeDaemon refusing(grpc::UNAUTHENTICATED);
  const FakeDaemon leader(grpc::OK);
  Relay silent(folder.File("silent"), waiting.socket());
  silent.Partition(true);
  const Address list = ListOf({folder.File("silent"), folder.File("gone"), waiting.server(),
                               refusing.server(), leader.server()});
  EXPECT_EQ(FindLeader(list).address.ToString(), leader.server());
}

TEST(LeaderSearch, TakesADaemonThatIsTooOldForPing) {
  const FakeDaemon old(grpc::UNIMPLEMENTED);
  EXPECT_EQ(FindLeader(ListOf({"/absent/socket", old.server()})).address.ToString(), old.server());
}

TEST(LeaderSearch, WaitsForATakeover) {
  FakeDaemon standby(grpc::UNAVAILABLE);
  auto search = std::async([&] { return FindLeader(ListOf({"/absent/a", standby.server()}), 1h); });
  EXPECT_TRUE(Eventually([&] { return standby.pings >= 2; }));
  standby.ping_code = grpc::OK;
  EXPECT_EQ(search.get().address.ToString(), standby.server());
}

TEST(LeaderSearch, NamesEachAddressWithItsOwnCause) {
  const FakeDaemon waiting(grpc::UNAVAILABLE);
  EXPECT_THAT(
      ErrorOf([&] {
        FindLeader(ListOf({"/absent/socket", waiting.server()}), 0s);
      }),
      StartsWith("cannot reach a leading daemon at unix:/absent/socket (no such socket) or " +
                 waiting.server() + " (it waits for lab-1); "));
}

TEST(CallsToAList, RepeatAnUploadButNeverADecision) {
  FakeDaemon leader(grpc::OK);
  const DaemonClient client(ListOf({"/absent/socket", leader.server()}));
  leader.monitor.failing_writes = 3;
  EXPECT_THAT(ErrorOf([&] { std::ignore = client.Act({}); }),
              AllOf(HasSubstr("was not repeated"), HasSubstr("benchwatch actions")));
  EXPECT_EQ(leader.monitor.writes, 1);
  EXPECT_THAT(client.Submit({}).refusals, IsEmpty());
  EXPECT_EQ(leader.monitor.writes, 4);
}

TEST(CallsToOneAddress, AreMadeOnceAndWithoutAPing) {
  FakeDaemon daemon(grpc::OK);
  daemon.monitor.failing_writes = 1;
  EXPECT_THAT(ErrorOf([&] { std::ignore = DaemonClient(ListOf({daemon.server()})).Submit({}); }),
              HasSubstr("failed (lost)"));
  EXPECT_EQ(daemon.monitor.writes, 1);
  EXPECT_EQ(daemon.pings, 0);
}

// Two real daemons, each with a certificate of its own. The second takes over by starting on a copy
// of the first one's database, so until then its port is closed, like that of a daemon that waits.
class TwoDaemons : public testing::Test {
 protected:
  TwoDaemons() {
    WriteFile(files_.File("ca"), authority_.certificate);
    second_.emplace(kStayOnSqlite + Config(second_address_));
    do {
      first_address_ = FreeAddress();
    } while (first_address_ == second_address_);
    second_->Kill();
    first_.emplace(kStayOnSqlite + Config(first_address_) +
                   fmt::format("advertise = ['{}', '{}']", first_address_, second_address_));
  }

  static std::string FreeAddress() { return fmt::format("127.0.0.1:{}", FindFreePort(0)); }

  std::string Config(const std::string& address) {
    const KeyPair own = MakeServerCertificate(authority_, {}, SystemClock().Now());
    WriteFile(files_.File(address), own.certificate + own.key);
    return fmt::format(
        "[tls]\ncertificate = '{0}'\nkey = '{0}'\nauthority = '{1}'\n[listen]\ngrpc = '{2}'\n",
        files_.File(address), files_.File("ca"), address);
  }

  void TakeOver() {
    for (const char* name : {"benchwatch.db", "benchwatch.db-wal", "benchwatch.db-shm"}) {
      std::filesystem::remove(second_->folder().File(name));
    }
    for (const char* name : {"benchwatch.db", "benchwatch.db-wal"}) {
      std::filesystem::copy(first_->folder().File(name), second_->folder().File(name));
    }
    second_->Start();
  }

  void Freeze() {
    ASSERT_EQ(kill(first_->process().id(), SIGSTOP), 0);
    siginfo_t stopped{};
    ASSERT_EQ(waitid(P_PID, first_->process().id(), &stopped, WSTOPPED), 0);
  }

  Address WithToken(Role role) {
    const Grant grant = CreateToken(AddressInFolder(first_->folder().path()), "ci", role, 1h);
    Address list = ListOf({grant.server});
    list.token = grant.secret;
    list.authority = grant.authority;
    return list;
  }

  ScriptedAgent::Options Invitation() {
    EXPECT_EQ(first_->Client({"invite", files_.File("lab.join")}).status, 0);
    return {.flags = {"--join", files_.File("lab.join")}};
  }

  void ExpectEachResultOnceAtTheSecond(ScriptedAgent& agent) {
    ASSERT_TRUE(agent.Logs("connected to the daemon at " + second_address_)) << agent.log();
    ASSERT_TRUE(agent.Hold());
    const std::vector<std::string> ledger = agent.ledger();
    ASSERT_TRUE(Eventually([&] { return second_->Exported().size() >= ledger.size(); }));
    std::multiset<std::string> stored;
    for (const Json& result : second_->Exported()) stored.insert(result["id"].AsText());
    EXPECT_EQ(stored, std::multiset(ledger.begin(), ledger.end()));
  }

  TemporaryFolder files_;
  KeyPair authority_ = MakeAuthority(SystemClock().Now());
  std::string first_address_;
  std::string second_address_ = FreeAddress();
  std::optional<TestDaemon> first_;
  std::optional<TestDaemon> second_;
};

TEST_F(TwoDaemons, AnInvitedAgentFollowsATakeoverAndRotatesItsTokenThere) {
  ScriptedAgent agent(Invitation());
  ASSERT_TRUE(Eventually([&] { return !first_->Exported().empty(); })) << agent.log();
  first_->Kill();
  ASSERT_TRUE(agent.Measure("100", 2));
  TakeOver();
  ExpectEachResultOnceAtTheSecond(agent);

  ASSERT_EQ(second_->Client({"token", "rotate", "rig-07"}).status, 0);
  ASSERT_TRUE(agent.Logs("the token has been rotated"));
  EXPECT_EQ(ReadAddressFile(ReadConfigFile(agent.folder().File("enrolment.toml"))).ToString(),
            first_address_ + "," + second_address_);
}

TEST_F(TwoDaemons, AnAgentAndAClientLeaveAFrozenLeader) {
  ScriptedAgent agent(Invitation());
  const DaemonClient client(WithToken(Role::kRead));
  ASSERT_TRUE(Eventually([&] { return !client.Export({}, "").measurements.empty(); }));
  Freeze();
  ASSERT_TRUE(agent.Measure("100", 2));
  ASSERT_TRUE(agent.Hold());
  TakeOver();
  EXPECT_THAT(client.Export({}, "").measurements, Not(IsEmpty()));
  ExpectEachResultOnceAtTheSecond(agent);
  first_->Kill();
}

TEST_F(TwoDaemons, ARefusedTokenAndAWrongAuthorityStayClearErrors) {
  Address list = WithToken(Role::kRead);
  list.token = "bw_0";
  EXPECT_THAT(ErrorOf([&] { std::ignore = DaemonClient(list).GetSummary(); }),
              StartsWith("the daemon at " + first_address_ + " refuses: the token is unknown"));
  list.authority = MakeAuthority(SystemClock().Now()).certificate;
  EXPECT_THAT(ErrorOf([&] { FindLeader(list, 0s); }),
              AllOf(HasSubstr(first_address_ + " (its certificate is refused"),
                    HasSubstr(second_address_ + " (nothing is listening)")));
}

TEST_F(TwoDaemons, DoctorSaysWhichOneAnswers) {
  const Address list = WithToken(Role::kRead);
  const Finished doctor =
      Execute({"/usr/bin/env", "BENCHWATCH_SERVER=" + second_address_ + ", " + first_address_,
               "BENCHWATCH_TOKEN=" + list.token, "BENCHWATCH_AUTHORITY=" + list.authority,
               Program("benchwatch"), "doctor"});
  EXPECT_THAT(doctor.output, AllOf(HasSubstr("answers at " + first_address_),
                                   HasSubstr(second_address_ + " waits or is down")));
}

}  // namespace
}  // namespace benchwatch::address_list_test
