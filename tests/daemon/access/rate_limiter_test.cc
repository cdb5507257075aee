#include "daemon/access/rate_limiter.h"

#include "tests/daemon/rig.h"

namespace benchwatch::daemon {
namespace {

class ThrottleTest : public DaemonRig {
 protected:
  static int Allowed(RateLimiter& throttle, std::int64_t caller) {
    int allowed = 0;
    while (throttle.Allow(caller)) ++allowed;
    return allowed;
  }
};

TEST_F(ThrottleTest, ARestartRefillsNobodysBurst) {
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

}  // namespace
}  // namespace benchwatch::daemon
