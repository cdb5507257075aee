#include "core/os/signals.h"

#include <pthread.h>

#include <csignal>

namespace benchwatch {

StopSignals::StopSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  const bool under_nohup = hangup.sa_handler == SIG_IGN;
  if (!under_nohup) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  listener_ = std::thread([this, signals] {
    int number = 0;
    sigwait(&signals, &number);
    source_.request_stop();
  });
}

StopSignals::~StopSignals() {
  pthread_kill(listener_.native_handle(), SIGINT);
  listener_.join();
}

}  // namespace benchwatch
