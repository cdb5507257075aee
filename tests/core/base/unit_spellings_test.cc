#include "core/base/unit_spellings.h"

#include <gtest/gtest.h>

#include <tuple>

#include "core/base/units.h"

namespace benchwatch::unit_spellings_test {
namespace {

TEST(UnitSpellings, ARateIsARateHoweverItIsSpelled) {
  for (const char* unit : {"ops/ms",
                           "ops/\u00b5s",
                           "samples/second",
                           "req / min",
                           "Tokens Per Second",
                           "items_per_second",
                           "itemsPerSecond",
                           "img/sec/GPU",
                           "tokens/gpu/s",
                           "ops/100ms",
                           "rows/Sec.",
                           "[#/sec]",
                           "req/s (mean)",
                           "s^-1",
                           "GB s-1",
                           "ns/day",
                           "bytes/cycle",
                           "IOPS",
                           "kIOPS",
                           "QPS",
                           "rps",
                           "TPS",
                           "SPS",
                           "MIPS",
                           "TOPS",
                           "GUPS",
                           "Mpps",
                           "Gbps",
                           "GFLOPS/W",
                           "MHz",
                           "rpm"}) {
    EXPECT_TRUE(IsRateUnit(unit)) << unit;
  }
}

TEST(UnitSpellings, ACostIsNoRate) {
  for (const char* unit : {"", "ps", "ms", "ns/op", "s/it", "ms per token", "B/op", "allocs/op",
                           "cycles/byte", "steps", "loops", "drops", "eps", "percent", "MiB"}) {
    EXPECT_FALSE(IsRateUnit(unit)) << unit;
  }
}

TEST(UnitSpellings, SpellingsOfOneThingConvert) {
  for (const auto& [from, to, factor] : {std::tuple{"us/iter", "ns/iter", 1e3},
                                         {"ms/op", "microseconds", 1e3},
                                         {"s/token", "ms per token", 1e3},
                                         {"ops/ms", "ops/s", 1e3},
                                         {"ops/100ms", "ops/s", 10.0},
                                         {"samples/second", "samples/min", 60.0},
                                         {"kIOPS", "IOPS", 1e3},
                                         {"QPS", "queries/s", 1.0},
                                         {"Gbps", "Mbit/s", 1e3},
                                         {"MBytes/sec", "kB/s", 1e3},
                                         {"KiB/op", "B/op", 1024.0}}) {
    EXPECT_DOUBLE_EQ(ConversionFactor(from, to).value_or(0), factor) << from;
  }
}

TEST(UnitSpellings, DifferentThingsDoNotConvert) {
  for (const auto& [from, to] : {std::pair{"tokens/s", "samples/s"},
                                 {"ms/token", "ms"},
                                 {"tokens/s/gpu", "tokens/s"},
                                 {"Mbps", "MBps"},
                                 {"mb/s", "MB/s"},
                                 {"TPS", "tokens/s"}}) {
    EXPECT_FALSE(ConversionFactor(from, to)) << from;
  }
}

TEST(UnitSpellings, OnlyRatesThatTheFirstReleaseDidNotKnowWereMisread) {
  for (const char* unit : {"ops/ms", "samples/second", "IOPS"}) {
    EXPECT_TRUE(WasRateMisreadByFirstRelease(unit)) << unit;
  }
  for (const char* unit : {"ops/s", "img/sec", "TFLOPS", "Gbps", "MHz", "fps", "ms"}) {
    EXPECT_FALSE(WasRateMisreadByFirstRelease(unit)) << unit;
  }
}

}  // namespace
}  // namespace benchwatch::unit_spellings_test
