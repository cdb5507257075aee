#include "core/os/event_loop.h"

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/redirect_error.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>
#include <asio/use_awaitable.hpp>

#include <future>
#include <list>
#include <thread>

namespace benchwatch {
namespace {

// Lets the loop wait for a descriptor that somebody else owns and closes.
class BorrowedDescriptor : public asio::posix::stream_descriptor {
 public:
  using asio::posix::stream_descriptor::stream_descriptor;
  ~BorrowedDescriptor() { release(); }
};

// Returns a function that calls `work` on any thread, and then requests `done`.
std::function<void()> Package(std::function<void()> work, std::future<void>& result,
                              const std::stop_source& done) {
  const auto task = std::make_shared<std::packaged_task<void()>>(std::move(work));
  result = task->get_future();
  return [task, source = done]() mutable {
    (*task)();
    source.request_stop();
  };
}

}  // namespace

struct EventLoop::State {
  void WaitForSignal() {
    signals->async_wait([this](std::error_code error, int number) {
      if (error) return;
      WaitForSignal();
      on_signal(number);
    });
  }

  asio::io_context context;
  std::optional<asio::signal_set> signals;
  std::function<void(int)> on_signal;
  int running = 0;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() = default;

void EventLoop::Spawn(Async<> work) {
  ++state_->running;
  asio::co_spawn(context(), std::move(work), [this](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
    if (--state_->running == 0) context().stop();
  });
}

void EventLoop::Post(std::function<void()> handler) { asio::post(context(), std::move(handler)); }

void EventLoop::OnSignals(const std::vector<int>& numbers, std::function<void(int)> handler) {
  state_->on_signal = std::move(handler);
  asio::signal_set& signals = state_->signals.emplace(context());
  for (const int number : numbers) signals.add(number);
  state_->WaitForSignal();
}

void EventLoop::Run() {
  context().restart();
  context().run();
}

asio::io_context& EventLoop::context() { return state_->context; }

void RunLoop(Async<> work) {
  EventLoop loop;
  loop.Spawn(std::move(work));
  loop.Run();
}

Async<> Sleep(Duration duration, std::stop_token stop) {
  return WaitUntilReadable({}, duration, std::move(stop));
}

Async<> WaitUntilReadable(std::vector<int> descriptors, Duration timeout, std::stop_token stop) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  // The handlers below share the timer, because they may run after this coroutine has ended.
  const auto timer = std::make_shared<asio::steady_timer>(executor, timeout);
  const std::stop_callback on_stop(stop,
                                   [&] { asio::post(executor, [timer] { timer->cancel(); }); });

  std::list<BorrowedDescriptor> sources;
  for (const int descriptor : descriptors) {
    sources.emplace_back(executor, descriptor)
        .async_wait(BorrowedDescriptor::wait_read,
                    [timer](std::error_code /*error*/) { timer->cancel(); });
  }
  std::error_code cancelled;
  co_await timer->async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
}

Async<> RunWithHelper(Async<> work, Async<> helper, std::stop_source stop_helper) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  std::exception_ptr failure;
  std::stop_source helper_ended;
  asio::co_spawn(executor, std::move(helper), [&](const std::exception_ptr& thrown) {
    if (thrown) failure = thrown;
    helper_ended.request_stop();
  });
  try {
    co_await std::move(work);
  } catch (...) {
    failure = std::current_exception();
  }
  stop_helper.request_stop();
  co_await Sleep(kForever, helper_ended.get_token());
  if (failure) std::rethrow_exception(failure);
}

Async<> Timer::Sleep(Duration duration, std::stop_token stop) {
  std::stop_source woken = woken_;
  const std::stop_callback on_stop(stop, [&woken] { woken.request_stop(); });
  co_await benchwatch::Sleep(duration, woken.get_token());
  woken_ = std::stop_source();
}

struct DiskThread::State {
  asio::thread_pool thread{1};
};

DiskThread::DiskThread() : state_(std::make_unique<State>()) {}

DiskThread::~DiskThread() { state_->thread.join(); }

void DiskThread::Post(std::function<void()> work) { asio::post(state_->thread, std::move(work)); }

Async<> DiskThread::Run(std::function<void()> work) {
  std::future<void> result;
  std::stop_source done;
  Post(Package(std::move(work), result, done));
  co_await Sleep(kForever, done.get_token());
  result.get();
}

Async<> RunDetached(std::function<void()> work, std::stop_token stop) {
  if (stop.stop_requested()) co_return;
  std::future<void> result;
  std::stop_source done;
  const std::stop_callback on_stop(stop, [&done] { done.request_stop(); });
  std::thread(Package(std::move(work), result, done)).detach();
  co_await Sleep(kForever, done.get_token());
  if (!stop.stop_requested()) result.get();
}

}  // namespace benchwatch
