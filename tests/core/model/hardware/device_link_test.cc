#include "core/model/hardware/device_link.h"

#include "tests/support/helpers.h"

namespace benchwatch::device_link_test {
namespace {

TEST(DeviceLink, ReadsAndWritesItsEndsInOrder) {
  const DeviceLink link = DeviceLink::Parse("GPU-a>GPU-b");
  EXPECT_EQ(link.from(), "GPU-a");
  EXPECT_TRUE(link.has_several_ends() && link.Touches("GPU-b"));
  EXPECT_FALSE(link.Touches("GPU"));
  EXPECT_EQ(link.ToString(), "GPU-a>GPU-b");
}

TEST(DeviceLink, ASingleDeviceIsOneEndAndNoDeviceIsNone) {
  EXPECT_THAT(DeviceLink::Parse("cpu").ends, ElementsAre("cpu"));
  EXPECT_EQ(DeviceLink::Parse("").from(), "");
}

}  // namespace
}  // namespace benchwatch::device_link_test
