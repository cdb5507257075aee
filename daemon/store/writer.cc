#include "daemon/store/writer.h"

#include <future>
#include <vector>

namespace benchwatch::daemon {
namespace {

// Bounds how long the first write of a group waits for the last.
constexpr std::size_t kLargestGroup = 128;

}  // namespace

Writer::Writer(const StoreOpener& open, OnRollback on_rollback, OnDamage on_damage)
    : store_(open(StoreAccess::kWrite)),
      on_rollback_(std::move(on_rollback)),
      on_damage_(std::move(on_damage)),
      thread_([this](const std::stop_token& stop) { Serve(stop); }) {}

void Writer::Post(Write write, Done done) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back({std::move(write), std::move(done)});
  arrival_.notify_one();
}

void Writer::Commit(Write write, const std::function<void()>& then) {
  const auto outcome = std::make_shared<std::promise<std::exception_ptr>>();
  Post(std::move(write), [outcome, &then](const std::exception_ptr& error) {
    if (!error && then) then();
    outcome->set_value(error);
  });
  if (const std::exception_ptr error = outcome->get_future().get()) std::rethrow_exception(error);
}

void Writer::Serve(const std::stop_token& stop) {
  while (true) {
    std::vector<Entry> group;
    {
      std::unique_lock lock(mutex_);
      if (!arrival_.wait(lock, stop, [this] { return !waiting_.empty(); })) return;
      for (; !waiting_.empty() && group.size() < kLargestGroup; waiting_.pop_front()) {
        group.push_back(std::move(waiting_.front()));
      }
    }
    CommitGroup(group);
  }
}

void Writer::SetFailure(std::string why) {
  const std::lock_guard lock(mutex_);
  failure_ = std::move(why);
}

bool Writer::ReplaceCheckpoints() {
  try {
    store_.connection().ReplaceCheckpointTable();
  } catch (const StoreError& error) {
    SetFailure(OneLine(error));
    return false;
  }
  SetFailure("");
  return true;
}

void Writer::CommitGroup(std::span<const Entry> group, bool may_repair) {
  std::exception_ptr error;
  try {
    StoreConnection& connection = store_.connection();
    const std::int64_t changed_before = connection.sql().TotalChangedRows();
    Transaction transaction = store_.Begin();
    for (const Entry& entry : group) entry.write(store_);
    transaction.Commit();
    if (connection.sql().TotalChangedRows() != changed_before && !failure().empty() &&
        !connection.IsDiskFull()) {
      SetFailure("");
    }
  } catch (const std::exception& thrown) {
    error = std::current_exception();
    const bool store_failed = dynamic_cast<const StoreError*>(&thrown) != nullptr;
    if (store_failed) {
      SetFailure(OneLine(thrown));
      ++failed_writes_;
    }
    const auto* damage = dynamic_cast<const DamageError*>(&thrown);
    if (damage != nullptr && on_damage_) on_damage_(*damage);
    on_rollback_(store_failed ? RollbackCause::kStoreFailed : RollbackCause::kBadWrite);
    if (may_repair && dynamic_cast<const CheckpointDamage*>(&thrown) != nullptr &&
        ReplaceCheckpoints()) {
      return CommitGroup(group, /*may_repair=*/false);
    }
  }
  for (const Entry& entry : group) {
    if (error && group.size() > 1) {
      CommitGroup({&entry, 1});  // Retry each alone, so that only the bad write fails.
    } else {
      entry.done(error);
    }
  }
}

}  // namespace benchwatch::daemon
