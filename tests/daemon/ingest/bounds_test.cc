// Wrong clocks, and limits.

#include "core/model/host.h"
#include "daemon/access/rate_limiter.h"
#include "tests/daemon/rig.h"

namespace benchwatch::daemon::bounds_test {
namespace {

constexpr Duration kYear = std::chrono::days(365);

class ClockTest : public DaemonRig {
 protected:
  // An hour passes, and an agent whose clock is ahead by `lead` makes a run.
  Measurement Next(Duration lead) {
    clock_.Advance(1h);
    Measurement run = Runs(1, 100).at(0);
    run.time = clock_.Now() + lead;
    run.job = "gemm";
    return run;
  }

  Receipt Send(const Measurement& run, Duration lead) {
    Receipt receipt;
    Write([&](Store& store, Effects& effects) {
      receipt = processor_->Ingest(store, {.measurements = {run}, .clock_lead = lead}, effects);
    });
    return receipt;
  }

  std::vector<std::int64_t> Hours() {
    std::vector<std::int64_t> hours;
    for (const Measurement& run : Exported()) hours.push_back((*run.time - kStart) / 1h);
    return hours;
  }
};

TEST_F(ClockTest, AnAgentThatIsAYearWrongEitherWayKeepsItsSeriesInOrder) {
  for (const Duration lead : {Duration(), kYear, kYear, -kYear, -kYear, Duration()})
    Send(Next(lead), lead);
  EXPECT_THAT(Hours(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(ClockTest, AResultFromBeforeTheClockWasMendedFollowsItsSeries) {
  for (const Duration made_at : {Duration(), -kYear, kYear}) Send(Next(made_at), {});
  EXPECT_THAT(Hours(), ElementsAre(1, 1, 3));
}

TEST_F(ClockTest, AResultIsStoredOnceThoughTheClockJumpsBetweenTwoTries) {
  const std::vector<Duration> leads{{}, kYear, -kYear};
  for (const Duration made_at : leads) {
    for (const Duration first_try : leads) {
      const Measurement run = Next(made_at);
      EXPECT_EQ(Send(run, first_try).stored, 1);
      Send(Next({}), {});
      for (const Duration second_try : leads) EXPECT_EQ(Send(run, second_try).repeats, 1);
    }
  }
  EXPECT_LE(Hours().back(), 18);
}

TEST_F(ClockTest, TheDaemonsOwnWrongClockMovesNoResult) {
  Send(Next({}), {});
  for (const Duration error : {kYear, -kYear}) {
    const Measurement run = Next({});
    clock_.Advance(error);
    Send(run, -error);
    clock_.Advance(-error);
  }
  EXPECT_THAT(Hours(), ElementsAre(1, 2, 3));
}

TEST_F(ClockTest, StatusListsAHostWithAWrongClockBeforeThoseThatAreWell) {
  for (const char* host : {"a", "b", "c"}) RecordHeartbeat(host, {.time = clock_.Now()});
  RecordHeartbeat("z", {.time = clock_.Now() - 2h});
  const Status status = queries_->GetStatus({}, 2);
  EXPECT_EQ(status.host_count, 4);
  ASSERT_THAT(status.hosts, SizeIs(2));
  EXPECT_THAT(WarningsAbout(status.hosts[0]), IsEmpty());
  EXPECT_THAT(WarningsAbout(status.hosts[1]), ElementsAre(HasSubstr("its clock is 2h behind")));
}

using LimitTest = DaemonRig;

TEST_F(LimitTest, AHostOverItsSeriesKeepsThoseThatItHas) {
  settings_.most_series_per_host = 2;
  Restart();
  std::vector<Measurement> runs = Runs(5, 100);
  runs[1].key.benchmark = "second";
  runs[2].key.benchmark = "third";
  runs[4].key.host = "rig-08";
  const Receipt receipt = Take(runs);
  EXPECT_EQ(receipt.stored, 4);
  ASSERT_THAT(receipt.refusals, SizeIs(1));
  EXPECT_EQ(receipt.refusals[0].problem.cause, "its host has reached the limit of 2 series");
  EXPECT_EQ(Take({runs[2]}).stored, 0);

  Act({.kind = ActionKind::kRetire, .filter = {.host = "rig-07"}});
  EXPECT_EQ(Take({runs[2]}).stored, 1);
}

TEST(RateLimiter, HoldsOneCallerToItsRateAndNoOther) {
  FakeClock clock;
  RateLimiter throttle(5, clock);
  const auto allowed = [&throttle](int caller) {
    int count = 0;
    for (int request = 0; request < 1000; ++request) count += throttle.Allow(caller) ? 1 : 0;
    return count;
  };
  EXPECT_EQ(allowed(1), 50);
  EXPECT_EQ(allowed(2), 50);
  clock.Advance(2s);
  EXPECT_EQ(allowed(1), 10);
  clock.Advance(-kYear);
  EXPECT_EQ(allowed(1), 50);
}

}  // namespace
}  // namespace benchwatch::daemon::bounds_test
