#pragma once

#include <functional>
#include <stop_token>

#include "core/base/time.h"
#include "core/os/async.h"

namespace benchwatch::agent {

// A call that may never return, such as a read from a mount whose server is down.
struct BlockingCall {
  std::function<void()> work;     // It must own all that it uses, since it may be abandoned.
  std::function<void()> on_slow;  // Called on the loop, once `work` has taken `slow_after`.
  Duration slow_after = std::chrono::seconds(10);
  Duration wait_after_stop = std::chrono::seconds(1);
};

// Makes the call on a thread of its own, and throws what it throws. Returns false if it was
// abandoned, which happens only after `stop`.
Async<bool> RunBlockingCall(const BlockingCall& call, std::stop_token stop);

}  // namespace benchwatch::agent
