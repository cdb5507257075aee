#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "core/base/sqlite.h"
#include "core/model/measurement.h"

namespace benchwatch {

// The oldest results in the outbox.
struct PendingResults {
  std::vector<Measurement> measurements;
  std::int64_t unreadable = 0;  // Entries among them that are damaged, and can only be dropped.
  std::int64_t last = 0;        // To give to Confirm; 0 if the outbox is empty.
};

struct OutboxCounts {
  std::int64_t waiting = 0;
  std::int64_t dropped = 0;  // Ever.
};

// Keeps finished results on the agent's disk until the daemon confirms them. A result may be sent
// more than once; the daemon drops repeats by id. Calls throw StoreError. Thread-safe.
class Outbox {
 public:
  explicit Outbox(const std::string& file);

  // Once this returns, `result` survives a power cut. On StoreError nothing was added.
  void Append(const Measurement& result);

  // Stays within both limits, unless the first result alone is larger. The same results come back
  // on each call until they are confirmed.
  [[nodiscard]] PendingResults Peek(std::size_t most_results, std::size_t most_bytes) const;

  // Forgets everything up to and including `last`, of which `dropped` were not stored.
  void Confirm(std::int64_t last, std::int64_t dropped);

  [[nodiscard]] OutboxCounts Counts() const;

 private:
  mutable std::mutex mutex_;
  Database database_;
};

}  // namespace benchwatch
