// How `import` and `submit` get past files that the daemon refuses, as real programs.

#include "core/json/measurement_json.h"
#include "core/os/temporary_folder.h"
#include "tests/support/programs.h"
#include "tests/support/samples.h"

namespace benchwatch::client::upload_test {
namespace {

class UploadTest : public testing::TestWithParam<const char*> {
 protected:
  void File(const std::string& name, const std::vector<Measurement>& runs) {
    std::string text;
    for (const Measurement& run : runs) text += ToJson(run).Dump() + "\n";
    WriteFile(folder_.File(name), text);
  }

  // A run so large that two of them fill a batch.
  static Measurement Large(const std::string& benchmark, const std::string& unit = "us") {
    Measurement run = Small(benchmark, unit);
    run.samples.assign(70'000, 1);
    return run;
  }

  static Measurement Small(const std::string& benchmark, const std::string& unit = "us") {
    Measurement run = RunAt(0, 100);
    run.key.benchmark = benchmark;
    run.unit = unit;
    run.better.reset();
    return run;
  }

  Finished Send() { return daemon_.Client({GetParam(), folder_.path()}); }

  std::vector<std::string> StoredBenchmarks() {
    std::vector<std::string> names;
    for (const Json& series : daemon_.Client({"status", "--json"}).json()["series"].Items()) {
      names.push_back(series["benchmark"].AsText());
    }
    return names;
  }

  TemporaryFolder folder_;
  TestDaemon daemon_{"[limits]\nseries_per_host = 3"};
};

TEST_P(UploadTest, AFileWithTooManySeriesStoresNothingAndTakesNoRoomFromTheNext) {
  File("1.jsonl", {Small("a")});
  File("2.jsonl", {Large("b"), Large("c"), Small("d")});
  File("3.jsonl", {Small("e"), Small("f")});
  const Finished sent = Send();
  EXPECT_EQ(sent.status, 2);
  EXPECT_THAT(sent.output, AllOf(HasSubstr("2.jsonl:3: "), HasSubstr("limit of 3 series")));
  EXPECT_THAT(StoredBenchmarks(), ElementsAre("a", "e", "f"));
  EXPECT_THAT(Send().output, HasSubstr("Stored 0 results; 3 had been stored before."));
}

TEST_P(UploadTest, AUnitIsSettledByTheStoredSeriesOrByAFileThatIsKept) {
  File("1.jsonl", {Small("stored")});
  ASSERT_EQ(Send().status, 0);
  Measurement misfit = Small("stored", "GB/s");
  misfit.key.branch = "main";
  File("1.jsonl", {Large("new", "GB/s"), Large("other"), misfit});
  File("2.jsonl", {Small("new")});
  const Finished sent = Send();
  EXPECT_THAT(sent.output, AllOf(HasSubstr("1.jsonl:3: this run has GB/s"),
                                 Not(HasSubstr("2.jsonl")), HasSubstr("Stored 1 result.")));
  EXPECT_THAT(StoredBenchmarks(), ElementsAre("new", "stored"));
}

TEST_P(UploadTest, ADirectionHoldsForAnOlderRunThatDoesNotStateIt) {
  Measurement later = Small("score", "points");
  later.id = "later";
  later.time = kStart + 1h;
  later.better = Better::kHigher;
  File("1.jsonl", {later, Small("score", "points")});
  EXPECT_EQ(Send().output, "Stored 2 results.\n");
  EXPECT_EQ(daemon_.Exported().at(0)["better"].AsText(), "higher");
}

TEST_P(UploadTest, AFaultAtTheEndOfALongFileStoresNothingOfIt) {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += "{\"benchmark\": \"long\", \"samples\": [1]}\n";
  WriteFile(folder_.File("1.jsonl"), text + "{\"benchmark\": \"lo");
  File("2.jsonl", {Small("good")});
  EXPECT_THAT(Send().output, AllOf(HasSubstr("1.jsonl:5001"), HasSubstr("Stored 1 result.")));
  EXPECT_THAT(StoredBenchmarks(), ElementsAre("good"));
}

INSTANTIATE_TEST_SUITE_P(Each, UploadTest, testing::Values("import", "submit"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace benchwatch::client::upload_test
