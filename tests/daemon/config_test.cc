#include "daemon/config.h"

#include "core/base/config_file.h"
#include "tests/support/helpers.h"

namespace benchwatch {
namespace {

std::string Describe(const std::string& toml) {
  const Log log;
  return DescribeConfig(ReadDaemonConfig(ParseConfig(toml, "daemon.toml"), log));
}

std::string Complaint(const std::string& toml) {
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
            "notify log after 0s\nnotify webhook after 5s\nnotify webhook-2 after 1s\n");
}

TEST(DaemonConfig, RefusesToListenOnTcpWithoutTokens) {
  EXPECT_THAT(Complaint("[listen]\ngrpc = '127.0.0.1:7411'"),
              StartsWith("daemon.toml:2: this release has no tokens"));
}

TEST(DaemonConfig, AMistakeNamesItsLineAndNeverQuotesTheUrl) {
  EXPECT_EQ(Complaint("[[notify]]\nkind = 'webhok'"),
            "daemon.toml:2: unknown kind \"webhok\"\n  fix: did you mean \"webhook\"?");
  EXPECT_THAT(
      Complaint("[[notify]]\nkind = 'webhook'\nurl = 'file:///secret'"),
      AllOf(StartsWith("daemon.toml:3: url is not a web address"), Not(HasSubstr("secret"))));
  EXPECT_THAT(Complaint("[detection]\nmin_change = 0.05"),
              StartsWith("daemon.toml:2: min_change \"0.05\" is not a percentage"));
}

}  // namespace
}  // namespace benchwatch
