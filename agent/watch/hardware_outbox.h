#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "agent/watch/kernel_log.h"
#include "core/model/hardware/hardware.h"
#include "core/os/async.h"
#include "core/sql/sql_database.h"

namespace benchwatch {
class DiskThread;
}

namespace benchwatch::agent {

// Keeps events and readings until the daemon confirms them. Both are in memory, and the events are
// in agent.db too, with the position in the log. Use it on the event loop.
class HardwareOutbox {
 public:
  static constexpr std::size_t kMostEvents = 1024;
  static constexpr std::size_t kMostReadings = 30;

  // Loads what is unconfirmed, and throws StoreError if it cannot. After that, `database` is used
  // only on `disk`, and must outlive it.
  HardwareOutbox(SqlDatabase& database, DiskThread& disk);

  // Writes `update` in one transaction, and then offers its events. They are offered even if the
  // write fails, since a fault must not wait for a full disk. The next call then writes everything.
  // Calls must not overlap.
  Async<> Save(LogUpdate update);

  // Beyond the limit, the oldest reading is dropped.
  void Add(HostReading reading);

  // Both give the oldest ones, as many as suit one batch, until they are confirmed.
  [[nodiscard]] std::vector<HardwareEvent> PeekEvents() const;
  [[nodiscard]] std::vector<HostReading> PeekReadings() const;
  void Confirm(const HardwareBatch& sent);

  // The position of the last update that had one.
  [[nodiscard]] const std::optional<LogPosition>& position() const { return position_; }
  [[nodiscard]] bool is_saved() const { return write_failure_.empty(); }
  [[nodiscard]] std::vector<std::string> Problems() const;

 private:
  void MakeRoom();

  SqlDatabase& database_;
  DiskThread& disk_;
  std::vector<HardwareEvent> events_;
  std::deque<HostReading> readings_;
  std::optional<LogPosition> position_;
  std::string write_failure_;
  bool has_dropped_ = false;
};

}  // namespace benchwatch::agent
