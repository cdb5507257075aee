#include "daemon/store/read_pool.h"

namespace benchwatch::daemon {

void ReadPool::Read(const std::function<void(Store&)>& read) {
  constexpr std::size_t kMostIdle = 4;
  std::unique_ptr<Store> store;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    store = std::move(idle_.back());
    idle_.pop_back();
  }
  try {
    if (!store) store = std::make_unique<Store>(open_(StoreAccess::kRead));
    const Transaction snapshot = store->Begin();
    read(*store);
  } catch (const DamageError& error) {
    ReportDamage(error);
    throw;
  }
  const std::lock_guard lock(mutex_);
  if (idle_.size() < kMostIdle) idle_.push_back(std::move(store));
}

}  // namespace benchwatch::daemon
