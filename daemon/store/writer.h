#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>

#include "daemon/store/store.h"

namespace benchwatch::daemon {

// The one connection that writes, on a thread of its own. Writes that are waiting share a
// transaction, and so one sync. Thread-safe.
class Writer {
 public:
  // Runs on the writer's thread. If its transaction is rolled back, it may be run again.
  using Write = std::function<void(Store&)>;
  // Runs on the writer's thread: with null once the write is on disk, or with the error that rolled
  // it back.
  using Done = std::function<void(const std::exception_ptr&)>;
  // Runs before the next write, so that callers can drop what they have cached.
  using OnRollback = std::function<void(RollbackCause)>;

  // The destructor finishes the writes that are waiting.
  Writer(const StoreOpener& open, OnRollback on_rollback, OnDamage on_damage = {});

  void Post(Write write, Done done);

  // Returns once `write` is on disk, or throws its error. `then` runs on the writer's thread after
  // the commit.
  void Commit(Write write, const std::function<void()>& then = {});

  // How many writes have not been started.
  [[nodiscard]] std::size_t waiting() {
    const std::lock_guard lock(mutex_);
    return waiting_.size();
  }

  // The store's last error. It is cleared once a write succeeds and the disk has room.
  [[nodiscard]] std::string failure() {
    const std::lock_guard lock(mutex_);
    return failure_;
  }

  // How many transactions the store has failed so far.
  [[nodiscard]] std::int64_t failed_writes() const { return failed_writes_; }

 private:
  struct Entry {
    Write write;
    Done done;
  };

  void Serve(const std::stop_token& stop);
  void SetFailure(std::string why);
  void CommitGroup(std::span<const Entry> group, bool may_repair = true);
  // Checkpoints follow from the runs, so damage to their table loses nothing.
  bool ReplaceCheckpoints();

  Store store_;
  OnRollback on_rollback_;
  OnDamage on_damage_;
  std::mutex mutex_;
  std::condition_variable_any arrival_;
  std::deque<Entry> waiting_;
  std::string failure_;
  std::atomic<std::int64_t> failed_writes_ = 0;
  std::jthread thread_;
};

}  // namespace benchwatch::daemon
