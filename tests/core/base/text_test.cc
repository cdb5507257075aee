// Numbers, sizes, units and times as text.

#include "core/base/text.h"

#include "core/base/backoff.h"
#include "core/base/time_text.h"
#include "core/base/units.h"
#include "core/os/cpus.h"
#include "tests/support/helpers.h"

namespace benchwatch::text_test {
namespace {

TEST(Printable, EscapesControlCharactersAndKeepsOtherScripts) {
  EXPECT_EQ(Printable("a\x1b[2J\nb"), "a\\u001b[2J\\nb");
  EXPECT_EQ(Printable("\xc2\x9b"
                      "31m"),
            "\\u009b31m");
  EXPECT_EQ(Printable("caf\xe9"), "caf\\xe9");
  EXPECT_EQ(Printable("größe 行列"), "größe 行列");
}

TEST(Width, CountsWideCharactersTwiceAndCombiningOnesNotAtAll) {
  EXPECT_EQ(Width("größe"), 5U);
  EXPECT_EQ(Width("行列"), 4U);
  EXPECT_EQ(Width("e\u0301"), 1U);
}

TEST(Suggest, NamesTheNearestChoiceOrElseAllOfThem) {
  EXPECT_EQ(Suggest("intreval", {"jitter", "interval"}), "did you mean \"interval\"?");
  EXPECT_EQ(Suggest("colour", {"jitter", "interval"}), "use one of: jitter, interval");
}

TEST(ParseSize, ReadsPowersOf1024AndRefusesAmbiguousSizes) {
  EXPECT_EQ(ParseSize("4096"), 4096U);
  EXPECT_EQ(ParseSize("1.5M"), 1572864U);
  EXPECT_EQ(ParseSize("2g"), 2147483648U);
  EXPECT_EQ(ParseSize("64 MiB"), 67108864U);
  EXPECT_EQ(FormatSize(1572864), "1536K");
  for (const char* text : {"", "M", "64MB", "-4", "0.3K", "1e3", "99999999T"}) {
    EXPECT_EQ(ParseSize(text), std::nullopt) << text;
  }
}

TEST(Units, ConvertWithinADimensionOnly) {
  EXPECT_EQ(ConversionFactor("ms", "us"), 1000);
  EXPECT_EQ(ConversionFactor("GiB/s", "MB/s"), 1073.741824);
  EXPECT_EQ(ConversionFactor("TFLOPS", "GFLOP/s"), 1000);
  EXPECT_EQ(ConversionFactor("widgets", "widgets"), 1);
  EXPECT_EQ(ConversionFactor("ms", "GB/s"), std::nullopt);
  EXPECT_EQ(ConversionFactor("Gb/s", "GB/s"), std::nullopt);
  EXPECT_EQ(ConversionFactor("", "us"), std::nullopt);
  EXPECT_EQ(DefaultBetter("tokens/s"), Better::kHigher);
  EXPECT_EQ(DefaultBetter("MiB"), Better::kLower);
}

TEST(ParseTime, ReadsIsoSpellingsAndZones) {
  for (const char* text :
       {"2026-03-01T00:00:00Z", "2026-03-01 00:00:00", "2026-03-01", "2026-03-01T00:00Z",
        "2026-03-01T01:30:00+01:30", "2026-02-28 19:00:00 -0500", "2026-03-01 00:00:00 UTC"}) {
    EXPECT_EQ(ParseTime(text), kStart) << text;
  }
  EXPECT_EQ(ParseTime("2026-03-01T00:00:00.123456789Z"), kStart + 123456us);
  for (const char* text : {"03/04/2026", "26-03-01", "2026-02-30", "2026-03-01T25:00:00Z", "now"}) {
    EXPECT_EQ(ParseTime(text), std::nullopt) << text;
  }
}

TEST(FormatTime, KeepsOnlyTheDecimalsThatItHas) {
  EXPECT_EQ(FormatTime(kStart + 10s), "2026-03-01T00:00:10Z");
  EXPECT_EQ(FormatTime(kStart + 250ms), "2026-03-01T00:00:00.25Z");
}

TEST(ParseDuration, NeedsAUnit) {
  EXPECT_EQ(ParseDuration("1h 30m"), 90min);
  EXPECT_EQ(ParseDuration("1.5s"), 1500ms);
  EXPECT_EQ(FormatDuration(90min + 250ms), "1h30m250ms");
  for (const char* text : {"", "60", "-1s", "1 fortnight", "999999d"}) {
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
  }
}

TEST(ParseCpuList, ReadsRangesAndRefusesNonsense) {
  EXPECT_THAT(*ParseCpuList("8,0-2,1"), ElementsAre(0, 1, 2, 8));
  for (const char* text : {"", "3-1", "-1", "a", "0-99999999"}) {
    EXPECT_EQ(ParseCpuList(text), std::nullopt) << text;
  }
}

TEST(Backoff, DoublesUpToItsLimit) {
  EXPECT_THAT(Backoff(1, 1s, 1min), AllOf(testing::Ge(750ms), testing::Le(1s)));
  EXPECT_THAT(Backoff(4, 1s, 1min), AllOf(testing::Ge(6s), testing::Le(8s)));
  EXPECT_THAT(Backoff(1000, 1s, 1min), AllOf(testing::Ge(45s), testing::Le(1min)));
}

}  // namespace
}  // namespace benchwatch::text_test
