#include "core/model/selection/selector.h"

#include "core/base/text.h"
#include "core/config/config_file.h"
#include "core/model/selection/host_list.h"
#include "core/model/selection/period.h"
#include "tests/support/helpers.h"

namespace benchwatch::selector_test {
namespace {

// Those of `names` that `list` matches. Both have spaces between the names.
std::string Matching(const std::string& list, const std::string& names) {
  EXPECT_FALSE(HostList(list).problem()) << list;
  std::vector<std::string> matching = Split(names, " ");
  std::erase_if(matching, [&list](const std::string& name) { return !MatchesHosts(list, name); });
  return Join(matching, " ");
}

TEST(HostList, ReadsRangesAndCommasAsSlurmDoes) {
  EXPECT_EQ(Matching("gpu[01-12,20]", "gpu00 gpu01 gpu1 gpu2 gpu012 gpu12 gpu13 gpu20 gpu200"),
            "gpu01 gpu12 gpu20");
  EXPECT_EQ(Matching("n[10-12]", "n0 n1 n2 n10 n11 n12 n13"), "n10 n11 n12");
  EXPECT_EQ(Matching("n[8-10]", "n7 n8 n08 n10"), "n8 n10");
  EXPECT_EQ(Matching("n1, n2", "n1 n2 n12"), "n1 n2");
  EXPECT_EQ(Matching("n[1,3],login", "n1 n2 n3 login"), "n1 n3 login");
  EXPECT_EQ(Matching("r[1-2]n[09-10].*", "r1n09.lab r2n10.x r3n10.x r1n9.x r1n10"),
            "r1n09.lab r2n10.x");
  EXPECT_EQ(Matching("*-[10-11]", "a-10 a-b-11 a-110 a-1"), "a-10 a-b-11");
  EXPECT_EQ(Matching("gpu[07]", "gpu07 gpu7 gpu17"), "gpu07 gpu7");
}

TEST(HostList, KeepsTheMeaningOfShellPatterns) {
  const std::string names = "n1 n3 n4 n13 n- na n123456";
  EXPECT_EQ(Matching("n[0-9]", names), "n1 n3 n4");
  EXPECT_EQ(Matching("n[13]", names), "n1 n3");
  EXPECT_EQ(Matching("n[13-5]", names), "n1 n3 n4");
  EXPECT_EQ(Matching("n[!0-9]", names), "n- na");
  EXPECT_EQ(Matching("n[0-9-]", names), "n1 n3 n4 n-");
  EXPECT_EQ(Matching("n[[:alpha:]]", names), "na");
  EXPECT_EQ(Matching("n[0-9][0-9][0-9][0-9][0-9][0-9]", names), "n123456");
  EXPECT_EQ(Matching("n?", names), "n1 n3 n4 n- na");
  EXPECT_EQ(Matching("", names), names);
  EXPECT_EQ(Matching("a,b*", "a,bc"), "a,bc");
  for (const char* name : {"test[big]", "n[01-12]", "a[b", "n1,n2"})
    EXPECT_EQ(Matching(name, name), name);
  for (const char* pattern : {"n[0-9]", "n[13]", "n[1,3]", "rack3-*"})
    EXPECT_FALSE(NeedsNewDaemon({pattern})) << pattern;
  for (const char* list : {"n[10-12]", "n1,n2"}) EXPECT_TRUE(NeedsNewDaemon({list})) << list;
}

TEST(HostList, AListOfNamesMatchesOnlyThose) {
  EXPECT_EQ(Matching(HostListOf({"a*", "n1,n2", "g[10-12]"}), "a* ab n1 n1,n2 g10 g1 g[10-12]"),
            "a* n1,n2 g[10-12]");
}

TEST(HostList, SaysWhatIsWrongWithABadOne) {
  for (const auto& [list, cause] : TextMap{{"gpu[01-", "has no ]"},
                                           {"gpu[01-12,20", "has no ]"},
                                           {"gpu[]", "brackets are empty"},
                                           {"gpu[01-]", "number is missing"},
                                           {"gpu[1,,12]", "number is missing"},
                                           {"gpu[12-01]", "runs backwards"},
                                           {"gpu[9-1]", "runs backwards"},
                                           {"n1,,n2", "is empty"},
                                           {"n1,", "is empty"},
                                           {"n[1-999999999]", "more than 100000"},
                                           {"n[1-99999999999999999999999]", "more than 100000"},
                                           {"r[1-1000]n[1-1000]", "more than 100000"},
                                           {"a[1-60000],b[1-60000]", "more than 100000"}}) {
    EXPECT_THAT(HostList(list).problem().value_or(Problem()).cause, HasSubstr(cause)) << list;
  }
}

TEST(Selector, MatchesLabelsAndAnyPartOfAModel) {
  const TextMap labels{{"rack", "r12"}, {"pool", "a, b"}};
  EXPECT_TRUE(MatchesLabels({{"rack", "r[10-14]"}, {"pool", "a, b"}}, labels));
  EXPECT_FALSE(MatchesLabels({{"rack", "r1,r2"}}, labels));
  EXPECT_FALSE(MatchesLabels({{"row", "*"}}, labels));
  EXPECT_TRUE(MatchesModel("h100", "NVIDIA H100 PCIe"));
  EXPECT_TRUE(MatchesModel("MI300X, H100", "NVIDIA H100 PCIe"));
  EXPECT_TRUE(MatchesModel("=NVIDIA A10", "NVIDIA A10"));
  EXPECT_FALSE(MatchesModel("=NVIDIA A10", "NVIDIA A100"));
  EXPECT_FALSE(MatchesModel("H100, ", "NVIDIA A100"));
  EXPECT_FALSE(MatchesModel("*", ""));
}

TEST(Selector, AMistakeInAFileNamesItsLine) {
  EXPECT_THAT(ErrorOf([] { ReadSelector(ParseConfig("\nhost = 'n[20-10]'", "daemon.toml")); }),
              AllOf(StartsWith("daemon.toml:2"), HasSubstr("write it as 10-20")));
}

TEST(Period, IsGivenByDatesOrByLengthsOfTime) {
  const auto read = [](const std::string& text) {
    return ReadPeriod(ParseConfig(text, "f"), kStart);
  };
  EXPECT_EQ(read("since = '7d'\nuntil = 'now'"), (Period{kStart - 168h, kStart}));
  EXPECT_EQ(read("since = '2w'\nuntil = '2026-02-28'"), (Period{kStart - 336h, kStart - 24h}));
  EXPECT_EQ(ReadMoment(ParseConfig("from = '2h'", "f"), "from", kStart, Counted::kAhead),
            kStart + 2h);
  for (const std::string bad : {"7", "7x", "-7d", "yesterday", "2026-02-30"}) {
    EXPECT_THAT(ErrorOf([&] { read("since = '" + bad + "'"); }), HasSubstr("like 7d")) << bad;
  }
  EXPECT_THAT(ErrorOf([&] { read("since = '1d'\nuntil = '7d'"); }), HasSubstr("would begin at"));
}

}  // namespace
}  // namespace benchwatch::selector_test
