#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/store/store.h"

namespace benchwatch::daemon {

// Read-only connections, which never hold up the writer. Thread-safe.
class ReadPool {
 public:
  // The Writer must have opened the store first.
  explicit ReadPool(StoreOpener open, OnDamage on_damage = {})
      : open_(std::move(open)), on_damage_(std::move(on_damage)) {}

  // Runs `read` on this thread, against one snapshot of what has been committed.
  void Read(const std::function<void(Store&)>& read);

  // Reports damage that a check has found. Read reports the damage that it runs into.
  void ReportDamage(const DamageError& error) const {
    if (on_damage_) on_damage_(error);
  }

 private:
  StoreOpener open_;
  OnDamage on_damage_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Store>> idle_;
};

}  // namespace benchwatch::daemon
