#include "core/os/service.h"

#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include <csignal>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "core/base/error.h"

namespace benchwatch {
namespace {

// Turns signals into requests to stop the present turn of serving.
class Turns {
 public:
  Turns(const Log& log, const std::function<Serving()>& load) : log_(log), load_(load) {
    // With these ignored, the write fails and says why.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&signals_);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals_, number);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    listener_ = std::thread([this] { Listen(); });
  }
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;

  ~Turns() {
    pthread_kill(listener_.native_handle(), SIGINT);
    listener_.join();
  }

  // Replaces `serving` if another has been loaded. Nothing once it is time to end.
  std::optional<std::stop_token> Next(Serving& serving) {
    const std::lock_guard lock(mutex_);
    if (ending_) return std::nullopt;
    if (loaded_) serving = std::exchange(loaded_, nullptr);
    turn_ = {};
    return turn_.get_token();
  }

 private:
  void Listen() {
    constexpr timespec kLogPeriod{.tv_sec = 10};
    for (int number = 0; number != SIGINT && number != SIGTERM;) {
      number = sigtimedwait(&signals_, nullptr, &kLogPeriod);
      // Whoever sends a signal looks at the log next, so nothing in it may be held back.
      number > 0 ? log_.ReportAllCounts() : log_.ReportDueCounts();
      if (number == SIGHUP) Reload();
    }
    sd_notify(0, "STOPPING=1");
    const std::lock_guard lock(mutex_);
    ending_ = true;
    turn_.request_stop();
  }

  void Reload() {
    try {
      Serving loaded = load_();
      log_.Info("reloading");
      sd_notify(0, "RELOADING=1");
      const std::lock_guard lock(mutex_);
      loaded_ = std::move(loaded);
      turn_.request_stop();
    } catch (const std::exception& error) {
      log_.Warn("keeping the old config: " + OneLine(error));
    }
  }

  const Log& log_;
  const std::function<Serving()>& load_;
  sigset_t signals_{};
  std::mutex mutex_;
  std::stop_source turn_;
  Serving loaded_;
  bool ending_ = false;
  std::thread listener_;
};

}  // namespace

void RunService(const Log& log, const std::function<Serving()>& load) {
  Turns turns(log, load);
  Serving serving = load();
  Serving fallback;
  while (const auto stop = turns.Next(serving)) {
    try {
      serving(*stop);
      fallback = serving;
    } catch (const std::exception& error) {
      if (!fallback) throw;
      log.Warn("going back to the old config: " + OneLine(error));
      serving = std::exchange(fallback, nullptr);
    }
  }
}

void AllowManyDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void NotifyReady() { sd_notify(0, "READY=1"); }

void NotifyAlive() { sd_notify(0, "WATCHDOG=1"); }

}  // namespace benchwatch
