#include "daemon/supervisor.h"

#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <cstdlib>

namespace benchwatch::daemon {
namespace {

// An exception has ended a thread that the others may be waiting for, so they cannot be joined.
// Exiting at once is safe, because everything that was acknowledged is on disk.
[[noreturn]] void ExitOnUncaughtException() {
  const std::exception_ptr error = std::current_exception();
  if (!error) std::abort();
  TryOrLog(Log(), "exiting at once after an error", [&] { std::rethrow_exception(error); });
  std::_Exit(static_cast<int>(ExitStatus::kNoVerdict));
}

}  // namespace

Supervisor::Supervisor(const Log& log) : log_(log) {
  std::set_terminate(ExitOnUncaughtException);
  // With these signals ignored, the write fails and says why.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  sigemptyset(&signals_);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals_, number);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

void Supervisor::Run(const std::string& name, const std::function<void()>& work) {
  if (TryOrLog(log_, "stopping, because " + name + " failed", work)) return;
  failed_ = true;
  kill(getpid(), SIGTERM);
}

std::jthread Supervisor::Start(std::string name, std::function<void(const std::stop_token&)> work) {
  return std::jthread([this, name = std::move(name), work = std::move(work)](
                          const std::stop_token& stop) { Run(name, [&] { work(stop); }); });
}

ExitStatus Supervisor::Wait(const std::function<void()>& reload) {
  constexpr timespec kLogPeriod{.tv_sec = 10};
  sd_notify(0, "READY=1");
  for (int number = 0; number != SIGINT && number != SIGTERM;) {
    number = sigtimedwait(&signals_, nullptr, &kLogPeriod);
    // Whoever sends a signal reads the log next, so the counts of repeated lines are written now.
    number > 0 ? log_.ReportAllCounts() : log_.ReportDueCounts();
    if (number != SIGHUP) continue;
    sd_notify(0, "RELOADING=1");
    Run("the reload", reload);
    sd_notify(0, "READY=1");
  }
  sd_notify(0, "STOPPING=1");
  return failed_ ? ExitStatus::kNoVerdict : ExitStatus::kFine;
}

}  // namespace benchwatch::daemon
