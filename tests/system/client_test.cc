// The client's commands and exit statuses, as a user meets them.

#include "core/base/text.h"
#include "core/json/measurement_json.h"
#include "tests/support/helpers.h"
#include "tests/support/programs.h"

namespace benchwatch::client_test {
namespace {

Finished Benchwatch(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), Program("benchwatch"));
  return Execute(arguments);
}

class ClientTest : public testing::Test {
 protected:
  std::string File(const std::string& name, const std::vector<Measurement>& runs) {
    std::string lines;
    for (const Measurement& run : runs) lines += ToJson(run).Dump() + "\n";
    WriteFile(daemon_.folder().File(name), lines);
    return daemon_.folder().File(name);
  }

  TestDaemon daemon_;
};

TEST_F(ClientTest, WhatIsSubmittedIsExportedUnchangedAndOnlyOnce) {
  const std::string file = TestFile("fixtures/every_field.jsonl");
  EXPECT_EQ(daemon_.Client({"submit", file}).output, "Stored 3 results.\n");
  EXPECT_EQ(daemon_.Client({"submit", file, "--json"}).json().Dump(),
            R"({"stored":0,"repeats":3,"redated":0,"failed_files":[]})");
  // An export also says that these runs were no old history.
  std::vector<std::string> lines = Split(ReadTextFile(file), "\n");
  for (std::string& line : lines) line.insert(line.size() - 1, R"(,"history":false)");
  EXPECT_THAT(Split(daemon_.Client({"export"}).output, "\n"),
              testing::UnorderedElementsAreArray(lines));
}

TEST_F(ClientTest, StatusHistoryAndIncidentsShowARegression) {
  std::vector<Measurement> runs;
  for (int hour = 29; hour >= 0; --hour) runs.push_back(RunAt(hour, hour < 25 ? 100 : 105));
  ASSERT_EQ(daemon_.Client({"submit", File("runs", runs)}).status, 0);

  const Finished status = daemon_.Client({"status"});
  EXPECT_EQ(status.status, 0);
  EXPECT_THAT(status.output, AllOf(HasSubstr("#1 OPEN rig-07 GPU-1: gemm is 5.0% slower"),
                                   HasSubstr("105.0 us"), HasSubstr("+5.0%")));
  EXPECT_THAT(daemon_.Client({"history", "gemm"}).output,
              AllOf(HasSubstr("baseline 100.0 us; now 5.0% slower"), HasSubstr("W got worse")));

  const Json history =
      daemon_.Client({"history", "--runs", "7", "--json"}).json()["series"].Items().at(0);
  EXPECT_THAT(history["runs"].Items(), SizeIs(7));
  EXPECT_EQ(history["runs"].Items().at(6)["upper_quartile"].AsNumber(), 105.25);
  EXPECT_EQ(history["changes"].Items().at(0)["index"].AsInteger(), 25);
  const Json incident = daemon_.Client({"incidents", "--open", "--json"}).json().Items().at(0);
  EXPECT_EQ(incident["since"].AsText(), "2026-03-02T01:00:00Z");
  EXPECT_EQ(incident["findings"].Items().at(0)["change_percent"].AsNumber(), 5);
  EXPECT_EQ(daemon_.Client({"history", "nothing"}).status, 3);
}

TEST_F(ClientTest, NothingOfABadFileIsStoredAndTheOtherFilesGoOn) {
  std::vector<Measurement> large;
  for (int hour = 1; hour <= 30; ++hour) {
    large.push_back(RunAt(hour, 100));
    large.back().key.benchmark = "other";
    large.back().samples.resize(25'000, 1);
  }
  const std::string fine = File("fine", large);
  large.push_back(RunAt(99, 1));
  large.back().unit = "GB/s";

  const Finished submit =
      daemon_.Client({"submit", File("first", {RunAt(0, 100)}), File("bad", large), "absent"});
  EXPECT_EQ(submit.status, 2);
  EXPECT_THAT(submit.output,
              AllOf(HasSubstr("bad:31: this run has GB/s"), HasSubstr("absent: cannot be read")));
  EXPECT_THAT(daemon_.Exported(), SizeIs(1));
  EXPECT_EQ(daemon_.Client({"submit", fine}).output, "Stored 30 results.\n");
}

TEST_F(ClientTest, AnUnreachableDaemonIsOneLineThatNamesIt) {
  daemon_.Kill();
  const std::string file = File("run", {RunAt(0, 100)});
  for (const std::vector<std::string>& command : {std::vector<std::string>{"status"},
                                                  {"history"},
                                                  {"incidents"},
                                                  {"export"},
                                                  {"submit", file, file}}) {
    const Finished finished = daemon_.Client(command);
    EXPECT_EQ(finished.status, 3);
    EXPECT_THAT(Split(finished.output, "\n"),
                ElementsAre(AllOf(HasSubstr(daemon_.server()), HasSubstr("benchwatch local"))));
  }
}

TEST_F(ClientTest, RunMeasuresWithNoDaemonAndItsLinesCanBeSubmitted) {
  const Finished table = Benchwatch({"run", "--device", "cpu"});
  EXPECT_EQ(table.status, 0);
  EXPECT_THAT(table.output, AllOf(HasSubstr("transfer host-to-host 64M  ok"), HasSubstr("FLOP/s")));

  const Finished piped = Execute(
      {"/bin/sh", "-c", R"("$0" run gemm 64 --device cpu --json | "$0" submit - --server "$1")",
       Program("benchwatch"), daemon_.server()});
  EXPECT_THAT(piped.output, HasSubstr("Stored 1 result."));
  EXPECT_THAT(daemon_.Exported().at(0)["samples"].Items(), SizeIs(30));
}

TEST_F(ClientTest, AnIncidentIsShownAcknowledgedMutedAndAccepted) {
  std::vector<Measurement> runs;
  for (int hour = 0; hour < 30; ++hour) {
    runs.push_back(RunAt(hour, hour < 25 ? 100 : 105));
    runs.back().commit = hour < 25 ? "aaa" : "bbb";
    runs.back().command = {"./bench", "$(x)"};
  }
  const std::string file = File("runs", runs);
  ASSERT_EQ(daemon_.Client({"submit", file}).status, 0);
  EXPECT_EQ(daemon_.Client({"ack", "#1", "--who", "admin", "--why", "bisecting"}).output,
            "Acknowledged incident #1.\n");
  EXPECT_THAT(daemon_.Client({"mute", "--host", "rig-*", "--for", "1h"}).output,
              HasSubstr("that is 1 series"));
  EXPECT_THAT(daemon_.Client({"show", "1"}).output,
              AllOf(HasSubstr("likely the code: the commit is bbb, was aaa"), HasSubstr("●"),
                    HasSubstr("admin acknowledged incident #1: bisecting"),
                    testing::EndsWith(
                        "reproduce: # the sender's own, so read it first: ./bench '$(x)'\n")));
  EXPECT_EQ(daemon_.Client({"exclude", "run-3", "--host", "rig-07"}).status, 0);
  EXPECT_EQ(daemon_.Client({"accept", "1"}).status, 0);
  EXPECT_EQ(daemon_.Client({"accept", "1"}).status, 2);
  EXPECT_EQ(daemon_.Client({"retire", "rig-07", "--device", "GPU"}).status, 0);
  EXPECT_THAT(daemon_.Client({"actions", "--json"}).json().Items(), SizeIs(5));

  const Json found = Benchwatch({"detect", file, "--json"}).json();
  EXPECT_EQ(found["changes"].Items().at(0)["detected_at"].AsInteger(), 27);
  EXPECT_EQ(found["incidents"].Items().at(0)["changes"].Dump(), "[0]");
  EXPECT_THAT(Benchwatch({"detect", file, "--min-change", "6%"}).output, HasSubstr("0 changes"));
}

TEST_F(ClientTest, ASelectorThatMatchesNothingIsPointedOut) {
  ASSERT_EQ(daemon_.Client({"submit", File("run", {RunAt(0, 100)})}).status, 0);
  EXPECT_THAT(daemon_.Client({"mute", "--host", "rig-70", "--for", "1h"}).output,
              AllOf(HasSubstr("no series matches this mute"), HasSubstr("mute --undo 1")));
  for (const char* command : {"status", "incidents"}) {
    EXPECT_THAT(daemon_.Client({command, "--host", "rig-70"}).output,
                HasSubstr("no host matches \"rig-70\""));
    EXPECT_THAT(daemon_.Client({command, "--host", "rig-07"}).output,
                testing::Not(HasSubstr("matches")));
  }
  EXPECT_THAT(daemon_.Client({"export", "gem-typo"}).output, HasSubstr("no stored result matches"));
}

TEST_F(ClientTest, ATimeInTheFutureIsRefusedOrReplacedWithAWordAboutIt) {
  Measurement run = RunAt(0, 100);
  run.time = SystemClock().Now() + 400 * 24h;
  const Finished refused = daemon_.Client({"submit", File("next-year", {run})});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.output, AllOf(HasSubstr("next-year:1"), HasSubstr("in the future")));
  EXPECT_THAT(daemon_.Client({"redate"}).output, HasSubstr("no run there"));

  run.time = SystemClock().Now() + 9h;
  const Finished replaced = daemon_.Client({"submit", File("tonight", {run})});
  EXPECT_EQ(replaced.status, 0);
  EXPECT_THAT(replaced.output, AllOf(HasSubstr("Stored 1 result."), HasSubstr("in the future")));
}

TEST(Client, BadUsageExitsWithTwoAndSuggests) {
  EXPECT_THAT(Benchwatch({"stauts"}).output, HasSubstr("did you mean \"status\"?"));
  EXPECT_THAT(Benchwatch({"status", "--jsno"}).output, HasSubstr("did you mean \"--json\"?"));
  for (const std::vector<std::string>& command : {std::vector<std::string>{},
                                                  {"stauts"},
                                                  {"submit"},
                                                  {"run", "gemm", "0x1x1"},
                                                  {"run", "transfer", "sideways"},
                                                  {"history", "--runs", "many"},
                                                  {"--server", "lab", "status"}}) {
    EXPECT_EQ(Benchwatch(command).status, 2) << Join(command, " ");
  }
}

TEST(Client, EveryCommandsHelpHasAnExample) {
  for (const std::string name :
       {"demo",   "run",    "local",   "status", "history", "incidents", "show",    "ack",
        "accept", "mute",   "exclude", "redate", "retire",  "actions",   "detect",  "submit",
        "export", "import", "compare", "check",  "pause",   "resume",    "trigger", "invite",
        "token",  "notify", "health",  "hold",   "doctor",  "backup"}) {
    const Finished help = Benchwatch({name, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.output, HasSubstr("Examples:\n  benchwatch " + name));
  }
}

}  // namespace
}  // namespace benchwatch::client_test
