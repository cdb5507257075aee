#include "daemon/access/throttle.h"

#include "tests/daemon/rig.h"

namespace benchwatch {
namespace {

class ThrottleTest : public DaemonRig {
 protected:
  static int Allowed(Throttle& throttle, std::int64_t caller) {
    int allowed = 0;
    while (throttle.Allow(caller)) ++allowed;
    return allowed;
  }
};

TEST_F(ThrottleTest, ARestartRefillsNobodysBurst) {
  Throttle before(2, clock_);
  EXPECT_EQ(Allowed(before, -1), 20);
  writer_->Commit([&](Store& store) { before.Save(store); });

  Restart();
  clock_.Advance(3s);
  Throttle after(2, clock_);
  readers_->Read([&](Store& store) { after.Load(store); });
  EXPECT_EQ(Allowed(after, -1), 6);
  EXPECT_EQ(Allowed(after, 7), 20);
}

}  // namespace
}  // namespace benchwatch
