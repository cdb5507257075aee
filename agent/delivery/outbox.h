#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/log.h"
#include "core/model/measurement.h"
#include "core/sql/sqlite.h"

namespace benchwatch::agent {

// The oldest results in the outbox.
struct PendingResults {
  std::vector<Measurement> measurements;
  std::int64_t unreadable = 0;  // Entries among them that are damaged, and can only be dropped.
  std::int64_t last = 0;        // To give to Confirm; 0 if the outbox is empty.
};

struct OutboxState {
  std::int64_t waiting = 0;
  std::int64_t dropped = 0;  // In the whole life of the file.
  std::string problem;       // The file cannot be written, or a damaged one has been set aside.
};

// Keeps finished results on the agent's disk until the daemon confirms them. A result may be sent
// more than once; the daemon drops repeats by id. A file that turns out to be damaged is set aside,
// and what can be read of it goes into a new one. Reading throws StoreError. The agent
// uses it only on the disk thread.
class Outbox {
 public:
  Outbox(std::string file, const Log& log);

  // Beyond this many bytes of results, the oldest are dropped. At first there is no limit.
  void SetCapacity(std::uint64_t bytes);

  // If this returns true, `result` survives a power cut. Otherwise it is held in memory, and each
  // later write tries again.
  bool Append(const Measurement& result);

  // False while there is something that cannot be written.
  [[nodiscard]] bool Flush();

  // Stays within both limits, unless the first result alone is larger. The same results come back
  // on each call until they are confirmed.
  [[nodiscard]] PendingResults Peek(std::size_t most_results, std::size_t most_bytes);

  // Forgets everything up to and including the `last` of the latest Peek, of which `dropped` were
  // not stored.
  void Confirm(std::int64_t last, std::int64_t dropped);

  [[nodiscard]] OutboxState State();

 private:
  template <typename Work>
  auto Use(const Work& work);
  void Open();
  bool Write();
  void DropOldest();

  std::string file_;
  const Log& log_;
  std::optional<SqliteDatabase> database_;
  std::optional<std::uint64_t> capacity_;
  std::int64_t peeked_ = 0;  // The last sequence number that Peek has read from the open file.
  bool overflowing_ = false;
  // Changes that are not on disk yet. Keeping them here lets uploads go on while the disk is full.
  std::vector<std::string> unwritten_;
  std::int64_t confirmed_ = 0;
  std::int64_t unsaved_drops_ = 0;
  std::string write_failure_;
};

}  // namespace benchwatch::agent
