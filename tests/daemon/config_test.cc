#include "daemon/config.h"

#include "core/config/config_file.h"
#include "core/os/state_folder.h"
#include "tests/support/helpers.h"

namespace benchwatch::daemon::config_test {
namespace {

std::string Describe(const std::string& toml) {
  const Log log;
  return DescribeConfig(ReadDaemonConfig(ParseConfig(toml, "daemon.toml"), FakeClock(), log));
}

std::string DescribeProblem(const std::string& toml) {
  return ErrorOf([&] { Describe(toml); });
}

TEST(DaemonConfig, AlwaysLogsAndNamesEachChannel) {
  EXPECT_EQ(Describe(R"(
    main_branch = "develop"
    [detection]
    min_change = "2%"
    [[notify]]
    kind = "webhook"
    url = "http://127.0.0.1:9000/secret"
    [[notify]]
    kind = "webhook"
    url = "http://127.0.0.1:9001/secret"
    group_wait = "1s")"),
            "main branch: develop\nsmallest change: 2%\nsensitivity: normal\n"
            "extra runs: 2m apart, within 1h\nsilent after 10m, overdue after 3h\n"
            "samples are kept for 90d\nlimits: 100000 series a host, 500 requests a second\n"
            "a straggler after 5m, unmeasured after 7d\n"
            "notify log after 0s\nnotify webhook after 5s\nnotify webhook-2 after 1s\n");
}

TEST(DaemonConfig, UsesTlsBeyondLoopback) {
  EXPECT_THAT(Describe("[listen]\ngrpc = '0.0.0.0:7411'\nhttp = '[::1]:7412'"),
              HasSubstr("gRPC: 0.0.0.0:7411, with tokens and TLS\ndashboard: [::1]:7412\n"));
  EXPECT_THAT(DescribeProblem("[listen]\ngrpc = 7411"),
              StartsWith("daemon.toml:2: \"7411\" is not an address"));
}

TEST(DaemonConfig, AdvertisesOnlyAddressesThatOthersCanConnectTo) {
  const std::string listen = "[listen]\ngrpc = '0.0.0.0:7411'\nadvertise = ";
  EXPECT_THAT(Describe(listen + "['a:7411', '[fd00::2]:7411']"),
              HasSubstr("advertised: a:7411,[fd00::2]:7411\n"));
  EXPECT_THAT(DescribeProblem(listen + "['a:7411', 'b']"),
              StartsWith("daemon.toml:3: \"b\" is not a host and a port"));
  EXPECT_THAT(DescribeProblem(listen + "'0.0.0.0:7411'"), HasSubstr("no machine can connect"));
  EXPECT_THAT(DescribeProblem(listen + "[]"), HasSubstr("advertise is empty"));
  EXPECT_THAT(DescribeProblem("[listen]\nadvertise = 'a:7411'"),
              HasSubstr("does not listen on TCP"));
}

TEST(DaemonConfig, TakesNoPasswordInTheFileAndSendsNoneInTheClear) {
  const std::string mail = "[[notify]]\nkind = 'email'\nserver = 'mail:25'\nusername = 'lab'\n";
  EXPECT_THAT(DescribeProblem(mail + "password = 'hunter2'"),
              AllOf(HasSubstr("password_file"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(DescribeProblem(mail + "tls = 'none'\npassword_file = '/proc/version'"),
              HasSubstr("in the clear"));
  EXPECT_THAT(DescribeProblem(mail + "password_file = 'credential:mail'"),
              HasSubstr("LoadCredential=mail:"));
}

TEST(Tls, TheDaemonKeepsItsOwnAuthorityAndCertifiesItselfAnew) {
  const TemporaryFolder folder;
  const StateFolder state(folder.path(), "daemon");
  const Tls first = MakeOwnTls(state, {"lab.example.org", ""}, kStart);
  const Tls second = MakeOwnTls(state, {}, kStart);
  EXPECT_EQ(first.authority, second.authority);
  EXPECT_TRUE(ReadCertificate(first.authority)->is_own_authority);
  EXPECT_NE(first.pair.key, second.pair.key);
  EXPECT_TRUE(IsKeyOf(second.pair));
}

TEST(DaemonConfig, AMistakeNamesItsLineAndNeverQuotesTheUrl) {
  EXPECT_EQ(DescribeProblem("[[notify]]\nkind = 'webhok'"),
            "daemon.toml:2: unknown kind \"webhok\"\n  fix: did you mean \"webhook\"?");
  EXPECT_THAT(
      DescribeProblem("[[notify]]\nkind = 'webhook'\nurl = 'file:///secret'"),
      AllOf(StartsWith("daemon.toml:3: url is not a web address"), Not(HasSubstr("secret"))));
  EXPECT_THAT(DescribeProblem("[detection]\nmin_change = 0.05"),
              StartsWith("daemon.toml:2: min_change \"0.05\" is not a percentage"));
}

}  // namespace
}  // namespace benchwatch::daemon::config_test
