#pragma once

#include <sys/signalfd.h>

#include <csignal>

#include "core/os/descriptor.h"
#include "core/os/files.h"

namespace benchwatch::jobs {

// Blocks SIGTERM in this thread, so that it can be waited for, and lets it take effect at the
// end. A thread that is started in the meantime blocks it for good.
class BlockedSigterm {
 public:
  BlockedSigterm() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    pending_ = Descriptor(signalfd(-1, &signals_, SFD_CLOEXEC));
  }
  BlockedSigterm(const BlockedSigterm&) = delete;
  BlockedSigterm& operator=(const BlockedSigterm&) = delete;
  ~BlockedSigterm() { pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr); }

  // Readable once the signal has come.
  [[nodiscard]] int descriptor() const { return pending_.get(); }

 private:
  sigset_t signals_{};
  Descriptor pending_;
};

}  // namespace benchwatch::jobs
