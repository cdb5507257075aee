#include "core/os/process.h"

#include "core/base/text.h"
#include "core/os/event_loop.h"
#include "core/os/state_folder.h"
#include "tests/support/helpers.h"

namespace benchwatch::process_test {
namespace {

// Reads until the child has reported a line, or has closed its report descriptor.
std::string NextReport(ChildProcess& child) {
  std::string report;
  while (!report.ends_with('\n') && child.can_report()) {
    RunLoop(WaitUntilReadable(child.OpenPipes(), 3min, {}));
    child.ReadPipes(report);
  }
  return std::string(Trim(report));
}

bool IsRunning(const std::string& pid) {
  const auto status = ReadSystemFile("/proc/" + pid + "/status");
  return status && status->find("(zombie)") == std::string::npos;
}

TEST(ChildProcess, KeepsReportsApartFromChatter) {
  ChildProcess child({"/bin/sh", "-c", "echo noise; echo one >&3; echo alarm >&2; exit 4"},
                     {ChildProcess::Output::kKeepTail});
  EXPECT_EQ(NextReport(child), "one");
  EXPECT_EQ(NextReport(child), "");
  EXPECT_FALSE(child.can_report());
  EXPECT_EQ(ToString(*child.Wait(3min)), "exited with status 4");
  EXPECT_EQ(child.output_tail(), "noise\nalarm\n");
}

TEST(ChildProcess, AFloodOfOutputNeitherBlocksItNorGrowsUs) {
  ChildProcess child({"/bin/sh", "-c", "head -c 3000000 /dev/zero; echo done >&3"},
                     {ChildProcess::Output::kKeepTail});
  EXPECT_EQ(NextReport(child), "done");
  EXPECT_THAT(child.output_tail(), SizeIs(2048));
}

TEST(ChildProcess, TakesItsOwnChildrenWithIt) {
  std::string grandchild;
  {
    ChildProcess child({"/bin/sh", "-c", "sleep 600 & echo $! >&3; wait"}, {});
    grandchild = NextReport(child);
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
}  // namespace benchwatch::process_test
