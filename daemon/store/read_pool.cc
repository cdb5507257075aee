#include "daemon/store/read_pool.h"

#include <absl/cleanup/cleanup.h>

namespace benchwatch::daemon {
namespace {

bool StillAnswers(Store& store) {
  try {
    return store.connection().sql().Integer("SELECT 1").has_value();
  } catch (const ConnectionError&) {
    return false;
  }
}

}  // namespace

void ReadPool::Read(const std::function<void(Store&)>& read) {
  constexpr std::size_t kMostIdle = 4;
  const bool took_turn = is_on_server() && AwaitTurn();
  const absl::Cleanup end_turn = [&] {
    if (took_turn) EndTurn();
  };
  std::unique_ptr<Store> store;
  try {
    store = TakeConnection();
    if (is_on_server()) require_lease_();
    const Transaction snapshot = store->Begin();
    read(*store);
  } catch (const DamageError& error) {
    ReportDamage(error);
    throw;
  }
  const std::lock_guard lock(mutex_);
  if (idle_.size() < (is_on_server() ? kMostReadersOnServer : kMostIdle)) {
    idle_.push_back(std::move(store));
  }
}

bool ReadPool::AwaitTurn() {
  std::unique_lock lock(mutex_);
  if (readers_.contains(std::this_thread::get_id())) return false;
  turn_ended_.wait(lock, [this] { return readers_.size() < kMostReadersOnServer; });
  readers_.insert(std::this_thread::get_id());
  return true;
}

void ReadPool::EndTurn() {
  const std::lock_guard lock(mutex_);
  readers_.erase(std::this_thread::get_id());
  turn_ended_.notify_one();
}

// A server may have closed an idle connection. That must show before the read, which cannot be
// repeated.
std::unique_ptr<Store> ReadPool::TakeConnection() {
  while (true) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) break;
    std::unique_ptr<Store> store = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    if (!is_on_server() || StillAnswers(*store)) return store;
  }
  return std::make_unique<Store>(open_(StoreAccess::kRead));
}

}  // namespace benchwatch::daemon
