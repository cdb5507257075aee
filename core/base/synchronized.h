#pragma once

#include <mutex>

namespace benchwatch {

// A value that one thread replaces while others take copies of it.
template <typename Value>
class Synchronized {
 public:
  explicit Synchronized(Value value = {}) : value_(std::move(value)) {}

  [[nodiscard]] Value Get() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

  void Set(Value value) {
    const std::lock_guard lock(mutex_);
    std::swap(value_, value);
  }

 private:
  mutable std::mutex mutex_;
  Value value_;
};

}  // namespace benchwatch
