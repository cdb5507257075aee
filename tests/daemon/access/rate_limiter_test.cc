#include "daemon/access/rate_limiter.h"

#include "tests/daemon/rig.h"

namespace benchwatch::daemon::rate_limiter_test {
namespace {

class RateLimiterTest : public DaemonRig {
 protected:
  static int Allowed(RateLimiter& limiter, std::int64_t caller) {
    int allowed = 0;
    while (limiter.Allow(caller)) ++allowed;
    return allowed;
  }
};

TEST_F(RateLimiterTest, ARestartRefillsNobodysBurst) {
  RateLimiter before(2, clock_);
  EXPECT_EQ(Allowed(before, -1), 20);
  writer_->Commit([&](Store& store) { before.Save(store); });

  Restart();
  clock_.Advance(3s);
  RateLimiter after(2, clock_);
  readers_->Read([&](Store& store) { after.Load(store); });
  EXPECT_EQ(Allowed(after, -1), 6);
  EXPECT_EQ(Allowed(after, 7), 20);
}

TEST_F(RateLimiterTest, ANewRateKeepsTheUsedShareOfEachBurst) {
  RateLimiter limiter(2, clock_);
  EXPECT_EQ(Allowed(limiter, -1), 20);
  limiter.SetRate(5);
  EXPECT_EQ(Allowed(limiter, -1), 0);
  EXPECT_EQ(Allowed(limiter, 7), 50);
}

}  // namespace
}  // namespace benchwatch::daemon::rate_limiter_test
