#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <thread>

#include "core/base/try_or_log.h"

namespace benchwatch::daemon {

// Decides when the daemon reloads and when it exits: on a signal, or when background work fails.
// Create it before any other thread, so that they all inherit its signal mask.
class Supervisor {
 public:
  explicit Supervisor(const Log& log);

  // Runs `work`, on any thread. If it throws, the cause is logged and Wait returns a failure.
  void Run(const std::string& name, const std::function<void()>& work);
  // Does the same on a new thread.
  std::jthread Start(std::string name, std::function<void(const std::stop_token&)> work);

  // Calls `reload` at each SIGHUP, until SIGTERM, SIGINT or a failure.
  ExitStatus Wait(const std::function<void()>& reload);

 private:
  const Log& log_;
  sigset_t signals_{};
  std::atomic<bool> failed_ = false;
};

}  // namespace benchwatch::daemon
