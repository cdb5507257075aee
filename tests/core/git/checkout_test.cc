#include "core/git/checkout.h"

#include <string>
#include <utility>
#include <vector>

#include "core/json/measurement_json.h"
#include "core/model/commits/forge.h"
#include "tests/support/scratch_checkout.h"

namespace benchwatch::checkout_test {
namespace {

// Three commits, and then a merge of two more.
class CheckoutTest : public testing::Test {
 protected:
  CheckoutTest() {
    repository_.Shell(R"sh(
        commit() { echo "$1" > "$2"; git add .; git commit -qm "$1"; }
        commit one a; commit two a; git tag v1; git tag -a -m note v1,0
        git checkout -qb side; commit left b; commit right b
        git checkout -q main; commit "$(printf 'three\tquoted "\033[2J')" a
        GIT_COMMITTER_DATE=2026-03-01T02:00:00+02:00 git merge -q --no-ff side -m merge
        git remote add origin https://me:secret@forge.example/lab/kernels.git)sh");
  }

  ScratchCheckout repository_;
};

TEST_F(CheckoutTest, GivesTheFactsOfACommitByFirstParents) {
  const Checkout checkout(repository_.path());
  const std::vector<std::string> line = checkout.FirstParents("", "HEAD");
  ASSERT_THAT(line, SizeIs(4));
  EXPECT_EQ(
      checkout.Facts("main"),
      (CommitFacts{.position = 4,
                   .date = kStart,
                   .subject = "merge",
                   .ancestors = {line[2].substr(0, 8), line[1].substr(0, 8), line[0].substr(0, 8)},
                   .repository = "https://forge.example/lab/kernels"}));
  EXPECT_THAT(checkout.Facts("v1").tags, ElementsAre("v1", "v1,0"));
  EXPECT_EQ(checkout.Facts("v1,0").position, 2);
  EXPECT_EQ(checkout.Facts("side").position, 4);
  EXPECT_EQ(checkout.Facts("HEAD~1").subject, Printable("three\tquoted \"\033[2J"));
  EXPECT_THAT(checkout.FirstParents("v1", "main"), ElementsAre(line[2], line[3]));
  EXPECT_THAT(checkout.Parents("HEAD"), ElementsAre(line[2], checkout.Resolve("side")));
  EXPECT_EQ(checkout.MergeBase("HEAD~1", "side"), line[1]);
  EXPECT_TRUE(checkout.IsAncestor("side", "main"));
  EXPECT_FALSE(checkout.IsAncestor("main", "side"));
}

TEST_F(CheckoutTest, OnlyEditsOfTrackedFilesAreDirtyAndTheIndexIsNeverWritten) {
  const Checkout checkout(repository_.path());
  repository_.Shell("echo built > output; touch -d 2020-01-01 a");
  const auto index = StampOf(repository_.path() + "/.git/index");
  EXPECT_FALSE(checkout.IsDirty());
  repository_.Shell("echo edited > b");
  EXPECT_TRUE(checkout.IsDirty());
  EXPECT_EQ(StampOf(repository_.path() + "/.git/index"), index);
}

TEST_F(CheckoutTest, SaysWhatIsMissing) {
  const Checkout checkout(repository_.path());
  for (const char* revision : {"v9", "", "--all", "-h", "--output=x", "main..side", "HEAD:a"}) {
    EXPECT_THAT(ErrorOf([&] { static_cast<void>(checkout.Facts(revision)); }),
                HasSubstr("there is no commit"))
        << revision;
  }
  EXPECT_THAT(ErrorOf([&] { Checkout(repository_.Beside("nothing")); }),
              HasSubstr("cannot be read as a git repository"));
  EXPECT_FALSE(Checkout::Find(repository_.Beside("nothing")));

  repository_.Shell(
      R"(git clone -q --depth 1 "file://$PWD" ../shallow; git clone -q --bare . ../bare)");
  const Checkout shallow(repository_.Beside("shallow"));
  EXPECT_EQ(shallow.Facts("HEAD"), (CommitFacts{.date = kStart, .subject = "merge"}));
  EXPECT_THAT(ErrorOf([&] { static_cast<void>(shallow.Resolve("HEAD~1")); }),
              HasSubstr("shallow clone"));
  EXPECT_THAT(ErrorOf([&] { shallow.RequireWholeHistory("bisecting"); }),
              HasSubstr("bisecting needs"));
  const Checkout bare(repository_.Beside("bare"));
  EXPECT_EQ(bare.Facts("main").position, 4);
  EXPECT_FALSE(bare.IsDirty());
}

TEST_F(CheckoutTest, APartialCloneDoesNotFetchACommitThatItLacks) {
  const std::string newer = repository_.Shell(R"(
      git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
      git clone -q --filter=blob:none "file://$PWD" ../partial
      git commit -q --allow-empty -m newer; git rev-parse HEAD)");
  const char* list_objects = "find ../partial/.git/objects -type f | sort";
  const std::string before = repository_.Shell(list_objects);
  const Checkout partial(repository_.Beside("partial"));
  EXPECT_FALSE(partial.TryResolve(newer));
  EXPECT_EQ(partial.Facts("HEAD").position, 4);
  EXPECT_EQ(repository_.Shell(list_objects), before);
}

TEST(Forge, AnAddressHasNoCredentialsAndNothingThatNeedsEscaping) {
  for (const auto& [remote, address] : std::vector<std::pair<std::string, std::string>>{
           {"git@github.com:lab/kernels.git", "https://github.com/lab/kernels"},
           {"ssh://git@gitlab.example:2222/a/b/c.git/", "https://gitlab.example/a/b/c"},
           {"https://me:p@ss/word@forge.example:8443/a/b?token=1",
            "https://forge.example:8443/a/b"},
           {"/srv/git/kernels.git", ""},
           {"../a:b", ""},
           {"file:///srv/git/kernels", ""},
           {"javascript://forge.example/a", ""},
           {"https://forge.example/a\"><b", ""}}) {
    EXPECT_EQ(WebAddressOf(remote), address) << remote;
  }
  EXPECT_EQ(CommitLink("git@gitlab.com:a/b", "1a2b3c4d"),
            "https://gitlab.com/a/b/-/commit/1a2b3c4d");
  EXPECT_EQ(CommitLink("git@github.com:a/b", "../../x"), "");
}

TEST(CommitFactsInJson, AWrongTypeIsNamed) {
  for (const char* facts : {R"({"position": "7"})", R"({"position": 1.5})", R"({"position": -1})",
                            R"({"date": "soon"})", R"({"tags": "v1"})", R"({"dirty": 1})", "7"}) {
    const Json line =
        Json::Parse(std::string(R"({"benchmark": "b", "commit_facts": )") + facts + "}", "");
    EXPECT_THAT(ErrorOf([&] { MeasurementFromJson(line, "r.jsonl:3"); }),
                AllOf(StartsWith("r.jsonl:3"), HasSubstr("commit_facts")));
  }
}

}  // namespace
}  // namespace benchwatch::checkout_test
