// Today's programs take the release's databases, configs and flags, and print what it printed.

#include <fmt/core.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "core/base/text.h"
#include "core/os/network.h"
#include "core/tls/certificates.h"
#include "tests/release/recording.h"
#include "tests/support/helpers.h"
#include "tests/support/hook_server.h"
#include "tests/support/programs.h"
#include "tests/support/test_store.h"

namespace benchwatch::files_test {
namespace {

void CopyReleaseFiles(const std::vector<std::string>& names, const TemporaryFolder& folder) {
  for (const std::string& name : names) WriteFile(folder.File(name), ReadBytes(ReleaseFile(name)));
}

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

// Runs one of our programs in `folder`. The output is its stdout alone.
Finished ExecuteIn(const TemporaryFolder& folder, std::vector<std::string> words) {
  words.front() = Program(words.front());
  return Execute(
      {"/bin/sh", "-c",
       fmt::format("{} && {} 2>stderr", ShellLine({"cd", folder.path()}), ShellLine(words))});
}

// Runs a recorded command in the daemon's folder, and compares its exit status and output.
void ExpectSameOutput(const TestDaemon& daemon, const Json& recorded,
                      const std::set<std::string>& varying) {
  std::vector<std::string> words = recorded["arguments"].AsTexts();
  const std::string line = ShellLine(words);
  const std::string command = words.front();
  words.insert(words.begin(), {"benchwatch", "--server", daemon.server()});
  const Finished finished = ExecuteIn(daemon.folder(), words);
  ASSERT_EQ(finished.status, recorded["status"].AsInteger())
      << line << ": " << ReadTextFile(daemon.folder().File("stderr"));
  const bool prints_lines =
      command == "export" || command == "run" || line.starts_with("import --dry-run");
  Json output =
      prints_lines ? Json::Array(JsonLines(finished.output), std::identity()) : finished.json();
  if (command == "status") output.Set("time", recorded["output"]["time"]);
  ExpectKeeps(recorded["output"], output, line, varying);
}

// The fields that a command takes from the wall clock, from chance or from the machine.
std::set<std::string> FreshFields() {
  return {"time",    "opened",  "announced", "resolved", "closed", "created", "expires",
          "revoked", "summary", "token",     "server",   "file",   "bytes"};
}

// Today's daemon on the release's database.
class ReleasedStore : public testing::Test {
 protected:
  ReleasedStore() {
    hook_.AnswerWith(503);
    daemon_.Kill();
    for (const char* suffix : {"-wal", "-shm"}) {
      std::filesystem::remove(daemon_.folder().File("benchwatch.db") + suffix);
    }
    CopyReleaseFiles(
        {"benchwatch.db", "old.jsonl", "regressed.jsonl", "recovery.jsonl", "slower.jsonl"},
        daemon_.folder());
    daemon_.Start();
  }

  [[nodiscard]] std::unique_ptr<ChildProcess> StartAgent() const {
    return std::make_unique<ChildProcess>(
        std::vector<std::string>{Program("benchwatch-agent"), "--state-dir", agent_folder_.path(),
                                 "--config", agent_folder_.File("agent.toml"), "--server", address_,
                                 "--join", agent_folder_.File("lab.join")},
        ChildProcess::Options{ChildProcess::Output::kToFile, agent_folder_.File("agent.log")});
  }

  [[nodiscard]] Json Host(const std::string& name) const {
    const Json status = daemon_.Client({"status", "--json"}).json();
    for (const Json& host : status["hosts"].Items()) {
      if (host["name"].AsText() == name) return host;
    }
    return {};
  }

  HookServer hook_;
  const std::string address_ = fmt::format("127.0.0.1:{}", FindFreePort(0));
  TestDaemon daemon_{kStayOnSqlite + Replaced(Replaced(ReadTextFile(ReleaseFile("daemon.toml")),
                                                       "127.0.0.1:0", address_),
                                              "WEBHOOK_URL", hook_.url())};
  TemporaryFolder agent_folder_;
};

TEST_F(ReleasedStore, GivesEveryFieldThatTheReleasePrinted) {
  for (const Json& command : ReleaseLines("reads.jsonl")) {
    ExpectSameOutput(daemon_, command, {"version", "online", "warnings", "error"});
  }
}

TEST_F(ReleasedStore, GoesOnWithItsSeriesAndIncidents) {
  for (const Json& command : ReleaseLines("continuation.jsonl")) {
    ExpectSameOutput(daemon_, command, FreshFields());
  }
}

TEST_F(ReleasedStore, DeliversTheNoticesThatWereWaiting) {
  hook_.AnswerWith(200);
  ASSERT_EQ(daemon_.Client({"notify", "test"}).status, 0);

  const auto delivered = [this] {
    std::vector<std::string> notices;
    for (const Json& body : hook_.accepted()) {
      notices.push_back(body["event"].AsText() + " " + body["incident"]["id"].AsText());
    }
    return notices;
  };
  ASSERT_TRUE(Eventually([&] { return delivered().size() >= 6; }));
  EXPECT_THAT(delivered(), testing::UnorderedElementsAre("test ", "opened 1", "opened 2",
                                                         "resolved 2", "opened 3", "resolved 3"));
}

TEST_F(ReleasedStore, AcceptsItsTokensInTheirRoles) {
  const auto call = [this](std::vector<std::string> words) {
    words.insert(words.begin(), {Program("benchwatch"), "--server", address_, "--token-file",
                                 ReleaseFile("submit.token")});
    return Execute(words).status;
  };
  EXPECT_EQ(call({"submit", ReleaseFile("recovery.jsonl")}), 0);
  EXPECT_EQ(call({"token", "list"}), 3);
}

TEST_F(ReleasedStore, GetsTheUnsentResultsOfTheReleasedOutbox) {
  CopyReleaseFiles({"outbox.db", "agent.db", "enrolment.toml", "agent.toml"}, agent_folder_);
  const std::size_t before = daemon_.Exported().size();
  const std::vector<Json> unsent = ReleaseLines("unsent.jsonl");

  const auto agent = StartAgent();

  ASSERT_TRUE(Eventually([&] { return daemon_.Exported().size() == before + unsent.size(); }));
  std::map<std::string, Json> stored;
  for (const Json& result : daemon_.Exported()) stored[result["id"].AsText()] = result;
  for (const Json& result : unsent) ExpectKeeps(result, stored[result["id"].AsText()], "export");
}

TEST_F(ReleasedStore, ShowsTheScheduleAndHoldOfTheReleasedAgentState) {
  CopyReleaseFiles({"agent.db", "enrolment.toml"}, agent_folder_);
  WriteFile(agent_folder_.File("agent.toml"),
            ReadTextFile(ReleaseFile("agent.toml")) +
                "[[job]]\nkind = 'gemm'\ngeometry = '8'\nname = 'new'\ndevices = ['cpu']\n");

  const auto agent = StartAgent();

  std::map<std::string, Json> jobs;
  ASSERT_TRUE(Eventually([&] {
    for (const Json& job : Host("rig-07")["jobs"].Items()) jobs[job["name"].AsText()] = job;
    return !jobs["new"]["deferred"].AsText().empty();
  }));
  EXPECT_THAT(jobs["new"]["deferred"].AsText(), HasSubstr("maintenance"));
  for (const Json& result : ReleaseLines("unsent.jsonl")) {
    const Json job = jobs[result["job"].AsText()];
    EXPECT_EQ(job["last_run"].type(), Json::Type::kText) << job.Dump();
    EXPECT_EQ(job["deferred"].AsText(), "") << "it is not due for a century";
  }
}

TEST_F(ReleasedStore, HasHealthAndDoctorPrintTheSameFields) {
  CopyReleaseFiles({"agent.db", "enrolment.toml", "agent.toml"}, agent_folder_);
  const auto ask = [this](const std::string& command) {
    return daemon_.Client({command, "--json", "--agent-socket", agent_folder_.File("agent.sock")});
  };
  const std::vector<Json> recorded = ReleaseLines("local.jsonl");

  const auto agent = StartAgent();

  ASSERT_TRUE(Eventually([&] { return ask("health").status == 0; }));
  ExpectKeeps(recorded.at(0)["output"], ask("health").json(), "health");
  // The first check is that of the connection. The others depend on the machine.
  ExpectKeeps(recorded.at(1)["output"].Items().at(0), ask("doctor").json().Items().at(0), "doctor",
              {"finding"});
}

TEST_F(ReleasedStore, LetsANewMachineJoinWithTheReleasedJoinFile) {
  CopyReleaseFiles({"lab.join"}, agent_folder_);
  WriteFile(agent_folder_.File("agent.toml"),
            Replaced(ReadTextFile(ReleaseFile("agent.toml")), "rig-07", "rig-08"));

  const auto agent = StartAgent();

  EXPECT_TRUE(Eventually([this] { return Host("rig-08")["online"].AsBoolean(); }));
}

// The wording around them is free to change.
std::vector<std::string> WordsWithDigits(const std::string& text) {
  std::vector<std::string> words = Split(text, " \n,\"");
  std::erase_if(words, [](const std::string& word) {
    return word.find_first_of("0123456789") == std::string::npos;
  });
  return words;
}

TEST(ReleasedConfigs, AreAcceptedWithTheSameValues) {
  const TemporaryFolder folder;
  const KeyPair site = MakeAuthority(SystemClock().Now());
  WriteFile(folder.File("site.pem"), site.certificate);
  WriteFile(folder.File("site.key"), site.key);
  WriteFile(folder.File("slack.url"), "http://127.0.0.1:9/");
  WriteFile(folder.File("mail.password"), "secret");
  WriteFile(folder.File("machine.fst"), "");
  for (const Json& check : ReleaseLines("config_checks.jsonl")) {
    const std::string file = check["file"].AsText();
    const Finished finished = ExecuteIn(
        folder, {check["program"].AsText(), "--config", ReleaseFile(file), "--check-config"});
    EXPECT_EQ(finished.status, 0) << file << ": " << ReadTextFile(folder.File("stderr"));
    for (const std::string& value : WordsWithDigits(Join(check["lines"].AsTexts(), "\n"))) {
      EXPECT_THAT(finished.output, HasSubstr(value)) << file;
    }
  }
}

TEST(ReleasedCommands, PrintTheSameWhileFillingAnEmptyStore) {
  const TestDaemon daemon("[listen]\ngrpc = '127.0.0.1:0'");
  CopyReleaseFiles(
      {"old.jsonl", "regressed.jsonl", "recovered.jsonl", "accepted.jsonl", "muted.jsonl"},
      daemon.folder());
  for (const Json& command : ReleaseLines("writes.jsonl")) {
    ExpectSameOutput(daemon, command, FreshFields());
  }
}

TEST(ReleasedCommands, MeasureTheSameSeries) {
  const TestDaemon daemon;
  for (const Json& command : ReleaseLines("runs.jsonl")) {
    std::set<std::string> varying{"id",      "time",        "run",         "host",
                                  "samples", "environment", "verification"};
    // Since the release, --device cpu hides the GPUs from a program, so its command must repeat it.
    if (command["arguments"].AsTexts().at(1) == "command") varying.insert("command");
    ExpectSameOutput(daemon, command, varying);
  }
}

TEST(ReleasedCommands, KeepEveryFlag) {
  for (const Json& command : ReleaseLines("flags.jsonl")) {
    std::vector<std::string> words = command["command"].AsTexts();
    SCOPED_TRACE(ShellLine(words));
    words.front() = Program(words.front());
    words.emplace_back("--help");
    const std::string help = Execute(words).output;
    EXPECT_THAT(help, HasSubstr("Usage: " + Join(command["command"].AsTexts(), " ")));
    for (const std::string& flag : command["flags"].AsTexts()) {
      EXPECT_THAT(help, testing::ContainsRegex("\n  " + flag + "[ \n{]"));
    }
  }
}

}  // namespace
}  // namespace benchwatch::files_test
