#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Read-only connections, which never hold up the writer. Thread-safe.
class ReadPool {
 public:
  // On a database server, further threads wait, because the server has few connections to give.
  static constexpr std::size_t kMostReadersOnServer = 12;

  // The Writer must have opened the store first. `require_lease` is given for a database server. It
  // is called before each read, and throws once this daemon no longer leads.
  explicit ReadPool(StoreOpener open, OnDamage on_damage = {},
                    std::function<void()> require_lease = {})
      : open_(std::move(open)),
        on_damage_(std::move(on_damage)),
        require_lease_(std::move(require_lease)) {}

  // Runs `read` on this thread, against one snapshot of what has been committed.
  void Read(const std::function<void(Store&)>& read);

  // Reports damage that a check has found. Read reports the damage that it runs into.
  void ReportDamage(const DamageError& error) const {
    if (on_damage_) on_damage_(error);
  }

 private:
  [[nodiscard]] bool is_on_server() const { return static_cast<bool>(require_lease_); }
  // Returns false if this thread has its turn already, as in a read within a read.
  bool AwaitTurn();
  void EndTurn();
  std::unique_ptr<Store> TakeConnection();

  StoreOpener open_;
  OnDamage on_damage_;
  std::function<void()> require_lease_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::set<std::thread::id> readers_;
  std::vector<std::unique_ptr<Store>> idle_;
};

}  // namespace benchwatch::daemon
