#pragma once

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

  // `on_rollback` runs before the next write, so that callers can drop what they have cached. Its
  // argument is true if the store failed, and false if a write threw some other error.
  Writer(const std::string& file, std::function<void(bool store_failed)> on_rollback,
         OnDamage on_damage = {});

  // Finishes the writes that are waiting.
  ~Writer();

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

 private:
  struct Entry {
    Write write;
    Done done;
  };

  void Serve();
  void SetFailure(std::string why);
  void CommitGroup(std::span<const Entry> group, bool may_repair = true);
  // Checkpoints follow from the runs, so damage to their table loses nothing.
  bool ReplaceCheckpoints();

  std::string file_;
  Store store_;
  std::function<void(bool)> on_rollback_;
  OnDamage on_damage_;
  std::mutex mutex_;
  std::condition_variable arrival_;
  std::deque<Entry> waiting_;
  std::string failure_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace benchwatch::daemon
