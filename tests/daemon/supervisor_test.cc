#include "daemon/supervisor.h"

#include <unistd.h>

#include <sstream>

#include "tests/support/helpers.h"

namespace benchwatch::daemon::supervisor_test {
namespace {

using testing::ExitedWithCode;

// A Supervisor changes the signals of its process, so each test runs in a process of its own.
class SupervisorDeathTest : public testing::Test {
 protected:
  SupervisorDeathTest() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  [[noreturn]] static void Serve(const std::function<void(const std::stop_token&)>& work,
                                 const std::function<void()>& reload = {}) {
    ExitStatus status{};
    {
      const Log log;
      Supervisor supervisor(log);
      const std::jthread other = supervisor.Start("waiting", [&log](const std::stop_token& stop) {
        SleepFor(1h, stop);
        log.Info("the other thread has ended");
      });
      const std::jthread thread = supervisor.Start("the work", work);
      status = supervisor.Wait(reload);
    }
    std::_Exit(static_cast<int>(status));
  }

  static void Throw(const std::stop_token& /*stop*/) { throw Error({"no memory", "add some"}); }
  static void SendSighup(const std::stop_token& /*stop*/) { kill(getpid(), SIGHUP); }
};

TEST_F(SupervisorDeathTest, AFailedThreadIsLoggedAndTheOthersEndInOrder) {
  EXPECT_EXIT(Serve(Throw), ExitedWithCode(3),
              "stopping, because the work failed: no memory; add some.*the other thread has ended");
}

TEST_F(SupervisorDeathTest, AReloadThatThrowsEndsTheDaemon) {
  EXPECT_EXIT(Serve(SendSighup, [] { Throw({}); }), ExitedWithCode(3),
              "the reload failed: no memory");
}

TEST_F(SupervisorDeathTest, SighupReloadsAndSigtermIsNoFailure) {
  EXPECT_EXIT(Serve(SendSighup, [] { kill(getpid(), SIGTERM); }), ExitedWithCode(0), "has ended");
}

TEST_F(SupervisorDeathTest, AnExceptionOnAnUnsupervisedThreadIsStillLogged) {
  const auto work = [](const std::stop_token& stop) { std::thread(Throw, stop).join(); };
  EXPECT_EXIT(Serve(work), ExitedWithCode(3), "exiting at once after an error: no memory");
}

TEST(TryOrLog, LogsAnExceptionOfAnyType) {
  std::ostringstream logged;
  const Log log(logged);
  EXPECT_TRUE(TryOrLog(log, "cannot rest", [] {}));
  EXPECT_THAT(logged.str(), IsEmpty());
  EXPECT_FALSE(TryOrLog(log, "cannot count", [] { throw 7; }));
  EXPECT_THAT(logged.str(), HasSubstr("cannot count: an exception of an unknown type"));
}

}  // namespace
}  // namespace benchwatch::daemon::supervisor_test
