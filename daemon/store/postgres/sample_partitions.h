#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/sql/postgres/connection.h"
#include "daemon/store/store_connection.h"

namespace benchwatch::daemon {

// The partitions of the table `samples`. Each holds the samples that were received in one span of
// the daemon's uptime, and has that span in its name. Use this in the writer's transaction.
class SamplePartitions {
 public:
  explicit SamplePartitions(postgres::Connection& connection) : connection_(connection) {}

  // Adds a partition that begins at `uptime`, unless one holds that time. Returns the end of the
  // partition that now holds it.
  std::int64_t Cover(std::int64_t uptime, const Retention& retention);

  // StoreConnection::TrimSamples describes this.
  SampleTrimming Trim(int most, std::optional<Duration> age);

 private:
  // From `begin` up to, but without, `end`. Both are seconds of uptime.
  struct Span {
    [[nodiscard]] std::string TableName() const;

    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  // Oldest first.
  [[nodiscard]] std::vector<Span> List() const;
  // For the size cap. It removes the oldest partition, or part of it if it holds most samples.
  SampleTrimming MakeRoom(const std::string& oldest, bool is_in_use);
  SampleTrimming Shrink(const std::string& partition);
  // Runs `command` unless it would have to wait for a reader of the samples.
  SampleTrimming RunUnlessInUse(const std::string& command);

  postgres::Connection& connection_;
};

}  // namespace benchwatch::daemon
