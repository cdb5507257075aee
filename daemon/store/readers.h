#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/store/store.h"

namespace benchwatch {

// Read-only connections, which never hold up the writer. Thread-safe.
class Readers {
 public:
  // The Writer must have opened `file` first.
  explicit Readers(std::string file) : file_(std::move(file)) {}

  // Runs `read` on this thread, against one snapshot of what has been committed.
  void Read(const std::function<void(Store&)>& read);

 private:
  std::string file_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Store>> idle_;
};

}  // namespace benchwatch
