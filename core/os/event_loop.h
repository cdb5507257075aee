#pragma once

// A thin layer on Asio, so that few files compile more of it than its coroutine type. Every wait
// here ends early once its `stop` is requested, which any thread may do.

// Asio 1.22 does not detect the coroutines of newer Clang releases.
#define ASIO_HAS_CO_AWAIT 1

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>
#include <vector>
// This needs <utility>, and does not include it.
#include <asio/awaitable.hpp>

#include "core/base/time.h"
#include "core/os/async.h"

// GCC wrongly warns, at the end of a coroutine, that Asio frees its frame with the wrong function.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmismatched-new-delete"
#endif

namespace benchwatch {

// One asio::io_context, on the thread that calls Run.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  // Starts `work` once the loop runs.
  void Spawn(Async<> work);

  // Calls `handler` on the loop. This is the only thread-safe method.
  void Post(std::function<void()> handler);

  // From now on, each of these signals calls `handler` on the loop. Call it at most once.
  void OnSignals(const std::vector<int>& numbers, std::function<void(int)> handler);

  // Returns when everything given to Spawn has ended, or throws what one of them has thrown.
  void Run();

  [[nodiscard]] asio::io_context& context();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

// For a caller that has no loop: runs `work` to its end on a new one.
void RunLoop(Async<> work);

template <typename Result>
Async<> StoreResult(Async<Result> work, std::optional<Result>& result) {
  Result value = co_await std::move(work);
  result = std::move(value);
}

template <typename Result>
Result RunLoop(Async<Result> work) {
  std::optional<Result> result;
  RunLoop(StoreResult(std::move(work), result));
  return std::move(result).value();
}

inline constexpr Duration kForever = std::chrono::years(100);

Async<> Sleep(Duration duration, std::stop_token stop);

// Waits until one of `descriptors` can be read or is closed, for at most `timeout`.
Async<> WaitUntilReadable(std::vector<int> descriptors, Duration timeout, std::stop_token stop);

// Runs `work` and `helper` at the same time. When `work` ends, this requests `stop_helper` and
// waits for `helper` to end.
Async<> RunWithHelper(Async<> work, Async<> helper, std::stop_source stop_helper);

// A sleep that other code on the same loop can end early.
class Timer {
 public:
  Async<> Sleep(Duration duration, std::stop_token stop);

  // Ends the current sleep or, if there is none, the next one.
  void Wake() { woken_.request_stop(); }

 private:
  std::stop_source woken_;
};

// A thread for calls that wait for a disk, so that the loop never does. It makes them one at a time
// and in order. The destructor waits for all of them.
class DiskThread {
 public:
  DiskThread();
  ~DiskThread();

  // `work` must not throw.
  void Post(std::function<void()> work);

  // Waits for `work`, and throws what it throws.
  Async<> Run(std::function<void()> work);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

// Makes a blocking network call on a temporary thread, and throws what it throws. At `stop` the
// call is abandoned while it still runs, so `work` must own everything that it uses.
Async<> RunDetached(std::function<void()> work, std::stop_token stop);

}  // namespace benchwatch
