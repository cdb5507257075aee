// Delivery to a real SMTP server and a real Alertmanager, on loopback.

#include <fmt/core.h>
#include <unistd.h>

#include "core/os/network.h"
#include "core/os/process.h"
#include "core/tls/certificates.h"
#include "tests/daemon/notify/channel_rig.h"
#include "tests/support/programs.h"

namespace benchwatch::daemon::real_servers_test {
namespace {

class MailTest : public ChannelRig {
 protected:
  void SetUp() override {
    if (Execute({kPython, "-c", "import aiosmtpd"}).status != 0)
      GTEST_SKIP() << "no python3-aiosmtpd";
  }

  void Start(const std::string& tls, const std::string& password, const std::string& more = "") {
    const KeyPair authority = MakeAuthority(SystemClock().Now());
    const KeyPair own = MakeServerCertificate(authority, {"127.0.0.1"}, SystemClock().Now());
    for (const auto& [name, text] : TextMap{{"authority.pem", authority.certificate},
                                            {"server.pem", own.certificate},
                                            {"server.key", own.key},
                                            {"password", password},
                                            {"port", ""},
                                            {"mails", ""}}) {
      WriteFile(folder_.File(name), text);
    }
    server_.emplace(
        std::vector<std::string>{kPython, TestFile("support/mail_server.py"), folder_.path(), tls},
        ChildProcess::Options{ChildProcess::Output::kToFile, folder_.File("log")});
    ASSERT_TRUE(Eventually([this] { return ReadTextFile(folder_.File("port")).ends_with('\n'); }));
    Open(fmt::format(R"(kind = "email"
                        server = "127.0.0.1:{0}"
                        tls = "{1}"
                        authority = "{2}/authority.pem"
                        username = "lab"
                        password_file = "{2}/password"
                        from = "benchwatch@example.org"
                        to = ["a@example.org", "b@example.org"]
                        {3})",
                     Trim(ReadTextFile(folder_.File("port"))), tls, folder_.path(), more));
  }

  std::vector<Json> Mails() {
    std::vector<Json> mails;
    for (const std::string& line : Split(ReadTextFile(folder_.File("mails")), "\n")) {
      mails.push_back(Json::Parse(line, "mails"));
    }
    return mails;
  }

  static constexpr const char* kPython = "/usr/bin/python3";
  std::optional<ChildProcess> server_;
};

TEST_F(MailTest, AnIncidentIsOneThreadWithTextAndHtml) {
  Start("starttls", "hunter2");
  Take(Runs(20, 100));
  Take(Runs(3, 110));
  Deliver(5s);
  Take(Runs(3, 100));
  Deliver(1s);

  const std::vector<Json> mails = Mails();
  ASSERT_THAT(mails, SizeIs(2)) << Channel().error;
  const Json first = mails[0]["headers"];
  EXPECT_THAT(first["Subject"].AsText(),
              StartsWith("[benchwatch] ALERT #1 rig-07 GPU-1: gemm is 10%"));
  EXPECT_EQ(mails[1]["headers"]["Subject"].AsText(), "Re: " + first["Subject"].AsText());
  EXPECT_EQ(mails[1]["headers"]["In-Reply-To"].AsText(), first["Message-ID"].AsText());
  EXPECT_THAT(mails[0]["to"].AsTexts(), ElementsAre("a@example.org", "b@example.org"));
  EXPECT_THAT(mails[1]["text"].AsText(), StartsWith("RESOLVED #1"));
  EXPECT_THAT(mails[0]["html"].AsText(), HasSubstr("href=\"https://lab:7412/incident/1\""));
}

TEST_F(MailTest, ANameAddsNoHeaderAndNoMarkup) {
  Start("implicit", "hunter2");
  GoWrong("größenwahnsinnigéééééééééééééééééééé\r\nBcc: c@example.org\r\n\r\n.\r\n<script>",
          "rig-07");
  Deliver(5s);
  const Json mail = Mails().at(0);
  EXPECT_EQ(mail["headers"]["Bcc"].type(), Json::Type::kNull);
  EXPECT_THAT(mail["headers"]["Subject"].AsText(),
              HasSubstr("größenwahnsinnigéééééééééééééééééééé"));
  EXPECT_THAT(mail["html"].AsText(),
              AllOf(HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script>"))));
  EXPECT_LE(mail["longest_line"].AsInteger(), 78);
}

TEST_F(MailTest, AWrongPasswordShowsInTheStatusAndNeverInTheLog) {
  Start("starttls", "hunter3");
  GoWrong("gemm", "rig-07");
  Deliver(5s);
  EXPECT_THAT(Channel().error, HasSubstr("Login denied"));
  EXPECT_THAT(logged_.str(), Not(HasSubstr("hunter")));
}

TEST_F(MailTest, AFaultOnEveryHostIsNoStormOfMails) {
  Start("implicit", "hunter2");
  for (int host = 0; host < 40; ++host) {
    const Batch batch{
        .only_host = fmt::format("rig-{}", host),
        .hardware = {{{.id = "1", .time = clock_.Now(), .source = "xid", .code = "79"}}}};
    Write([&](Store& store, Effects& effects) { processor_->Ingest(store, batch, effects); });
    Deliver(1s);
  }
  Deliver(5s);
  EXPECT_THAT(Mails(), SizeIs(10));
  Deliver(1min);
  ASSERT_THAT(Mails(), SizeIs(11));
  EXPECT_THAT(Mails().back()["text"].AsText(),
              AllOf(HasSubstr("and 29 more notices"), HasSubstr("#40 rig-39")));
  EXPECT_EQ(Channel(), ChannelState{"hook"});
}

TEST_F(MailTest, TheDigestComesOnceADayAtItsTime) {
  Start("starttls", "hunter2", "digest = '08:00'");
  GoWrong("gemm", "rig-07");
  for (const Duration time : {1h, 6h, 1h, 23h, 1h}) Deliver(time);
  const std::vector<Json> mails = Mails();
  ASSERT_THAT(mails, SizeIs(3));
  EXPECT_THAT(mails[2]["text"].AsText(),
              AllOf(StartsWith("Daily digest: 1 open, 0 resolved"),
                    HasSubstr("2026-03-02 08:00:00"), HasSubstr("#1 rig-07")));
}

TEST_F(MailTest, TheWeeklyReportIsTheWholeDocument) {
  Start("starttls", "hunter2", "report = 'Monday 08:00'");
  GoWrong("<b>gemm", "rig-07");
  for (const Duration time : {1h, 31h, 1h}) Deliver(time);
  const std::vector<Json> mails = Mails();
  ASSERT_THAT(mails, SizeIs(2));
  EXPECT_THAT(mails[1]["text"].AsText(),
              AllOf(StartsWith("# Fleet report"), HasSubstr("## Coverage")));
  EXPECT_THAT(mails[1]["html"].AsText(),
              AllOf(HasSubstr("<h2>Incidents</h2>"), HasSubstr("&lt;b&gt;gemm")));
}

using AlertmanagerTest = ChannelRig;

TEST_F(AlertmanagerTest, AnAlertIsRenewedSurvivesItsRestartAndEnds) {
  constexpr const char* kProgram = "/usr/bin/prometheus-alertmanager";
  if (access(kProgram, X_OK) != 0) GTEST_SKIP() << "no prometheus-alertmanager";
  const std::string address = fmt::format("127.0.0.1:{}", FindFreePort(0));
  WriteFile(folder_.File("am.yml"), "route: {receiver: none}\nreceivers: [{name: none}]\n");
  const auto firing = [&address] {
    return Execute({"/usr/bin/amtool", "alert", "query", "-o", "json", "--no-version-check",
                    "--alertmanager.url=http://" + address});
  };
  std::optional<ChildProcess> server;
  const auto restart = [&] {
    server.reset();
    server.emplace(
        std::vector<std::string>{kProgram, "--config.file=" + folder_.File("am.yml"),
                                 "--storage.path=" + folder_.path(),
                                 "--web.listen-address=" + address, "--cluster.listen-address="},
        ChildProcess::Options{ChildProcess::Output::kToFile, folder_.File("log")});
    return Eventually([&] { return firing().status == 0; });
  };
  ASSERT_TRUE(restart());
  // Alertmanager goes by the real time, so an alert's end must lie before that and its lease after.
  clock_.Advance(SystemClock().Now() - clock_.Now() - 2min);
  Open("kind = 'alertmanager'\nurl = 'http://" + address + "'");
  Take(Runs(20, 100));
  Take(Runs(3, 110));
  Deliver(5s);

  ASSERT_TRUE(restart());
  EXPECT_THAT(firing().json().Items(), IsEmpty());
  Deliver(1min);
  const Json alert = firing().json().Items().at(0);
  EXPECT_EQ(alert["labels"].AsTextMap(), (TextMap{{"alertname", "Benchwatch"},
                                                  {"host", "rig-07"},
                                                  {"incident", "1"},
                                                  {"kind", "regression"},
                                                  {"severity", "warning"}}));
  EXPECT_THAT(alert["annotations"]["summary"].AsText(), HasSubstr("10% slower"));

  Take(Runs(3, 100));
  Deliver(1s);
  EXPECT_THAT(firing().json().Items(), IsEmpty());
}

}  // namespace
}  // namespace benchwatch::daemon::real_servers_test
