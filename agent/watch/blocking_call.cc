#include "agent/watch/blocking_call.h"

#include <system_error>

#include "core/os/event_loop.h"

namespace benchwatch::agent {
namespace {

// Requests `ended` if the call is to be abandoned.
Async<> SuperviseCall(const BlockingCall& call, std::stop_source ended, std::stop_token stop,
                      bool& abandoned) {
  std::stop_source either;
  const std::stop_callback on_end(ended.get_token(), [&either] { either.request_stop(); });
  const std::stop_callback on_stop(stop, [&either] { either.request_stop(); });
  co_await Sleep(call.slow_after, either.get_token());
  if (ended.stop_requested()) co_return;
  if (!stop.stop_requested()) call.on_slow();
  co_await Sleep(kForever, either.get_token());
  co_await Sleep(call.wait_after_stop, ended.get_token());
  abandoned = ended.request_stop();
}

// A machine that users have filled may refuse another thread for a while.
Async<> RunOnNewThread(const BlockingCall& call, std::stop_token abandon) {
  while (!abandon.stop_requested()) {
    try {
      co_await RunDetached(call.work, abandon);
      co_return;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::resource_unavailable_try_again) throw;
    }
    co_await Sleep(std::chrono::seconds(1), abandon);
  }
}

}  // namespace

Async<bool> RunBlockingCall(const BlockingCall& call, std::stop_token stop) {
  const std::stop_source ended;
  bool abandoned = false;
  co_await RunWithHelper(RunOnNewThread(call, ended.get_token()),
                         SuperviseCall(call, ended, stop, abandoned), ended);
  co_return !abandoned;
}

}  // namespace benchwatch::agent
