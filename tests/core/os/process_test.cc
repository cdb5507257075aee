#include "core/os/process.h"

#include "tests/support/helpers.h"

namespace benchwatch {
namespace {

using Event = ChildProcess::Event;

ChildProcess::Report Next(ChildProcess& child) {
  return child.ReadReport(std::chrono::steady_clock::now() + 3min, {});
}

bool IsRunning(const std::string& pid) {
  const auto status = ReadSystemFile("/proc/" + pid + "/status");
  return status && status->find("(zombie)") == std::string::npos;
}

TEST(ChildProcess, KeepsReportsApartFromChatter) {
  ChildProcess child({"/bin/sh", "-c", "echo noise; echo one >&3; echo alarm >&2; exit 4"},
                     {ChildProcess::Output::kKeepTail});
  EXPECT_EQ(Next(child).line, "one");
  EXPECT_EQ(Next(child).event, Event::kClosed);
  EXPECT_EQ(ToString(*child.Wait(3min)), "exited with status 4");
  EXPECT_EQ(child.output_tail(), "noise\nalarm\n");
}

TEST(ChildProcess, AFloodOfOutputNeitherBlocksItNorGrowsUs) {
  ChildProcess child({"/bin/sh", "-c", "head -c 3000000 /dev/zero; echo done >&3"},
                     {ChildProcess::Output::kKeepTail});
  EXPECT_EQ(Next(child).line, "done");
  EXPECT_THAT(child.output_tail(), SizeIs(2048));
}

TEST(ChildProcess, TakesItsOwnChildrenWithIt) {
  std::string grandchild;
  {
    ChildProcess child({"/bin/sh", "-c", "sleep 600 & echo $! >&3; wait"}, {});
    grandchild = Next(child).line;
    EXPECT_TRUE(IsRunning(grandchild));
  }
  EXPECT_TRUE(Eventually([&] { return !IsRunning(grandchild); }));
}

TEST(StateFolder, IsHeldByOneServiceOfAKind) {
  const TemporaryFolder folder;
  const StateFolder daemon(folder.path(), "daemon");
  EXPECT_EQ(ErrorOf([&] { const StateFolder agent(folder.path(), "agent"); }), "");
  EXPECT_THAT(ErrorOf([&] { const StateFolder second(folder.path(), "daemon"); }),
              HasSubstr("another daemon is using this folder"));
}

}  // namespace
}  // namespace benchwatch
