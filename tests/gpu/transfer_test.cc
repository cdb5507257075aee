#include "jobs/suite.h"
#include "tests/gpu/gpu_fixture.h"

namespace benchwatch::jobs::transfer::transfer_test {
namespace {

class Transfers : public GpuTest {
 protected:
  // The size fits no word, wave or block evenly.
  void ExpectLineRight(const std::string& line, TextMap settings = {}) {
    settings.merge(TextMap{{"transfer", line}, {"size", is_real() ? "1234564" : "12364"}});
    ExpectRight(cpu(), "transfer", settings);
  }
};
INSTANTIATE_TEST_SUITE_P(Gpu, Transfers, testing::Values("Simulated", "Real"),
                         [](const auto& test) { return test.param; });

TEST_P(Transfers, EveryExecutorCopiesSumsFillsAndReads) {
  for (const char* line :
       {"1 1 (C0 D0 G0)", "1 1 (G0 D0 P0)", "1 1 (H0 D0 G0)", "1 1 (G0 D0 H0)", "1 1 (M0 D0 G0)",
        "1 3 (M0 G0 M0)", "1 auto (G0 G0 G0)", "1 7 (G0C0G0 G0 C0G0)", "1 5 (N0 G0 G0G0)",
        "1 5 (G0 G0 N0)", "1 3 (C0H0P0 C0 C0P0)", "1 2 (N0 C0 C0)", "1 2 (C0C0 C0 N0)",
        "1 2 (M0 C0 C0)", "-2 (G0 G0 G0 9 4) (C0 C0 C0 9 4)",
        "-5 (C0 D0 G0 1 0) (G0 D0 C0 1 0) (G0 G0 G0 4 0) (C0 G0 G0 9 8K) (C0 C0 C0 2 0)"}) {
    ExpectLineRight(line);
  }
}

TEST_P(Transfers, EveryKernelVariantIsRight) {
  for (int variant = 0; variant < 96; ++variant) {
    TextMap settings{{"unroll", std::to_string(variant / 12 + 1)},
                     {"word_size", std::to_string(1 << (variant / 4 % 3))},
                     {"non_temporal", std::to_string(variant % 4)},
                     {"wave_order", std::to_string(variant % 7 % 6)}};
    ExpectLineRight(is_real() ? "-1 (G0 G0 G0 5 700016)" : "1 5 (G0 G0 G0)", settings);
    settings["byte_offset"] = std::to_string(variant % 5 * 4);
    ExpectLineRight("1 5 (G0G0 G0 G0)", settings);
  }
}

TEST_P(Transfers, EveryWayOfSharingTheWorkIsRight) {
  for (int way = 0; way < 6 * 2 * 2 * 3; ++way) {
    ExpectLineRight("-3 (G0 G0 G0 11 0) (G0 G0 G0 3 4100) (G0 G0 G0 auto 0)",
                    {{"wave_order", std::to_string(way % 6)},
                     {"single_team", std::to_string(way / 6 % 2)},
                     {"sub_executor_type", std::to_string(way / 12 % 2)},
                     {"block_order", std::to_string(way / 24)},
                     {"unroll", "3"},
                     {"block_bytes", "20"},
                     {"byte_offset", "12"},
                     {"block_size", way % 5 == 0 ? "1024" : "192"}});
  }
}

TEST_P(Transfers, EveryFillAndWayOfTimingIsRight) {
  for (const TextMap& settings : std::vector<TextMap>{{{"fill_pattern", "0A0B0C"}},
                                                      {{"fill_pattern", "FF"}},
                                                      {{"fill_compress", "20,20,20,20,20"}},
                                                      {{"event_timing", "0"}},
                                                      {{"single_stream", "0"}},
                                                      {{"always_validate", "0"}},
                                                      {{"validate_source", "1"}},
                                                      {{"sub_iterations", "700"}},
                                                      {{"warmups", "0"}}}) {
    ExpectLineRight("4 2 (G0G0 G0 G0) (G0 G0 C0) (C0 D0 G0) (C0C0 C0 C0)", settings);
  }
}

TEST_P(Transfers, TheSearchKeepsItsSeriesAndSaysWhichCountWon) {
  const Measurement result = Measured(cpu(), "transfer",
                                      {{"transfer", "1 0 (G0 G0 G0)"},
                                       {"size", "1M"},
                                       {"min_sub_executors", "2"},
                                       {"max_sub_executors", "4"}})
                                 .at(0);
  EXPECT_EQ(result.key.params.at("sub_executors"), "best");
  EXPECT_THAT(result.telemetry.at("best_sub_executors"), testing::AnyOf(2, 3, 4));
}

TEST_P(Transfers, OneBadWordInOneIterationIsAWrongAnswer) {
  int copies = 0;
  tampering_.copy = [&](Queue& queue, const auto& proper, const auto& /*gpu*/, void* to,
                        std::size_t bytes) {
    proper();
    if (++copies == 7) queue.Set(static_cast<char*>(to) + bytes - 1, 0, 1);
  };
  ExpectWrong(Measured(gpu(), "transfer",
                       {{"transfer", "device-to-host"}, {"size", "16000"}, {"iterations", "30"}})
                  .at(0),
              "1 of 4000 words of destination 0 are wrong; at byte 15996");
}

TEST_P(Transfers, AnIterationThatDoesNothingIsAWrongAnswerWhateverTheData) {
  tampering_.copy = [](auto&&... /*ignored*/) {};
  for (const char* pattern : {"00", "FF"}) {
    ExpectWrong(Measured(gpu(), "transfer",
                         {{"transfer", "on-device"},
                          {"size", "4K"},
                          {"fill_pattern", pattern},
                          {"always_validate", "0"}})
                    .at(0),
                "1024 of 1024 words");
  }
}

TEST_P(Transfers, OfSimultaneousTransfersOnlyTheBadOneIsBlamed) {
  tampering_.copy = [](Queue& /*queue*/, const auto& proper, const auto& /*gpu*/, void* /*to*/,
                       std::size_t bytes) {
    if (bytes != 8192) proper();
  };
  const auto results =
      Measured(cpu(), "transfer", {{"transfer", "-2 (C0 D0 G0 1 4K) (G0 D0 C0 1 8K)"}});
  EXPECT_EQ(results.at(0).outcome, Outcome::kSkipped);
  ExpectWrong(results.at(1), "2048 of 2048 words");
}

TEST_P(Transfers, PresetsRun) {
  ExpectLineRight("p2p", {{"cpu_sub_executors", "1"}});
  ExpectLineRight("a2a", {{"a2a_local", "1"}, {"a2a_mode", "2:1"}});
  ExpectLineRight("scaling", {{"sweep_max", "2"}});
}

TEST_P(Transfers, LaunchLatencyIsMeasured) { ExpectRight(gpu(), "launch-latency", {}); }

TEST_P(Transfers, TheStandardSuiteIsRightAndCarriesTelemetry) {
  if (!is_real()) GTEST_SKIP() << "its products are too large for a simulation";
  for (const Assignment& assignment : StandardSuite({gpu()})) {
    for (const Measurement& result :
         Measured(gpu(), assignment.job.kind, assignment.job.settings)) {
      EXPECT_EQ(result.outcome, Outcome::kOk) << assignment.job.name << ": " << result.detail;
      EXPECT_TRUE(result.telemetry.contains("clock_mhz"));
      EXPECT_TRUE(result.environment.contains("driver"));
    }
  }
}

}  // namespace
}  // namespace benchwatch::jobs::transfer::transfer_test
